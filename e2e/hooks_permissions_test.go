package e2e

import (
	"testing"

	. "c4o/e2e/harness"
)

func TestS1_HookAllowSkipsAPromptButNotADeny(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "*"), deny("Bash", "touch vouched-but-denied"))
		w.Install("p", hooks(decides("Bash", "allow", "fine").only("vouched"), on("PreToolUse", "Bash", "true")))
		s := w.Session()
		s.Prompt("go", Bash("touch vouched"), Bash("touch vouched-but-denied"))
		equal(t, "prompts", len(s.Asked()), 0)

		s.Answering(Reject).Prompt("go", Bash("touch passed-in-silence"))
		equal(t, "prompts after silence", len(s.Asked()), 1)
		created(t, w, "vouched")
		notCreated(t, w, "vouched-but-denied", "passed-in-silence")
	})
}

func TestPreToolUseAskPrompts(t *testing.T) {
	On(t, V2, func(t *testing.T, w *World) {
		w.Permit(allow("Bash", "*"))
		w.Install("p", hooks(decides("Bash", "ask", "are you sure")))
		s := w.Session()
		s.Answering(Approve).Prompt("go", Bash("touch approved")).Shows("are you sure")
		// The host judges no rule for a bare assignment, so the second call needs a prompt of c4o's own.
		s.Answering(Reject).Prompt("go", Bash("touch rejected"), Bash("X=1"))
		equal(t, "prompts", len(s.Asked()), 3)
		created(t, w, "approved")
		notCreated(t, w, "rejected")
	})
}

func TestReported_AskRefusesWhereTheHostCannotPrompt(t *testing.T) {
	On(t, V1, func(t *testing.T, w *World) {
		w.Install("p", hooks(decides("Bash", "ask", "are you sure")))
		Contains(t, w.Session().Prompt("go", Bash("touch unasked")).Result(0), "are you sure")
		notCreated(t, w, "unasked")
	})
}

func TestPermissionRequestDecides(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "touch *"))
		decide := func(decision Object) hook { return answers("PermissionRequest", "Bash", Object{"decision": decision}) }
		w.Install("p", hooks(
			records("PermissionRequest", ""), records("PostToolUseFailure", ""),
			decide(Object{"behavior": "allow"}).only("touch yes"),
			decide(Object{"behavior": "deny", "message": "refused for you"}).only("touch no"),
		))
		s := w.Session()
		turn := s.Prompt("go", Bash("echo needs no permission"), Bash("touch yes"), Bash("touch no"))
		Contains(t, turn.Result(2), "refused for you")
		equal(t, "prompts", len(s.Asked()), 0)

		s.Answering(Reject).Prompt("go", Bash("touch undecided"))
		equal(t, "prompts after silence", len(s.Asked()), 1)
		created(t, w, "yes")
		notCreated(t, w, "no", "undecided")
		hasFields(t, payloads(t, w, "PermissionRequest", 3)[0], Object{"tool_name": "Bash", "tool_input.command": "touch yes"})
		payloads(t, w, "PostToolUseFailure", 0)
	})
}

func TestNotificationOnAPermissionPrompt(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "*"))
		w.Install("p", hooks(records("Notification", "permission_prompt")))
		s := w.Session().Answering(Approve)
		s.Prompt("go", Bash("touch asked"))
		payload := payloads(t, w, "Notification", 1)[0]
		hasFields(t, payload, Object{"session_id": s.ID, "notification_type": "permission_prompt"})
		Contains(t, Text(payload, "message"), "permission")
	})
}
