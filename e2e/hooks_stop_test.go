package e2e

import (
	"slices"
	"testing"

	. "c4o/e2e/harness"
)

func blocksFirstStop(event, reason string) hook {
	return on(event, "", prints(Object{"decision": "block", "reason": reason})).only(`"stop_hook_active":false`)
}

// endsAfter checks that the turn made n requests and no more. OpenCode 1 continues
// after it has gone idle, so only the next turn shows that nothing else was coming.
func endsAfter(t *testing.T, s *Session, turn *Turn, n int) {
	t.Helper()
	turn.AwaitRequests(n)
	next := s.Prompt("the next turn", Fail(400))
	equal(t, "requests", len(turn.Requests()), n)
	Contains(t, next.First().Text("user"), "the next turn")
}

func TestStopContinuesTheTurn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(records("Stop", ""), records("UserPromptSubmit", ""), blocksFirstStop("Stop", "run the tests")))
		s := w.Session()
		turn := s.Prompt("go", Say("finished"), Bash("touch tested"), Say("really finished")).AwaitRequests(3)
		Contains(t, turn.Request(1).Text("user"), "Stop hook feedback:\nrun the tests")
		created(t, w, "tested")
		stops := payloads(t, w, "Stop", 2)
		hasFields(t, stops[0], Object{"stop_hook_active": false, "last_assistant_message": "finished", "session_id": s.ID})
		hasFields(t, stops[1], Object{"stop_hook_active": true, "last_assistant_message": "really finished"})
		payloads(t, w, "UserPromptSubmit", 1)

		s.Prompt("a new turn").AwaitRequests(2)
		hasFields(t, payloads(t, w, "Stop", 4)[2], Object{"stop_hook_active": false})
	})
}

func TestRewakingStopHookSeesThatItIsActive(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		review := on("Stop", "", awaitRelease+"echo look again >&2; exit 2").only(`"stop_hook_active":false`)
		w.Install("p", hooks(records("Stop", ""), review.with(Object{"asyncRewake": true})))
		w.Session().Prompt("go")
		payloads(t, w, "Stop", 1)
		w.Write(Files{"release": ""})
		hasFields(t, payloads(t, w, "Stop", 2)[1], Object{"stop_hook_active": true})
	})
}

func TestStopContinuesWithContext(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(addsContext("Stop", "", "one more thing").only(`"stop_hook_active":false`)))
		Contains(t, w.Session().Prompt("go").AwaitRequests(2).Last().Text(), "one more thing")
	})
}

func TestStopIsCappedAtEightBlocksInARow(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(records("Stop", ""), blocks("Stop", "", "never enough")))
		s := w.Session()
		// Three blocks, then a tool call that resets the count, then eight more.
		turn := s.Prompt("go", append(slices.Repeat([]Step{Say("done")}, 3), Bash("true"))...)
		payloads(t, w, "Stop", 3+9)
		endsAfter(t, s, turn, 3+1+9)
	})
}

func TestContinueFalseBeatsAStopBlock(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(blocks("Stop", "", "carry on"), on("Stop", "", prints(Object{"continue": false, "stopReason": "that will do"}))))
		s := w.Session()
		turn := s.Prompt("go")
		turn.Shows("that will do")
		endsAfter(t, s, turn, 1)
	})
}

func TestStopFailureFiresInsteadOfStop(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(records("Stop", ""), records("StopFailure", "")))
		s := w.Session()
		s.Prompt("go", Fail(400))
		if payload := payloads(t, w, "StopFailure", 1)[0]; Text(payload, "error") == "" {
			t.Errorf("no error in %s", JSON(payload))
		}
		s.Prompt("go", Say("recovered"))
		hasFields(t, payloads(t, w, "Stop", 1)[0], Object{"last_assistant_message": "recovered"})
		payloads(t, w, "StopFailure", 1)
	})
}

