package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"c4o/cmd/internal/generate"
	"c4o/spec"
	"c4o/translate"
)

// mapping is one kind of place where an author writes keys. Its file has "@@"
// where one more goes, and known has a meaningful value for each key of Claude Code's.
type mapping struct {
	file, text string
	known      string
	inert      string // the keys that rightly change nothing and say nothing
}

const (
	describing = " author category homepage keywords license metadata repository tags"
	anyHook    = `"if": "Bash(x)", "timeout": 7, "async": true, "asyncRewake": true, "rewakeMessage": "m", "rewakeSummary": "s", "once": true,
		"shell": "bash", "statusMessage": "s", "matcher": "Edit"`
	anyManifest = `"version": "2", "description": "d", "defaultEnabled": false, "dependencies": ["d"], "commands": "./more", "agents": "./more/x.md",
		"userConfig": {"k": {"type": "string", "title": "K"}}, "skills": "./more", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "x"}]}]},
		"mcpServers": {"s": {"command": "x"}}, "lspServers": {"l": {"command": "x", "extensionToLanguage": {".x": "x"}}}, "outputStyles": "./more",
		"workflows": "./more", "experimental": {"themes": "./more"}, "channels": [{"server": "s"}], "settings": {"model": "m"}, "binaries": {},
		"author": {"name": "a"}, "homepage": "h", "license": "MIT", "displayName": "D", "icon": "i", "keywords": ["k"]`
	anyServer = `"disabled": true, "timeout": 5000, "codemode": true, "protocol": "p", "cwd": "c", "env": {"A": "b"}, "args": ["a"],
		"headers": {"A": "b"}, "headersHelper": "h", "oauth": {"clientId": "c"}`
)

var mappings = []mapping{
	{spec.ManifestFile, `{"name": "p", @@}`, anyManifest, "displayName icon" + describing},
	{spec.MarketplaceFile, `{"name": "p", "source": "./p", @@}`, anyManifest + `, "relevance": {}, "strict": true`, "displayName icon relevance strict" + describing},
	{spec.ManifestFile, `{"name": "p", "userConfig": {"k": {"title": "K", @@}}}`,
		`"type": "number", "description": "d", "sensitive": true, "required": true, "default": 1, "multiple": true, "min": 1, "max": 2, "options": ["a"]`, ""},
	{spec.ManifestFile, `{"name": "p", "commands": {"c": {"content": "x", @@}}}`, `"description": "d", "argumentHint": "h", "allowedTools": ["Read"], "model": "opus"`, ""},
	{spec.ManifestFile, `{"name": "p", "dependencies": [{"name": "d", @@}]}`, `"version": "1", "marketplace": "m"`, ""},
	{spec.ManifestFile, `{"name": "p", "experimental": {@@}}`, `"themes": "./more", "monitors": [{}], "evals": "./more"`, "evals"},
	{"settings.json", `{@@}`, `"agent": "a", "subagentStatusLine": {}`, ""},
	{"hooks/hooks.json", `{"hooks": {}, @@}`, `"description": "d", "modules": ["./m.js"]`, "description"},
	{"hooks/hooks.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "x"}], @@}]}}`, anyHook, ""},
	{"hooks/hooks.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "x", @@}]}]}}`, anyHook + `, "args": []`, "shell statusMessage"},
	{"hooks/hooks.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": "https://example.com", @@}]}]}}`, `"headers": {"A": "b"}, "allowedEnvVars": ["A"]`, ""},
	{"hooks/hooks.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "prompt", "prompt": "x", @@}]}]}}`, `"model": "haiku", "continueOnBlock": true`, ""},
	{"hooks/hooks.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "mcp_tool", "server": "s", "tool": "t", @@}]}]}}`, `"input": {"a": 1}`, ""},
	{".mcp.json", `{"mcpServers": {}, @@}`, `"inputs": []`, ""},
	{".mcp.json", `{"s": {"command": "x", @@}}`, anyServer, ""},
	{".mcp.json", `{"s": {"type": "http", "url": "https://example.com", @@}}`, anyServer, ""},
	{".mcp.json", `{"s": {"type": "http", "url": "https://example.com", "oauth": {@@}}}`, `"clientId": "c", "callbackPort": 1, "scopes": "s"`, ""},
	{".lsp.json", `{"l": {"command": "x", "extensionToLanguage": {".x": "x"}, @@}}`, `"args": ["a"], "env": {"A": "b"}, "transport": "socket",
		"initializationOptions": {}, "settings": {}, "workspaceFolder": "w", "startupTimeout": 1, "shutdownTimeout": 1, "restartOnCrash": true,
		"maxRestarts": 1, "diagnostics": false`, ""},
	{"skills/s/SKILL.md", "---\n@@\n---\nBody", anySkill, "paths version compatibility" + describing},
	{"commands/c.md", "---\n@@\n---\nBody", anySkill, "paths version compatibility" + describing},
	{"agents/a.md", "---\n@@\n---\nBody", `"name": "n", "description": "d", "tools": "Read", "disallowedTools": "Bash", "mcpAllow": ["s:*"], "model": "opus",
		"effort": "low", "maxTurns": 2, "skills": ["s"], "memory": "user", "background": true, "isolation": "worktree", "color": "red",
		"initialPrompt": "p", "hooks": {}, "permissionMode": "plan", "mcpServers": {}`, ""},
	{"output-styles/o.md", "---\nforce-for-plugin: true\n@@\n---\nBody", `"name": "n", "description": "d", "keep-coding-instructions": true`, "name description keep-coding-instructions"},
}

