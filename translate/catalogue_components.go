package translate

import "c4o/spec"

// What translating skills, agents and the other components reports.
const (
	CodeUnknownTool        spec.Code = "unknown-tool"
	CodeRetiredTool        spec.Code = "retired-tool"
	CodeUnavailableTool    spec.Code = "unavailable-tool"
	CodeToolPattern        spec.Code = "tool-pattern"
	CodeMCPInTools         spec.Code = "mcp-in-tools"
	CodeMCPAllow           spec.Code = "invalid-mcp-allow"
	CodeModelInherited     spec.Code = "model-inherited"
	CodeColor              spec.Code = "unknown-color"
	CodeTuningIgnored      spec.Code = "tuning-ignored"
	CodeUnsupportedKey     spec.Code = "unsupported-key"
	CodeIneffectiveKey     spec.Code = "ineffective-key"
	CodeShortAgentName     spec.Code = "short-agent-name"
	CodeUnknownComponent   spec.Code = "unknown-component"
	CodeUnknownOption      spec.Code = "unknown-option"
	CodeForeignPlaceholder spec.Code = "foreign-placeholder"
	CodeSnippetRefused     spec.Code = "snippet-not-granted"
	CodeSnippetInvalid     spec.Code = "snippet-invalid"
	CodeOutputStyle        spec.Code = "output-style-unused"
	CodeWorkflow           spec.Code = "unsupported-workflow"
	CodeMonitor            spec.Code = "unsupported-monitor"
	CodeTheme              spec.Code = "unsupported-theme"
	CodeChannel            spec.Code = "unsupported-channel"
	CodeModule             spec.Code = "unsupported-module"
)

