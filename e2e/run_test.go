package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

// Each "opencode run" starts a host, so these scenarios pack several features into a turn.

func TestRunHasComponentsAndHooks(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "touch vouched"))
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), Files{
			"commands/c.md":     markdown("Command on $0: !´echo live´", "description: d"),
			"skills/s/SKILL.md": markdown("Skill body.", "description: d"),
			"agents/a.md":       agent("tools: Read"),
		}, hooks(
			on("SessionStart", "startup", "echo greeting"), on("UserPromptSubmit", "", "echo hint"),
			decides("Bash", "deny", "guarded").only("touch denied"),
			decides("Bash", "ask", "are you sure").only("touch asked"),
			decides("Bash", "allow", "fine").only("touch vouched"),
			answers("PreToolUse", "Bash", Object{"updatedInput": Object{"command": "touch rewritten"}}).only("touch original"),
			addsContext("PostToolUse", "Skill", "after the skill"), addsContext("PostToolUseFailure", "", "after the failure"),
			addsContext("SubagentStart", "", "for the child"), blocksFirstStop("SubagentStop", "look again"),
			records("UserPromptSubmit", ""), records("SessionEnd", ""),
		)))
		turn := w.Run([]string{"/p:c", "apples"},
			Call("p_db_echo", text("hi")), Skill("p:s", ""), Bash("touch denied"), Bash("touch original"), Bash("exit 3"),
			Agent("p:a", "a job", Write("written", "x")), Bash("touch vouched"), Bash("touch asked"))
		Contains(t, turn.First().Text(), "Command on apples: live", "greeting", "hint")
		Contains(t, turn.Result(0), "echo: hi")
		Contains(t, turn.Result(2), "guarded")
		Contains(t, turn.Last().Text(), "Skill body.", "after the skill", "after the failure")
		Contains(t, turn.Child().Last().Text(), "for the child", "look again")
		created(t, w, "rewritten", "vouched")
		notCreated(t, w, "denied", "original", "written", "asked")
		hasFields(t, payloads(t, w, "UserPromptSubmit", 1)[0], Object{"prompt": "/p:c apples"})
		hasFields(t, payloads(t, w, "SessionEnd", 1)[0], Object{"session_id": turn.SessionID})
		awaitNoProcess(t, w, "c4o bridge")
	})
}

func TestReported_RunWaitsForASlowStopHook(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		slow := blocks("Stop", "", "run the tests")
		slow.script = "sleep 3\n" + slow.script
		w.Install("p", hooks(slow.only(`"stop_hook_active":false`)))
		w.Write(Files{"opencode.json": `{"provider": {"fake": {"models": {"m": {"variants": {"deep": {"reasoningEffort": "high"}}}}}}}`})
		flags := map[*Host][]string{V1: {"--variant", "deep", "go"}, V2: {"go"}}[w.Host]
		turn := w.Run(flags, Say("finished"), Bash("touch tested"), Say("really finished"))
		Contains(t, turn.Request(1).Text(), "run the tests")
		equal(t, "the variant is kept", strings.Contains(turn.Last().Body, `"reasoning_effort":"high"`), w.Host == V1)
		created(t, w, "tested")
		equal(t, "the exit code", turn.ExitCode, 0)
	})
}

func TestJ_RunBlocksAPromptAndResumes(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(blocks("UserPromptSubmit", "", "that looks like a key").only("sk-12345"),
			on("SessionStart", "startup", "echo house rules"), on("SessionStart", "resume", "echo welcome back")))
		blocked := w.Run([]string{"sk-12345"})
		blocked.Shows("that looks like a key")
		equal(t, "the exit code", blocked.ExitCode, 1)
		Contains(t, w.Run([]string{"--continue", "harmless"}).First().Text(), "house rules", "welcome back", "harmless")
		Lacks(t, w.Model.Everything(), "sk-12345")
	})
}

func TestFirstOfflineStartOfOpenCode1DoesNotStall(t *testing.T) {
	w := Alone(t, V1)
	config := filepath.Join(w.Home, ".config/opencode")
	w.Exec("rm", "-r", filepath.Join(config, "node_modules"), filepath.Join(config, "package-lock.json"))
	w.Install("p", Files{"commands/c.md": "The command's body."})
	Contains(t, w.Run([]string{"--command", "p:c"}).First().Text(), "The command's body.")
	if refused := w.Model.Refused(); len(refused) > 0 {
		t.Errorf("the host waited for the network: %q", refused)
	}
}

func TestRunFiresTheEventsAroundACompaction(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "touch asked"))
		w.Install("p", merged(Files{"commands/c.md": "The command's body."}, hooks(
			addsContext("UserPromptExpansion", "", "about the command"), addsContext("PostToolBatch", "", "after the batch"),
			answers("PermissionRequest", "Bash", Object{"decision": Object{"behavior": "allow"}}),
			records("PreCompact", ""), records("PostCompact", ""), on("SessionStart", "compact", "echo remember the rules"),
			on("PostToolUse", "Write", prints(Object{"continue": false, "stopReason": "halted by policy"})),
		)))
		first := Bash("true")
		if w.Host == V2 { // OpenCode 1 rejects the request before a hook can answer
			first = Bash("touch asked")
		}
		turn := w.Run([]string{"/p:c"}, first, Bash("true").FillingTheContext(), Summarize(), Write("last", "x"), Bash("touch too-late"))
		Contains(t, turn.First().Text(), "about the command")
		Contains(t, turn.Request(1).Text(), "after the batch")
		Contains(t, turn.Request(3).Text(), Summary, "remember the rules")
		hasFields(t, payloads(t, w, "PreCompact", 1)[0], Object{"trigger": "auto"})
		hasFields(t, payloads(t, w, "PostCompact", 1)[0], Object{"trigger": "auto"})
		equal(t, "the request was allowed", w.Exists("asked"), w.Host == V2)
		created(t, w, "last")
		notCreated(t, w, "too-late")
	})
}

func TestRunFiresStopFailure(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(records("Stop", ""), records("StopFailure", "")))
		equal(t, "the exit code", w.Run([]string{"go"}, Fail(400)).ExitCode, 1)
		hasFields(t, payloads(t, w, "StopFailure", 1)[0], Object{"error": "invalid_request"})
		payloads(t, w, "Stop", 0)
	})
}
