package spec

import (
	"strings"
	"testing"
)

func TestComponentNames(t *testing.T) {
	p := tree{
		"commands/a/b/x.md":        described,
		"commands/README.md":       "Read me",
		"commands/.hidden.md":      "Hidden",
		"commands/._resource.md":   "\x00\x05",
		"commands/notes.txt":       "",
		"commands/both.md":         described,
		"commands/kit/SKILL.md":    described,
		"commands/kit/helper.md":   described,
		"skills/both/SKILL.md":     described,
		"skills/my 技能/SKILL.md":    "---\nname: other\n---\n",
		"skills/deep/one/SKILL.md": described,
		"skills/lower/skill.md":    described,
		"skills/loose.md":          described,
		"skills/README.md":         "About",
		"SKILL.md":                 described,
		"agents/README.md":         "About",
		"agents/sub/file.md":       "---\nname: Two Words\n---\n",
	}.load()
	equal(t, "skills", skillNames(p), []string{"p:.hidden", "p:README", "p:a:b:x", "p:both", "p:kit", "p:my 技能"})
	equal(t, "the command wins", p.Skills[3].File, "commands/both.md")
	equal(t, "a skill among commands", p.Skills[4].IsCommand, false)
	equal(t, "agents", agentNames(p), []string{"p:README", "p:sub:Two Words"})
	wantProblems(t, p.Problems, "duplicate-name skills/both/SKILL.md:1", "ignored-file skills/loose.md:0", "ignored-file skills/lower/skill.md:0",
		"ignored-file skills/deep/one/SKILL.md:0")
}

func TestLoneSkills(t *testing.T) {
	equal(t, "named", skillNames(tree{"SKILL.md": "---\nname: n\n---\n"}.load()), []string{"p:n"})
	equal(t, "unnamed", skillNames(tree{"SKILL.md": described}.loadWith(t, `{"name":"e","source":"./x"}`)), []string{"e:folder"})
	equal(t, "hides the rest", skillNames(tree{"skills/SKILL.md": described, "skills/a/SKILL.md": described}.load()), []string{"p:skills"})
}

var withCustomFolders = tree{
	"commands/c.md": described, "agents/a.md": described, "skills/s/SKILL.md": described,
	"more/commands/sub/c2.md": described, "more/c3.md": described, "more/agents/a2.md": described,
	"more/skills/s2/SKILL.md": described, "more/s3/SKILL.md": described,
}

func (files tree) with(name, text string) tree {
	all := tree{name: text}
	for name, text := range files {
		all[name] = text
	}
	return all
}

func TestManifestPaths(t *testing.T) {
	for _, c := range []struct{ keys, skills, agents, problems string }{
		{`"commands": ["./more/commands/", "./more/c3.md"]`, "sub:c2 c3 s", "a", ""},
		{`"commands": [], "agents": []`, "s", "", ""},
		{`"agents": "./more/agents/a2.md"`, "c s", "a2", ""},
		{`"skills": ["./more/skills", "./more/s3", "./skills"]`, "c s s2 s3", "a", ""},
		{`"agents": ["./more/agents"]`, "c s", "a2", "lenient-format"},
		{`"commands": "more\\c3.md"`, "c3 s", "a", "lenient-format"},
		{`"skills": "./more/s3/SKILL.md"`, "c s s3", "a", "lenient-format"},
		{`"commands": "./gone"`, "s", "a", "missing-path"},
		{`"skills": "./more/commands"`, "c s", "a", "missing-path"},
		{`"commands": ["./../x", "/etc", "C:\\x"]`, "s", "a", "escaping-path escaping-path escaping-path"},
		{`"agents": 3`, "c s", "", "invalid-value"},
		{`"comands": "./more"`, "c s", "a", "unknown-key"},
		{`"author": "x", "keywords": "y", "repository": {}`, "c s", "a", ""},
	} {
		p := withCustomFolders.with(ManifestFile, `{"name": "p", `+c.keys+`}`).load()
		short := func(names []string) string { return strings.ReplaceAll(strings.Join(names, " "), "p:", "") }
		codes := collect(p.Problems, func(p Problem) string { return string(p.Code) })
		equal(t, c.keys, []string{short(skillNames(p)), short(agentNames(p)), strings.Join(codes, " ")}, []string{c.skills, c.agents, c.problems})
	}
}