var componentEntries = []Entry{
	{
		Code: CodeUnknownTool, Severity: Warning, Invariant: "G",
		Summary:     "A tool name is unknown",
		Explanation: "Tool names are exact and case-sensitive. An unknown one grants nothing, forbids nothing and matches no call.",
		Fix:         "Use Claude Code's name for the tool, such as `Read`, `Grep` or `Bash`.",
	},
	{
		Code: CodeRetiredTool, Severity: Note, Invariant: "G",
		Summary:     "A tool no longer exists",
		Explanation: "Claude Code has dropped tools such as `LS`, `MultiEdit`, `BashOutput` and `KillShell`. They grant nothing there or here; in particular, they grant no shell.",
		Fix:         "Remove the name.",
	},
	{
		Code: CodeUnavailableTool, Severity: Warning, Invariant: "G",
		Summary:     "OpenCode lacks a tool",
		Explanation: "Claude Code's tools for task lists, teams, workflows, notebooks and plan mode have no counterpart. The model cannot call them, and a hook on them never runs.",
		Fix:         "Make sure that the instructions also work without the tool.",
	},
	{
		Code: CodeToolPattern, Severity: Note, Invariant: "G",
		Summary:     "A pattern in an agent's tools is ignored",
		Explanation: "An agent's lists select whole tools, as in Claude Code. `Bash(git:*)` in `tools` gives all of Bash, under the user's own rules; in `disallowedTools` it takes all of Bash away.",
		Fix:         "To narrow a tool, use a PreToolUse hook.",
	},
	{
		Code: CodeMCPInTools, Severity: Warning, Invariant: "G",
		Summary:     "An MCP name in an agent's tools grants nothing",
		Explanation: "An agent with a `tools` list gets MCP tools only when `mcpAllow` names them. The author can write that in the frontmatter, and the user in c4o's config.",
		Fix:         "Add `mcpAllow: [\"server:tool\"]`, or `\"server:*\"` for all of a server's tools.",
	},
	{
		Code: CodeMCPAllow, Severity: Warning, Invariant: "G",
		Summary:     "An mcpAllow entry is rejected",
		Explanation: "An entry is a server, a colon, and a tool or `*`. The server is a key of the plugin's own `.mcp.json`, or else a server's name on the host. Nothing else is granted.",
		Fix:         "Write `server:tool` or `server:*`, with no `(...)` after it.",
	},
	{
		Code: CodeModelInherited, Severity: Note,
		Summary:     "A model falls back to the session's",
		Explanation: "Claude's aliases and model ids mean nothing to other providers, and OpenCode fails a call to a model that it lacks. So the session's model is used until the user maps the name.",
		Fix:         "To choose a model, map the name with `c4o config set`.",
	},
	{
		Code: CodeColor, Severity: Note,
		Summary:     "A colour is unknown",
		Explanation: "OpenCode takes only hex colours, and another value can stop it from starting. c4o converts Claude's colour names and drops the rest.",
		Fix:         "Use red, orange, yellow, green, cyan, blue, purple, pink or `\"#rrggbb\"`.",
	},
	{
		Code: CodeTuningIgnored, Severity: Note,
		Summary:     "A tuning key has no effect",
		Explanation: "Keys such as `effort`, `background` and a language server's restart settings adjust how Claude Code does a job. OpenCode does the same job with its own settings.",
		Fix:         "Nothing needs doing.",
	},
	{
		Code: CodeUnsupportedKey, Severity: Warning,
		Summary:     "A key has no counterpart",
		Explanation: "An agent's `memory` and `isolation` change what it knows and where it writes. OpenCode offers neither.",
		Fix:         "Make sure that the agent is safe and useful without it.",
	},
	{
		Code: CodeIneffectiveKey, Severity: Warning,
		Summary:     "A key has no effect where it stands",
		Explanation: "The key is valid elsewhere, but ignored in this place. A plugin's agent cannot carry `hooks`, `permissionMode` or `mcpServers`; a command cannot carry `hooks`; `once` needs a skill; `agent` needs `context: fork`; `mcpAllow` needs `tools`.",
		Fix:         "Move the key to where it works, such as `hooks/hooks.json` or `.mcp.json`, or remove it.",
	},
	{
		Code: CodeShortAgentName, Severity: Warning,
		Summary:     "A fork names its agent without the plugin",
		Explanation: "Claude Code finds a plugin's agent only by its full name, and otherwise runs the fork in its default agent. c4o uses the agent that was meant.",
		Fix:         "Write `plugin:agent`.",
	},
	{
		Code: CodeUnknownComponent, Severity: Warning,
		Summary:     "A skill or agent is not in the plugin",
		Explanation: "An agent's `skills` can preload only the plugin's own skills, and a fork's `agent` must exist.",
		Fix:         "Correct the name.",
	},
	{
		Code: CodeUnknownOption, Severity: Warning, Invariant: "I-7",
		Summary:     "An option is not declared",
		Explanation: "`${user_config.KEY}` is filled only for a key of the manifest's `userConfig`. Any other reaches the program as written.",
		Fix:         "Declare the option, or correct its name.",
	},
	{
		Code: CodeForeignPlaceholder, Severity: Note, Invariant: "I-1",
		Summary:     "OpenCode's {env:X} is not expanded",
		Explanation: "A plugin is written in Claude Code's dialect. `{env:X}` is neither expanded nor handed to OpenCode's own expansion.",
		Fix:         "Write `${X}`.",
	},
	{
		Code: CodeSnippetRefused, Severity: Warning, Invariant: "S-1",
		Summary:     "A shell snippet is not permitted",
		Explanation: "A snippet runs without a prompt, so each of its commands must be read-only, covered by `allowed-tools`, or allowed by a rule that the user wrote. Otherwise the whole command stops, as in Claude Code. A snippet inside a code fence runs too.",
		Fix:         "Add the command to `allowed-tools`, as in `Bash(npm test:*)`. If it is only an example, put a character other than a space before the `!`.",
	},
	{
		Code: CodeSnippetInvalid, Severity: Warning, Invariant: "S-2",
		Summary:     "A shell snippet cannot be parsed",
		Explanation: "c4o parses each snippet to judge its commands and to hand it the arguments as data. One that is not valid bash stops the whole command.",
		Fix:         "Correct the snippet. If it is only an example, put a character other than a space before the `!`.",
	},
	{
		Code: CodeOutputStyle, Severity: Warning,
		Summary:     "An output style cannot be chosen",
		Explanation: "OpenCode has no menu of output styles. Only a plugin's first forced style reaches the model.",
		Fix:         "Set `force-for-plugin: true` on one style, or offer the text as a skill.",
	},
	{
		Code: CodeWorkflow, Severity: Warning,
		Summary:     "A workflow is left out",
		Explanation: "Workflows are scripts for Claude Code's own orchestrator, which OpenCode lacks. Their slash commands do not appear.",
		Fix:         "Offer the same steps as a command or a skill.",
	},
	{
		Code: CodeMonitor, Severity: Warning,
		Summary:     "A monitor is left out",
		Explanation: "OpenCode cannot turn a background program's output into notifications, so the program is not started.",
		Fix:         "Use a hook with `asyncRewake`.",
	},
	{
		Code: CodeTheme, Severity: Warning,
		Summary:     "A theme is left out",
		Explanation: "Claude Code's themes do not fit OpenCode's interface.",
		Fix:         "Publish an OpenCode theme separately.",
	},
	{
		Code: CodeChannel, Severity: Warning,
		Summary:     "A channel is left out",
		Explanation: "OpenCode takes no messages that an MCP server pushes. The server's tools still work.",
		Fix:         "Offer a tool that fetches the messages.",
	},
	{
		Code: CodeModule, Severity: Warning,
		Summary:     "An in-process module is left out",
		Explanation: "Modules run inside Claude Code itself. On OpenCode they are not loaded, so whatever one blocks is not blocked. The plugin's ordinary hooks still run.",
		Fix:         "Write the guard as a command hook.",
	},
}
