package e2e

import (
	"slices"
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

func TestReported_SessionStartIsInTheFirstRequest(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(Files{"agents/a.md": agent()}, hooks(
			records("SessionStart", ""),
			on("SessionStart", "startup", "sleep 0.3; echo plain greeting"),
			addsContext("SessionStart", "", "JSON greeting"),
			blocks("SessionStart", "", "a failed greeting"),
		)))
		s := w.Session()
		Contains(t, s.Prompt("go", Agent("p:a", "a job")).First().Text(), "plain greeting", "JSON greeting")
		equal(t, "greetings in the second turn", strings.Count(s.Prompt("again").First().Text(), "plain greeting"), 1)
		s.Undo()
		equal(t, "greetings after an undo", strings.Count(s.Prompt("afresh").First().Text(), "plain greeting"), 1)
		Lacks(t, w.Model.Everything(), "a failed greeting")
		hasFields(t, payloads(t, w, "SessionStart", 1)[0], Object{"source": "startup", "session_id": s.ID, "cwd": w.Project})
	})
}

func TestSessionStartOnResume(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(records("SessionStart", ""), on("SessionStart", "resume", "echo welcome back")))
		s := w.Session()
		Lacks(t, s.Prompt("go").First().Text(), "welcome back")
		w.CloseProject()
		Contains(t, s.Prompt("again").First().Text(), "welcome back")
		hasFields(t, payloads(t, w, "SessionStart", 2)[1], Object{"source": "resume", "session_id": s.ID})
	})
}

func TestForkedSessionKeepsItsGuardsAndContext(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		const guard = `hooks: {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: "exit 2"}]}]}`
		w.Install("p", merged(Files{"skills/s/SKILL.md": markdown("Go.", "description: d", guard)},
			hooks(records("SessionStart", "fork"), on("SessionStart", "compact", "echo remember the rules"))))
		s := w.Session()
		s.Type("/p:s")
		s.Compact()
		s.Prompt("again")
		fork := s.Fork()
		Contains(t, fork.Prompt("go", Bash("touch unguarded")).First().Text(), "remember the rules")
		notCreated(t, w, "unguarded")
		hasFields(t, payloads(t, w, "SessionStart", 1)[0], Object{"session_id": fork.ID})
	})
}

func TestSessionEnd(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(records("SessionEnd", "")))
		deleted, open := w.Session(), w.Session()
		deleted.Prompt("go")
		open.Prompt("go")
		deleted.Delete()
		hasFields(t, payloads(t, w, "SessionEnd", 1)[0], Object{"session_id": deleted.ID})
		w.CloseProject()
		hasFields(t, payloads(t, w, "SessionEnd", 2)[1], Object{"session_id": open.ID, "reason": "other"})
	})
}

func TestUserPromptSubmitAddsContext(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(Files{"agents/a.md": agent()}, hooks(
			records("UserPromptSubmit", ""), on("UserPromptSubmit", "", "echo plain hint"), addsContext("UserPromptSubmit", "", "JSON hint"),
		)))
		turn := w.Session().Prompt("my own words", Agent("p:a", "a job"))
		Contains(t, turn.First().Text(), "my own words", "plain hint", "JSON hint")
		equal(t, "requests", len(turn.Requests()), 2)
		hasFields(t, payloads(t, w, "UserPromptSubmit", 1)[0], Object{"prompt": "my own words", "hook_event_name": "UserPromptSubmit"})
	})
}

func TestContextKeepsTheChosenAgentAndModel(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Write(Files{"opencode.json": `{"agent": {"mine": {"mode": "primary", "prompt": "You are the user's pick."}}}`})
		w.Install("p", hooks(
			on("SessionStart", "", "echo hint"), on("UserPromptSubmit", "", "echo hint"),
			addsContext("PostToolUse", "", "hint"), blocksFirstStop("Stop", "carry on"),
		))
		turn := w.Session(Options{Agent: "mine", Model: OtherModel}).Prompt("go", Bash("true")).AwaitRequests(3)
		for _, request := range turn.Requests() {
			equal(t, "the model", request.Model, OtherModel)
			Contains(t, request.Text("system"), "You are the user's pick.")
		}
	})
}

func TestJ_BlockedPromptIsNeverStoredOrSent(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(blocks("UserPromptSubmit", "", "that looks like a key").only("sk-12345")))
		s := w.Session(Options{Untitled: true})
		blocked := s.Prompt("my key is sk-12345")
		blocked.Shows("that looks like a key")
		Contains(t, s.Prompt("something harmless").First().Text(), "something harmless")
		equal(t, "requests for the blocked prompt", len(blocked.Requests()), 0)
		Lacks(t, s.Stored(), "sk-12345")

		s.Prompt("once more sk-12345").Shows("that looks like a key")
		s.Compact()
		Contains(t, s.Prompt("after compaction").First().Text(), Summary)

		s.Prompt("fill it", Say("full").FillingTheContext(), Summarize())
		blocked = s.Prompt("sk-12345 in a full context")
		blocked.Shows("that looks like a key")
		equal(t, "requests for the prompt blocked in a full context", len(blocked.Requests()), 0)
		Lacks(t, w.Model.Everything(), "sk-12345", "that looks like a key")
	})
}

