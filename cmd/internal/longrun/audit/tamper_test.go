package audit_test

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"c4o/cmd/internal/longrun/audit"
)

// eventfulRun completes a run whose attempts are:
//
//	1 answer fails     2 answer passes on new source     (a grant, then an edit)
//	3 answer passes    4 shaky fails    5, 6, 7 shaky passes    8, 9 a control on answer
func eventfulRun(t *testing.T) project {
	p := newProject(t, `echo 41 >answer; echo rules >RULES; commit`)
	p.start(`{"request": "Find <the> answer & \u2028 keep it", "protected": ["RULES"], "budgets": {"candidateBudget": 1, "timeBudgetHours": 0.5},
		"criteria": [{"id": "right", "checks": ["answer"], "evidenceClass": "UNIT", "control": true}, {"id": "steady", "checks": ["shaky"]}],
		"checkCatalogue": {
			"answer": {"command": ["sh", "-c", "if grep -q 42 ans*; then echo ok 1; else echo not ok 1; exit 1; fi"], "report": {"format": "tap"}, "minTests": 1},
			"shaky": {"command": ["sh", "-c", "test -e ~/warm || { touch ~/warm; exit 1; }"]}}}`)
	p.sh(`longrun verify --check answer; echo 42 >answer; longrun verify --check answer; longrun pause`)
	paused := p.status()
	p.sh(fmt.Sprintf(`longrun amend --additional-candidates 1 --amendment-id a1 --authorization me --reason more --expected-basis %s --expected-revision %d
		longrun resume; echo notes >NOTES
		for check in answer shaky shaky shaky shaky; do longrun verify --check $check; done
		printf -- '--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-42\n+43\n' | longrun verify --check answer --patch -`, paused.ReviewBasis, paused.ControlRevision))
	p.complete()
	return p
}

func shift(e *entry, by time.Duration) {
	e.At = must(time.Parse(time.RFC3339, e.At)).Add(by).Format(time.RFC3339Nano)
}

