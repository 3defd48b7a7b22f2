package audit_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/audit"
)

func TestTheAuditorSharesNoCodeWithLongrun(t *testing.T) {
	t.Parallel()
	for dependency := range strings.FieldsSeq(string(must(exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Deps " "}}`, ".").Output()))) {
		if strings.Contains(dependency, "longrun") {
			t.Errorf("the auditor imports %s", dependency)
		}
	}
}

// contractOf has one check for each named shell script. Each check also gets the members in extra.
func contractOf(scripts map[string]string, extra object) string {
	checks, criteria := object{}, []object{}
	for id, script := range scripts {
		check := object{"command": []string{"sh", "-c", script}}
		maps.Copy(check, extra)
		checks[id], criteria = check, append(criteria, object{"id": id, "checks": []string{id}})
	}
	return string(compact(object{"request": "Pass", "criteria": criteria, "checkCatalogue": checks}))
}

func TestBothImplementationsFingerprintAlike(t *testing.T) {
	t.Parallel()
	const tree = `mkdir -p src/deep build out vendor/lib .config
		echo a >src/deep/a; echo b >'src/naïve name'; echo c >"$(printf 'line\nbreak')"; : >empty; echo gone >deleted; echo d >was-a-file
		printf '#!/bin/sh\n' >run; chmod +x run; ln -s src link; ln -s nowhere dangling
		printf 'build/\n*.env\n' >.gitignore; echo e >build/e; echo f >.config/f.env; echo g >g.env; echo h >out/tracked; echo notes >AGENTS.md
		`
	const later = `
		rm deleted was-a-file; mkdir was-a-file; echo i >was-a-file/i; echo j >untracked; echo k >out/k; mkfifo pipe
		cd vendor/lib; echo l >l; echo m >m.log; echo '*.log' >.gitignore; commit; echo n >n`
	for name, setup := range map[string]string{
		"git":    tree + "commit; echo private >>.git/info/exclude; echo o >private" + later,
		"no git": tree + later,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, setup)
			p.start(`{"request": "Pass", "include": [".config/*.env"], "outputs": ["out"],
				"criteria": [{"id": "c", "checks": ["c"]}], "checkCatalogue": {"c": {"command": ["./run"]}}}`)
			p.sh(`longrun verify; test ! -d .git || echo late >>.git/info/exclude; echo p >late; longrun verify`)
			workspace := must(longrun.Locate(filepath.Join(p.home, ".local/state/c4o/longrun"), p.root))
			must(workspace.WriteMemory(t.Context(), longrun.Operator, true))
			p.sh(`grep -q longrun:memory:begin AGENTS.md`)

			report := p.export().audit(t, audit.Options{Checkout: p.root, Rerun: true})
			wantFindings(t, report)
			if want := p.status().Fingerprint; report.Fingerprint != want {
				t.Errorf("the auditor has %s, longrun %s", report.Fingerprint, want)
			}
		})
	}
}

func TestBothImplementationsJudgeReportsAlike(t *testing.T) {
	t.Parallel()
	const goPass, goSkip = `{"Action":"pass","Package":"p","Test":"A"}` + "\n", `{"Action":"skip","Package":"p","Test":"B"}` + "\n"
	// Two tests are required. A report is named after whether it shows that.
	for format, reports := range map[string]map[string]string{
		"tap": {
			"pass":          "1..2\nok 1\nok 2 - a \\# SKIP is part of this name\n",
			"pass-windows":  "\ufeffok 1\r\nok 2\r\n1..2\r\n",
			"pass-todo":     "ok 1\nok 2\nnot ok 3 # todo\n",
			"pass-nested":   "    ok 1\n    ok 2\n    1..2\nok 1 - suite\n1..1\n",
			"pass-quoted":   "ok 1\n  ---\n  output: |\n    not ok 9\n  ...\nok 2\n",
			"failed":        "ok 1\nok 2\nnot ok 3\n",
			"failed-suite":  "    ok 1\n    ok 2\nnot ok 1 - suite\n",
			"skipped":       "ok 1\nok 2 #skip\n",
			"one-in-a-nest": "    ok 1\nok 1 - suite\n",
			"cut-short":     "1..3\nok 1\nok 2\n",
			"bailed":        "ok 1\nok 2\nBail out!\n",
		},
		"go-json": {
			"pass":    goPass + "noise\n" + goPass,
			"skipped": goPass + goSkip,
			"crashed": goPass + goPass + `{"Action":"fail","Package":"q"}` + "\n",
		},
		"junit": {
			"pass":        `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite><testcase/><testcase/></testsuite></testsuites>`,
			"pass-latin1": "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><testsuite><testcase name=\"caf\xe9\"/><testcase/></testsuite>",
			"skipped":     `<testsuite><testcase/><testcase><skipped/></testcase></testsuite>`,
			"error":       `<testsuite><testcase/><testcase/><testcase><error/></testcase></testsuite>`,
			"cut":         `<testsuite><testcase/><testcase/>`,
		},
	} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			p, scripts := newProject(t, ""), map[string]string{}
			for name, report := range reports {
				must(0, os.WriteFile(filepath.Join(p.root, name), []byte(report), 0o600))
				scripts[name] = "cat " + name
			}
			p.start(contractOf(scripts, object{"report": object{"format": format}, "minTests": 2}))
			for name := range reports {
				p.sh("longrun verify --check " + name)
			}
			checks := p.export().audit(t, audit.Options{Checkout: p.root, Rerun: true}).Checks
			if len(checks) != len(reports) {
				t.Fatalf("got %+v", checks)
			}
			for _, check := range checks {
				if want := strings.HasPrefix(check.ID, "pass"); (check.Status == "PASS") != want || (check.Rerun.Status == "PASS") != want {
					t.Errorf("%s is recorded as %s, and its rerun is %+v", check.ID, check.Status, *check.Rerun)
				}
			}
		})
	}
}

func TestRerunCatchesWhatARecordCannotShow(t *testing.T) {
	t.Parallel()
	// Each check behaves only where $HOME holds a file, which it does not for the auditor.
	const home = `test -e ~/made-the-run || `
	p := newProject(t, `echo 1 >source; touch ~/made-the-run; commit`)
	p.start(contractOf(map[string]string{
		"a-honest": `test "$LONGRUN_CHECK"`, "b-fails": home + `{ printf 'no \033[2Jway'; exit 3; }`, "c-writes": home + "echo 2 >source",
	}, nil))
	p.sh("longrun verify")
	p.complete()
	bundle := p.export()
	wantFindings(t, bundle.audit(t, audit.Options{Checkout: p.root}))

	report := bundle.audit(t, audit.Options{Checkout: p.root, Rerun: true})
	wantFindings(t, report, audit.RerunFailed)
	for i, want := range []string{"{PASS  }", "{FAIL it exited with 3 no ", "{INVALID it changed the source: source }"} {
		if got := fmt.Sprint(*report.Checks[i].Rerun); !strings.HasPrefix(got, want) || strings.Contains(got, "\033") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRerunIsBoundedAndIgnoresAnOldReport(t *testing.T) {
	t.Parallel()
	p := newProject(t, `echo '<testsuite><testcase/></testsuite>' >report.xml`)
	p.start(`{"request": "Pass", "criteria": [{"id": "c", "checks": ["absent", "idle", "slow", "writes"]}], "checkCatalogue": {
		"absent": {"command": ["./no-such-program"]},
		"idle": {"command": ["sh", "-c", ":"], "report": {"format": "junit", "path": "report.xml"}},
		"slow": {"command": ["sleep", "300"], "timeoutMs": 100},
		"writes": {"command": ["cp", "report.xml", "new.xml"], "report": {"format": "junit", "path": "new.xml"}}}}`)
	report := p.export().audit(t, audit.Options{Checkout: p.root, Rerun: true})
	for i, want := range []string{"INVALID", "FAIL", "TIMEOUT", "PASS"} {
		if check := report.Checks[i]; check.Rerun.Status != want {
			t.Errorf("%s: got %+v, want %s", check.ID, *check.Rerun, want)
		}
	}
}

func TestARepairedRunPassesWithANote(t *testing.T) {
	t.Parallel()
	p := newProject(t, `echo 1 >source`)
	p.start(contractOf(map[string]string{"c": "test -s source"}, nil))
	p.sh(`longrun verify; longrun verify --check c; cd ~/.local/state/c4o/longrun/*/lr-*/; sed '$s/PASS/FAIL/' journal.jsonl >edited; mv edited journal.jsonl`)
	p.sh(`longrun repair; longrun resume; longrun verify`)
	p.complete()
	report := p.export().audit(t, audit.Options{Checkout: p.root, RequireComplete: true})
	if wantFindings(t, report); !strings.Contains(fmt.Sprint(report.Notes), "repaired") {
		t.Errorf("notes: %q", report.Notes)
	}
}

func TestABundleOfFormat1StillPasses(t *testing.T) {
	checkout := newProject(t, "echo 42 >answer").root
	bundle := must(audit.OpenBundle("testdata/bundle-v1.zip"))
	defer bundle.Close()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(100 * 365 * 24 * time.Hour) // past the bundle's dates, whatever this machine's clock says
		wantFindings(t, must(audit.Run(t.Context(), bundle, audit.Options{Checkout: checkout, RequireComplete: true})))
	})
}

func TestWhatIsNoBundleIsNamed(t *testing.T) {
	for want, path := range map[string]string{
		"not a zip file":   "audit.go",
		"no journal.jsonl": files{"a": nil}.pack(t),
		"a newer c4o":      files{"journal.jsonl": nil, "bundle.json": []byte(`{"v":2}`)}.pack(t),
	} {
		if _, err := audit.OpenBundle(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	twice := files{"journal.jsonl": nil, "journal.jsonX": nil}.pack(t)
	must(0, os.WriteFile(twice, bytes.ReplaceAll(must(os.ReadFile(twice)), []byte("jsonX"), []byte("jsonl")), 0o600))
	if _, err := audit.OpenBundle(twice); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("got %v", err)
	}
}