func TestJ_PromptIsJudgedOnEveryWayIn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Write(Files{"opencode.json": `{"command": {"mine": {"template": "Look at $ARGUMENTS", "agent": "general", "subtask": true}}}`})
		w.Install("p", hooks(blocks("UserPromptSubmit", "", "that looks like a key").only("sk-")))
		w.Session().Type("/mine sk-12345").Shows("that looks like a key")

		s, asked, blocked := w.Session(), make(chan struct{}), make(chan struct{})
		first := s.Start("go", Say("last words").After(func(Request) { close(asked); <-blocked }))
		<-asked
		midTurn := s.Start("sk-12345")
		midTurn.Shows("that looks like a key")
		close(blocked)
		first.Wait()
		for _, request := range midTurn.Wait().Requests() {
			equal(t, "who speaks last", request.Messages[len(request.Messages)-1].Role, "user")
		}
		Lacks(t, w.Model.Everything(), "sk-12345", "that looks like a key")

		task := Object{"agent": "general", "description": "a task", "prompt": "sk-is a word of the model's", "background": w.Host == V2}
		turn := w.Session().Prompt("go", Call("Agent", task))
		Eventually(t, "the subagent's request", func() bool {
			return slices.ContainsFunc(w.Model.Requests(), func(r Request) bool {
				return r.Session != turn.SessionID && strings.Contains(r.Text("user"), "a word of the model's")
			})
		})
	})
}

func TestTypedCommandFiresUserPromptSubmitOnce(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(
			Files{"commands/c.md": markdown("Expanded !´touch $0´", "allowed-tools: Bash(touch:*)")},
			hooks(records("UserPromptSubmit", ""), records("PreToolUse", ""), blocks("UserPromptSubmit", "", "not that").only("forbidden")),
		))
		s := w.Session()
		Contains(t, s.Type("/p:c fine").First().Text(), "Expanded")
		hasFields(t, payloads(t, w, "UserPromptSubmit", 1)[0], Object{"prompt": "/p:c fine"})
		blocked := s.Type("/p:c forbidden")
		blocked.Shows("not that")
		equal(t, "requests for the blocked command", len(blocked.Requests()), 0)
		Lacks(t, s.Stored(), "forbidden")
		created(t, w, "fine")
		notCreated(t, w, "forbidden")
		payloads(t, w, "PreToolUse", 0)
	})
}

func TestUserPromptExpansion(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(Files{"commands/c.md": "Body.", "commands/deploy.md": "Deploying."}, hooks(
			records("UserPromptExpansion", "^p:c$"), on("UserPromptExpansion", "^p:c$", "echo about the command"),
			blocks("UserPromptExpansion", "^p:deploy$", "not on a Friday"),
		)))
		s := w.Session()
		s.Prompt("plain text")
		Contains(t, s.Type("/p:c a b").First().Text(), "Body.", "about the command")
		hasFields(t, payloads(t, w, "UserPromptExpansion", 1)[0], Object{
			"expansion_type": "slash_command", "command_name": "p:c", "command_args": "a b", "command_source": "plugin", "prompt": "/p:c a b",
		})
		s.Type("/p:deploy").Shows("not on a Friday")
		s.Prompt("later")
		Lacks(t, w.Model.Everything(), "Deploying.")
	})
}

func TestReported_SessionsKeepTheirOwnIDAndVariables(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		// The rule fires only if the command's text is still the model's own.
		w.Permit(deny("Bash", "touch denied"))
		w.Install("p", merged(
			Files{"commands/c.md": markdown("snippet: !´printenv CLAUDE_CODE_SESSION_ID´", "allowed-tools: Bash(printenv:*)")},
			hooks(on("SessionStart", "", `echo "export MINE='of $CLAUDE_CODE_SESSION_ID'" >> "$CLAUDE_ENV_FILE"`)),
		))
		sessions := []*Session{w.Session(), w.Session()}
		const show = `echo "$MINE|$CLAUDE_CODE_SESSION_ID|$CLAUDECODE"`
		var turns []*Turn
		for _, s := range sessions {
			Contains(t, s.Type("/p:c").First().Text(), "snippet: "+s.ID)
		}
		for _, s := range sessions {
			turns = append(turns, s.Start("go", Together(Bash(show), Bash(show)), Bash(show), Bash(show), Bash("touch denied")))
		}
		for i, turn := range turns {
			turn.Wait()
			for call := range 4 {
				Contains(t, turn.Result(call), "of "+sessions[i].ID+"|"+sessions[i].ID+"|1")
			}
		}
		notCreated(t, w, "denied")
	})
}

func TestTranscriptIsCompactAndOnlyGrows(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(on("Stop", "", `input=$(cat)
cp "$(echo "$input" | sed 's/.*"transcript_path":"\([^"]*\)".*/\1/')" "$CLAUDE_PROJECT_DIR/transcript"
echo "$input" >> "$CLAUDE_PROJECT_DIR/Stop.jsonl"`)))
		s := w.Session()
		s.Prompt("first question", Bash("echo tool-output"), Say("first answer"))
		payloads(t, w, "Stop", 1)
		early := w.File("transcript")
		Contains(t, early, `"role":"assistant"`, "first question", `"type":"tool_use"`, `"name":"Bash"`, `"type":"tool_result"`, "tool-output")
		s.Compact()
		s.Prompt("second question", Say("second answer"))
		payloads(t, w, "Stop", 2)
		late := w.File("transcript")
		if !strings.HasPrefix(late, early) {
			t.Errorf("the transcript was rewritten from\n%s\nto\n%s", early, late)
		}
		lines := jsonLines(t, late)
		hasFields(t, lines[len(lines)-1], Object{"type": "assistant", "message.content": []Object{{"type": "text", "text": "second answer"}}})
		equal(t, "copies of the first answer", strings.Count(late, "first answer"), 1)
	})
}