func TestCommandMap(t *testing.T) {
	p := withCustomFolders.with(ManifestFile, `{"name": "p", "commands": {
		"file": {"source": "./more/c3.md", "argumentHint": "[x]", "allowedTools": ["Read"], "model": "opus"},
		"inline": {"content": "Say $0", "description": "said"},
		"neither": {}}}`).load()
	equal(t, "names", skillNames(p), []string{"p:file", "p:inline", "p:s"})
	file, inline := p.Skills[0], p.Skills[1]
	equal(t, "file", []string{file.File, file.Description, file.ArgumentHint, file.Model, file.AllowedTools.Entries[0].Text}, []string{"more/c3.md", "d", "[x]", "opus", "Read"})
	equal(t, "inline", []any{inline.File, inline.Body, inline.Description, inline.BodyAt.Line}, []any{"", "Say $0", "said", 3})
	wantProblems(t, p.Problems, "invalid-definition "+ManifestFile+":4")
}

func TestEntryMergesWithTheFolder(t *testing.T) {
	const entry = `{"name": "e", "source": "./e", "version": "1", "defaultEnabled": false, "commands": "./more/c3.md", "agents": ["./more/agents/a2.md"], "skills": "./more/s3"`
	p := withCustomFolders.loadWith(t, entry+`, "strict": false}`)
	equal(t, "no manifest", append(skillNames(p), agentNames(p)...), []string{"e:c", "e:c3", "e:s", "e:s3", "e:a", "e:a2"})
	equal(t, "the entry's version", p.Version, "1")
	wantProblems(t, p.Problems)

	files := withCustomFolders.with(ManifestFile, `{"name": "m", "version": "2", "defaultEnabled": true, "agents": []}`)
	p = files.loadWith(t, entry+"}")
	equal(t, "manifest", append(skillNames(p), agentNames(p)...), []string{"m:c", "m:c3", "m:s", "m:s3", "m:a2"})
	equal(t, "who wins", []any{p.Version, p.DefaultEnabled}, []any{"2", false})
	wantProblems(t, p.Problems)

	wantProblems(t, files.loadWith(t, entry+`, "strict": false}`).Problems, "lenient-format "+MarketplaceFile+":1")
	wantProblems(t, files.loadWith(t, `{"name": "e", "source": "./e", "strict": false}`).Problems)

	p = withCustomFolders.loadWith(t, `{"name": "e", "source": "./", "skills": ["./more/s3"]}`)
	equal(t, "at the marketplace's root", skillNames(p), []string{"e:c", "e:s3"})
}

func TestUserReport_LanguageServerOfAnEntryAlone(t *testing.T) {
	p := tree{"README.md": ""}.loadWith(t, `{"name": "e", "source": "./e", "strict": false, "lspServers": {
		"go": {"command": "gopls", "args": ["serve"], "extensionToLanguage": {".go": "go"}, "startupTimeout": 500, "settings": {"a": 1}},
		"bad": {"command": "x"}}}`)
	server := p.LSPServers[0]
	equal(t, "server", []any{len(p.LSPServers), server.Command, server.Args, server.ExtensionToLanguage, server.StartupTimeout, string(server.Settings)},
		[]any{1, "gopls", []string{"serve"}, map[string]string{".go": "go"}, 500, `{"a":1}`})
	wantProblems(t, p.Problems, "invalid-definition "+MarketplaceFile+":3")
}

func TestMCPServers(t *testing.T) {
	commands := func(p *Plugin) []string {
		return collect(p.MCPServers, func(s ServerDefinition) string { return s.Key + "=" + string(s.Fields["command"]) })
	}
	for _, file := range []string{`{"a": {"command": "x"}}`, `{"$schema": "s", "mcpServers": {"a": {"command": "x"}}}`} {
		p := tree{".mcp.json": file}.load()
		equal(t, file, commands(p), []string{`a="x"`})
		wantProblems(t, p.Problems)
	}
	p := tree{
		".mcp.json":  `{"a": {"command": "file"}, "bad": 1, "b": {"command": "file"}}`,
		"more.json":  `{"mcpServers": {"c": {"command": "more"}}}`,
		ManifestFile: `{"name": "p", "mcpServers": ["./.mcp.json", "./more.json", {"a": {"command": "manifest"}}]}`,
	}.load()
	equal(t, "merged", commands(p), []string{`a="manifest"`, `b="file"`, `c="more"`})
	wantProblems(t, p.Problems, "invalid-definition .mcp.json:1", "duplicate-name .mcp.json:1")
}

func hookGroup(command string) string {
	return `[{"hooks": [{"type": "command", "command": "` + command + `"}]}]`
}

