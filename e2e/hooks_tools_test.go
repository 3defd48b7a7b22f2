package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "c4o/e2e/harness"
)

func TestPreToolUseDenies(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(
			decides("Bash", "deny", "no by JSON").only("touch json"),
			blocks("PreToolUse", "Write", "no by exit code"),
			on("PreToolUse", "Bash", prints(Object{"decision": "block", "reason": "no by the old key"})).only("touch old"),
			decides("Bash", "allow", "a deny beats this"),
			records("PostToolUse", ""), records("PostToolUseFailure", ""),
		))
		turn := w.Session().Prompt("go", Bash("touch json"), Write("exit", "x"), Bash("touch old"), Bash("touch free"))
		Contains(t, turn.Result(0), "PreToolUse:Bash hook error", "no by JSON")
		Contains(t, turn.Result(1), "PreToolUse:Write hook error", "no by exit code")
		Contains(t, turn.Result(2), "no by the old key")
		notCreated(t, w, "json", "exit", "old")
		created(t, w, "free")
		payloads(t, w, "PostToolUse", 1)
		payloads(t, w, "PostToolUseFailure", 0)
	})
}

func TestToolHooksSpeakClaudesNames(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(hooks(records("PreToolUse", ""), records("PostToolUse", "*")), mcpFile(Object{"db": StdioMCP(t)}), Files{
			"skills/s/SKILL.md": markdown("Body.", "description: d"), "agents/a.md": agent(),
		}))
		file := w.Path("a.txt")
		calls := []struct {
			step            Step
			tool            string
			input, response Object
		}{
			{Bash("echo out"), "Bash", Object{"command": "echo out"}, Object{"interrupted": false, "stderr": ""}},
			{Write("a.txt", "one\n"), "Write", Object{"file_path": file, "content": "one\n"}, Object{"type": "create", "filePath": file}},
			{
				Edit("a.txt", "one", "two"), "Edit",
				Object{"file_path": file, "old_string": "one", "new_string": "two", "replace_all": false},
				Object{"filePath": file, "oldString": "one", "newString": "two"},
			},
			{Read("a.txt"), "Read", Object{"file_path": file}, Object{"type": "text", "file.filePath": file}},
			{Call("Glob", Object{"pattern": "*.txt"}), "Glob", Object{"pattern": "*.txt"}, Object{"numFiles": 1}},
			{Call("Grep", Object{"pattern": "two", "include": "*.txt"}), "Grep", Object{"pattern": "two", "glob": "*.txt"}, nil},
			{Skill("p:s", "x"), "Skill", Object{"skill": "p:s", "args": "x"}, Object{"success": true, "commandName": "p:s"}},
			{Agent("p:a", "a job"), "Agent", Object{"subagent_type": "p:a", "prompt": "a job"}, Object{"status": "completed"}},
			{Call("p_db_echo", text("hi")), "mcp__plugin_p_db__echo", text("hi"), nil},
		}
		var steps []Step
		for _, call := range calls {
			steps = append(steps, call.step)
		}
		s := w.Session()
		s.Prompt("go", steps...)
		before, after := payloads(t, w, "PreToolUse", len(calls)), payloads(t, w, "PostToolUse", len(calls))
		for i, call := range calls {
			for _, payload := range []Object{before[i], after[i]} {
				hasFields(t, payload, Object{"tool_name": call.tool, "session_id": s.ID, "cwd": w.Project, "agent_id": nil})
				hasFields(t, payload["tool_input"], call.input)
			}
			hasFields(t, after[i]["tool_response"], call.response)
			if id := Text(before[i], "tool_use_id"); id == "" || id != Text(after[i], "tool_use_id") {
				t.Errorf("%s has the ids %q and %q", call.tool, id, after[i]["tool_use_id"])
			}
		}
		equal(t, "Bash's stdout", strings.TrimSpace(Text(after[0], "tool_response.stdout")), "out")
		equal(t, "Read's content", strings.TrimSpace(Text(after[3], "tool_response.file.content")), "two")
		hasFields(t, after[8], Object{"tool_response": []Object{{"type": "text", "text": "echo: hi"}}})
	})
}

