package translate

import (
	"c4o/mcp"
	"c4o/spec"
)

// What translating servers reports, besides the codes of package mcp.
const (
	CodeRelayedSSE         spec.Code = "mcp-sse-relayed"
	CodeRelayedLogin       spec.Code = "mcp-relayed-login"
	CodeLSPDiagnosticsOnly spec.Code = "lsp-diagnostics-only"
	CodeLSPWorkspace       spec.Code = "lsp-workspace"
)

var serverEntries = []Entry{
	{
		Code: mcp.CodeDisabled, Severity: Warning, Invariant: "D",
		Summary:     "An MCP server is disabled",
		Explanation: "`\"disabled\": true` leaves the server out, whatever else its definition holds.",
		Fix:         "Remove the key to start the server.",
	},
	{
		Code: mcp.CodeEmptyURL, Severity: Warning, Invariant: "D",
		Summary:     "An MCP server has an empty url",
		Explanation: "An empty `url` is a placeholder for a service that the user must choose. The server is left out.",
		Fix:         "Fill in the URL, or add the service to OpenCode's own config.",
	},
	{
		Code: mcp.CodeInvalid, Severity: Error, Invariant: "D",
		Summary:     "An MCP server is malformed",
		Explanation: "A local server needs a `command`, and a remote one an http or https `url`. `args` is a list of strings; `env` and `headers` are objects of strings. The plugin's other servers are not affected.",
		Fix:         "Correct the definition.",
	},
	{
		Code: mcp.CodeTransport, Severity: Warning, Invariant: "D",
		Summary:     "An MCP transport is not supported",
		Explanation: "Neither OpenCode nor c4o's relay speaks MCP over WebSocket. The server is left out.",
		Fix:         "Use the server's streamable HTTP address, with `\"type\": \"http\"`.",
	},
	{
		Code: mcp.CodeImpliedType, Severity: Warning, Invariant: "D",
		Summary:     "A remote MCP server has no type",
		Explanation: "Claude Code drops a server that has a `url` but no `type`. c4o connects over streamable HTTP.",
		Fix:         "Add `\"type\": \"http\"`.",
	},
	{
		Code: mcp.CodeUnknownKey, Severity: Warning, Invariant: "D",
		Summary:     "An MCP key is not forwarded",
		Explanation: "The key is unknown, or belongs to the other kind of server, as `headers` on a local one. The server starts without it.",
		Fix:         "Remove the key, or correct its name.",
	},
	{
		Code: mcp.CodeIgnoredValue, Severity: Warning, Invariant: "D",
		Summary:     "An MCP value is ignored",
		Explanation: "The value has the wrong type or range. `disabled` counts only as the boolean `true`, and `timeout` only from 1000, since it is in milliseconds.",
		Fix:         "Correct the value.",
	},
	{
		Code: mcp.CodeCwd, Severity: Note, Invariant: "D",
		Summary:     "An MCP server has a cwd",
		Explanation: "OpenCode starts the server in that folder, taken from the project if it is relative. Claude Code ignores the key and starts it in the project.",
		Fix:         "Build paths from `${CLAUDE_PLUGIN_ROOT}`, so that the folder does not matter.",
	},
	{
		Code: mcp.CodeDuplicate, Severity: Note, Invariant: "D",
		Summary:     "Two MCP servers are the same",
		Explanation: "Two servers with the same command and settings are started once, under the first name, as in Claude Code.",
		Fix:         "Remove one.",
	},
	{
		Code: mcp.CodeNameClash, Severity: Warning, Invariant: "D",
		Summary:     "Two MCP servers would share tool names",
		Explanation: "In a tool's name every character but letters, digits and `-` becomes `_`. Two keys that differ only there cannot be told apart, so the second server is left out.",
		Fix:         "Rename one.",
	},
	{
		Code: CodeRelayedSSE, Severity: Note, Host: V2, Invariant: "D",
		Summary:     "A legacy SSE server is relayed",
		Explanation: "OpenCode 2 speaks only streamable HTTP, so c4o relays the server over stdio. The relay sends `headers` and runs `headersHelper`, but it cannot do an OAuth login.",
		Fix:         "If the server needs a login, use its streamable HTTP address, with `\"type\": \"http\"`.",
	},
	{
		Code: CodeRelayedLogin, Severity: Warning, Invariant: "D",
		Summary:     "A relayed MCP server cannot log in",
		Explanation: "Only the host can do an OAuth login, and it does not see a server that c4o relays: one with `headersHelper`, or on OpenCode 2 one of type `sse`. Its `oauth` settings are not used.",
		Fix:         "Use `\"type\": \"http\"` without `headersHelper`, or send a token in a header.",
	},
	{
		Code: CodeLSPDiagnosticsOnly, Severity: Note, Host: V2,
		Summary:     "A language server gives diagnostics only",
		Explanation: "OpenCode 2 has no LSP. c4o starts the server itself and adds new diagnostics to the result of an edit. There is no tool to go to a definition or find references.",
		Fix:         "Nothing needs doing.",
	},
	{
		Code: CodeLSPWorkspace, Severity: Warning, Host: V1,
		Summary:     "A language server's workspaceFolder is ignored",
		Explanation: "OpenCode 1 runs the server itself, and always opens the project's folder.",
		Fix:         "Make sure that the server works from the project's folder.",
	},
}
