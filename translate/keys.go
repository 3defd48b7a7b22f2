package translate

import (
	"slices"
	"strings"

	"c4o/spec"
)

// keyTable says what becomes of each key of one kind of mapping. A key that it
// does not list, and that is no metadata, is reported as unknown.
type keyTable struct {
	of         string
	translated []string
	inert      []string // no effect in Claude Code either, and none expected
	lost       []lostKey
}

// lostKey is a key that Claude Code knows and that has no effect on OpenCode.
type lostKey struct {
	key         string
	code        spec.Code
	consequence string
}

// metadataKeys describe a component to people.
var metadataKeys = []string{
	"author", "authors", "capabilities", "category", "comment", "compatibility", "compatible-with", "examples", "homepage", "keywords", "license",
	"metadata", "repository", "tags", "title", "triggers", "type", "usage", "version",
}

var skillKeys = keyTable{
	of: "a skill or command",
	translated: []string{
		"name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation",
		"user-invocable", "allowed-tools", "disallowed-tools", "model", "context", "agent", "hooks",
	},
	inert: []string{"hide-from-slash-command-tool", "paths"},
	lost: []lostKey{
		{"effort", CodeTuningIgnored, "the session's own setting holds"},
		{"background", CodeTuningIgnored, "a fork's caller waits for it"},
		{"shell", CodeTuningIgnored, "snippets always run in bash"},
	},
}

var agentKeys = keyTable{
	of:         "an agent",
	translated: []string{"name", "description", "tools", "disallowedTools", "mcpAllow", "model", "maxTurns", "skills", "color"},
	lost: []lostKey{
		{"effort", CodeTuningIgnored, "the session's own setting holds"},
		{"background", CodeTuningIgnored, "the caller decides whether to wait"},
		{"initialPrompt", CodeTuningIgnored, "the first prompt is the user's"},
		{"memory", CodeUnsupportedKey, "the agent remembers nothing between runs"},
		{"isolation", CodeUnsupportedKey, "the agent works in the project's own folder"},
		{"hooks", CodeIneffectiveKey, "a plugin's agent cannot have hooks of its own"},
		{"permissionMode", CodeIneffectiveKey, "a plugin's agent cannot set one"},
		{"mcpServers", CodeIneffectiveKey, "a plugin's agent cannot have servers of its own"},
	},
}

var lspKeys = keyTable{
	of: "a language server",
	translated: []string{
		"command", "args", "env", "extensionToLanguage", "initializationOptions", "settings", "workspaceFolder", "startupTimeout",
	},
	inert: []string{"description"},
	lost: []lostKey{
		{"transport", CodeTuningIgnored, "the server is always spoken to over stdio"},
		{"shutdownTimeout", CodeTuningIgnored, "the server is ended with the host"},
		{"restartOnCrash", CodeTuningIgnored, "restarts cannot be tuned"},
		{"maxRestarts", CodeTuningIgnored, "restarts cannot be tuned"},
		{"diagnostics", CodeTuningIgnored, "diagnostics are always passed on"},
	},
}

var styleKeys = keyTable{
	of:         "an output style",
	translated: []string{"name", "description", "force-for-plugin"},
	inert:      []string{"keep-coding-instructions"},
}

// handlerKeys holds the keys of each type of hook handler, beyond those that all have.
var handlerKeys = map[string][]string{
	"command":  {"command", "args"},
	"http":     {"url", "headers", "allowedEnvVars"},
	"prompt":   {"prompt", "model", "continueOnBlock"},
	"agent":    {"prompt", "model", "continueOnBlock"},
	"mcp_tool": {"server", "tool", "input"},
}

func hookKeys(handler string) keyTable {
	common := []string{
		"event", "matcher", "hooks", "type", "if", "timeout", "once", "async", "asyncRewake", "rewakeMessage", "rewakeSummary",
	}
	return keyTable{
		of:         "a hook of type " + handler,
		translated: append(common, handlerKeys[handler]...),
		inert:      []string{"description", "id", "name", "shell", "statusMessage"},
	}
}

// checkKeys reports every key that is neither translated nor inert.
func (t *translator) checkKeys(table keyTable, keys spec.Keys) {
	for key, at := range keys {
		if slices.Contains(table.translated, key) || slices.Contains(table.inert, key) || isMetadata(key) {
			continue
		}
		if i := slices.IndexFunc(table.lost, func(lost lostKey) bool { return lost.key == key }); i >= 0 {
			t.report(table.lost[i].code, at, "%q has no effect: %s", key, table.lost[i].consequence)
			continue
		}
		t.report(spec.CodeUnknownKey, at, "%q is not a key of %s, and has no effect", key, table.of)
		t.suggest(key, table.translated)
		// Agents and skills spell their tool lists differently.
		for _, meant := range []string{"tools", "allowed-tools"} {
			if (key == "tools" || key == "allowed-tools") && slices.Contains(table.translated, meant) {
				t.fix("Did you mean %q?", meant)
			}
		}
	}
}

func isMetadata(key string) bool {
	return slices.Contains(metadataKeys, key) || strings.IndexAny(key, "$_/") == 0
}
