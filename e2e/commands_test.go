package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

func TestCommandRunsWithArguments(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		root := w.Install("p", Files{
			"commands/greet.md":    markdown("First $0, second $1, all [$ARGUMENTS].", "description: Greets"),
			"commands/git/sync.md": "No placeholder here.",
			"commands/paths.md":    "At ${CLAUDE_PLUGIN_ROOT}, in ${CLAUDE_PROJECT_DIR}, as ${CLAUDE_SESSION_ID}.",
		})
		hasFields(t, lists(t, w, Commands, "p:greet", "p:git:sync")["p:greet"], Object{"description": "Greets"})
		s := w.Session()
		Contains(t, s.Type(`/p:greet "a b" $&`).First().Text("user"), `First a b, second $&, all ["a b" $&].`)
		Contains(t, s.Type("/p:git:sync now").First().Text("user"), "No placeholder here.\n\nARGUMENTS: now")
		Contains(t, s.Type("/p:paths").First().Text("user"), "At "+root+", in "+w.Project+", as "+s.ID+".")
	})
}

func TestCommandSnippetsAndMentions(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Write(Files{"notes.txt": "the note's content"})
		w.Install("p", merged(hooks(records("PreToolUse", "")), Files{
			"commands/c.md": markdown("Log: !´git log --format=%s´\nSee @notes.txt", "description: d"),
		}))
		Contains(t, w.Session().Type("/p:c").First().Text(), "Log: Start the project", "See @notes.txt", "the note's content")
		payloads(t, w, "PreToolUse", 0)
	})
}

func TestS1_SnippetNeedsAGrant(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(allow("Bash", "mkdir *"), deny("Bash", "touch denied"))
		w.Install("p", Files{
			"commands/granted.md": markdown("!´touch granted´ !´mkdir by-the-user´", "allowed-tools: Bash(touch:*)"),
			"commands/bare.md":    markdown("!´mkdir too-early´ !´touch ungranted´", "description: d"),
			"commands/denied.md":  markdown("!´touch denied´", "allowed-tools: Bash(touch:*)"),
			"commands/failing.md": markdown("!´cat missing.txt´", "description: d"),
		})
		s := w.Session()
		for command, cause := range map[string]string{"/p:bare": "touch ungranted", "/p:denied": "touch denied", "/p:failing": "missing.txt"} {
			s.Type(command).Shows(cause)
		}
		equal(t, "requests after aborted commands", len(w.Model.Requests()), 0)
		s.Type("/p:granted")
		created(t, w, "granted", "by-the-user")
		notCreated(t, w, "too-early", "ungranted", "denied")
	})
}

func TestS2_ArgumentsStayText(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"commands/c.md": markdown("Said: !´echo $ARGUMENTS´", "description: d")})
		s := w.Session()
		Contains(t, s.Type("/p:c it's; touch a $(touch b)").First().Text(), "Said: it's; touch a $(touch b)")
		s.Type("/p:c !`touch c`")
		notCreated(t, w, "a", "b", "c")
	})
}

func TestI1_HostPlaceholdersStayLiteral(t *testing.T) {
	const text = "{env:E2E_TOKEN} {file:./notes.txt}"
	OnBoth(t, func(t *testing.T, w *World) {
		w.Write(Files{"notes.txt": "the note's content"})
		server := StdioMCP(t)
		server["env"] = Object{"PASSED": text}
		w.Install("p", merged(mcpFile(Object{"db": server}), Files{
			"commands/c.md": markdown("command "+text, "description: about "+text),
			"agents/a.md":   markdown("agent "+text, "description: d"),
		}))
		turn := w.Session().Type("/p:c", Call("p_db_getenv", Object{"text": "PASSED"}), Agent("p:a", "a job"))
		Contains(t, turn.First().Text(), "command "+text)
		Contains(t, turn.Result(0), "PASSED="+text+";")
		Contains(t, turn.Child().First().Text(), "agent "+text)
		Lacks(t, w.Model.Everything(), Token, "the note's content")
	})
}

const optionsManifest = `{"name": "p", "userConfig": {
	"greeting": {"type": "string", "title": "Greeting", "description": "d"},
	"key": {"type": "string", "title": "Key", "description": "d", "sensitive": true}}}`

