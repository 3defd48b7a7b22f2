// Package hooks is the hook engine: it matches a plugin's handlers to an event,
// runs them and merges their decisions. It speaks Claude's protocol only.
package hooks

import (
	"context"
	"encoding/json"
)

// Input is the payload of one event, as a handler reads it.
type Input struct {
	SessionID      string         `json:"session_id"`
	TranscriptPath string         `json:"transcript_path"`
	Cwd            string         `json:"cwd"`
	PromptID       string         `json:"prompt_id,omitempty"`
	PermissionMode string         `json:"permission_mode,omitempty"`
	AgentID        string         `json:"agent_id,omitempty"`
	AgentType      string         `json:"agent_type,omitempty"`
	Event          string         `json:"hook_event_name"`
	ToolName       string         `json:"tool_name,omitempty"`
	ToolInput      map[string]any `json:"tool_input,omitzero"`
	ToolUseID      string         `json:"tool_use_id,omitempty"`
	Fields         map[string]any `json:"-"` // the event's own, written beside the others
}

// Permission is a hook's answer to a tool call.
type Permission string

// The answers, weakest first. Silence is not approval.
const (
	Allow Permission = "allow"
	Ask   Permission = "ask"
	Deny  Permission = "deny"
)

// Decision is the merged result of every handler that ran for one event. Its
// texts are final: they are worded and cut as Claude Code does it, and Context
// has its <system-reminder> tags.
//
// With Block, Reason is the tool's error (PreToolUse, PermissionRequest), a text
// for the user (a prompt, PreCompact), feedback to add to the result (PostToolUse,
// PostToolUseFailure) or the message that continues the turn (Stop, SubagentStop).
type Decision struct {
	Permission         Permission      `json:"permissionDecision,omitempty"` // PreToolUse and PermissionRequest
	Block              bool            `json:"block,omitempty"`              // what a block means depends on the event
	Reason             string          `json:"reason,omitempty"`             // for Permission or Block
	UpdatedInput       map[string]any  `json:"updatedInput,omitzero"`
	UpdatedToolOutput  json.RawMessage `json:"updatedToolOutput,omitempty"`
	Context            []string        `json:"context,omitempty"` // for the model
	Notices            []string        `json:"notices,omitempty"` // for the user: systemMessage, failed hooks
	EndTurn            bool            `json:"endTurn,omitempty"` // continue: false
	StopReason         string          `json:"stopReason,omitempty"`
	InitialUserMessage string          `json:"initialUserMessage,omitempty"`
	SessionTitle       string          `json:"sessionTitle,omitempty"`
}

// Question is what a prompt or agent handler asks of a model.
type Question struct {
	SessionID   string
	Prompt      string // complete, with the form that the answer must take
	Model       string // as the handler wrote it
	WithTools   bool   // an agent handler may read and search
	WithHistory bool   // the model should see the conversation
}

// Services is what the engine needs from a running host. With a nil field, the
// handlers that need it are skipped with a notice.
type Services struct {
	Ask func(ctx context.Context, question Question) (string, error)
	// CallTool gets a plugin's server as "plugin:key", and any other as written.
	CallTool func(ctx context.Context, server, tool string, input map[string]any) (string, error)
	// Deliver takes an async handler's late result. With wake it must start a turn.
	// The result blocks if that turn is a Stop hook's continuation.
	Deliver func(sessionID string, late Decision, wake bool)
}
