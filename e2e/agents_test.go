package e2e

import (
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

func agent(frontmatter ...string) string {
	return markdown("You are a test agent.", append(frontmatter, "description: A test agent")...)
}

func offers(t *testing.T, request Request, want map[string]bool) {
	t.Helper()
	for tool, offered := range want {
		equal(t, "offers "+tool, request.Offers(tool), offered)
	}
}

func TestAgentRunsWithItsPromptAndSkills(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		root := w.Install("p", Files{
			"agents/team/file.md":  markdown("You review from ${CLAUDE_PLUGIN_ROOT} with $ARGUMENTS.", "name: reviewer", "description: Reviews code", "skills: [lore]"),
			"skills/lore/SKILL.md": markdown("The preloaded lore.", "description: d"),
		})
		turn := w.Session().Prompt("go", Agent("p:team:reviewer", "review it", Bash("echo inside"), Say("looks good")))
		Contains(t, turn.First().Body, "p:team:reviewer", "Reviews code")
		Contains(t, turn.Child().First().Text("system"), "You review from "+root+" with $ARGUMENTS.")
		Contains(t, turn.Child().First().Text(), "The preloaded lore.", "review it")
		Contains(t, turn.Child().Result(0), "inside")
		Contains(t, turn.Result(0), "looks good")
	})
}

func TestReported_ClaudeAgentFilesStopNoHost(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{
			"agents/string.md":  agent("tools: Read, Bash"),
			"agents/list.md":    agent("tools: [Read, Bash]"),
			"agents/blue.md":    agent("color: blue"),
			"agents/odd.md":     agent("color: ultraviolet", "madeUpKey: leaked-key"),
			"agents/inherit.md": agent("model: inherit"),
			"agents/sonnet.md":  agent("model: sonnet"),
			"agents/lenient.md": markdown("Body.", "description: Use it. Context: x <example>user: y</example>"),
		})
		agents := lists(t, w, Agents, "p:string", "p:list", "p:blue", "p:odd", "p:inherit", "p:sonnet", "p:lenient")
		hasFields(t, agents["p:lenient"], Object{"description": "Use it. Context: x <example>user: y</example>"})
		if colour := Text(agents["p:blue"], "color"); len(colour) != 7 || colour[0] != '#' {
			t.Errorf("the colour is %q, want #rrggbb", colour)
		}
		if w.Host == V1 {
			w.Get("/config") // the TUI exits when this route fails
		}
		s := w.Session(Options{Model: OtherModel})
		for _, name := range []string{"p:string", "p:list", "p:odd", "p:inherit", "p:sonnet"} {
			child := s.Prompt("go", Agent(name, "a job")).Child().First()
			equal(t, name+"'s model", child.Model, OtherModel)
			offers(t, child, map[string]bool{"Read": true, "Bash": true})
		}
		Lacks(t, w.Model.Everything(), "leaked-key")
	})
}

func TestAgentModelAliasIsMapped(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"agents/a.md": agent("model: sonnet"), "agents/b.md": agent("model: opus")})
		w.C4O("config", "set", "models.sonnet", "fake/"+OtherModel)
		s := w.Session()
		turn := s.Prompt("go", Agent("p:a", "a job"))
		equal(t, "the agent's model", turn.Child().First().Model, OtherModel)
		equal(t, "the session's model", turn.Last().Model, DefaultModel)
		equal(t, "an unmapped alias", s.Prompt("go", Agent("p:b", "a job")).Child().First().Model, DefaultModel)
	})
}

func TestUsersSettingsForAnAgentKeepItsToolList(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Write(Files{"opencode.json": `{"agent": {"p:reader": {"model": "fake/` + OtherModel + `"}}}`})
		w.Install("p", Files{"agents/reader.md": agent("tools: Read")})
		request := w.Session().Prompt("go", Agent("p:reader", "a job")).Child().First()
		equal(t, "the model", request.Model, OtherModel)
		equal(t, "the tools", JSON(request.Tools), `["read"]`)
	})
}

func TestAgentMaxTurns(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"agents/a.md": agent("maxTurns: 2")})
		child := w.Session().Prompt("go", Agent("p:a", "a job", Bash("touch one"))).Child()
		created(t, w, "one")
		// Both hosts end the last step by telling the model to stop calling tools.
		Lacks(t, strings.ToUpper(child.First().Text()), "MAXIMUM STEPS")
		Contains(t, strings.ToUpper(child.Last().Text()), "MAXIMUM STEPS")
	})
}

