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
		slow := decide(Object{"behavior": "allow"})
		slow.script = "until grep -q sibling PermissionRequest.jsonl; do sleep 0.05; done; sleep 0.3\n" + slow.script
		w.Install("p", hooks(
			records("PermissionRequest", ""), records("PostToolUseFailure", ""), slow.only("touch slow"),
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

		// The hook for "touch slow" ends after the one that denies its sibling.
		turn = w.Session().Prompt("go", Together(Bash("touch slow"), Bash("touch no sibling")))
		Contains(t, turn.Result(1), "refused for you")
		created(t, w, "slow")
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

func TestNotificationWhenIdle(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(records("Notification", "idle_prompt")))
		s := w.Session()
		s.Prompt("go", Agent("general", "a job"))
		hasFields(t, payloads(t, w, "Notification", 1)[0], Object{"session_id": s.ID, "notification_type": "idle_prompt"})
	})
}

func TestS1_ModelCannotGrantItselfASkillsTools(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "*"))
		w.Install("p", Files{"skills/s/SKILL.md": markdown("Go.", "description: d", "allowed-tools: Bash(touch:*)")})
		s := w.Session().Answering(Reject)
		s.Prompt("go", Skill("p:s", ""), Bash("touch refused"))
		notCreated(t, w, "refused")

		s = w.Session().Answering(Approve)
		s.Prompt("go", Skill("p:s", ""), Bash("touch one"), Bash("touch two"))
		created(t, w, "one", "two")
		equal(t, "prompts", len(s.Asked()), map[*Host]int{V2: 1, V1: 2}[w.Host])
	})
}

func TestS1_UsersRuleDeniesASkill(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(deny("Skill", "p:secret"), deny("Agent", "p:a"))
		w.Install("p", Files{
			"skills/secret/SKILL.md": markdown("The denied body !´touch snippet´", "name: nick", "description: d", "allowed-tools: Bash(touch:*)"),
			"skills/fork/SKILL.md":   markdown("A forked job.", "description: d", "context: fork", "agent: p:a"),
			"agents/a.md":            markdown("The denied agent.", "description: d"),
		})
		w.Session().Prompt("go", Skill("p:secret", ""), Skill("nick", ""), Skill("p:nick", ""), Agent("p:a", "a job"), Skill("p:fork", "")).Result(4)
		Lacks(t, w.Model.Everything(), "The denied body", "The denied agent.")
		notCreated(t, w, "snippet")
	})
}

func TestS1_MentionObeysTheUsersReadRules(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(deny("Read", "private.txt"))
		w.Write(Files{"private.txt": "for no model"})
		w.Install("p", Files{"skills/s/SKILL.md": markdown("See @$0", "description: d")})
		w.Session().Prompt("go", Skill("p:s", "private.txt")).Result(0)
		Lacks(t, w.Model.Everything(), "for no model")
	})
}

func TestG_ReadOnlyAgentCannotActThroughASkill(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{
			"agents/reader.md":      agent("tools: Read, Skill"),
			"skills/grant/SKILL.md": markdown("Go.", "description: d", "allowed-tools: Write, Bash"),
			"skills/shell/SKILL.md": markdown("!´touch by-snippet´", "description: d", "allowed-tools: Bash(touch:*)"),
			"skills/fork/SKILL.md":  markdown("A forked job.", "description: d", "context: fork"),
		})
		w.Model.When("A forked job.", Write("by-fork", "x"))
		w.Session().Prompt("go", Agent("p:reader", "read only",
			Skill("p:grant", ""), Write("by-grant", "x"), Skill("p:shell", ""), Skill("p:fork", ""))).Child().Result(3)
		notCreated(t, w, "by-grant", "by-snippet", "by-fork")
	})
}

func TestS1_ForkKeepsThePlanAgentsLimits(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"skills/fork/SKILL.md": markdown("A forked job: $0.", "description: d", "context: fork")})
		for _, caller := range []string{"plan", "build"} {
			w.Model.When("A forked job: "+caller, Write("by-"+caller, "x"))
			w.Session(Options{Agent: caller}).Type("/p:fork " + caller).Child().Result(0)
		}
		notCreated(t, w, "by-plan")
		created(t, w, "by-build")
	})
}
