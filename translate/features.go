package translate

import (
	"slices"

	"c4o/mcp"
	"c4o/spec"
)

// Level says how much of a feature a host has.
type Level string

// The levels of Support.
const (
	Works   Level = "works"
	Differs Level = "differs"
	Missing Level = "no"
)

// Feature is one row of the table of feature by host, from which docs/compatibility.md comes.
type Feature struct {
	Name   string
	V2, V1 Support
}

// Support is one cell of that table.
type Support struct {
	Level Level
	Test  string    // the test in e2e that shows it on the real host; every cell that works has one
	Note  string    // what differs
	Code  spec.Code // its row in the drift catalogue
}

// On returns the row's cell for host.
func (f Feature) On(host Host) Support {
	if host == V1 {
		return f.V1
	}
	return f.V2
}

func works(test string) Support                { return Support{Level: Works, Test: test} }
func differs(test, note string) Support        { return Support{Level: Differs, Test: test, Note: note} }
func missing(note string) Support              { return Support{Level: Missing, Note: note} }
func both(name string, s Support) Feature      { return Feature{name, s, s} }
func (s Support) coded(code spec.Code) Support { s.Code = code; return s }

// Features lists what plugins can do, and how each host does it.
func Features() []Feature {
	return slices.Concat(componentFeatures(), hookFeatures(), hostFeatures())
}

func componentFeatures() []Feature {
	return []Feature{
		both("Commands, with arguments", works("TestCommandRunsWithArguments")),
		both("Shell snippets and `@file`", works("TestCommandSnippetsAndMentions")),
		both("Skills, called by the model or typed", works("TestSkillIsCalledAndTyped")),
		both("A skill's `name` as an alias", differs("TestSkillAnswersToItsAlias", "the bare name works when typed, but is not in the menu").coded(CodeBareName)),
		both("A skill's support files", works("TestReported_SupportFilesAreReadWithoutAPrompt")),
		both("`disable-model-invocation`", works("TestReported_ManualSkillIsHiddenFromTheModel")),
		both("`user-invocable: false`", works("TestSkillThatTheUserCannotInvoke")),
		both("`allowed-tools` of a typed command", works("TestS1_AllowedToolsSkipAPromptForOneTurn")),
		{"`allowed-tools` of a skill that the model calls",
			differs("", "asks once if the grant would skip one of the user's `ask` rules").coded(CodeSkillGrantAsks),
			differs("", "never skips one of the user's `ask` rules").coded(CodeSkillGrantLost)},
		both("`disallowed-tools`", works("TestDisallowedToolsDenyForOneTurn")),
		both("A skill's `model`", differs("TestCommandModelLastsOneTurn", "applies when typed, not when the model calls the skill").coded(CodeModelInherited)),
		both("`context: fork`", differs("TestForkedSkillRunsInASubagent", "a typed fork's answer passes through one more model request").coded(CodeForkRequest)),
		both("Agents, with preloaded `skills`", works("TestAgentRunsWithItsPromptAndSkills")),
		both("An agent's `tools` and `disallowedTools`", works("TestG_AgentToolListIsClosed")),
		both("MCP tools in an agent's `tools`", differs("TestG_MCPIsOptInForAListedAgent", "need `mcpAllow`").coded(CodeMCPInTools)),
		both("An agent's `model`", differs("TestAgentModelAliasIsMapped", "the session's, until the user maps it").coded(CodeModelInherited)),
		both("An agent's `maxTurns`", works("TestAgentMaxTurns")),
		both("An agent's `color`", works("TestReported_ClaudeAgentFilesStopNoHost")),
		both("An agent's `memory` and `isolation`", missing("").coded(CodeUnsupportedKey)),
		both("The main `agent` of `settings.json`", works("TestMainAgentFromSettings")),
		both("`bin/` on the shell's `PATH`", works("TestBinIsAtTheEndOfTheShellsPath")),
		both("A forced output style", works("TestForcedOutputStyle")),
		both("Other output styles", missing("").coded(CodeOutputStyle)),
		both("MCP over stdio", works("TestMCPToolsAreInTheFirstRequest")),
		both("MCP over HTTP, with `headers` and `headersHelper`", works("TestRemoteMCPGetsItsHeaders")),
		{"MCP over legacy SSE", differs("TestRemoteMCPOverLegacySSE", "relayed, without OAuth").coded(CodeRelayedSSE), works("TestRemoteMCPOverLegacySSE")},
		both("MCP over WebSocket", missing("").coded(mcp.CodeTransport)),
		both("An MCP server's `oauth` fields", works("TestReported_MCPOAuthFieldsReachTheHost")),
		{"MCP tool names within 64 characters",
			works("TestMCPToolNamesStayWithin64Characters"),
			differs("TestMCPToolNamesStayWithin64Characters", "a remote server's are shortened only if it has `headersHelper`").coded(CodeLongToolName)},
		{"An MCP server that is slow to start", works("TestMCPServerThatNeverStartsDoesNotHoldTheTurn"), differs("", "the host waits for it")},
		{"Language servers", differs("TestLSPReportsATypeError", "diagnostics only").coded(CodeLSPDiagnosticsOnly), works("TestLSPReportsATypeError")},
		both("Workflows", missing("").coded(CodeWorkflow)),
		both("Monitors", missing("").coded(CodeMonitor)),
		both("Themes", missing("").coded(CodeTheme)),
		both("Channels", missing("").coded(CodeChannel)),
		both("In-process modules", missing("").coded(CodeModule)),
	}
}

