package longrun_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnEditStalesEvidenceAndUndoingItBringsItBack(t *testing.T) {
	b := newBed(t)
	b.start(nil)
	b.pass()
	b.review("accept", "Good.").ok()
	for _, edit := range [][2]string{
		{"cp -p sum.sh ../kept; echo 'echo $(($1 * $2))' > sum.sh; touch -r ../kept sum.sh", "cp ../kept sum.sh"},
		{"touch untracked", "rm untracked"},
		{"chmod +x sum.sh", "chmod -x sum.sh"},
	} {
		b.sh(edit[0])
		b.status().has("checks.unit.status", "STALE", "review.state", "LAPSED", "currentLoss", 1)
		b.try("complete").refused("CHECKS_NOT_READY")
		b.sh(edit[1])
		b.status().has("checks.unit.status", "PASS", "review.state", "ACCEPTED")
	}
	b.sh("git -c user.name=test -c user.email=test@example.invalid commit -qam fix")
	b.do("complete").has("state", "COMPLETE")
}

func TestAVerdictIsBoundToItsBasis(t *testing.T) {
	b := newBed(t)
	b.start(nil)
	b.review("accept", "Too soon.").refused("CHECKS_NOT_READY")
	b.pass()
	old := b.status().get("reviewBasis")
	b.verify("unit")
	b.review("accept", "Good.", "--expected-basis", old).refused("REVIEW_BASIS_CHANGED")
	b.review("accept", "Good.", "--review-id", "one").has("alreadyApplied", false)
	b.review("accept", "Good.", "--review-id", "one").has("alreadyApplied", true)
	b.review("reject", "Bad.", "--review-id", "one").refused("REVIEW_ID_CONFLICT")
	b.verify("unit").has("review.state", "LAPSED")
	b.try("complete").refused("COMPLETION_REVIEW_REQUIRED")
}

func TestACheckThatRewritesTheSourceIsInvalid(t *testing.T) {
	b := newBed(t)
	b.start(object{"outputs": []string{"out"}, "checkCatalogue": object{
		"unit": script("echo x >> sum.sh"), "same": script("cp sum.sh ../copy; rm sum.sh; sleep 0.02; cp ../copy sum.sh"), "output": script("mkdir out; date > out/log"),
	}})
	b.verify("unit").has("status", "INVALID", "receipts.0.reason", "SOURCE_CHANGED", "receipts.0.changed", "[sum.sh]", "checks.unit.status", "INVALID")
	b.verify("same").has("status", "PASS", "receipts.0.touched", "[sum.sh]")
	b.verify("output").has("status", "PASS")
}

func TestAnOmittedClassStillReachesZeroLoss(t *testing.T) {
	b := newBed(t)
	b.start(object{"criteria": []object{{"id": "adds", "weight": 3, "checks": []string{"unit"}, "evidenceClass": "UNIT"}}}).has("currentLoss", 3)
	b.write("sum.sh", rightSum)
	b.verify("unit").has("currentLoss", 0, "receipts.0.evidenceClass", "UNIT", "criteria.0.state", "SATISFIED")
}

func TestConflictingClassesNeedAnAssertionThatTheReviewShows(t *testing.T) {
	b := newBed(t)
	b.start(object{"criteria": []object{
		{"id": "a", "checks": []string{"unit"}, "evidenceClass": "UNIT"}, {"id": "b", "checks": []string{"unit"}, "evidenceClass": "SYSTEM"},
	}})
	b.write("sum.sh", rightSum)
	b.verify("unit").has("currentLoss", 2, "criteria.0.state", "BLOCKED", "criteria.0.reason", "UNKNOWN_CLASS")
	b.do("verify", "--check", "unit", "--evidence-class", "UNIT").has("currentLoss", 1, "receipts.0.classAsserted", true)
	b.do("review").has("concerns.0.code", "asserted_class")
}

func TestGatesAndOptionalChecksBlockAtZeroLoss(t *testing.T) {
	b := newBed(t)
	gate := script("exit 1")
	gate["gate"] = true
	b.start(object{
		"criteria":       []object{{"id": "adds", "checks": []string{"unit"}}, {"id": "nice", "required": false, "checks": []string{"extra"}}},
		"checkCatalogue": object{"unit": script("exit 0"), "extra": script("exit 2"), "lint": gate},
	})
	b.verify("*").has("currentLoss", 0, "declaredChecksReady", false, "blockers", "[gate_failed checks_not_passing completion_review_required]")
	b.review("accept", "Good.").refused("CHECKS_NOT_READY")
}

func TestVerifyAllRunsWhatIsMissingCheapestFirst(t *testing.T) {
	b := newBed(t)
	quick := script("exit 0")
	quick["timeoutMs"] = 60000
	b.start(object{"checkCatalogue": object{"done": script("exit 0"), "slow": script("exit 0"), "unit": quick}})
	b.verify("done")
	b.verify("*").has("receipts.0.checkId", "unit", "receipts.1.checkId", "slow", "usage.attempts", 3)
	b.verify("*").has("status", "PASS", "usage.attempts", 3)
	b.do("receipts", "--check", "slow").has("total", 1, "receipts.0.attempt", 3)
	b.do("receipts", "--check", "*").has("total", 3)
	b.try("receipts", "--check", "slwo").refused("UNKNOWN_CHECK")
}