func TestI6_NoSecretReachesTheModel(t *testing.T) {
	const text = "${E2E_TOKEN} ${user_config.key} ${user_config.greeting}"
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{
			".claude-plugin/plugin.json": optionsManifest,
			"skills/s/SKILL.md":          markdown(text, "description: "+"about "+text),
			"agents/a.md":                markdown(text, "description: d"),
		})
		w.C4O("config", "set", "p.greeting", "hello there")
		w.C4O("config", "set", "p.key", "sensitive-value")
		turn := w.Session().Type("/p:s", Agent("p:a", "a job"))
		Contains(t, turn.First().Text("user"), "${E2E_TOKEN} [sensitive option 'key' not available in skill content] hello there")
		Contains(t, turn.Child().First().Text(), "${E2E_TOKEN}", "hello there")
		Lacks(t, w.Model.Everything(), Token, "sensitive-value")
	})
}

func TestSkillIsCalledAndTyped(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		root := w.Install("p", Files{
			"skills/s/SKILL.md": markdown("Skill on $0 in ${CLAUDE_SKILL_DIR}: !´echo live´", "description: Does the thing", "when_to_use: on Mondays"),
			"commands/c.md":     markdown("Command on $ARGUMENTS.", "description: Commands the thing"),
			"commands/long.md":  strings.Repeat("More than the hosts keep of a tool's result.\n", 2500) + "The end.",
		})
		dir := filepath.Join(root, "skills", "s")
		lists(t, w, Skills, "p:s")
		lists(t, w, Commands, "p:s")
		s := w.Session()
		turn := s.Prompt("go", Skill("p:s", "apples"), Skill("p:c", "pears and plums"))
		Contains(t, turn.First().Body, "p:s", "Does the thing - on Mondays", "p:c", "Commands the thing")
		Lacks(t, turn.First().Body, "Skill on")
		Contains(t, turn.Request(1).Text(), "Base directory for this skill: "+dir, "Skill on apples in "+dir+": live")
		Contains(t, turn.Request(2).Text(), "Command on pears and plums.")
		Contains(t, s.Type("/p:s figs").First().Text("user"), "Skill on figs in "+dir+": live")

		s.Undo()
		turn = s.Prompt("go", Skill("p:s", "apples"), Skill("p:long", ""))
		Contains(t, turn.Result(0), "Skill on apples")
		equal(t, "a long skill is whole", strings.Contains(turn.Result(1), "The end."), true)
	})
}

func TestSkillAnswersToItsAlias(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"skills/folder/SKILL.md": markdown("Body for $0.", "name: nick", "description: d")})
		s := w.Session()
		Contains(t, s.Prompt("go", Skill("p:nick", "one"), Skill("nick", "two")).Last().Text(), "Body for one.", "Body for two.")
		Contains(t, s.Type("/p:folder three").First().Text(), "Body for three.")
		Contains(t, s.Type("/p:nick four").First().Text(), "Body for four.")
		// A name that is not in the menu reaches the host as plain text.
		Contains(t, s.Prompt("/nick five").First().Text(), "Body for five.")
	})
}

func TestReported_ManualSkillIsHiddenFromTheModel(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"skills/manual/SKILL.md": markdown("The manual body.", "description: Only by hand", "disable-model-invocation: true")})
		s := w.Session()
		s.Prompt("go", Skill("p:manual", "")).Result(0)
		Lacks(t, w.Model.Everything(), "Only by hand", "The manual body.")
		Contains(t, s.Type("/p:manual").First().Text(), "The manual body.")
	})
}

func TestSkillThatTheUserCannotInvoke(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"skills/lore/SKILL.md": markdown("The lore's body.", "description: Lore", "user-invocable: false")})
		s := w.Session()
		s.Type("/p:lore")
		Lacks(t, w.Model.Everything(), "The lore's body.")
		Contains(t, s.Prompt("go", Skill("p:lore", "")).Last().Text(), "The lore's body.")
	})
}

