package spec

// HookEvents lists every event that Claude Code accepts in a hooks file.
var HookEvents = []string{
	"SessionStart", "SessionEnd", "Setup", "UserPromptSubmit", "UserPromptExpansion",
	"PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied",
	"Stop", "StopFailure", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "Notification",
	"InstructionsLoaded", "TaskCreated", "TaskCompleted", "TeammateIdle", "MessageDisplay",
	"PreModelSwitch", "PostModelSwitch", "ConfigChange", "CwdChanged", "DirectoryAdded", "FileChanged",
	"WorktreeCreate", "WorktreeRemove", "Elicitation", "ElicitationResult", "Interrupt",
}