const anySkill = `"name": "n", "description": "d", "when_to_use": "w", "argument-hint": "h", "arguments": ["a"], "disable-model-invocation": true,
	"user-invocable": false, "allowed-tools": "Read", "disallowed-tools": "Bash", "model": "opus", "effort": "low", "context": "fork", "agent": "Explore",
	"background": true, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "x"}]}]}, "paths": ["*.go"], "shell": "powershell",
	"metadata": {"a": 1}, "license": "MIT", "compatibility": "c", "version": "1"`

// outcome is all that loading and translating make of the mapping with one more key, or none.
func (m mapping) outcome(t *testing.T, key string, value json.RawMessage) string {
	written := ""
	if key != "" {
		written = fmt.Sprintf("%q: %s", key, value)
	}
	text := strings.Replace(m.text, "@@", written, 1)
	text = strings.Replace(text, ", }", "}", 1)
	files := fstest.MapFS{"more/x.md": {Data: []byte("x")}, "more/s/SKILL.md": {Data: []byte("x")}}
	var entry *spec.Entry
	if m.file == spec.MarketplaceFile {
		parsed, err := spec.ParseEntry([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		entry = &parsed
	} else {
		files[m.file] = &fstest.MapFile{Data: []byte(text)}
	}
	loaded := generate.Translate(files, entry, "p", translate.Identity{}, translate.Settings{})
	var said []string
	for _, diagnostic := range loaded.Diagnostics {
		said = append(said, diagnostic.Message)
	}
	if damage := loaded.Spec.Damaged(); damage != nil {
		t.Fatalf("%s: %v", text, damage)
	}
	all, err := json.Marshal([]any{loaded.Plugin, said, loaded.Spec.Dependencies, loaded.Spec.DefaultEnabled})
	if err != nil {
		t.Fatal(err)
	}
	return string(all)
}

func (m mapping) values(t *testing.T) (values map[string]json.RawMessage) {
	if err := json.Unmarshal([]byte("{"+m.known+"}"), &values); err != nil {
		t.Fatal(err)
	}
	return values
}

func TestD_EveryKnownKeyIsTranslatedInertOrReported(t *testing.T) {
	for _, m := range mappings {
		without := m.outcome(t, "", nil)
		for key, value := range m.values(t) {
			silent, inert := m.outcome(t, key, value) == without, slices.Contains(strings.Fields(m.inert), key)
			if silent != inert {
				t.Errorf("%s with %q: silent is %t, inert is %t", m.text, key, silent, inert)
			}
		}
	}
}

func TestD_NoInventedOrMisspeltKeyIsDroppedInSilence(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	values := []string{`"text"`, `""`, `1`, `true`, `null`, `[]`, `["a"]`, `{}`, `{"a": {"b": 1}}`}
	for _, m := range mappings {
		keys := []string{"x-custom", "zzz", "ключ", "two words"}
		for _, known := range slices.Sorted(maps.Keys(m.values(t))) {
			at := 1 + random.IntN(len(known))
			keys = append(keys, known[:at]+"q"+known[at:])
		}
		for range 20 {
			keys = append(keys, fmt.Sprintf("k%x", random.Uint32()))
		}
		for _, key := range keys {
			value := json.RawMessage(values[random.IntN(len(values))])
			if outcome := m.outcome(t, key, value); !strings.Contains(outcome, `\"`+key+`\"`) {
				t.Errorf("%s with %q: %s is not reported: %s", m.text, key, value, outcome)
			}
		}
	}
}

func TestEveryCodeOfTheLoaderIsInTheCatalogue(t *testing.T) {
	for _, code := range spec.Codes {
		if _, known := translate.Lookup(code); !known {
			t.Errorf("%s has no entry", code)
		}
	}
}