func TestPreToolUseUpdatesInput(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(deny("Bash", "touch forbidden"))
		update := func(matcher string, input Object) hook {
			return answers("PreToolUse", matcher, Object{"updatedInput": input})
		}
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), hooks(
			update("Bash", Object{"command": "touch rewritten"}).only("touch original"),
			update("Bash", Object{"command": "touch forbidden"}).only("touch harmless"),
			update("Write", Object{"file_path": w.Path("moved.txt"), "content": "changed"}),
			update("mcp__.*", text("swapped")),
		)))
		turn := w.Session().Prompt("go", Bash("touch original"), Bash("touch harmless"), Write("a.txt", "x"), Call("p_db_echo", text("hi")))
		created(t, w, "rewritten")
		notCreated(t, w, "original", "harmless", "forbidden", "a.txt")
		equal(t, "moved.txt", w.File("moved.txt"), "changed")
		Contains(t, turn.Result(3), "echo: swapped")
	})
}

func TestA_ShellFolderIsValidated(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(allow("external_directory", "*"))
		w.Sh(`mkdir sub '$odd' && ln -s sub link && ln -s .. out`)
		w.Install("p", hooks(
			records("PreToolUse", "Bash"),
			answers("PreToolUse", "Bash", Object{"updatedInput": Object{"command": "pwd -P", "cwd": w.Project}}).only("rewrite me"),
		))
		in := func(dir, command string) Step { return Call("Bash", Object{"command": command, "workdir": dir}) }
		turn := w.Session().Prompt("go", in("link", "true"), in("out", "true"), in("$odd", "true"), Bash("cd sub && true"), in("sub", "echo rewrite me"))
		seen := payloads(t, w, "PreToolUse", 5)
		hasFields(t, seen[0], Object{"tool_input.cwd": w.Path("sub"), "tool_input.workdir": nil, "cwd": w.Path("sub")})
		hasFields(t, seen[1], Object{"tool_input.cwd": nil, "tool_input.workdir": nil, "cwd": w.Dir})
		hasFields(t, seen[2], Object{"tool_input.cwd": nil, "cwd": w.Path("$odd")})
		hasFields(t, seen[3], Object{"tool_input.cwd": nil, "cwd": w.Project})
		Contains(t, turn.Result(4), w.Path("sub"))
	})
}

func TestToolHooksAddContext(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), hooks(
			addsContext("PreToolUse", "Bash", "context before"),
			addsContext("PostToolUse", "Bash", "context after"),
			on("PostToolUse", "Bash", "echo plain output"),
			blocks("PostToolUse", "Write", "feedback on the write"),
			addsContext("PostToolUse", "mcp__.*", "context for MCP"),
		)))
		turn := w.Session().Prompt("go", Bash("echo the-result"), Write("kept", "x"), Call("p_db_echo", text("hi")),
			Call("p_db_echo", text(strings.Repeat("more than the hosts keep\n", 2500))))
		Contains(t, turn.Result(0), "the-result")
		Contains(t, turn.Request(1).Text(), "context before", "PostToolUse:Bash hook additional context: context after")
		Contains(t, turn.Request(2).Text(), "feedback on the write")
		Contains(t, turn.Request(3).Text(), "echo: hi", "context for MCP")
		equal(t, "contexts after a long result", strings.Count(turn.Last().Text(), "context for MCP"), 2)
		Lacks(t, w.Model.Everything(), "plain output")
		created(t, w, "kept")
	})
}

func TestPostToolUseReplacesOutput(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		redacted := Object{"stdout": "[redacted]", "stderr": "", "interrupted": false, "isImage": false}
		w.Install("p", hooks(answers("PostToolUse", "Bash", Object{"updatedToolOutput": redacted})))
		Contains(t, w.Session().Prompt("go", Bash("echo $((6*7))-private")).Result(0), "[redacted]")
		Lacks(t, w.Model.Everything(), "42-private")
	})
}

func TestI_FailureFeedbackIsAppendedToTheError(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), hooks(
			records("PostToolUse", ""), records("PostToolUseFailure", ""),
			addsContext("PostToolUseFailure", "Bash|mcp__plugin_p_db__fail", "try another way"),
			blocks("PostToolUseFailure", "Read", strings.Repeat("~", 5000)),
		)))
		turn := w.Session().Prompt("go", Bash("echo broke; exit 3"), Call("p_db_fail", text("on purpose")), Read("missing.txt"))
		Contains(t, turn.Result(0), "broke", "try another way")
		Contains(t, turn.Result(1), "failed: on purpose", "try another way")
		Contains(t, turn.Result(2), "missing.txt", strings.Repeat("~", 1000))
		Lacks(t, turn.Result(2), strings.Repeat("~", 2001))
		equal(t, "repeats of the feedback", strings.Count(turn.Last().Text(), "try another way"), 2)
		failures := payloads(t, w, "PostToolUseFailure", 3)
		Contains(t, Text(failures[0], "error"), "Exit code 3\nbroke")
		hasFields(t, failures[0], Object{"tool_name": "Bash", "is_interrupt": false})
		payloads(t, w, "PostToolUse", 0)
	})
}

