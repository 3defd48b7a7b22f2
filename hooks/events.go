package hooks

import "time"

// blockEffect is what exit 2 or decision "block" does on an event.
type blockEffect int

const (
	blockOnlyTellsUser blockEffect = iota
	blockIsIgnored
	blockRefusesCall
	blockDropsPrompt
	blockAddsFeedback
	blockContinuesTurn
	blockEndsTurn
	blockCancels
)

// eventRules is how one event treats its handlers.
type eventRules struct {
	subject      string // the payload field that a matcher reads; with none, matchers are ignored
	block        blockEffect
	takesContext bool // additionalContext
	takesStdout  bool // plain output is context
	hasMode      bool // the payload has permission_mode
	hasEnvFile   bool
	timeout      time.Duration // of command, http and mcp_tool handlers, where it is not the usual one
}

const (
	toolSubject  = "tool_name"
	agentSubject = "agent_type"

	defaultTimeout  = 10 * time.Minute
	promptTimeout   = 30 * time.Second
	agentTimeout    = time.Minute
	sessionEndLimit = 1500 * time.Millisecond
)

func rulesFor(event string) eventRules {
	switch event {
	case "PreToolUse":
		return eventRules{subject: toolSubject, block: blockRefusesCall, takesContext: true, hasMode: true}
	case "PostToolUse", "PostToolUseFailure":
		return eventRules{subject: toolSubject, block: blockAddsFeedback, takesContext: true, hasMode: true}
	case "PermissionRequest", "PermissionDenied":
		return eventRules{subject: toolSubject, block: blockIsIgnored, hasMode: true}
	case "PostToolBatch":
		return eventRules{block: blockEndsTurn, takesContext: true, hasMode: true}
	case "UserPromptSubmit":
		return eventRules{block: blockDropsPrompt, takesContext: true, takesStdout: true, hasMode: true, timeout: 30 * time.Second}
	case "UserPromptExpansion":
		return eventRules{subject: "command_name", block: blockDropsPrompt, takesContext: true, takesStdout: true, hasMode: true}
	case "SessionStart":
		return eventRules{subject: "source", takesContext: true, takesStdout: true, hasEnvFile: true}
	case "SessionEnd":
		return eventRules{subject: "reason"}
	case "Stop":
		return eventRules{block: blockContinuesTurn, takesContext: true, hasMode: true}
	case "SubagentStop":
		return eventRules{subject: agentSubject, block: blockContinuesTurn, takesContext: true, hasMode: true}
	case "SubagentStart":
		return eventRules{subject: agentSubject, takesContext: true}
	case "StopFailure":
		return eventRules{subject: "error", block: blockIsIgnored}
	case "PreCompact":
		return eventRules{subject: "trigger", block: blockCancels}
	case "PostCompact":
		return eventRules{subject: "trigger"}
	case "Notification":
		return eventRules{subject: "notification_type"}
	case "InstructionsLoaded":
		return eventRules{subject: "load_reason"}
	case "Setup":
		return eventRules{subject: "trigger", takesContext: true, hasEnvFile: true}
	case "CwdChanged", "FileChanged":
		return eventRules{hasEnvFile: true}
	case "MessageDisplay":
		return eventRules{timeout: 10 * time.Second}
	}
	return eventRules{}
}

// SubjectField names the payload field that an event's matchers are compared
// with. It is empty for an event that ignores matchers.
func SubjectField(event string) string { return rulesFor(event).subject }

// Subject returns the value of the event's SubjectField.
func (in Input) Subject() string {
	field := SubjectField(in.Event)
	switch {
	case field == toolSubject:
		return in.ToolName
	case field == agentSubject && in.AgentType != "":
		return in.AgentType
	}
	subject, _ := in.Fields[field].(string)
	return subject
}