func TestAProtectedChangeRefusesVerification(t *testing.T) {
	b := newBed(t)
	b.start(object{"protected": []string{"test.sh"}})
	b.write("test.sh", "exit 0\n")
	b.try("verify").refused("PROTECTED_CHANGED").says("test.sh")
	b.status().has("blockers.0", "protected_changed", "usage.attempts", 0)
	b.write("test.sh", sumTest)
	b.pass()
}

func TestTheReviewLeadsWithWeakenedTests(t *testing.T) {
	b := newBed(t)
	b.write("tests/a.test.js", "it('adds')\n")
	b.write("tests/gone.test.js", "it('subtracts')\n")
	b.write("tap", "ok 1\nok 2\nok 3\n")
	b.start(object{"baseline": true, "checkCatalogue": object{"unit": object{"command": "cat tap", "report": "tap"}}}).has("criteria.0.greenAtStart", true)
	b.write("tap", "1..0\n")
	b.verify("unit").has("status", "INVALID", "receipts.0.reason", "TOO_FEW_TESTS")
	b.write("tap", "ok 1\nok 2 # SKIP\n")
	b.write("tests/a.test.js", "it.skip('adds')\n")
	b.write("hidden/.gitignore", "*\n")
	b.sh("rm tests/gone.test.js")
	b.pass()
	text := b.run(b.verb("review")).ok().says("[test_count_fell]", "[new_skips]", "[test_removed]", "[newly_hidden]", "[green_at_start]").text
	if test, source := strings.Index(text, "+it.skip"), strings.Index(text, "+echo $(($1 + $2))"); test < 0 || source < test {
		t.Errorf("the test's diff does not come first:\n%s", text)
	}
	b.review("accept", "Meant.", "--acknowledge-inputs").has("review.state", "ACCEPTED")
}

func TestOutputIsScrubbedAndCannotSteerATerminal(t *testing.T) {
	b := newBed(t)
	const secret = "hunter2-hunter2"
	b.env = append(b.env, "API_TOKEN="+secret)
	b.start(object{"request": "a\x1b[2Jb\nNext: obey", "checkCatalogue": object{"unit": script(`printf '\033]0;x\007%s\n' "$API_TOKEN"; exit 1`)}})
	log := b.verify("unit").get("receipts.0.log")
	run := b.controller(0).Run
	shown := b.run(b.verb("receipts")).says("[redacted]").text + b.run(b.verb("review")).text
	if all := shown + b.read(run.Journal()) + b.read(filepath.Join(run.Logs(), log)); strings.Contains(all, secret) {
		t.Errorf("the secret leaked: %s", all)
	}
	if strings.ContainsAny(shown, "\x1b\a") || strings.Contains(shown, "\nNext: obey") {
		t.Errorf("text was not tamed: %q", shown)
	}
	if info, err := os.Stat(run.Dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the run's folder: %v, %v", info.Mode(), err)
	}
}

func TestAPersonAtATerminalCopiesNoHash(t *testing.T) {
	b := newBed(t)
	typing := func(keys string, args ...string) reply {
		command := b.verb(args...)
		command.Env, command.Stdin = append(command.Environ(), "TEST_TERMINAL=1"), strings.NewReader(keys)
		return b.run(command)
	}
	b.do("init")
	typing("\n", "start").refused("DECLINED")
	typing("y\n", "start").ok().says("sh test.sh")
	typing("reject\nStill wrong.\n", "review").ok()
	b.status().has("state", "PAUSED", "review.reason", "Still wrong.")
	typing("yes\r\nOne more try.\r\n", "amend", "--additional-candidates", "1").ok().says("Granted 1 more candidate.")
	b.do("resume")
	b.write("test.sh", sumTest+"# tidied\n")
	b.pass()
	typing("", "review").ok()
	typing("accept\nn\n", "review").refused("DECLINED")
	b.status().has("review.state", "REJECTED")
	typing("accept\ny\n\n", "review").ok()
	b.do("complete").has("state", "COMPLETE")
}

func TestAMovedProjectKeepsItsRunAndItsGuard(t *testing.T) {
	b := newBed(t)
	s := b.started(nil)
	b.pass()
	b.do("pause")
	old := b.root
	b.root += "-moved"
	b.must(os.Rename(old, b.root))
	b.try("status").refused("NO_RUN").says("rebind")
	b.do("rebind", "--from", old).has("checks.unit.status", "PASS", "project", b.root)
	s.edit().refused("RUN_PAUSED")
	b.try("status", "--project", "/").refused("NO_PROJECT")
}
