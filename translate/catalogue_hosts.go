package translate

import "c4o/spec"

// Where a host does a plugin's job otherwise than Claude Code.
const (
	CodeSkillGrantAsks  spec.Code = "skill-grant-asks"
	CodeSkillGrantLost  spec.Code = "skill-grant-lost"
	CodeForkRequest     spec.Code = "fork-extra-request"
	CodePermissionInput spec.Code = "permission-input-ignored"
	CodeCodeModeFetch   spec.Code = "code-mode-fetch"
	CodeBareName        spec.Code = "bare-name-unlisted"
	CodeRestart         spec.Code = "restart-needed"
	CodeLongToolName    spec.Code = "mcp-long-tool-name"
	CodeHeadless        spec.Code = "headless-run"
	CodeBlockedMidTurn  spec.Code = "blocked-prompt-request"
	CodeSiblingRejected spec.Code = "denial-rejects-siblings"
	CodeAutoCompaction  spec.Code = "blocked-compaction-fails"
	CodeExpandedPrompt  spec.Code = "own-command-expanded"
)

var hostEntries = []Entry{
	{
		Code: CodeSkillGrantAsks, Severity: Note, Host: V2, Invariant: "S-1",
		Summary:     "A skill's allowed-tools ask once when the model calls it",
		Explanation: "The model must not grant itself tools. When it calls a skill or command whose `allowed-tools` would skip one of the user's `ask` rules, the user is asked once for that skill. A typed one grants at once.",
		Fix:         "Nothing needs doing.",
	},
	{
		Code: CodeSkillGrantLost, Severity: Note, Host: V1, Invariant: "S-1",
		Summary:     "A skill's allowed-tools grant nothing when the model calls it",
		Explanation: "OpenCode 1 cannot ask the user whether the model may have a skill's or command's `allowed-tools`, so the user's `ask` rules still prompt for each call. A typed one grants as in Claude Code.",
		Fix:         "Type the skill as a slash command, or use OpenCode 2.",
	},
	{
		Code: CodeForkRequest, Severity: Note,
		Summary:     "A typed fork costs one more model request",
		Explanation: "A typed skill with `context: fork` runs in a subagent. OpenCode hands the subagent's answer to the session's model, which takes one more request to end the turn.",
		Fix:         "Nothing needs doing.",
	},
	{
		Code: CodePermissionInput, Severity: Note, Invariant: "S-1",
		Summary:     "A PermissionRequest hook cannot change the input",
		Explanation: "OpenCode has fixed a call's input by the time that it asks for permission. An `allow` that comes with `updatedInput` was meant for another input, so it does not count, and the user is prompted.",
		Fix:         "Return `updatedInput` from a PreToolUse hook.",
	},
	{
		Code: CodeCodeModeFetch, Severity: Note, Host: V2,
		Summary:     "Code Mode's fetch meets PreToolUse only",
		Explanation: "A `fetch` inside a Code Mode script is no tool call to OpenCode 2. PreToolUse hooks on WebFetch judge it, but no other tool event fires for it.",
		Fix:         "Put what must see every request into a PreToolUse hook.",
	},
	{
		Code: CodeBareName, Severity: Note, General: true,
		Summary:     "A skill's bare name is not in the menu",
		Explanation: "`/name` works when typed in full, as in Claude Code. The menu lists only `/plugin:name`, so that no plugin hides a command of the host's or the user's.",
		Fix:         "Pick `/plugin:name` from the menu.",
	},
	{
		Code: CodeRestart, Severity: Note, Host: V1, General: true,
		Summary:     "A change other than to hooks needs a restart",
		Explanation: "OpenCode 1 takes commands, agents and servers only as it starts. Changed hooks apply at once; for any other change the user gets a notice. One that was running before the first plugin was installed has not loaded c4o, so nothing applies there.",
		Fix:         "Restart OpenCode, or use OpenCode 2.",
	},
	{
		Code: CodeLongToolName, Severity: Note, Host: V1, General: true,
		Summary:     "A remote server's long tool names are not shortened",
		Explanation: "OpenCode 1 connects to a remote MCP server itself and cannot rename its tools. A provider may refuse a request in which `plugin_server_tool` is over 64 characters. Stdio servers, and those with `headersHelper`, are relayed and their names shortened.",
		Fix:         "Give the server a shorter key, or use OpenCode 2.",
	},
	{
		Code: CodeBlockedMidTurn, Severity: Note, Invariant: "J", General: true,
		Summary:     "A blocked prompt can cost a model request",
		Explanation: "OpenCode makes one more request for a prompt that was sent during a turn, even a blocked one. On OpenCode 2 the model is also told that a subagent failed, if the blocked prompt was a command of the user's that starts one. The model sees neither the prompt nor the reason.",
		Fix:         "Nothing needs doing.",
	},
	{
		Code: CodeExpandedPrompt, Severity: Note, General: true,
		Summary:     "UserPromptSubmit sees OpenCode's own commands expanded",
		Explanation: "A plugin's command reaches the hook as typed. OpenCode expands its own commands and the user's first, shell snippets included, so the hook judges the text that the model would get, and UserPromptExpansion does not fire.",
		Fix:         "Move the command into a plugin, if a hook must see it as typed.",
	},
	{
		Code: CodeSiblingRejected, Severity: Note, Host: V1, General: true,
		Summary:     "A PermissionRequest denial rejects the other open prompts",
		Explanation: "OpenCode 1 rejects all of a session's open prompts with the first. Calls that hooks allow are let through before that. A parallel call that waits for the user, or that is denied too, is rejected with no message, which ends the turn.",
		Fix:         "Deny in a PreToolUse hook.",
	},
	{
		Code: CodeAutoCompaction, Severity: Note, Host: V2, General: true,
		Summary:     "A blocked automatic compaction fails the turn",
		Explanation: "OpenCode 2 does not go on with a context that it takes for full. While a PreCompact hook blocks an `auto` compaction, each turn fails with the hook's reason.",
		Fix:         "Do what the reason asks, or run `/compact`.",
	},
	{
		Code: CodeHeadless, Severity: Note, General: true,
		Summary:     "`opencode run` has nobody to tell or ask",
		Explanation: "A headless run prints no notice or `systemMessage`, refuses a call for which a hook asks, and ends with its turn, so a later `async` or `asyncRewake` result is lost.",
		Fix:         "Use the TUI or `opencode serve`. `c4o hook log` shows what ran.",
	},
}
