package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	. "c4o/e2e/harness"
)

func TestLongrunWholeRun(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		s := person.attached(slugContract(nil))

		// A failing check, a repair, passes, and an edit that makes them stale.
		turn := s.Prompt("go", verify("unit"), Edit("slug.js", "replace(", "replaceAll("), verify("*"),
			Edit("slug.js", "export", "// Makes a URL's last part.\nexport"), act("status"), act("checkpoint", Object{"plan": "verify the comment"}))
		Contains(t, turn.Result(0), `"status":"FAIL"`, `"state":"REPAIRING"`, "joins every word")
		Contains(t, turn.Result(2), `"declaredChecksReady":true`, `"currentLoss":0`, "completion_review_required")
		Contains(t, turn.Result(4), `"status":"STALE"`, `"currentLoss":4`, "required_unverified")

		// The compacted session may change nothing until it has resumed with the packet's token.
		s.Compact()
		turn = s.Prompt("carry on", Write("early.txt", "x"), resume(), verify("*"), act("complete"))
		Contains(t, turn.First().Text(), Summary, "RECOVERY_REQUIRED", slugRequest, "verify the comment")
		Contains(t, turn.Result(0), "RECOVERY_REQUIRED")
		notCreated(t, w, "early.txt")
		Contains(t, turn.Result(1), `"state":"IMPLEMENTING"`)
		Contains(t, turn.Result(2), `"declaredChecksReady":true`)
		Contains(t, turn.Result(3), "COMPLETION_REVIEW_REQUIRED")

		const reason = `Trim the text first: " a" gives "-a"`
		hasFields(t, person.review("reject", reason), Object{"state": "PAUSED", "review.state": "REJECTED"})
		turn = s.Prompt("carry on", Edit("slug.js", "text.to", "text.trim().to"), act("complete"))
		Contains(t, turn.Result(0), "RUN_PAUSED", "Trim the text first")
		Contains(t, turn.Result(1), "COMPLETION_REVIEW_REQUIRED")
		person.do("resume")
		turn = s.Prompt("carry on", act("status"), Edit("slug.js", "text.to", "text.trim().to"), verify("*"))
		Contains(t, turn.Result(0), JSON(reason))

		Contains(t, person.do("review"), "+export const slug = (text) => text.trim().toLowerCase().replaceAll(")
		hasFields(t, person.review("accept", "Good"), Object{"review.state": "ACCEPTED"})
		Contains(t, s.Prompt("finish", act("complete")).Result(0), `"state":"COMPLETE"`)
		person.sees(Object{"state": "COMPLETE", "candidates.used": 3, "receiptCount": 7})

		bundle := filepath.Join(w.Dir, "run.zip")
		person.do("export", "--output", bundle)
		Contains(t, person.do("audit", bundle, "--rerun", "--require-complete"), "Audit passed", "unit: recorded PASS, rerun PASS")
		s.Prompt("something else", Write("free.txt", "x"))
		created(t, w, "free.txt")

		// A second run, which nobody sits beside.
		// Its model stops early, and the Stop hook keeps it in the one turn.
		second := oneCheck("test -s README.md", w.Dir)
		second["autoContinue"] = true
		person.start(second)
		w.Model.When(dispatched, act("next"), resume(), Say("All done."), Write("README.md", "# slug"), verify("*"))
		result := person.ask("dispatch")
		hasFields(t, result, Object{"ok": true, "code": "AWAITING_REVIEW"})
		turnsOf(t, result, 1)
		person.sees(Object{"declaredChecksReady": true, "blockers": []string{"completion_review_required"}})
	})
}

func TestLongrunRecoversFromACompactionMidTurn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		turn := person.attached(slugContract(nil)).Prompt("go",
			verify("unit").FillingTheContext(), Summarize(), Bash("touch early"), resume(), Write("slug.js", repairedSlug), verify("*"))
		Contains(t, turn.Request(2).Text(), Summary, "RECOVERY_REQUIRED", slugRequest)
		notCreated(t, w, "early")
		person.sees(Object{"state": "IMPLEMENTING", "declaredChecksReady": true})
	})
}

