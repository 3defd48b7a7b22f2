package translate

import "c4o/spec"

// What translating hooks reports.
const (
	CodeUnsupportedEvent      spec.Code = "unsupported-event"
	CodeNeverFires            spec.Code = "hook-never-fires"
	CodeAskRefuses            spec.Code = "ask-refuses"
	CodePermissionUnderRun    spec.Code = "permission-under-run"
	CodeCompactionUnblockable spec.Code = "compaction-unblockable"
	CodeSessionEnd            spec.Code = "session-end-late"
)

var hookEntries = []Entry{
	{
		Code: CodeUnsupportedEvent, Severity: Warning,
		Summary:     "A hook event never fires",
		Explanation: "OpenCode has no moment that corresponds to this event, or to this source of it. The hook is installed, and only `c4o hook run` can start it.",
		Fix:         "Use one of the events in docs/compatibility.md.",
	},
	{
		Code: CodeNeverFires, Severity: Warning,
		Summary:     "A hook can never run",
		Explanation: "Its matcher or `if` selects nothing, in Claude Code too. A matcher of plain words is a list of exact names; any other is a JavaScript regular expression on the name alone. `if` works only on tool events.",
		Fix:         "Correct the matcher or the `if`.",
	},
	{
		Code: CodeAskRefuses, Severity: Note, Host: V1, Invariant: "S-1",
		Summary:     "A hook's ask refuses the call",
		Explanation: "OpenCode 1 gives a plugin no way to raise a prompt for one call. Rather than let the call through, c4o refuses it with the hook's reason.",
		Fix:         "Use OpenCode 2 to be asked.",
	},
	{
		Code: CodePermissionUnderRun, Severity: Note, Host: V1,
		Summary:     "A PermissionRequest hook loses to a headless run",
		Explanation: "OpenCode 1's `run` rejects every permission request at once, before a hook's script can answer. In the TUI and under `serve` the hook's answer counts.",
		Fix:         "Use `opencode serve` or OpenCode 2, or decide in a PreToolUse hook.",
	},
	{
		Code: CodeCompactionUnblockable, Severity: Note, Host: V1,
		Summary:     "A PreCompact hook cannot block",
		Explanation: "On OpenCode 1 a refused compaction would break the session's next prompt too. The hook runs, and the compaction goes ahead whatever it answers.",
		Fix:         "Save what must survive in the hook, and bring it back with a SessionStart hook that matches `compact`.",
	},
	{
		Code: CodeSessionEnd, Severity: Note, Invariant: "S-6",
		Summary:     "SessionEnd fires late",
		Explanation: "OpenCode does not tell plugins when the user leaves a session. The hook runs when the host disposes of its plugins or deletes the session; under OpenCode 2's background service that can be long after the client has gone.",
		Fix:         "Do work that must be prompt in a Stop hook.",
	},
}
