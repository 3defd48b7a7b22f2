package longrun_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"c4o/cmd/internal/longrun/core"
)

func budgets(limits object) object { return object{"budgets": limits} }

// failDifferently makes a candidate whose failure is unlike any other.
func (b *bed) failDifferently(n int) {
	b.write("test.sh", fmt.Sprintf("echo failure number %d; exit 1\n", n))
}

func TestCandidateBudget(t *testing.T) {
	b := newBed(t)
	b.start(budgets(object{"candidateBudget": 1}))
	b.verify("unit").has("candidates.used", 0)
	b.failDifferently(1)
	b.verify("unit").has("candidates.used", 1)
	b.verify("unit").has("candidates.used", 1)
	b.failDifferently(2)
	b.try("verify").refused(core.CandidatesSpent)
	b.status().has("state", "PAUSED", "usage.attempts", 3)
	b.try("resume").refused(core.CandidatesSpent)

	b.write("test.sh", sumTest)
	b.do("resume")
	b.verify("unit").has("candidates.used", 1)

	b.do("pause")
	b.amend("--additional-candidates", "1").has("state", "PAUSED", "candidates.effective", 2, "budgetLimit.original.candidates", 1)
	b.do("resume")
	b.failDifferently(2)
	b.verify("unit").has("candidates.used", 2)
	b.failDifferently(3)
	b.try("verify").refused(core.CandidatesSpent)
}

func TestAttemptBudget(t *testing.T) {
	b := newBed(t)
	b.start(budgets(object{"commandAttempts": 1}))
	b.verify("unit")
	b.try("verify").refused(core.AttemptsSpent)
	b.try("resume").refused(core.AttemptsSpent)
	b.amend("--additional-attempts", "1").ok()
	b.do("resume")
	b.pass()
	// Limits gate new checks only.
	b.try("verify", "--check", "unit").refused(core.AttemptsSpent)
	b.review("accept", "Good.").has("state", "PAUSED", "blockers", "[]")
	b.do("complete").has("state", "COMPLETE")
}

func TestCheckTimeBudgetCutsACheckShort(t *testing.T) {
	b := newBed(t)
	b.start(object{"budgets": object{"timeBudgetHours": 0.2 / 3600}, "checkCatalogue": object{"unit": held}})
	b.verify("unit").has("status", "TIMEOUT", "receipts.0.timeoutMs", 200)
	b.try("verify").refused(core.TimeSpent)
	b.amend("--additional-hours", "1").ok()
	b.do("resume")
	b.release()
	b.verify("unit").has("status", "FLAKY")
}

func TestOnlyAGrantUndoesAnExpiry(t *testing.T) {
	b := newBed(t)
	b.start(budgets(object{"deadlineHours": 1}))
	_, err := b.controller(2 * time.Hour).State()
	b.must(err)
	// For every later process the clock has been set back by two hours.
	b.status().has("state", "PAUSED", "pause.limit", core.DeadlinePassed)
	b.try("resume").refused(core.DeadlinePassed)
	b.amend("--additional-candidates", "5").ok()
	b.try("resume").refused(core.DeadlinePassed)
	b.amend("--new-deadline", "+3h").has("state", "PAUSED")
	b.do("resume")
	b.pass()
	b.do("review").says("clock_stepped")
}

func TestABackwardClockRefundsNothing(t *testing.T) {
	b := newBed(t)
	b.start(budgets(object{"deadlineHours": 10}))
	later := b.controller(4 * time.Hour)
	b.must(later.Note("time", "passes"))
	state, err := b.controller(0).State()
	b.must(err)
	if left := time.Until(state.Limits().Deadline); left > 6*time.Hour || left < 5*time.Hour {
		t.Errorf("%v is left of ten hours, after four were spent", left)
	}
}

func TestTheSameFailureStallsAndThenPauses(t *testing.T) {
	s := newBed(t).started(unit(script(`echo "failed at $(date +%T) after 0.$$s in /tmp/run$$"; exit 1`)))
	s.check("unit").has("state", "REPAIRING")
	s.check("unit").has("state", "REPAIRING")
	s.check("unit").has("state", "NEEDS_REPLAN")
	s.check("unit").refused("NEEDS_REPLAN")
	s.edit().refused("NEEDS_REPLAN")
	s.attach().has("state", "NEEDS_REPLAN")
	s.act("checkpoint", object{"notes": "no plan"}).refused("NEEDS_REPLAN")
	s.act("checkpoint", object{"plan": "try the other sign"}).has("state", "REPAIRING")
	s.check("unit")
	s.check("unit")
	s.check("unit").has("state", "PAUSED")
	s.attach().refused("RUN_PAUSED")
	s.do("resume").has("state", "REPAIRING")
}