func TestHooksAddAndAnEntryReplacesByEvent(t *testing.T) {
	files := tree{
		hooksFile:    `{"description": "d", "hooks": {"Stop": ` + hookGroup("default") + `, "SessionEnd": ` + hookGroup("end") + `}}`,
		"more.json":  `{"hooks": {"Stop": ` + hookGroup("more") + `}}`,
		ManifestFile: `{"name": "p", "hooks": ["./hooks/hooks.json", "./more.json", {"Stop": ` + hookGroup("inline") + `}]}`,
	}
	p := files.load()
	equal(t, "own", hookLines(p.Hooks), []string{"Stop//default", "SessionEnd//end", "Stop//more", "Stop//inline"})
	wantProblems(t, p.Problems)
	p = files.loadWith(t, `{"name": "p", "source": "./p", "hooks": {"Stop": `+hookGroup("entry")+`}}`)
	equal(t, "with the entry's", hookLines(p.Hooks), []string{"SessionEnd//end", "Stop//entry"})
}

func TestABadHookCostsOnlyItself(t *testing.T) {
	p := tree{hooksFile: `{"hooks": {
		"PreToolUs": [],
		"PreToolUse": [
			"text",
			{"matcher": ["Bash"], "hooks": []},
			{"matcher": "Bash", "timeout": 5, "hooks": [
				{"type": "comand", "command": "x"},
				{"type": "http"},
				{"type": "command", "command": "x", "if": ["a"]},
				{"type": "command", "command": "x", "args": "a b"},
				{"type": "command", "command": "quoted", "timeout": "5"},
				{"type": "command", "command": "exec", "args": [], "matcher": "Edit"}]},
			{"matcher": "Write", "type": "command", "command": "flat"}]}}`}.load()
	equal(t, "hooks", hookLines(p.Hooks), []string{"PreToolUse/Bash/quoted", "PreToolUse/Bash/exec", "PreToolUse/Write/flat"})
	equal(t, "fields", []any{p.Hooks[0].Timeout, p.Hooks[1].ExecForm, p.Hooks[1].Keys["matcher"].Line, p.Hooks[1].Keys["event"].Line}, []any{5.0, true, 6, 3})
	at := " " + hooksFile + ":"
	wantProblems(t, p.Problems, "unknown-hook-event"+at+"2", "invalid-hook"+at+"4", "invalid-hook"+at+"5", "ignored-setting"+at+"6",
		"invalid-hook"+at+"7", "invalid-hook"+at+"8", "invalid-hook"+at+"9", "invalid-hook"+at+"10", "lenient-format"+at+"11",
		"ignored-setting"+at+"12", "lenient-format"+at+"13")
	equal(t, "suggestion", p.Problems[0].Fix, `Did you mean "PreToolUse"?`)
}

func TestWronglyWrappedHooksLoadWithAWarning(t *testing.T) {
	for file, text := range map[string]string{
		hooksFile:    `{"Stop": ` + hookGroup("x") + `}`,
		ManifestFile: `{"name": "p", "hooks": {"hooks": {"Stop": ` + hookGroup("x") + `}}}`,
	} {
		p := tree{file: text}.load()
		equal(t, file, hookLines(p.Hooks), []string{"Stop//x"})
		wantProblems(t, p.Problems, "lenient-format "+file+":1")
	}
}

func TestOptionsDependenciesAndTheRest(t *testing.T) {
	p := tree{
		ManifestFile: `{"name": "p", "dependencies": ["a", "b@m", {"name": "c", "version": "^1"}, "../x"],
			"channels": [{"server": "s"}], "userConfig": {
			"list": {"type": "string", "title": "L", "multiple": true, "default": ["a", "b"], "options": ["a", "b"]},
			"token": {"type": "string", "title": "T", "sensitve": true}}}`,
		"settings.json":          `{"agent": "a", "model": "opus"}`,
		"agents/a.md":            described,
		"bin/tool":               "",
		"bin/.keep":              "",
		"output-styles/brief.md": "---\nforce-for-plugin: true\n---\n",
		"workflows/w.js":         "",
		"monitors/monitors.json": "[]",
		hooksFile:                `{"modules": ["./m.js"]}`,
	}.load()
	equal(t, "dependencies", p.Dependencies, []Dependency{{Name: "a"}, {Name: "b", Marketplace: "m"}, {Name: "c", Version: "^1"}})
	equal(t, "options", p.Options, []Option{
		{Key: "list", Type: "string", Title: "L", Multiple: true, Default: new("a,b"), Choices: []string{"a", "b"}},
		{Key: "token", Type: "string", Title: "T", Sensitive: true},
	})
	equal(t, "rest", []any{p.MainAgent, p.Executables, p.OutputStyles[0].Name, p.OutputStyles[0].Forced}, []any{"p:a", []string{"tool"}, "brief", true})
	equal(t, "extras", collect(p.Extras, func(e Extra) string { return e.Kind }), []string{"module", "workflow", "monitor", "channel"})
	wantProblems(t, p.Problems, "invalid-value "+ManifestFile+":1", "unknown-key "+ManifestFile+":4", "ignored-setting settings.json:1")
}

