package translate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"c4o/spec"
)

type files = map[string]string

func load(content files) *spec.Plugin {
	fsys := fstest.MapFS{}
	for name, text := range content {
		fsys[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o755}
	}
	return spec.LoadPlugin(fsys, nil, "p")
}

func translated(content files) (Plugin, []Diagnostic) {
	return Translate(load(content), Identity{}, Settings{})
}

func markdown(lines ...string) string {
	return "---\ndescription: d\n" + strings.Join(lines, "\n") + "\n---\nBody\n"
}

func hookFile(event, matcher, handler string) files {
	return files{"hooks/hooks.json": fmt.Sprintf(`{"hooks":{%q:[{"matcher":%q,"hooks":[{"type":"command","command":"x"%s}]}]}}`, event, matcher, handler)}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

var wellWritten = files{
	".claude-plugin/plugin.json": `{"name":"p","version":"1.0.0","userConfig":{"key":{"type":"string","title":"Key","description":"d"}}}`,
	".mcp.json":                  `{"mcpServers":{"db":{"command":"${CLAUDE_PLUGIN_ROOT}/db","env":{"KEY":"${user_config.key}"}}}}`,
	"hooks/hooks.json": `{"description":"d","hooks":{
		"PreToolUse":[{"matcher":"Edit|Write|MultiEdit|mcp__plugin_p_db__drop","hooks":[{"type":"command","command":"guard","timeout":5,"statusMessage":"m"}]}],
		"SessionStart":[{"matcher":"startup|clear|compact","hooks":[{"type":"command","command":"start","shell":"bash"}]}],
		"Stop":[{"hooks":[{"type":"prompt","prompt":"Done?"}]}]}}`,
	"agents/reader.md":      markdown("name: reader", "tools: Read, Grep, mcp__plugin_p_db__query", `mcpAllow: ["db:query"]`, "model: sonnet", "color: blue", "skills: [guide]"),
	"skills/guide/SKILL.md": markdown("name: guide", "license: MIT", "version: 1.0.0", "allowed-tools: Read, Bash(${CLAUDE_SKILL_DIR}/x.sh:*)") + "!`git diff $1` !`\"${CLAUDE_SKILL_DIR}/x.sh\" $ARGUMENTS`",
	"bin/tool":              "#!/bin/sh\n",
}

func TestAWellWrittenPluginHasNoWarning(t *testing.T) {
	_, diagnostics := translated(wellWritten)
	for _, d := range diagnostics {
		if d.Severity != Note {
			t.Errorf("%+v", d)
		}
	}
}

func TestFindings(t *testing.T) {
	agent := func(lines ...string) files { return files{"agents/a.md": markdown(lines...)} }
	command := func(lines ...string) files {
		return files{"commands/c.md": markdown(lines...), "agents/a.md": markdown()}
	}
	server := func(text string) files { return files{".mcp.json": `{"s":` + text + `}`} }
	const lsp = `{"go":{"command":"gopls","extensionToLanguage":{".go":"go"},%s}}`
	for _, c := range []struct {
		plugin files
		want   string // "line:code" of each finding, then perhaps "=" and a part of the first one's fix
	}{
		{agent("tools: Read, Grpe"), `3:unknown-tool="Grep"`},
		{agent("tools: shell"), `3:unknown-tool="Bash"`},
		{agent("tools: LS, TaskList, Bash(git:*)"), "3:retired-tool 3:unavailable-tool 3:tool-pattern"},
		{agent("tools: mcp__github__search"), `3:mcp-in-tools="github:search"`},
		{agent("tools: Read", "mcpAllow: [query]"), "4:invalid-mcp-allow"},
		{agent("mcpAllow: ['db:*']"), "3:ineffective-key"},
		{agent("model: opus", "color: beige", "effort: high", "isolation: worktree", "permissionMode: plan"),
			"3:model-inherited 4:unknown-color 5:tuning-ignored 6:unsupported-key 7:ineffective-key"},
		{agent("allowed-tools: Read"), `3:unknown-key="tools"`},
		{agent("skills: [nope]"), "3:unknown-component"},
		{command("argument_hint: x"), `3:unknown-key="argument-hint"`},
		{command("context: fork", "agent: a"), `3:fork-extra-request 4:short-agent-name="p:a"`},
		{command("context: fork", "agent: p:b"), "3:fork-extra-request 4:unknown-component"},
		{command("context: fork", "agent: Explore"), "3:fork-extra-request"},
		{files{"skills/s/SKILL.md": markdown("allowed-tools: Bash")}, "3:skill-grant-asks 3:skill-grant-lost"},
		{files{"skills/s/SKILL.md": markdown("allowed-tools: Bash", "disable-model-invocation: true")}, ""},
		{hookFile("PostToolUse", "WebFetch", ""), "1:code-mode-fetch"},
		{hookFile("PermissionRequest", "", ""), "1:permission-input-ignored 1:permission-under-run"},
		{command("hooks: {}"), "3:ineffective-key"},
		{files{"commands/c.md": markdown() + "\n!`ls`\n !`npm test` !`make`"}, "8:snippet-not-granted"},
		{files{"commands/c.md": markdown() + "!`echo 'x`"}, "6:snippet-invalid"},
		{hookFile("FileChanged", "", ""), "1:unsupported-event"},
		{hookFile("SessionStart", "clear", ""), "1:unsupported-event"},
		{hookFile("SessionStart", "start", ""), "1:hook-never-fires=startup"},
		{hookFile("PostToolUse", "bash", ""), `1:unknown-tool="Bash"`},
		{hookFile("PostToolUse", "Bash(ls:*)", ""), `1:hook-never-fires="if"`},
		{hookFile("PostToolUse", "mcp__plugin_p_db", ""), `1:hook-never-fires="mcp__plugin_p_db__.*"`},
		{hookFile("PostToolUse", "(", ""), "1:hook-never-fires"},
		{hookFile("PostToolUse", "MultiEdit", ""), "1:hook-never-fires"},
		{hookFile("PostToolUse", "^Bsah$", ""), "1:hook-never-fires"},
		{hookFile("PostToolUse", "NotebookEdit", ""), "1:unavailable-tool"},
		{hookFile("PostToolUse", "mcp__.*__write", ""), ""},
		{hookFile("PostToolUse", "Task", `,"if":"Task"`), ""},
		{hookFile("PostToolUse", "Edit", `,"if":"Write(*.ts)"`), "1:hook-never-fires"},
		{hookFile("Stop", "anything", `,"if":"Bash"`), "1:hook-never-fires"},
		{hookFile("Stop", "", `,"timout":3`), `1:unknown-key="timeout"`},
		{hookFile("Stop", "", `,"args":["${user_config.k}"]`), "1:unknown-option"},
		{server(`{"command":"x","env":{"A":"{env:A}"}}`), "1:foreign-placeholder"},
		{server(`{"type":"sse","url":"https://a.example"}`), "1:mcp-sse-relayed"},
		{server(`{"type":"sse","url":"https://a.example","oauth":{"clientId":"c"}}`), "1:mcp-relayed-login"},
		{files{".lsp.json": fmt.Sprintf(lsp, `"maxRestarts":1,"odd":1,"workspaceFolder":"x"`)}, "1:lsp-diagnostics-only 1:tuning-ignored 1:unknown-key 1:lsp-workspace"},
		{files{"output-styles/s.md": markdown("name: s")}, "3:output-style-unused"},
		{files{"workflows/w.js": "x"}, "0:unsupported-workflow"},
		{files{"themes/t.json": "{}"}, "0:unsupported-theme"},
	} {
		_, diagnostics := translated(c.plugin)
		var got []string
		for _, d := range diagnostics {
			got = append(got, fmt.Sprintf("%d:%s", d.Line, d.Code))
			if _, known := Lookup(d.Code); !known || d.File == "" || d.Fix == "" {
				t.Errorf("%+v lacks an entry, a file or a fix", d)
			}
		}
		want, fix, _ := strings.Cut(c.want, "=")
		if strings.Join(got, " ") != want || fix != "" && !strings.Contains(diagnostics[0].Fix+diagnostics[len(diagnostics)-1].Fix, fix) {
			t.Errorf("%v:\n got %+v\nwant %s", c.plugin, diagnostics, c.want)
		}
	}
}

func TestComponentsWithoutACounterpartEachHaveACode(t *testing.T) {
	_, diagnostics := translated(files{
		".claude-plugin/plugin.json": `{"name":"p","channels":[{"server":"s"}]}`,
		"hooks/hooks.json":           `{"modules":["./m.js"]}`,
		"hooks/m.js":                 "",
		"monitors/monitors.json":     `[{"name":"m","command":"x","description":"d"}]`,
	})
	for _, code := range []spec.Code{CodeChannel, CodeModule, CodeMonitor} {
		if !slices.ContainsFunc(diagnostics, func(d Diagnostic) bool { return d.Code == code }) {
			t.Errorf("no %s in %+v", code, diagnostics)
		}
	}
}

// keyHolders each put one more key, with a value, into one kind of mapping.
var keyHolders = map[string]struct {
	table  keyTable
	plugin func(key, value string) files
}{
	"skill": {skillKeys, func(k, v string) files {
		return files{"skills/s/SKILL.md": "---\ncontext: fork\n" + k + ": " + v + "\n---\nx"}
	}},
	"agent": {agentKeys, func(k, v string) files { return files{"agents/a.md": "---\ntools: Read\n" + k + ": " + v + "\n---\nx"} }},
	"hook":  {hookKeys("command"), func(k, v string) files { return hookFile("PostToolUse", "", fmt.Sprintf(",%q:%s", k, v)) }},
	"MCP":   {keyTable{}, func(k, v string) files { return files{".mcp.json": fmt.Sprintf(`{"s":{"command":"x",%q:%s}}`, k, v)} }},
	"LSP": {lspKeys, func(k, v string) files {
		return files{".lsp.json": fmt.Sprintf(`{"s":{"command":"x","extensionToLanguage":{".x":"x"},%q:%s}}`, k, v)}
	}},
}

// Whatever key is added, and wherever, it is inert by its table, changes the output, or is reported.
func TestNoKeyIsDroppedInSilence(t *testing.T) {
	keys := slices.Concat(skillKeys.translated, agentKeys.translated, lspKeys.translated, hookKeys("http").translated, metadataKeys,
		[]string{"cwd", "codemode", "protocol", "oauth", "effort", "memory", "shell", "maxRestarts", "prompt", "server"})
	for seed := range 50 {
		keys = append(keys, rapid.StringMatching(`[a-z][a-zA-Z_-]{2,12}`).Example(seed))
	}
	outcome := func(content files) string {
		plugin, diagnostics := translated(content)
		text, _ := json.Marshal([]any{plugin, len(diagnostics)})
		return string(text)
	}
	for kind, holder := range keyHolders {
		before := outcome(holder.plugin("metadata", "1"))
		if kind == "MCP" {
			before = outcome(holder.plugin("disabled", "false"))
		}
		for _, key := range keys {
			structural := kind == "hook" && (key == "event" || key == "hooks")
			if structural || slices.Contains(holder.table.inert, key) || kind != "MCP" && isMetadata(key) {
				continue
			}
			heard := slices.ContainsFunc([]string{`"Write"`, "true", "false", "5000"}, func(value string) bool { return outcome(holder.plugin(key, value)) != before })
			if !heard {
				t.Errorf("the %s key %q is dropped in silence", kind, key)
			}
		}
	}
}

func TestReported_ModelsAndColoursStopNoHost(t *testing.T) {
	settings := Settings{Models: map[string]string{"opus": "big/model"}}
	for front, want := range map[string][2]string{
		"model: inherit\ncolor: blue":   {"", "#3b82f6"},
		"model: sonnet\ncolor: '#AbC'":  {"", "#aabbcc"},
		"model: Opus\ncolor: '#12345g'": {"big/model", ""},
	} {
		plugin, _ := Translate(load(files{"agents/a.md": markdown(front)}), Identity{}, settings)
		same(t, front, [2]string{plugin.Agents[0].Model, plugin.Agents[0].Color}, want)
	}
}

func TestReported_AManualSkillKeepsItsCommand(t *testing.T) {
	plugin, _ := translated(files{"skills/s/SKILL.md": markdown("disable-model-invocation: true", "when_to_use: "+strings.Repeat("é", 2000))})
	skill := plugin.Skills[0]
	if skill.ModelInvocable || !skill.UserInvocable || !strings.HasPrefix(skill.Description, "d - é") || len([]rune(skill.Description)) != maxListing {
		t.Errorf("got %+v", skill)
	}
}

func TestGuards(t *testing.T) {
	guarded := func(content files) string {
		plugin, _ := translated(content)
		guards := NewConfig("", []Plugin{plugin}).Guards
		marks := slices.Clone(guards.Agents)
		for name, is := range guards.Tools {
			if is {
				marks = append(marks, name)
			}
		}
		if guards.OtherTools {
			marks = append(marks, "OTHERS")
		}
		if guards.Prompts {
			marks = append(marks, "PROMPTS")
		}
		return strings.Join(sorted(marks), " ")
	}
	for _, c := range []struct {
		plugin files
		want   string
	}{
		{hookFile("PreToolUse", "Write", ""), "apply_patch patch write"},
		{hookFile("PreToolUse", "Task|WebFetch", ""), "execute subagent task webfetch"},
		{hookFile("PreToolUse", "", `,"if":"Bash(rm *)"`), "bash shell"},
		{hookFile("PreToolUse", "mcp__.*", ""), "OTHERS"},
		{hookFile("PreToolUse", "", `,"async":true`), ""},
		{hookFile("PostToolUse", "", ""), ""},
		{hookFile("UserPromptSubmit", "", ""), "PROMPTS"},
		{files{"skills/s/SKILL.md": markdown("disallowed-tools: Bash(rm:*)")}, "bash shell"},
		{files{"agents/a.md": markdown("tools: []"), "agents/b.md": markdown("tools: '*'"), "agents/c.md": markdown("disallowedTools: Bash")}, "p:a p:c"},
	} {
		same(t, fmt.Sprint(c.plugin), guarded(c.plugin), c.want)
	}
}

func TestCatalogueIsWhole(t *testing.T) {
	page, err := os.ReadFile("../docs/translation.md")
	if err != nil {
		t.Fatal(err)
	}
	entries := Catalogue()
	for i, entry := range entries {
		if entry.Summary == "" || entry.Explanation == "" || entry.Fix == "" || entry.Severity == "" || i > 0 && entries[i-1].Code == entry.Code {
			t.Errorf("%+v is incomplete, or there twice", entry)
		}
		if entry.Invariant != "" && !strings.Contains(string(page), "\n| "+entry.Invariant+" |") {
			t.Errorf("%s names the invariant %q, which docs/translation.md lacks", entry.Code, entry.Invariant)
		}
	}
	codes := slices.Clone(spec.Codes)
	for _, feature := range Features() {
		for _, support := range []Support{feature.V2, feature.V1} {
			if support.Code != "" {
				codes = append(codes, support.Code)
			}
			if support.Level == Works && support.Test == "" || support.Level == Differs && support.Note == "" {
				t.Errorf("%s lacks a test or a note", feature.Name)
			}
		}
	}
	for _, code := range codes {
		if _, known := Lookup(code); !known {
			t.Errorf("%s has no entry", code)
		}
	}
}

func TestGlossaryNamesWhatDiffers(t *testing.T) {
	for host, want := range map[Host]string{V2: "Bash is `shell`, Agent or Task is `subagent`", V1: "Here Agent or Task is `task`"} {
		if got := Glossary(host); !strings.Contains(got, want) || len(got) > 300 {
			t.Errorf("got %q, want a short text with %q", got, want)
		}
	}
}

// publicPlugins loads the local plugins of the marketplaces in C4O_MARKETPLACES.
func publicPlugins(t testing.TB) (plugins []*spec.Plugin) {
	folder := os.Getenv("C4O_MARKETPLACES")
	if folder == "" {
		t.Skip("C4O_MARKETPLACES does not name a folder of checkouts")
	}
	roots, _ := filepath.Glob(filepath.Join(folder, "*", ".claude-plugin"))
	for _, root := range roots {
		marketplace, err := spec.LoadMarketplace(os.DirFS(filepath.Dir(root)))
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range marketplace.Entries {
			if entry.Source.Kind == spec.SourceRelative {
				plugins = append(plugins, spec.LoadPlugin(os.DirFS(filepath.Join(root, "..", entry.Source.Path)), &entry, entry.Name))
			}
		}
	}
	return plugins
}

func TestPublicPluginsGetNoFalseAlarm(t *testing.T) {
	for _, plugin := range publicPlugins(t) {
		_, diagnostics := Translate(plugin, Identity{}, Settings{})
		for _, d := range diagnostics {
			if d.Severity == Error || slices.Contains([]spec.Code{CodeUnknownTool, CodeNeverFires, CodeSnippetInvalid}, d.Code) {
				t.Errorf("%+v", d)
			}
		}
	}
}

func BenchmarkTranslatePublicPlugins(b *testing.B) {
	plugins := publicPlugins(b)
	for b.Loop() {
		for _, plugin := range plugins {
			Translate(plugin, Identity{}, Settings{})
		}
	}
}