func TestLongrunStartAsksOnOpenCode2(t *testing.T) {
	On(t, V2, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		s := w.Session().Answering(Reject)
		turn := s.Type("/longrun:start "+slugRequest, act("start", slugContract(nil)))
		Contains(t, turn.First().Text("user"), slugRequest)
		turn.Shows("a person must agree", "slug.test.js", "node --check slug.js")
		hasFields(t, person.ask("status"), Object{"code": "NO_RUN"})

		turn = s.Answering(Approve).Prompt("try again", act("start", slugContract(nil)), verify("syntax"))
		Contains(t, turn.Result(1), `"status":"PASS"`)
		equal(t, "prompts", len(s.Asked()), 2)
		person.sees(Object{"state": "IMPLEMENTING", "owner": s.ID})
		Contains(t, person.do("review"), "agreed at the host's prompt")
	})
}

var startRemedy = regexp.MustCompile(`c4o (longrun start --contract \S+ --project [^\s"\\]+)`)

// OpenCode 1 cannot prompt for an MCP call, and "opencode run" has nobody to ask.
func TestLongrunStartNamesTheRemedyWhereNobodyIsAsked(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		var turn *Turn
		if start := act("start", slugContract(nil)); w.Host == V1 {
			turn = w.Session().Answering(Approve).Prompt("go", start)
		} else {
			turn = w.Run([]string{"go"}, start)
		}
		hasFields(t, person.ask("status"), Object{"code": "NO_RUN"})
		remedy := startRemedy.FindStringSubmatch(turn.Result(0))
		if remedy == nil {
			t.Fatalf("no command in the refusal: %s", turn.Result(0))
		}
		w.Sh(Binary(t) + " " + remedy[1])
		person.sees(Object{"state": "READY", "request": slugRequest})
	})
}

func TestLongrunAutoContinue(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		person.start(slugContract(Object{"autoContinue": true}))
		s := w.Session()
		turn := s.Prompt("go", act("next"), resume(), verify("*"), Say("All done."),
			Write("slug.js", repairedSlug), Say("Fixed."), verify("*"), Say("Ready."))
		turn.AwaitRequests(8).Shows("c4o longrun review")
		Contains(t, lastUserText(turn.Request(4)), "the run is not finished", "unit")
		Contains(t, lastUserText(turn.Request(6)), "the run is not finished", "STALE")
		endsAfter(t, s, turn, 8)
		person.sees(Object{"declaredChecksReady": true})
	})
}

func TestLongrunAutoContinueLetsGoAtItsTurnLimit(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		withLongrun(t, w).start(slugContract(Object{"autoContinue": true, "budgets": Object{"turnLimit": 2}}))
		s := w.Session()
		endsAfter(t, s, s.Prompt("go", act("next"), resume()), 3+2)
	})
}

func lastUserText(request Request) string {
	for _, message := range slices.Backward(request.Messages) {
		if message.Role == "user" {
			return message.Text
		}
	}
	return ""
}

func TestLongrunDoctorLive(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		hasFields(t, person.ask("doctor", "--live"), Object{"live.state": "AWAITING_RESTART", "live.verdict": "NOT_VERIFIED"})
		Contains(t, w.Session().Prompt("go", act("help")).Result(0), "Neither tool can approve")
		hasFields(t, person.ask("doctor", "--live"), Object{"live.state": "LIVE", "healthy": true})
		w.CloseProject()
		Eventually(t, "the doctor to notice", func() bool {
			return Text(person.ask("doctor", "--live"), "live.verdict") == "NOT_VERIFIED"
		})
	})
}

func TestLongrunCheckOutlivesTheHost(t *testing.T) {
	OnBothAlone(t, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		s := person.attached(oneCheck(`touch "$1/began"; until [ -e "$1/host-gone" ]; do sleep 0.05; done`, w.Dir))
		s.Start("go", verify("only"))
		Eventually(t, "the check", func() bool { return w.Exists(filepath.Join(w.Dir, "began")) })
		w.StopHost(syscall.SIGKILL)
		awaitNoProcess(t, w, "longrun mcp")
		Files{"host-gone": ""}.Write(t, w.Dir)
		Eventually(t, "the receipt", func() bool { return Text(person.ask("status"), "state") != "VERIFYING" })
		person.sees(Object{"checks.only.status": "PASS"})
	})
}

// oneCheck is a contract whose check "only" is a shell script, with a folder outside the project as $1.
func oneCheck(script, folder string) Object {
	return Object{
		"request": "Pass the check", "criteria": []Object{{"id": "passes", "checks": []string{"only"}}},
		"checkCatalogue": Object{"only": Object{"command": []string{"sh", "-c", script, "sh", folder}}},
	}
}