func TestPluginNames(t *testing.T) {
	equal(t, "a folder with spaces", LoadPlugin(tree{}.fs(), nil, "My Plugin").Name, "My-Plugin")
	equal(t, "unusual but valid", tree{ManifestFile: `{"name": "A_b.插件"}`}.load().Name, "A_b.插件")
	for _, name := range []string{"a b", "../x", "..", "a:b", "a@b", "-x", `\u001b[2J`, ""} {
		p := tree{ManifestFile: `{"name": "` + name + `"}`}.load()
		equal(t, name, p.Name, "p")
		wantProblems(t, p.Problems, "invalid-name "+ManifestFile+":1")
	}
	wantProblems(t, tree{"plugin.json": "{}", ".claude-plugin/commands/c.md": ""}.load().Problems, "ignored-file plugin.json:0", "ignored-file .claude-plugin/commands:0")
}

func TestJSONAsPeopleSaveIt(t *testing.T) {
	for text, problems := range map[string][]string{
		"\ufeff{\r\n\"name\": \"m\"\r\n}\r\n":    nil,
		`{"name": " \u006d "}`:                   nil,
		"{\n\"name\": \"m\",\n}":                 {"lenient-json " + ManifestFile + ":2"},
		"// a\n{/* b */ \"name\": \"m\"} // c":   {"lenient-json " + ManifestFile + ":1"},
		"{\"name\": \"x\",\n\"name\": \"m\"}":    {"duplicate-key " + ManifestFile + ":1"},
		`{"name": "m", "version": 1.10}`:         {"lenient-format " + ManifestFile + ":1"},
		"{\"name\": \"m\",\n\"icon\": \"\xe9\"}": {"invalid-encoding " + ManifestFile + ":2"},
	} {
		p := tree{ManifestFile: text}.load()
		equal(t, text, p.Name, "m")
		wantProblems(t, p.Problems, problems...)
		wantProblems(t, p.Damaged())
	}
	problem := tree{ManifestFile: "{\n  “name”: 1}"}.load().Problems[0]
	if problem.Line != 2 || problem.Column != 3 || !strings.Contains(problem.Message, "“") {
		t.Errorf("a curly quote is not named and placed: %v", problem)
	}
}

func TestHalfSavedFilesAreDamageAndCostOnlyThemselves(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{hooksFile, "", "empty-file"},
		{hooksFile, `{"hooks": {"Stop": [`, "invalid-json"},
		{ManifestFile, " \n", "empty-file"},
		{ManifestFile, "[]", "invalid-json"},
		{".mcp.json", `{"a": }`, "invalid-json"},
		{".lsp.json", "\xff\xfe{\x00}\x00", "unreadable-file"},
		{".mcp.json/inside", "", "unreadable-file"},
		{"agents/a.md", "---\ntools: Re", "unclosed-frontmatter"},
		{"agents/a.md", "", "empty-file"},
		{"agents/a.md", "\xff\xfe-\x00-\x00-\x00", "unreadable-file"},
	} {
		p := tree{c.file: c.text, "commands/c.md": described}.load()
		equal(t, c.file+" "+c.text, collect(p.Damaged(), func(p Problem) string { return string(p.Code) }), []string{c.want})
		equal(t, "the other files", skillNames(p), []string{"p:c"})
	}
}

func TestLimits(t *testing.T) {
	deep := "commands" + strings.Repeat("/d", MaxFolderDepth)
	wantProblems(t, tree{deep + "/c.md": ""}.load().Problems, "limit-exceeded "+deep+":0")
	wantProblems(t, tree{"commands/c.md": strings.Repeat("x", MaxFileSize+1)}.load().Problems, "limit-exceeded commands/c.md:0")
	nested := `{"a":` + strings.Repeat("[", MaxNesting+1) + strings.Repeat("]", MaxNesting+1) + "}"
	wantProblems(t, tree{".mcp.json": nested}.load().Problems, "limit-exceeded .mcp.json:1")
	many := tree{}
	for i := range MaxFiles {
		many["commands/"+string(rune(0x4e00+i))] = ""
	}
	wantProblems(t, many.load().Problems, "limit-exceeded commands:0")
}