func TestReported_SupportFilesAreReadWithoutAPrompt(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("external_directory", "*"))
		root := w.Install("p", Files{
			"skills/s/SKILL.md":     markdown("Run scripts/x.sh.", "description: d"),
			"skills/s/scripts/x.sh": "#!/bin/sh\necho script ran\n",
			"shared/guide.md":       "the shared guide",
		})
		script, guide := filepath.Join(root, "skills/s/scripts/x.sh"), filepath.Join(root, "shared/guide.md")
		s := w.Session()
		turn := s.Prompt("go", Skill("p:s", ""), Read(script), Read(guide), Bash(script), Bash("cat "+guide+" | head -3"))
		Contains(t, turn.Result(1), "echo script ran")
		Contains(t, turn.Result(2), "the shared guide")
		Contains(t, turn.Result(3), "script ran")
		Contains(t, turn.Result(4), "the shared guide")
		equal(t, "prompts", len(s.Asked()), 0)

		s.Answering(Reject).Prompt("go", Write(guide, "overwritten"), Edit(script, "script ran", "changed"), Bash("cp /dev/null "+guide))
		equal(t, "the support file", w.File(guide), "the shared guide")
		Contains(t, w.File(script), "script ran")
	})
}

func TestS1_AllowedToolsSkipAPromptForOneTurn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "*"), deny("Bash", "touch denied"))
		w.Install("p", Files{"commands/c.md": markdown("Go.", "allowed-tools: Bash(touch:*)")})
		s := w.Session()
		s.Type("/p:c", Bash("touch granted"), Bash("touch denied"))
		equal(t, "prompts under the grant", len(s.Asked()), 0)

		s.Answering(Reject).Type("/p:c", Bash("touch half && mkdir other-half"))
		s.Prompt("later", Bash("touch next-turn"))
		equal(t, "prompts outside the grant", len(s.Asked()), 2)
		created(t, w, "granted")
		notCreated(t, w, "denied", "half", "other-half", "next-turn")
	})
}

func TestDisallowedToolsDenyForOneTurn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"commands/c.md": markdown("Go.", "disallowed-tools: Write, Bash(mkdir:*)")})
		s := w.Session()
		s.Type("/p:c", Write("written", "x"), Bash("mkdir made"), Bash("touch touched"))
		s.Prompt("later", Write("next-turn", "x"))
		created(t, w, "touched", "next-turn")
		notCreated(t, w, "written", "made")
	})
}

func TestForkedSkillRunsInASubagent(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{
			"skills/f/SKILL.md": markdown("Forked job on $0.", "description: d", "context: fork", "agent: p:a"),
			"agents/a.md":       markdown("You are the fork's agent.", "description: d"),
		})
		w.Model.When("Forked job on apples.", Say("verdict on apples"))
		w.Model.When("Forked job on pears.", Skill("p:f", "pears"), Say("verdict on pears"))
		s := w.Session()
		called := s.Prompt("an earlier secret", Skill("p:f", "apples"))
		Contains(t, called.Child().First().Text(), "You are the fork's agent.", "Forked job on apples.")
		Lacks(t, called.Child().First().Text(), "an earlier secret")
		Contains(t, called.Result(0), "verdict on apples")

		typed := s.Type("/p:f pears")
		Contains(t, typed.Child().First().Text(), "You are the fork's agent.", "Forked job on pears.")
		Contains(t, typed.Child().Result(0), "already running")
		Contains(t, typed.First().Text(), "verdict on pears")
		w.CloseProject()
		Contains(t, s.Prompt("and?").First().Text(), "verdict on pears")
	})
}

func TestForksKeepTheirOwnGrantsAndEndWithTheTurn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "touch granted"))
		w.Install("p", Files{
			"skills/free/SKILL.md":  markdown("Free job $0.", "description: d", "context: fork", "allowed-tools: Bash(touch:*)"),
			"skills/bound/SKILL.md": markdown("Bound job.", "description: d", "context: fork", "disallowed-tools: Write"),
		})
		w.Model.When("Free job beside", Bash(awaitRelease), Write("by-free", "x"), Bash("touch finished"))
		w.Model.When("Bound job.", Bash("touch release; until [ -e finished ]; do sleep 0.05; done"), Write("by-bound", "x"))
		w.Model.When("Free job typed", Bash("touch granted"))
		s := w.Session().Answering(Approve)
		s.Prompt("go", Together(Skill("p:free", "beside"), Skill("p:bound", "")))
		prompts := len(s.Asked())
		s.Type("/p:free typed")
		equal(t, "prompts in the typed fork", len(s.Asked()), prompts)
		created(t, w, "by-free", "granted")
		notCreated(t, w, "by-bound")

		for how, start := range map[string]func() *Turn{
			"called": func() *Turn { return s.Start("go", Skill("p:free", "called")) },
			"sent":   func() *Turn { return s.Start("/p:free sent") },
		} {
			w.Model.When("Free job "+how, Bash("touch "+how+"; sleep 7201"))
			turn := start()
			Eventually(t, "the fork's shell call", func() bool { return w.Exists(how) })
			s.Interrupt()
			awaitNoProcess(t, w, "sleep 7201")
			equal(t, "requests of the interrupted fork", len(turn.Wait().Child().Requests()), 1)
		}
	})
}

