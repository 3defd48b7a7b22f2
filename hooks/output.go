package hooks

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// output is a handler's JSON answer.
type output struct {
	endTurn                     bool
	stopReason, systemMessage   string
	decision, reason            string
	permission, permissionCause string
	context                     string
	updatedInput                map[string]any
	updatedToolOutput           any
	initialMessage, title       string
	rewakeSummary               string
}

// parseObject returns nil unless the text is one JSON object and nothing else.
func parseObject(text string) (object map[string]any) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &object) != nil {
		return nil
	}
	return object
}

// fieldReader keeps the first fault that it meets. Unlike a struct's tags it
// reads keys in their exact case, as Claude Code does.
type fieldReader struct{ err error }

func field[T any](r *fieldReader, object map[string]any, key string) T {
	value, ok := object[key].(T)
	if !ok && object[key] != nil && r.err == nil {
		r.err = fmt.Errorf("%q has the wrong type", key)
	}
	return value
}

func (r *fieldReader) choice(object map[string]any, key string, choices ...string) string {
	value := field[string](r, object, key)
	if value != "" && !slices.Contains(choices, value) && r.err == nil {
		r.err = fmt.Errorf("%q must be one of %s, not %q", key, strings.Join(choices, ", "), value)
	}
	return value
}

// readOutput validates an answer. An error voids all of it.
func readOutput(object map[string]any, event string) (output, error) {
	r := &fieldReader{}
	out := output{
		endTurn:       !field[bool](r, object, "continue") && object["continue"] != nil,
		stopReason:    field[string](r, object, "stopReason"),
		systemMessage: field[string](r, object, "systemMessage"),
		decision:      r.choice(object, "decision", "approve", "block"),
		reason:        field[string](r, object, "reason"),
	}
	out.rewakeSummary, _ = object["rewakeSummary"].(string)
	if specific := field[map[string]any](r, object, "hookSpecificOutput"); specific != nil {
		if specific["hookEventName"] != event {
			return output{}, fmt.Errorf(`hookSpecificOutput needs "hookEventName": %q`, event)
		}
		out.readSpecific(r, specific, event)
	}
	if r.err != nil {
		return output{}, r.err
	}
	return out, nil
}

func (out *output) readSpecific(r *fieldReader, specific map[string]any, event string) {
	out.context = field[string](r, specific, "additionalContext")
	switch event {
	case "PreToolUse":
		out.permission = r.choice(specific, "permissionDecision", "allow", "ask", "deny", "defer")
		out.permissionCause = field[string](r, specific, "permissionDecisionReason")
		out.updatedInput = field[map[string]any](r, specific, "updatedInput")
	case "PermissionRequest":
		decision := field[map[string]any](r, specific, "decision")
		out.permission = r.choice(decision, "behavior", "allow", "deny")
		out.permissionCause = field[string](r, decision, "message")
		out.updatedInput = field[map[string]any](r, decision, "updatedInput")
		out.endTurn = out.endTurn || out.permission == "deny" && field[bool](r, decision, "interrupt")
	case "PostToolUse":
		if out.updatedToolOutput = specific["updatedToolOutput"]; out.updatedToolOutput == nil {
			out.updatedToolOutput = specific["updatedMCPToolOutput"]
		}
	case "SessionStart":
		out.initialMessage = field[string](r, specific, "initialUserMessage")
		out.title = field[string](r, specific, "sessionTitle")
	case "UserPromptSubmit":
		out.title = field[string](r, specific, "sessionTitle")
	}
}
