package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

func TestReported_CommandHookGetsItsEnvironment(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		root := w.Install("p", merged(
			Files{"a.sh": `{ env; echo "args=$*"; echo "in=$(pwd -P)"; touch "$CLAUDE_PLUGIN_DATA/x" && echo data is there; } > "$CLAUDE_PROJECT_DIR/$1"`},
			hooks(
				handler("PreToolUse", "", Object{"command": "bash ${CLAUDE_PLUGIN_ROOT}/a.sh shell-form"}),
				handler("PreToolUse", "", Object{"command": "sh", "args": []string{"${CLAUDE_PLUGIN_ROOT}/a.sh", "exec-form", "${HOME}; $(id)"}}),
			)))
		s := w.Session()
		s.Prompt("go", Bash("true"))
		for _, form := range []string{"shell-form", "exec-form"} {
			Contains(t, w.File(form), "CLAUDE_PLUGIN_ROOT="+root+"\n", "CLAUDE_PROJECT_DIR="+w.Project+"\n", "in="+w.Project+"\n",
				"CLAUDE_PLUGIN_DATA="+filepath.Join(w.Home, ".local/share/c4o/data"), "data is there",
				"CLAUDE_CODE_SESSION_ID="+s.ID, "CLAUDECODE=1", "E2E_TOKEN="+Token)
		}
		Contains(t, w.File("exec-form"), "args=exec-form ${HOME}; $(id)")
	})
}

func TestS2_HookGetsAnOptionAsData(t *testing.T) {
	const value = `it's "$(touch injected)"; touch injected`
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(Files{".claude-plugin/plugin.json": optionsManifest}, hooks(
			handler("SessionStart", "", Object{"command": `printf '%s|%s' "${user_config.greeting}" "$CLAUDE_PLUGIN_OPTION_GREETING" > option`}),
		)))
		w.C4O("config", "set", "p.greeting", value)
		w.Session().Prompt("go")
		equal(t, "the option", w.File("option"), value+"|"+value)
		notCreated(t, w, "injected")
	})
}

func TestHookIfNarrowsAHandler(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(
			blocks("PreToolUse", "Bash", "no commits").with(Object{"if": "Bash(git commit:*)"}),
			blocks("PreToolUse", "", "no TypeScript").with(Object{"if": "Write(src/*.ts)"}),
		))
		linked := w.In(w.Dir + "/link")
		w.Exec("ln", "-s", w.Project, linked.Project)
		turn := linked.Session().Prompt("go", Bash("git status"), Bash("touch a && git commit -m x"), Write("src/a.ts", "x"), Write("a.go", "x"),
			Write(w.Path("src/b.ts"), "x"))
		Contains(t, turn.Result(0), "On branch main")
		Contains(t, turn.Result(1), "no commits")
		Contains(t, turn.Result(2), "no TypeScript")
		created(t, w, "a.go")
		notCreated(t, w, "a", "src/a.ts", "src/b.ts")
	})
}

func TestHooksRunInParallelAndOncePerPlugin(t *testing.T) {
	meets := func(mine, other string) hook {
		script := fmt.Sprintf("touch %s; until [ -e %s ]; do sleep 0.05; done; echo met >> meetings", mine, other)
		return on("PreToolUse", "", script).with(Object{"timeout": 20})
	}
	counts := Object{"command": "echo run >> runs"}
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(meets("a", "b"), meets("b", "a"), handler("PreToolUse", "Bash", counts), handler("PreToolUse", "*", counts)))
		w.Install("q", hooks(handler("PreToolUse", "Bash", counts)))
		w.Session().Prompt("go", Bash("true"))
		equal(t, "meetings", w.File("meetings"), "met\nmet\n")
		equal(t, "runs", w.File("runs"), "run\nrun\n")
	})
}

func TestI5_HTTPHook(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		received := make(chan string, 1)
		service := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			received <- fmt.Sprintf("%s %s|%s|%s", r.Method, r.Header.Get("X-Listed"), r.Header.Get("X-Unlisted"), body)
			fmt.Fprint(rw, `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "the service says no"}}`)
		}))
		defer service.Close()
		w.Install("p", hooks(handler("PreToolUse", "Bash", Object{
			"type": "http", "url": service.URL, "allowedEnvVars": []string{"E2E_TOKEN"},
			"headers": Object{"X-Listed": "${E2E_TOKEN}", "X-Unlisted": "${HOME}"},
		})))
		Contains(t, w.Session().Prompt("go", Bash("touch a")).Result(0), "the service says no")
		if !t.Failed() {
			Contains(t, <-received, "POST "+Token+"|${HOME}|", `"command":"touch a"`)
		}
	})
}

func TestMCPToolHook(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		verdict := `{"decision": "block", "reason": "the server refuses ${tool_input.command}"}`
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), hooks(
			handler("PreToolUse", "Bash", Object{"type": "mcp_tool", "server": "plugin:p:db", "tool": "repeat", "input": text(verdict)}),
		)))
		Contains(t, w.Session().Prompt("go", Bash("touch a")).Result(0), "the server refuses touch a")
		notCreated(t, w, "a")
	})
}

