package audit_test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"c4o/cmd/internal/cli"
	"c4o/cmd/internal/longrun/audit"
	"c4o/cmd/internal/terminal"
)

// TestMain makes the test binary c4o too, so that the bundles are the product's own.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "longrun" {
		os.Exit(cli.Run(context.Background(), terminal.System(), os.Args[1:]))
	}
	m.Run()
}

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// project is a folder with a throw-away home beside it.
type project struct {
	t          *testing.T
	home, root string
}

func newProject(t *testing.T, setup string) project {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	p := project{t, t.TempDir(), must(filepath.EvalSymlinks(t.TempDir()))}
	p.sh(setup)
	return p
}

// sh runs a script in which "longrun" is c4o's verb and "commit" commits everything.
func (p project) sh(script string) []byte {
	p.t.Helper()
	const prelude = `longrun() { "$0" longrun "$@"; }
commit() { git init -q; git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm change; }
`
	shell := exec.CommandContext(p.t.Context(), "sh", "-ec", prelude+script, must(os.Executable()))
	shell.Dir, shell.Env = p.root, []string{"HOME=" + p.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	var complaint bytes.Buffer
	shell.Stderr = &complaint
	out, err := shell.Output()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s%s", script, err, out, &complaint)
	}
	return out
}

func (p project) start(contract string) {
	p.t.Helper()
	p.sh("longrun start --contract - <<'JSON'\n" + contract + "\nJSON")
}

type status struct {
	Fingerprint, ReviewBasis, ContractHash string
	ControlRevision                        int
	Checks                                 map[string]struct{ Status string }
}

func (p project) status() (s status) {
	p.t.Helper()
	if err := json.Unmarshal(p.sh("longrun status --json"), &s); err != nil {
		p.t.Fatal(err)
	}
	return s
}

func (p project) complete() {
	p.t.Helper()
	p.sh("longrun review --verdict accept --review-id r1 --reason fine --acknowledge-inputs --expected-basis " + p.status().ReviewBasis + "; longrun complete")
}

// files is an unpacked bundle.
type files map[string][]byte

func (p project) export() files {
	p.t.Helper()
	p.sh(`longrun export --output "$HOME/run.zip"`)
	archive := must(zip.OpenReader(filepath.Join(p.home, "run.zip")))
	defer archive.Close()
	unpacked := files{}
	for _, file := range archive.File {
		unpacked[file.Name] = must(fs.ReadFile(archive, file.Name))
	}
	return unpacked
}

func (f files) pack(t *testing.T) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range f {
		must(must(archive.Create(name)).Write(content))
	}
	path := filepath.Join(t.TempDir(), "run.zip")
	must(0, archive.Close())
	must(0, os.WriteFile(path, packed.Bytes(), 0o600))
	return path
}

func (f files) audit(t *testing.T, options audit.Options) *audit.Report {
	bundle := must(audit.OpenBundle(f.pack(t)))
	defer bundle.Close()
	return must(audit.Run(t.Context(), bundle, options))
}

// wantFindings wants exactly these codes, and so an audit that passes for none.
func wantFindings(t *testing.T, report *audit.Report, codes ...string) {
	t.Helper()
	var got []string
	for _, finding := range report.Findings {
		got = append(got, finding.Code)
	}
	slices.Sort(got)
	slices.Sort(codes)
	if !slices.Equal(slices.Compact(got), codes) || report.OK != (len(codes) == 0) {
		t.Errorf("want %v, got ok=%v and %+v", codes, report.OK, report.Findings)
	}
}

// entry has its members in the journal's order.
type entry struct {
	V    int    `json:"v"`
	Seq  int    `json:"seq"`
	Prev string `json:"prev"`
	At   string `json:"at"`
	Type string `json:"type"`
	Data object `json:"data"`
}

type journal []*entry

func (j journal) all(kind string) (found journal) {
	for _, e := range j {
		if e.Type == kind {
			found = append(found, e)
		}
	}
	return found
}

// attempt returns the launch and the receipt of the n-th attempt.
func (j journal) attempt(n int) journal {
	return journal{j.all("launched")[n-1], j.all("finished")[n-1]}
}

func (j journal) set(member string, value any) {
	for _, e := range j {
		e.Data[member] = value
	}
}

// remove marks entries for rewrite to leave out.
func (j journal) remove() {
	for _, e := range j {
		e.Type = ""
	}
}

func (f files) journal() (entries journal) {
	for line := range bytes.Lines(f["journal.jsonl"]) {
		next := new(entry)
		must(0, json.Unmarshal(line, next))
		entries = append(entries, next)
	}
	return entries
}

func compact(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	must(0, encoder.Encode(value))
	return bytes.TrimSpace(text.Bytes())
}

func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// rewrite edits the journal, then computes every hash and basis anew, so that only the edit's meaning can give it away.
func (f files) rewrite(edit func(journal)) {
	entries := f.journal()
	edit(entries)
	start := entries[0].Data
	basis := object{"runId": start["runId"], "contractHash": start["contractHash"], "limits": start["contract"].(object)["budgets"], "evidenceHead": ""}
	var text strings.Builder
	var head string
	var grants []string
	for i, e := range slices.DeleteFunc(entries, func(e *entry) bool { return e.Type == "" }) {
		if e.Seq, e.Prev = i+1, head; (e.Type == "reviewed" || e.Type == "completed") && e.Data["basis"] != "other" {
			basis["fingerprint"] = e.Data["fingerprint"]
			e.Data["basis"] = hash(compact(basis))
		}
		body := bytes.TrimSuffix(compact(e), []byte("}"))
		head = hash(body)
		fmt.Fprintf(&text, "%s,\"hash\":%q}\n", body, head)
		switch e.Type {
		case "finished":
			basis["evidenceHead"] = head
		case "granted":
			grants = append(grants, head)
			basis["grants"] = grants
		}
	}
	f["journal.jsonl"] = []byte(text.String())
	f["bundle.json"] = compact(object{"v": 1, "runId": start["runId"], "head": head, "state": "COMPLETE"})
}