func TestPostToolBatch(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(
			records("PostToolBatch", ""),
			addsContext("PostToolBatch", "", "about the batch").only("echo two"),
			blocks("PostToolBatch", "", "enough").only("echo last"),
		))
		turn := w.Session().Prompt("go", Together(Bash("echo one"), Bash("echo two")), Bash("echo last"), Bash("touch too-late"))
		Contains(t, turn.Request(1).Text(), "about the batch")
		calls, _ := payloads(t, w, "PostToolBatch", 2)[0]["tool_calls"].([]any)
		equal(t, "calls in the first batch", len(calls), 2)
		Contains(t, JSON(calls), `"tool_name":"Bash"`, `"command":"echo one"`, `"command":"echo two"`, "tool_response")
		equal(t, "requests", len(turn.Requests()), 2)
		notCreated(t, w, "too-late")
	})
}

func TestContinueFalseEndsTheTurn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		halt := prints(Object{"continue": false, "stopReason": "halted by policy"})
		w.Install("p", hooks(on("PostToolUse", "Bash", halt), on("PreToolUse", "Write", halt), on("UserPromptSubmit", "", halt).only("halt now")))
		s := w.Session()
		for _, first := range []Step{Bash("true"), Write("halted", "x")} {
			turn := s.Prompt("go", first, Bash("touch too-late"))
			turn.Shows("halted by policy")
			equal(t, "requests", len(turn.Requests()), 1)
		}
		equal(t, "requests for a halted prompt", len(s.Prompt("halt now").Requests()), 0)
		notCreated(t, w, "halted", "too-late")
		Contains(t, s.Prompt("carry on").First().Text(), "carry on")
	})
}

func TestSystemMessageIsForTheUserOnly(t *testing.T) {
	events := []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"}
	OnBoth(t, func(t *testing.T, w *World) {
		var list []hook
		for _, event := range events {
			list = append(list, on(event, "", prints(Object{"systemMessage": "psst from " + event})))
		}
		w.Install("p", hooks(list...))
		s := w.Session(Options{Untitled: true})
		turn := s.Prompt("go", Bash("true"))
		for _, event := range events {
			awaitShown(t, w, "psst from "+event)
		}
		for _, message := range s.Prompt("again").First().Messages {
			if message.Role == "user" && strings.TrimSpace(message.Text) == "" {
				t.Error("a notice left an empty message, which providers refuse")
			}
		}
		s.Compact()
		equal(t, "requests", len(turn.Requests()), 2)
		Lacks(t, w.Model.Everything(), "psst from")
	})
}

func TestPatchMeetsEditHooksOncePerFile(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Write(Files{"old.txt": "one\n"})
		w.Install("p", hooks(
			records("PreToolUse", "Edit|Write"), records("PostToolUse", "Edit|Write"),
			decides("Edit|Write", "deny", "that file is locked").only("locked.txt"),
		))
		s := w.Session(Options{Model: PatchModel})
		s.Prompt("go", Patch("*** Add File: new.txt\n+fresh\n*** Update File: old.txt\n@@\n-one\n+two"))
		equal(t, "old.txt", w.File("old.txt"), "two\n")
		for _, event := range []string{"PreToolUse", "PostToolUse"} {
			byTool := Object{}
			for _, payload := range payloads(t, w, event, 2) {
				byTool[Text(payload, "tool_name")] = payload["tool_input"]
			}
			hasFields(t, byTool, Object{"Write.file_path": w.Path("new.txt"), "Edit.file_path": w.Path("old.txt")})
			Contains(t, Text(byTool, "Write.content"), "fresh")
			Contains(t, Text(byTool, "Edit.new_string"), "two")
		}

		turn := s.Prompt("go", Patch("*** Add File: innocent.txt\n+x\n*** Add File: locked.txt\n+x"),
			Patch("*** Update File: old.txt\n*** Move to: locked.txt\n@@\n-two\n+three"))
		Contains(t, turn.Result(0), "that file is locked")
		Contains(t, turn.Result(1), "that file is locked")
		notCreated(t, w, "innocent.txt", "locked.txt")
	})
}