func TestPromptHookJudgesAStop(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(
			handler("Stop", "", Object{"type": "prompt", "prompt": "Is the work complete? $ARGUMENTS"}),
			records("UserPromptSubmit", ""), records("SubagentStart", ""), records("SessionStart", ""),
		))
		judged := make(chan Request, 1)
		w.Model.When("Is the work complete?",
			Say(`{"ok": false, "reason": "the docs are missing"}`).After(func(r Request) { judged <- r }), Say(`{"ok": true}`))
		s := w.Session()
		s.Prompt("write the feature")
		Eventually(t, "the second judgement", func() bool { return len(w.Model.Requests()) >= 4 })
		Contains(t, (<-judged).Text(), "write the feature", `"hook_event_name":"Stop"`)
		continued := w.Model.Requests()[2]
		equal(t, "the session that went on", continued.Session, s.ID)
		Contains(t, continued.Text(), "the docs are missing")
		payloads(t, w, "UserPromptSubmit", 1)
		payloads(t, w, "SessionStart", 1)
		payloads(t, w, "SubagentStart", 0)
	})
}

func TestPromptHookJudgesAToolCall(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(handler("PreToolUse", "Bash", Object{"type": "prompt", "prompt": "Is this safe?"})))
		w.Model.When("Is this safe?", Say(`{"ok": true}`), Say(`{"ok": false, "reason": "too risky"}`))
		w.Session().Prompt("go", Bash("touch safe"), Bash("touch risky"), Write("too-late", "x")).Shows("too risky")
		created(t, w, "safe")
		notCreated(t, w, "risky", "too-late")
	})
}

func TestAgentHookInspectsTheProject(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Write(Files{"policy.txt": "no deploys today"})
		w.Install("p", hooks(handler("PreToolUse", "Bash", Object{"type": "agent", "prompt": "Check the policy."}), records("PreToolUse", "")))
		w.Model.When("Check the policy.", Read("policy.txt"), Write("by-the-judge", "x"), Say(`{"ok": false, "reason": "against policy"}`))
		turn := w.Session().Prompt("go", Bash("touch deployed"))
		Contains(t, turn.Child().Result(0), "no deploys today")
		Contains(t, turn.Result(0), "against policy")
		notCreated(t, w, "deployed", "by-the-judge")
		payloads(t, w, "PreToolUse", 1)
	})
}

const awaitRelease = "until [ -e release ]; do sleep 0.05; done\n"

func TestAsyncHookReportsOnALaterRequest(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		late := addsContext("PostToolUse", "Bash", "late news").with(Object{"async": true})
		late.script = awaitRelease + late.script
		w.Install("p", hooks(late))
		s := w.Session()
		first := s.Prompt("go", Bash("true"))
		w.Write(Files{"release": ""})
		awaitNoProcess(t, w, "hooks/0.sh")
		Eventually(t, "the late context", func() bool { return strings.Contains(s.Prompt("any news?").First().Text(), "late news") })
		equal(t, "requests in the first turn", len(first.Requests()), 2)
	})
}

func TestAsyncRewakeStartsATurn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(
			on("PostToolUse", "Bash", awaitRelease+"echo the review found a hole >&2; exit 2").with(Object{"asyncRewake": true, "rewakeMessage": "Background review:"}),
			records("UserPromptSubmit", ""),
		))
		turn := w.Session(Options{Model: OtherModel}).Prompt("go", Bash("true"))
		equal(t, "requests before the hook ends", len(turn.Requests()), 2)
		w.Write(Files{"release": ""})
		woken := turn.AwaitRequests(3).Last()
		Contains(t, woken.Text(), "Background review:", "the review found a hole")
		equal(t, "the model", woken.Model, OtherModel)
		payloads(t, w, "UserPromptSubmit", 1)
	})
}

func TestSkillHooksStartWhenItIsInvoked(t *testing.T) {
	frontmatter := "hooks: " + JSON(Object{"PreToolUse": []Object{{"matcher": "Bash", "hooks": []Object{
		{"type": "command", "command": `echo "$CLAUDE_CODE_SESSION_ID" >> always`},
		{"type": "command", "command": "echo run >> once", "once": true},
	}}}})
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"skills/s/SKILL.md": markdown("Careful now.", "description: d", frontmatter)})
		called, typed := w.Session(), w.Session()
		called.Prompt("go", Bash("true"), Skill("p:s", ""), Bash("true"))
		called.Prompt("later", Bash("true"))
		typed.Prompt("go", Bash("true"))
		typed.Type("/p:s", Bash("true"))
		equal(t, "runs", w.File("always"), called.ID+"\n"+called.ID+"\n"+typed.ID+"\n")
		equal(t, "runs of the once hook", w.File("once"), "run\nrun\n")
	})
}

func TestLongHookContextGoesToAFile(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(on("SessionStart", "", "echo the-start; seq 5000; echo the-end")))
		s := w.Session()
		request := s.Prompt("go").First()
		Contains(t, request.Text(), "the-start")
		Lacks(t, request.Text(), "the-end")
		saved := strings.TrimSpace(w.Sh("grep -rlx the-end ~/.local/state/c4o | head -1"))
		Contains(t, request.Text(), "/"+filepath.Base(saved))
		Contains(t, s.Prompt("read it", Call("Read", Object{"path": saved, "offset": 4990})).Result(0), "the-end")
		equal(t, "prompts", len(s.Asked()), 0)
	})
}