func TestInterruptEndsARunningHook(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(on("PreToolUse", "Bash", "touch judging; sleep 7101")))
		s := w.Session()
		turn := s.Start("go", Bash("touch unjudged"))
		Eventually(t, "the hook", func() bool { return w.Exists("judging") })
		s.Interrupt()
		turn.Wait()
		awaitNoProcess(t, w, "sleep 7101")
		s.Prompt("go", Write("later", "x"))
		created(t, w, "later")
		notCreated(t, w, "unjudged")
	})
}

// OpenCode 1 is idle while a Stop hook runs, so there is no turn to interrupt.
func TestInterruptedStopHookDoesNotRestartTheTurn(t *testing.T) {
	On(t, V2, func(t *testing.T, w *World) {
		w.Install("p", hooks(on("Stop", "", "[ -e judging ] && exit; touch judging\n"+awaitRelease+"echo carry on >&2; exit 2")))
		s := w.Session()
		turn := s.Start("go")
		Eventually(t, "the hook", func() bool { return w.Exists("judging") })
		s.Interrupt()
		turn.Wait()
		awaitNoProcess(t, w, "hooks/0.sh")
		w.Write(Files{"release": ""})
		Lacks(t, s.Prompt("again").Last().Text(), "carry on")
	})
}

func TestInterruptIsNotAStop(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "touch asked"))
		w.Install("p", hooks(records("Stop", ""), records("StopFailure", "")))
		s := w.Session().Answering(Dismiss)
		s.Prompt("go", Bash("touch asked"))
		turn := s.Start("go", Bash("touch started; sleep 300"))
		Eventually(t, "the shell call", func() bool { return w.Exists("started") })
		s.Interrupt()
		turn.Wait()
		s.Prompt("go", Say("the second turn"))
		hasFields(t, payloads(t, w, "Stop", 1)[0], Object{"last_assistant_message": "the second turn"})
		payloads(t, w, "StopFailure", 0)
	})
}

func TestSubagentStartAddsContext(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(Files{"agents/a.md": agent()}, hooks(
			records("SubagentStart", "^p:a$"), addsContext("SubagentStart", "", "for the child"), addsContext("SubagentStart", "a", "a short name misses"),
		)))
		s := w.Session()
		turn := s.Prompt("go", Agent("p:a", "a job"))
		Contains(t, turn.Child().First().Text(), "for the child")
		Lacks(t, turn.Last().Text(), "for the child")
		Lacks(t, w.Model.Everything(), "a short name misses")
		hasFields(t, payloads(t, w, "SubagentStart", 1)[0], Object{"session_id": s.ID, "agent_id": turn.Child().SessionID, "agent_type": "p:a"})
	})
}

func TestSubagentStopContinuesTheChild(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(Files{"agents/a.md": agent()}, hooks(
			records("SubagentStop", "^p:a$"), records("Stop", ""), records("SubagentStart", ""), blocksFirstStop("SubagentStop", "cite your sources"),
		)))
		s := w.Session()
		turn := s.Prompt("go", Agent("p:a", "a job", Say("a draft"), Say("the cited version")), Say("the parent's answer"))
		Contains(t, turn.Child().Last().Text(), "cite your sources")
		Contains(t, turn.Result(0), "the cited version")
		stops := payloads(t, w, "SubagentStop", 2)
		hasFields(t, stops[0], Object{"agent_type": "p:a", "last_assistant_message": "a draft", "stop_hook_active": false})
		Contains(t, w.File(Text(stops[0], "agent_transcript_path")), "a draft")
		hasFields(t, payloads(t, w, "Stop", 1)[0], Object{"last_assistant_message": "the parent's answer"})
		payloads(t, w, "SubagentStart", 1)

		w.CloseProject()
		resume := Object{"agent": "p:a", "description": "more", "prompt": "a job", map[*Host]string{V1: "task_id", V2: "sessionID"}[w.Host]: turn.Child().SessionID}
		resumed := s.Prompt("go", Call("Agent", resume))
		payloads(t, w, "Stop", 2)
		equal(t, "requests of the resumed child", len(resumed.Child().Requests()), 2)
		payloads(t, w, "SubagentStop", 4)
	})
}