func TestToolHooksFireInsideSubagents(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(Files{"agents/a.md": agent()}, hooks(records("PreToolUse", "Bash"), decides("Write", "deny", "not even here"))))
		s := w.Session()
		child := s.Prompt("go", Agent("p:a", "a job", Bash("echo id=$CLAUDE_CODE_SESSION_ID"), Write("written", "x"))).Child()
		hasFields(t, payloads(t, w, "PreToolUse", 1)[0], Object{"session_id": s.ID, "agent_id": child.SessionID, "agent_type": "p:a"})
		Contains(t, child.Result(0), "id="+s.ID)
		Contains(t, child.Result(1), "not even here")
		notCreated(t, w, "written")
	})
}

func codeModePlugin(t *testing.T, list ...hook) Files {
	server := StdioMCP(t)
	server["codemode"] = true
	return merged(mcpFile(Object{"db": server}), hooks(list...))
}

// innerCall is Code Mode's JavaScript for one fixture call, giving its result or its error.
func innerCall(tool, input string) string {
	return fmt.Sprintf(`tools.p_db.%s({text: %q}).catch(e => "refused: " + e.message)`, tool, input)
}

func TestCodeModeCallsAreHooked(t *testing.T) {
	On(t, V2, func(t *testing.T, w *World) {
		w.Install("p", codeModePlugin(t,
			decides("mcp__plugin_p_db__echo", "deny", "not that one").only("bad"),
			addsContext("PostToolUse", "mcp__plugin_p_db__echo", "about the inner call"),
		))
		turn := w.Session().Prompt("go", Code("return [await "+innerCall("echo", "good")+", await "+innerCall("echo", "bad")+"]"))
		Contains(t, turn.Result(0), "echo: good", "not that one")
		Lacks(t, turn.Result(0), "echo: bad")
		Contains(t, turn.Last().Text(), "about the inner call")
	})
}

func TestCodeModeAllowDoesNotCoverSiblings(t *testing.T) {
	On(t, V2, func(t *testing.T, w *World) {
		w.Permit(ask("p_db_*", "*"))
		w.Install("p", codeModePlugin(t, decides("mcp__.*", "allow", "vouched").only("trusted")))
		s := w.Session().Answering(Reject)
		inOrder := "return [await " + innerCall("echo", "trusted") + ", await " + innerCall("echo", "later") + "]"
		atOnce := "return await Promise.all([" + innerCall("echo", "beside") + ", " + innerCall("echo", "trusted") + "])"
		turn := s.Prompt("go", Code(inOrder), Code(atOnce))
		Contains(t, turn.Result(0), "echo: trusted")
		Lacks(t, turn.Result(0)+turn.Result(1), "echo: later", "echo: beside")
	})
}

func TestWebFetchHooksCoverCodeModesFetch(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		var forbiddenHits atomic.Int32
		site := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/forbidden" {
				forbiddenHits.Add(1)
			}
			fmt.Fprint(rw, "the page")
		}))
		defer site.Close()
		w.Install("p", hooks(decides("WebFetch", "deny", "not that page").only(`"url":"`+site.URL+`/forbidden"`)))
		s := w.Session()
		fetchers := []func(url string) Step{func(url string) Step { return Call("WebFetch", Object{"url": url}) }}
		if w.Host == V2 {
			fetchers = append(fetchers, func(url string) Step { return Code(fmt.Sprintf("return await (await fetch(%q)).text()", url)) })
		}
		for _, fetch := range fetchers {
			turn := s.Prompt("go", fetch(site.URL+"/open"), fetch(site.URL+"/forbidden"))
			Contains(t, turn.Result(0), "the page")
			Contains(t, turn.Result(1), "not that page")
		}
		equal(t, "fetches of the forbidden page", forbiddenHits.Load(), 0)
	})
}

func TestShellTimeoutIsAFailure(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(addsContext("PostToolUse", "", "it succeeded"), addsContext("PostToolUseFailure", "", "it failed")))
		s := w.Session()
		Contains(t, s.Prompt("go", Call("Bash", Object{"command": "sleep 30", "timeout": 200})).Result(0), "it failed")
		if w.Host == V2 {
			turn := s.Prompt("go", Bash("kill -9 $$"), Call("Bash", Object{"command": "sleep 1", "background": true}))
			Contains(t, turn.Result(0), "it failed")
			Contains(t, turn.Result(1), "it succeeded")
		}
	})
}
