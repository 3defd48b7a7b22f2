package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

func text(value string) Object { return Object{"text": value} }

func TestMCPToolsAreInTheFirstRequest(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", mcpFile(Object{"db": StdioMCP(t), "my slow.one": StdioMCP(t, "-delay=700ms")}))
		turn := w.Session().Prompt("go", Call("p_db_echo", text("hi")), Call("p_db_fail", text("on purpose")))
		offers(t, turn.First(), map[string]bool{"p_db_echo": true, "p_my_slow_one_echo": true})
		Contains(t, turn.Result(0), "echo: hi")
		Contains(t, turn.Result(1), "failed: on purpose")
		hasFields(t, w.List(Servers)["p:db"], Object{"status": "connected"})
	})
}

func TestMCPServerThatNeverStartsDoesNotHoldTheTurn(t *testing.T) {
	On(t, V2, func(t *testing.T, w *World) {
		w.Install("p", mcpFile(Object{"db": StdioMCP(t), "stuck": StdioMCP(t, "-delay=1h")}))
		Contains(t, w.Session().Prompt("go", Call("p_db_echo", text("hi"))).Result(0), "echo: hi")
		hasFields(t, w.List(Servers)["p:stuck"], Object{"status": "pending"})
	})
}

func TestI4_MCPServerGetsItsTokenAndNoFileDoes(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		server := StdioMCP(t)
		server["env"] = Object{"API_KEY": "${E2E_TOKEN}", "MODE": "${E2E_UNSET:-fallback}"}
		w.Install("p", mcpFile(Object{"db": server}))
		turn := w.Session().Prompt("go", Call("p_db_holds", text("API_KEY")), Call("p_db_getenv", text("MODE")))
		Contains(t, turn.Result(0), "holds the token: true")
		Contains(t, turn.Result(1), "MODE=fallback;")
		// The host's own database is left out: other tests have the model print the token.
		holders := w.Sh(`grep -rl "$E2E_TOKEN" ~/.config ~/.local/state/c4o ~/.local/share/c4o "$TMPDIR" . .. || true`)
		equal(t, "files that hold the token", holders, "")
	})
}

func TestE_UnsetVariableGivesANotice(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		server := StdioMCP(t)
		server["env"] = Object{"API_KEY": "${E2E_UNSET}"}
		w.Install("p", mcpFile(Object{"db": server}))
		Contains(t, w.Session().Prompt("go", Call("p_db_getenv", text("API_KEY"))).Result(0), "API_KEY=${E2E_UNSET};")
		awaitShown(t, w, "E2E_UNSET")
		if w.Host == V2 {
			Contains(t, w.Shown(), "opencode service stop")
		}
	})
}

func TestF_MCPServerGetsThePathVariables(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		root := w.Install("p", mcpFile(Object{"db": StdioMCP(t)}))
		getenv := func(name string) Step { return Call("p_db_getenv", text(name)) }
		turn := w.Session().Prompt("go", getenv("CLAUDE_PLUGIN_ROOT"), getenv("CLAUDE_PROJECT_DIR"), getenv("CLAUDE_PLUGIN_DATA"), Call("p_db_cwd", nil))
		Contains(t, turn.Result(0), "="+root+";")
		Contains(t, turn.Result(1), "="+w.Project+";")
		Contains(t, turn.Result(2), "="+filepath.Join(w.Home, ".local/share/c4o/data")+"/")
		Contains(t, turn.Result(3), w.Project)
	})
}

func TestD_MCPKeysReachTheHost(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		moved, off := StdioMCP(t, "-delay=1ms"), StdioMCP(t)
		moved["cwd"], off["disabled"] = "${CLAUDE_PLUGIN_ROOT}", true
		root := w.Install("p", mcpFile(Object{"moved": moved, "off": off, "blank": Object{"type": "http", "url": ""}}))
		Contains(t, w.Session().Prompt("go", Call("p_moved_cwd", nil)).Result(0), root)
		equal(t, "servers on the host", len(lists(t, w, Servers, "p:moved")), 1)
	})
}

func TestMCPToolNamesStayWithin64Characters(t *testing.T) {
	const claudeName = "mcp__plugin_p_db__" + LongTool
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), hooks(records("PreToolUse", claudeName))))
		s := w.Session()
		tools := s.Prompt("go").First().Tools
		for _, tool := range tools {
			if len(tool) > 64 {
				t.Errorf("providers refuse the tool name %s", tool)
			}
		}
		long := slices.IndexFunc(tools, func(tool string) bool { return strings.Contains(tool, LongTool[:20]) })
		if long < 0 {
			t.Fatalf("the long tool is not among %q", tools)
		}
		turn := s.Prompt("go", Call(tools[long], text("hi")))
		Contains(t, turn.Result(0), "long echo: hi")
		Lacks(t, turn.Last().Body, `"p_db_`+LongTool+`"`)
		hasFields(t, payloads(t, w, "PreToolUse", 1)[0], Object{"tool_name": claudeName})
	})
}

func TestRemoteMCPGetsItsHeaders(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		plain, helped := NewRemoteMCP(t), NewRemoteMCP(t)
		w.Install("p", merged(Files{"headers.sh": "#!/bin/sh\necho '{\"X-Fresh\": \"minted\"}'\n"}, mcpFile(Object{
			"plain":  Object{"type": "http", "url": plain.HTTP, "headers": Object{"Authorization": "Bearer ${E2E_TOKEN}"}},
			"helped": Object{"type": "http", "url": helped.HTTP, "headers": Object{"X-Static": "kept"}, "headersHelper": "${CLAUDE_PLUGIN_ROOT}/headers.sh"},
		})))
		turn := w.Session().Prompt("go", Call("p_plain_echo", text("one")), Call("p_helped_echo", text("two")))
		Contains(t, turn.Result(0), "echo: one")
		Contains(t, turn.Result(1), "echo: two")
		equal(t, "Authorization", plain.Header("Authorization"), "Bearer "+Token)
		equal(t, "X-Fresh", helped.Header("X-Fresh"), "minted")
		equal(t, "X-Static", helped.Header("X-Static"), "kept")
	})
}

func TestRemoteMCPOverLegacySSE(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		remote := NewRemoteMCP(t)
		w.Install("p", mcpFile(Object{"old": Object{"type": "sse", "url": remote.SSE, "headers": Object{"Authorization": "Bearer ${E2E_TOKEN}"}}}))
		Contains(t, w.Session().Prompt("go", Call("p_old_echo", text("hi"))).Result(0), "echo: hi")
		equal(t, "Authorization", remote.Header("Authorization"), "Bearer "+Token)
		equal(t, "command lines that show the token", len(w.Processes(Token)), 0)
	})
}

func TestReported_MCPOAuthFieldsReachTheHost(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		guarded := NewGuardedMCP(t)
		projectPlugin(w, mcpFile(Object{"crm": Object{"type": "http", "url": guarded, "oauth": Object{"clientId": "the-client", "callbackPort": FreePort(t)}}}))
		Eventually(t, "the server to ask for a login", func() bool { return w.List(Servers)["team:crm"]["status"] == "needs_auth" })
		Contains(t, w.LoginURL("team:crm"), "client_id=the-client")
		equal(t, "servers in another project", len(w.NewProject().List(Servers)), 0)
	})
}
