package longrun_test

import (
	"testing"

	"c4o/cmd/internal/longrun/plugin"
)

func patchTo(line string) string {
	return "--- a/sum.sh\n+++ b/sum.sh\n@@ -1 +1 @@\n-" + rightSum + "+" + line
}

func (s *session) plant(patch string) reply {
	s.Helper()
	return s.call(plugin.VerifyTool, object{"checkId": "unit", "mode": "negative", "patch": patch})
}

func TestAControlFromAPatchShowsThatACheckBites(t *testing.T) {
	s := newBed(t).started(object{"criteria": []object{{"id": "adds", "checks": []string{"unit"}, "control": true}}})
	s.write("sum.sh", rightSum)
	s.check("unit").has("blockers.0", "control_required")
	s.plant(patchTo("echo 5\n")).has("control.ok", false, "control.valid", true, "control.reason", "DEFECT_NOT_DETECTED", "declaredChecksReady", false)
	s.plant(patchTo("echo $((\n")).has("control.valid", false, "control.reason", "SETUP_ERROR")
	s.plant("not a patch").refused("INVALID_FIXTURE")
	s.plant("--- a/test.sh\n+++ b/test.sh\n@@ -1 +1 @@\n-" + sumTest + "+exit 1\n").refused("INVALID_FIXTURE").says("test.sh")

	control := s.plant(patchTo(wrongSum)).has("control.ok", true, "control.expected", "FAIL", "control.observed", "FAIL",
		"control.mutatedProduction", false, "declaredChecksReady", true, "checks.unit.status", "PASS", "state", "IMPLEMENTING")
	reply{t, s.read(s.controller(0).Run.Logs() + "/" + control.get("control.diff")), false}.says("+" + wrongSum)
	s.status().has("candidates.used", 1, "usage.attempts", 7)

	s.write("sum.sh", rightSum+"# new\n")
	s.check("unit").has("blockers.0", "control_required")
}

func TestABrokenCopyCannotPoseAsADetection(t *testing.T) {
	s := newBed(t).started(unit(script("test -d .git && sh test.sh")))
	s.pass()
	s.plant(patchTo(wrongSum)).refused("COPY_DOES_NOT_PASS")
}

func TestAWorktreeReportedAsTheTopFolderAdmitsACleanFixture(t *testing.T) {
	b := newBed(t)
	b.env = append(b.env, "CLAUDE_PROJECT_DIR=/")
	s := b.started(nil)
	b.write("sum.sh", rightSum)
	b.write("../copy/test.sh", sumTest)
	b.write("../copy/sum.sh", rightSum)
	control := func(fixture string) reply {
		return s.call(plugin.VerifyTool, object{"checkId": "unit", "mode": "negative", "fixture": fixture})
	}
	control(b.dir + "/copy").refused("INVALID_FIXTURE")
	b.write("../copy/sum.sh", wrongSum)
	control(b.dir+"/copy").has("control.ok", true, "currentLoss", 1, "candidates.used", 0, "checks.unit.status", "NOT_RUN")
	control(b.dir).refused("FIXTURE_NOT_ISOLATED").says(b.root)
}

func TestAControlThatReachesTheProjectIsInvalid(t *testing.T) {
	b := newBed(t)
	b.start(unit(script(`echo x > "$OUTSIDE/app/stray"; sh test.sh`)))
	b.write("../copy/test.sh", sumTest)
	b.write("../copy/sum.sh", "echo 0\n")
	b.do("verify", "--check", "unit", "--fixture", "../copy").has("control.mutatedProduction", true, "control.valid", false, "control.ok", false)
}
