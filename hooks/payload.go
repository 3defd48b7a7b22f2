package hooks

import (
	"bytes"
	"encoding/json"
	"maps"
)

// commonFields is Input without its methods.
type commonFields Input

// MarshalJSON writes the common fields, then the event's own.
func (in Input) MarshalJSON() ([]byte, error) {
	line, err := compactLine(commonFields(in))
	own := maps.Clone(in.Fields)
	maps.DeleteFunc(own, func(key string, _ any) bool { return in.writes(key) })
	if err != nil || len(own) == 0 {
		return bytes.TrimSuffix(line, []byte("\n")), err
	}
	rest, err := compactLine(own)
	if err != nil {
		return nil, err
	}
	return append(append(line[:len(line)-len("}\n")], ','), rest[1:len(rest)-1]...), nil
}

// UnmarshalJSON reads a payload. Numbers keep their digits, as json.Number.
func (in *Input) UnmarshalJSON(data []byte) error {
	for _, target := range []any{(*commonFields)(in), &in.Fields} {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(target); err != nil {
			return err
		}
	}
	maps.DeleteFunc(in.Fields, func(key string, _ any) bool { return in.writes(key) })
	return nil
}

// writes reports whether a key comes from one of Input's own fields.
func (in Input) writes(key string) bool {
	switch key {
	case "session_id", "transcript_path", "cwd", "hook_event_name":
		return true
	case "prompt_id":
		return in.PromptID != ""
	case "permission_mode":
		return in.PermissionMode != ""
	case "agent_id":
		return in.AgentID != ""
	case "agent_type":
		return in.AgentType != ""
	case "tool_name":
		return in.ToolName != ""
	case "tool_input":
		return in.ToolInput != nil
	case "tool_use_id":
		return in.ToolUseID != ""
	}
	return false
}

// compactLine leaves "&", "<" and ">" as they are, because scripts grep for them.
func compactLine(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}