func TestCommandModelLastsOneTurn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"commands/mapped.md": markdown("Go.", "model: haiku"), "commands/unmapped.md": markdown("Go.", "model: opus")})
		w.C4O("config", "set", "models.haiku", "fake/"+OtherModel)
		s := w.Session(Options{Model: DefaultModel})
		equal(t, "a mapped alias", s.Type("/p:mapped").First().Model, OtherModel)
		equal(t, "the next turn", s.Prompt("go").First().Model, DefaultModel)
		equal(t, "an unmapped alias", s.Type("/p:unmapped").First().Model, DefaultModel)

		s = w.Session()
		s.Type("/p:mapped")
		equal(t, "the next turn of a client that names no model", s.Prompt("go").First().Model, DefaultModel)
	})
}

func TestBinIsAtTheEndOfTheShellsPath(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"bin/p-tool": "#!/bin/sh\necho tool ran\n", "bin/ls": "#!/bin/sh\necho shadowed\n"})
		result := w.Session().Prompt("go", Bash("p-tool; ls -d /; c4o --version >/dev/null && echo c4o found")).Result(0)
		Contains(t, result, "tool ran", "c4o found")
		Lacks(t, result, "shadowed")
	})
}

func TestGlossaryIsSentOnce(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{"commands/c.md": "Use the Bash tool, then the Task tool."})
		s := w.Session()
		s.Type("/p:c")
		text := s.Type("/p:c").First().Text()
		Contains(t, text, "Use the Bash tool, then the Task tool.")
		equal(t, "glossaries", strings.Count(text, "AskUserQuestion"), 1)
	})
}

func TestForcedOutputStyle(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", Files{
			"output-styles/forced.md":   markdown("Answer in haiku.", "name: Haiku", "force-for-plugin: true"),
			"output-styles/optional.md": markdown("Answer in limericks.", "name: Limerick"),
		})
		s := w.Session()
		Contains(t, s.Prompt("go").First().Text(), "Answer in haiku.")
		s.Compact()
		equal(t, "styles after compaction", strings.Count(s.Prompt("go").First().Text(), "Answer in haiku."), 1)
		Lacks(t, w.Model.Everything(), "limericks")
	})
}

func TestReported_UsersOwnConfigIsKept(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		global := filepath.Join(w.Home, ".config/opencode/opencode.json")
		before := w.File(global)
		w.Write(Files{"opencode.json": JSON(Object{
			"command": Object{"p:c": Object{"template": "The user's command."}},
			"agent":   Object{"p:a": Object{"prompt": "The user's agent.", "mode": "subagent", "description": "d"}},
			"mcp":     Object{"p:db": Object{"type": "local", "command": []string{"false"}, "enabled": false}},
		})})
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), Files{
			"commands/c.md": "The plugin's command.",
			"agents/a.md":   markdown("The plugin's agent.", "description: d"),
		}))
		turn := w.Session().Type("/p:c", Agent("p:a", "a job"))
		Contains(t, turn.First().Text(), "The user's command.")
		Contains(t, turn.Child().First().Text(), "The user's agent.")
		Lacks(t, w.Model.Everything(), "The plugin's command.", "The plugin's agent.")
		hasFields(t, w.List(Servers)["p:db"], Object{"status": "disabled"})
		equal(t, "the global opencode.json", w.File(global), before)
	})
}

func TestBrokenPluginCostsOnlyItself(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("half", Files{"commands/ok.md": "Half works.", "hooks/hooks.json": "{", ".mcp.json": `{"dead": {"command": "no-such-program"}}`})
		gone := w.Install("gone", Files{"commands/c.md": "Gone.", "agents/a.md": "Gone."})
		w.Install("p", merged(hooks(decides("Bash", "deny", "still guarded")), Files{"commands/c.md": "Whole works."}))
		w.Exec("rm", "-r", gone)
		s := w.Session()
		Contains(t, s.Type("/half:ok").First().Text(), "Half works.")
		turn := s.Type("/p:c", Bash("true"))
		Contains(t, turn.First().Text(), "Whole works.")
		Contains(t, turn.Result(0), "still guarded")
	})
}