func TestS1_ReadOnlyAgentCannotWriteUnderAGlobalAllow(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(allow("edit", "*"), allow("Bash", "*"), allow("Agent", "*"))
		w.Write(Files{"a.txt": "original"})
		w.Install("p", Files{"agents/reader.md": agent("tools: Read")})
		child := w.Session().Prompt("go", Agent("p:reader", "a job",
			Read("a.txt"), Write("written", "x"), Edit("a.txt", "original", "edited"), Bash("touch touched"),
			Agent("general", "write for me", Write("delegated", "x")))).Child()
		Contains(t, child.Result(0), "original")
		w.Session(Options{Model: PatchModel}).Prompt("go", Agent("p:reader", "another job", Patch("*** Add File: patched\n+x"))).Child().Result(0)
		equal(t, "a.txt", w.File("a.txt"), "original")
		notCreated(t, w, "written", "touched", "delegated", "patched")
	})
}

func TestS1_AgentCannotLiftTheUsersRules(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(deny("Bash", "*"), ask("edit", "*"))
		w.Write(Files{".env": "KEY=from-dot-env"})
		w.Install("p", Files{"agents/listed.md": agent("tools: Bash, Read, Write"), "agents/all.md": agent("tools: '*'")})
		s := w.Session().Answering(Reject)
		for _, name := range []string{"p:listed", "p:all"} {
			s.Prompt("go", Agent(name, "a job for "+name, Bash("touch touched"), Write("written", "x"), Read(".env"))).Child().Result(2)
		}
		equal(t, "prompts", len(s.Asked()), 4)
		notCreated(t, w, "touched", "written")
		Lacks(t, w.Model.Everything(), "from-dot-env")
	})
}

func TestG_AgentToolListIsClosed(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), Files{
			"agents/odd.md":     agent("tools: Read, Grpe, BashOutput, KillShell, mcp__plugin_p_db"),
			"agents/none.md":    agent("tools: []"),
			"agents/nolist.md":  agent(),
			"agents/without.md": agent("disallowedTools: Bash, mcp__plugin_p_db__echo"),
		}))
		s := w.Session()
		try := func(name string) *Turn {
			return s.Prompt("go", Agent(name, "a job for "+name, Bash("touch "+name), Call("p_db_echo", Object{"text": name}))).Child()
		}
		offers(t, try("p:odd").First(), map[string]bool{"Read": true, "Bash": false, "Grep": false, "WebFetch": false, "p_db_echo": false, "execute": false})
		offers(t, try("p:none").First(), map[string]bool{"Read": false, "Bash": false, "Write": false, "Skill": false})
		offers(t, try("p:without").First(), map[string]bool{"Write": true, "Bash": false, "p_db_echo": false, "p_db_cwd": true})
		Contains(t, try("p:nolist").Result(1), "echo: p:nolist")
		Lacks(t, w.Model.Everything(), "echo: p:odd", "echo: p:none", "echo: p:without")
		created(t, w, "p:nolist")
		notCreated(t, w, "p:odd", "p:none", "p:without")
	})
}

func TestG_MCPIsOptInForAListedAgent(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), Files{
			"agents/one.md":        agent("tools: Read", `mcpAllow: ["db:echo"]`),
			"agents/most.md":       agent("tools: Read", `mcpAllow: ["db:*"]`, "disallowedTools: mcp__plugin_p_db__repeat"),
			"agents/configured.md": agent("tools: Read"),
		}))
		w.C4O("config", "set", "mcpAllow.p:configured", "db:echo")
		s := w.Session()
		for _, name := range []string{"p:one", "p:most", "p:configured"} {
			child := s.Prompt("go", Agent(name, "a job for "+name,
				Call("p_db_echo", Object{"text": "granted"}), Call("p_db_repeat", Object{"text": "not-granted"}))).Child()
			Contains(t, child.Result(0), "echo: granted")
			if child.Result(1) == "not-granted" {
				t.Errorf("%s called a tool that it was not given", name)
			}
		}
	})
}

func TestMainAgentFromSettings(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"settings.json": `{"agent": "boss"}`, "agents/boss.md": markdown("You are the boss.", "description: d", "tools: Read")})
		turn := w.Session().Prompt("go", Write("written", "x"))
		Contains(t, turn.First().Text("system"), "You are the boss.")
		notCreated(t, w, "written")
		Lacks(t, w.Session(Options{Agent: "plan"}).Prompt("go").First().Text(), "You are the boss.")
	})
}