func TestTampering(t *testing.T) {
	t.Parallel()
	p := eventfulRun(t)
	honest, options := p.export(), audit.Options{Checkout: p.root, RequireComplete: true}
	try := func(name string, tamper func(files), codes ...string) {
		t.Run(name, func(t *testing.T) {
			bundle := maps.Clone(honest)
			tamper(bundle)
			wantFindings(t, bundle.audit(t, options), codes...)
		})
	}
	rewritten := func(name string, edit func(journal), codes ...string) {
		try(name, func(f files) { f.rewrite(edit) }, codes...)
	}
	inJournal := func(old, replacement string) func(files) {
		return func(f files) {
			f["journal.jsonl"] = bytes.Replace(f["journal.jsonl"], []byte(old), []byte(replacement), 1)
		}
	}
	lines := func(f files) [][]byte { return bytes.SplitAfter(f["journal.jsonl"], []byte("\n")) }
	log := "logs/" + honest.journal().attempt(1)[1].Data["log"].(string)

	try("untouched", func(files) {})
	rewritten("rewritten with no edit", func(journal) {})
	try("a torn write", func(f files) { f["journal.jsonl"] = append(bytes.Clone(f["journal.jsonl"]), `{"v":1,"se`...) })

	try("an edited entry", inJournal(`"reason":"fine"`, `"reason":"good"`), audit.JournalDamaged)
	try("a broken chain", func(f files) { f["journal.jsonl"] = bytes.Join(append(lines(f)[:5], lines(f)[6:]...), nil) }, audit.JournalDamaged)
	try("a cut journal", func(f files) { f["journal.jsonl"] = bytes.Join(lines(f)[:len(lines(f))-2], nil) }, audit.BundleMismatch, audit.NotComplete)
	try("an empty journal", func(f files) { f["journal.jsonl"] = nil }, audit.JournalDamaged)
	try("a changed log", func(f files) { f[log] = []byte("ok 1\n") }, audit.LogMismatch)
	try("a missing log", func(f files) { delete(f, log) }, audit.LogMismatch)
	try("another manifest", func(f files) { f["start.manifest"] = []byte("longrun-source-1\n") }, audit.BundleMismatch)
	try("another contract.json", func(f files) { f["contract.json"] = []byte("{}") }, audit.WrongContractHash)

	rewritten("a swapped command", func(j journal) { j.attempt(3).set("command", []string{"true"}) }, audit.CommandSwapped)
	rewritten("an undeclared check", func(j journal) { j.attempt(1).set("checkId", "other"); j.attempt(1).set("evidenceClass", "") }, audit.CommandSwapped)
	rewritten("a wrong contract hash", func(j journal) { j.attempt(3).set("contractHash", hash(nil)) }, audit.WrongContractHash)
	rewritten("an edited contract", func(j journal) { delete(j[0].Data["contract"].(object), "protected") }, audit.WrongContractHash)
	rewritten("PASS with a non-zero exit", func(j journal) { j.attempt(3)[1:].set("exitCode", 1) }, audit.UnearnedPass)
	rewritten("PASS after a signal", func(j journal) { j.attempt(3)[1:].set("termination", "signal") }, audit.UnearnedPass)
	rewritten("PASS on moving source", func(j journal) { j.attempt(3)[1:].set("fingerprintAfter", hash(nil)) }, audit.UnearnedPass)
	rewritten("PASS with every test skipped", func(j journal) { j.attempt(3)[1:].set("tests", object{"total": 1, "skipped": 1}) }, audit.UnearnedPass)
	rewritten("a receipt with no launch", func(j journal) { j.attempt(9)[:1].remove() }, audit.ReceiptMismatch)
	rewritten("a dropped failure", func(j journal) { j.attempt(4).remove() }, audit.ReceiptMismatch)
	rewritten("a backdated entry", func(j journal) { shift(j.all("reviewed")[0], -time.Hour) }, audit.Backdated)
	rewritten("a check longer than its dates", func(j journal) { j.attempt(3)[1:].set("durationMs", 1_000_000) }, audit.Backdated)
	rewritten("a date in the future", func(j journal) { shift(j[len(j)-1], time.Hour) }, audit.Backdated)
	hourBack := func(admittedMs int) func(journal) {
		return func(j journal) {
			step := j.all("paused")[0]
			step.Type, step.Data = "clock_stepped", object{"backMs": admittedMs}
			for _, e := range j[step.Seq-1:] {
				shift(e, -time.Hour)
			}
		}
	}
	rewritten("a clock that was set back", hourBack(3_600_000))
	rewritten("backdating behind a small clock step", hourBack(1), audit.Backdated)
	rewritten("a receipt moved to newer source", func(j journal) {
		j.attempt(2)[1:].set("fingerprint", j.attempt(3)[0].Data["fingerprint"])
		j.attempt(2)[1:].set("fingerprintAfter", j.attempt(3)[0].Data["fingerprint"])
	}, audit.StaleEvidence)
	rewritten("completed on stale evidence", func(j journal) {
		j.attempt(3).set("fingerprint", j.attempt(2)[0].Data["fingerprint"])
		j.attempt(3)[1:].set("fingerprintAfter", j.attempt(2)[0].Data["fingerprint"])
	}, audit.StaleEvidence)
	rewritten("a hidden flaky mark", func(j journal) { j.attempt(5)[1:].set("flaky", false) }, audit.MarkRemoved)
	rewritten("too few passes after a failure", func(j journal) { j.attempt(5)[1:].set("status", "FAIL") }, audit.UnearnedComplete)
	rewritten("a hidden asserted class", func(j journal) { j.attempt(7).set("evidenceClass", "SYSTEM") }, audit.MarkRemoved)
	rewritten("a control that did not fail", func(j journal) { j.attempt(9)[1:].set("status", "TIMEOUT") }, audit.UnearnedControl)
	rewritten("no control", func(j journal) { j.attempt(9).remove() }, audit.UnearnedComplete)
	rewritten("no grant", func(j journal) { j.all("granted").remove() }, audit.OverLimit)
	rewritten("no review", func(j journal) { j.all("reviewed").remove() }, audit.UnearnedComplete)
	rewritten("a rejection", func(j journal) { j.all("reviewed").set("verdict", "reject") }, audit.UnearnedComplete)
	rewritten("a review of something else", func(j journal) { j.all("reviewed").set("basis", "other") }, audit.WrongBasis, audit.UnearnedComplete)

	t.Run("the caller's expectations", func(t *testing.T) {
		wantFindings(t, honest.audit(t, audit.Options{Checkout: p.root, ContractHash: p.status().ContractHash}))
		wantFindings(t, honest.audit(t, audit.Options{Checkout: p.root, ContractHash: hash(nil), RunID: "lr-000000000000"}), audit.WrongContractHash, audit.BundleMismatch)
	})
	t.Run("no command is taken from a record with findings", func(t *testing.T) {
		bundle := maps.Clone(honest)
		bundle[log] = nil
		report := bundle.audit(t, audit.Options{Checkout: p.root, Rerun: true, Starting: func(id string, _ []string) { t.Errorf("%s was run", id) }})
		if !strings.Contains(fmt.Sprint(report.Notes), "Nothing was run again") {
			t.Errorf("notes: %q", report.Notes)
		}
	})
	t.Run("another checkout", func(t *testing.T) {
		p.sh(`echo 420 >answer`)
		wantFindings(t, honest.audit(t, options), audit.StaleEvidence)
		p.sh(`rm RULES`)
		wantFindings(t, honest.audit(t, options), audit.StaleEvidence, audit.ProtectedChanged)
	})
}