func hookFeatures() []Feature {
	codeMode := missing("the host has no Code Mode")
	return []Feature{
		both("PreToolUse: deny", works("TestPreToolUseDenies")),
		both("PreToolUse: allow", works("TestS1_HookAllowSkipsAPromptButNotADeny")),
		{"PreToolUse: ask", works("TestPreToolUseAskPrompts"),
			differs("TestReported_AskRefusesWhereTheHostCannotPrompt", "refuses, with the reason").coded(CodeAskRefuses)},
		both("PreToolUse: defer", differs("", "counts as ask")),
		both("PreToolUse: `updatedInput`", works("TestPreToolUseUpdatesInput")),
		both("PermissionRequest", differs("TestPermissionRequestDecides", "`updatedInput` cannot apply, so the user is prompted").coded(CodePermissionInput)),
		both("PostToolUse: context", works("TestToolHooksAddContext")),
		both("PostToolUse: `updatedToolOutput`", works("TestPostToolUseReplacesOutput")),
		both("PostToolUseFailure", works("TestI_FailureFeedbackIsAppendedToTheError")),
		both("PostToolBatch", works("TestPostToolBatch")),
		both("Tool hooks on a patch, once per file", works("TestPatchMeetsEditHooksOncePerFile")),
		both("Tool hooks inside subagents", works("TestToolHooksFireInsideSubagents")),
		{"Tool hooks inside Code Mode", differs("TestCodeModeCallsAreHooked", "a script's `fetch` meets PreToolUse only").coded(CodeCodeModeFetch), codeMode},
		both("UserPromptSubmit: context", works("TestUserPromptSubmitAddsContext")),
		both("UserPromptSubmit: block", works("TestJ_BlockedPromptIsNeverStoredOrSent")),
		both("UserPromptExpansion", works("TestUserPromptExpansion")),
		both("SessionStart: startup", works("TestReported_SessionStartIsInTheFirstRequest")),
		both("SessionStart: resume", works("TestSessionStartOnResume")),
		both("SessionStart: compact, and PostCompact", works("TestReported_CompactionRunsItsHooks")),
		both("SessionStart: fork", works("TestForkedSessionKeepsItsGuardsAndContext")),
		both("SessionStart: clear", missing("").coded(CodeUnsupportedEvent)),
		both("SessionEnd", differs("TestSessionEnd", "when the host closes the project or deletes the session").coded(CodeSessionEnd)),
		{"PreCompact", works("TestReported_CompactionRunsItsHooks"), differs("TestReported_CompactionRunsItsHooks", "cannot block").coded(CodeCompactionUnblockable)},
		both("Stop, and its continuation", works("TestStopContinuesTheTurn")),
		both("StopFailure", works("TestStopFailureFiresInsteadOfStop")),
		both("SubagentStart", works("TestSubagentStartAddsContext")),
		both("SubagentStop", works("TestSubagentStopContinuesTheChild")),
		both("Notification", differs("TestNotificationOnAPermissionPrompt", "`permission_prompt` and `idle_prompt` only")),
		both("Every other event", missing("").coded(CodeUnsupportedEvent)),
		both("`continue: false`", works("TestContinueFalseEndsTheTurn")),
		both("`systemMessage`", works("TestSystemMessageIsForTheUserOnly")),
		both("`command` handlers", works("TestReported_CommandHookGetsItsEnvironment")),
		both("`${user_config.KEY}` in a shell-form command", differs("TestS2_HookGetsAnOptionAsData", "runs, with the value as data; Claude Code skips such a hook")),
		both("`http` handlers", differs("TestI5_HTTPHook", "an unlisted variable stays as written; redirects stay within the origin")),
		both("`mcp_tool` handlers", differs("TestMCPToolHook", "each call has a connection, or a process, of its own")),
		both("`prompt` handlers", works("TestPromptHookJudgesAStop")),
		both("`agent` handlers", works("TestAgentHookInspectsTheProject")),
		both("`if`", works("TestHookIfNarrowsAHandler")),
		both("`async`", works("TestAsyncHookReportsOnALaterRequest")),
		both("`asyncRewake`", works("TestAsyncRewakeStartsATurn")),
		both("Hooks in a skill's frontmatter", works("TestSkillHooksStartWhenItIsInvoked")),
		both("`CLAUDE_ENV_FILE` and the session's id", works("TestReported_SessionsKeepTheirOwnIDAndVariables")),
		both("The transcript", differs("TestTranscriptIsCompactAndOnlyGrows", "starts when the first hook is installed")),
	}
}

func hostFeatures() []Feature {
	return []Feature{
		both("A change to hooks, while the host runs", works("TestLiveReloadOfHooks")),
		{"Any other change, while the host runs", works("TestLiveReloadOfComponents"),
			differs("TestChangeOnOpenCode1AsksForARestart", "the user is told to restart").coded(CodeRestart)},
		both("`opencode run`: components and hooks", works("TestRunHasComponentsAndHooks")),
		both("`opencode run`: a Stop hook's continuation", works("TestReported_RunWaitsForASlowStopHook")),
		both("`opencode run`: a blocked prompt", works("TestJ_RunBlocksAPromptAndResumes")),
		both("`opencode run`: notices and `systemMessage`", missing("the host prints none").coded(CodeHeadless)),
		both("`opencode run`: a hook's ask", missing("nobody can be asked, so the call is refused").coded(CodeHeadless)),
		{"`opencode run`: PermissionRequest", differs("", "with no answer from the hook, the host rejects the request"),
			missing("the host rejects the request first").coded(CodePermissionUnderRun)},
		both("`opencode run`: `async` results and `asyncRewake`", missing("lost if the turn has ended").coded(CodeHeadless)),
	}
}