func TestCandidatesWithoutProgressStall(t *testing.T) {
	b := newBed(t)
	b.start(nil)
	for n, state := range []string{"REPAIRING", "REPAIRING", "REPAIRING", "REPAIRING", "NEEDS_REPLAN"} {
		b.failDifferently(n)
		b.verify("unit").has("state", state)
	}
}

func TestARestartShowsTheCombinedSpending(t *testing.T) {
	b := newBed(t)
	first := b.start(nil).get("runId")
	b.pass()
	b.try("start", "--contract", "../contract.json").refused("RUN_ALREADY_OPEN")
	b.do("cancel")
	b.start(nil).has("predecessor.runId", first, "checks.unit.status", "NOT_RUN")
	b.verify("unit").has("usage.attempts", 1, "combinedUsage.attempts", 2, "combinedUsage.candidates", 1)
	b.do("status", "--run", first).has("state", "CANCELLED")

	// Losing the pointer to the latest run must not free the worktree for another.
	b.do("reconcile", "--run", first)
	b.sh("rm " + b.home() + "/*/latest")
	b.try("start", "--contract", "../contract.json").refused("RUN_ALREADY_OPEN")
}

func TestAGrantChangesOnlyItsListAndTheRevision(t *testing.T) {
	b := newBed(t)
	b.start(nil)
	b.pass()
	b.review("accept", "Good.").ok()
	b.do("pause").has("review.state", "ACCEPTED")
	before, err := b.controller(0).Reconcile()
	b.must(err)
	b.amend("--additional-candidates", "3", "--new-deadline", "+48h").has("review.state", "LAPSED", "state", "PAUSED")
	after, err := b.controller(0).Reconcile()
	b.must(err)
	if len(after.Grants) != 1 || after.Revision != before.Revision+1 || after.Head.Seq != before.Head.Seq+1 {
		t.Fatalf("grants %v, revision %d after %d", after.Grants, after.Revision, before.Revision)
	}
	if after.Grants, after.Revision, after.Head = nil, before.Revision, before.Head; !reflect.DeepEqual(before, after) {
		t.Errorf("before: %s\nafter:  %s", encode(before), encode(after))
	}
	b.try("complete").refused("COMPLETION_REVIEW_REQUIRED")
}

func TestAmendmentsAreExactAndRepeatable(t *testing.T) {
	b := newBed(t)
	b.start(nil)
	b.amend("--additional-candidates", "1").refused("RUN_NOT_PAUSED")
	b.do("pause")
	journal := b.read(b.controller(0).Run.Journal())
	for _, flags := range [][]string{
		{}, {"--additional-candidates", "0"}, {"--additional-candidates", "-1"}, {"--additional-candidates", "1001"}, {"--additional-hours", "NaN"},
		{"--new-deadline", "2001-01-01T00:00:00Z"}, {"--new-deadline", "+1h"}, {"--new-deadline", "soon"}, {"--additional-candidates", "1", "--reason", " "},
	} {
		b.amend(flags...).refused("INVALID_AMENDMENT")
	}
	b.amend("--additional-candidates", "1", "--expected-basis", "0").refused("AMENDMENT_BASIS_CHANGED")
	b.amend("--additional-candidates", "1", "--expected-revision", "0").refused("AMENDMENT_REVISION_CHANGED")
	if b.read(b.controller(0).Run.Journal()) != journal {
		t.Fatal("a refusal changed the journal")
	}

	const text = "\ufeff  Allowed by <me> & \"you\"\r\n\r\n"
	status := b.status()
	grant := []string{"amend", "--amendment-id", "more", "--expected-basis", status.get("amendmentBasis"), "--expected-revision", status.get("controlRevision"),
		"--authorization-file", b.write("../text", text), "--reason-file", "../text", "--new-deadline", "2100-01-01T00:00:00+02:00", "--additional-candidates"}
	b.do(append(grant, "1000")...).has("alreadyApplied", false)
	b.do(append(grant, "1000")...).has("alreadyApplied", true, "candidates.effective", 1040)
	b.try(append(grant, "2")...).refused("AMENDMENT_ID_CONFLICT")
	b.amend("--additional-candidates", "2").has("candidates.effective", 1042, "budgetLimit.effective.deadline", "2099-12-31T22:00:00Z")
	b.do("review").has("grants.0.authorization", text, "grants.0.reason", text)
	b.session("s").act("next").has("budgetLimit.original.candidates", 40, "budgetLimit.granted.candidates", 1002)
}
