package hooks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/google/uuid"
)

// Transcript appends a conversation to a file in Claude Code's form: compact
// JSON, a line per content block. It keeps no file open.
type Transcript struct {
	path, sessionID, cwd string

	mutex    sync.Mutex
	previous *string
	torn     bool // the file ends in half a line
}

type transcriptLine struct {
	Type          string            `json:"type"`
	Message       transcriptMessage `json:"message"`
	ToolUseResult any               `json:"toolUseResult,omitempty"`
	SessionID     string            `json:"sessionId"`
	Timestamp     string            `json:"timestamp"`
	Cwd           string            `json:"cwd"`
	IsSidechain   bool              `json:"isSidechain"`
	ParentUUID    *string           `json:"parentUuid"`
	UUID          string            `json:"uuid"` // last, where OpenTranscript finds it
}

type transcriptMessage struct {
	Role    string `json:"role"`
	Content any    `json:"content"`
}

// OpenTranscript continues the transcript at path, or starts it. A path that
// cannot be written shows as an error from each method.
func OpenTranscript(path, sessionID, cwd string) *Transcript {
	t := &Transcript{path: path, sessionID: sessionID, cwd: cwd}
	_ = appendFile(path, nil) // scripts test that it exists
	if tail := readTail(path, 64); len(tail) > 0 {
		t.torn = tail[len(tail)-1] != '\n'
		if _, id, found := bytes.Cut(tail, []byte(`"uuid":`)); found && json.Unmarshal(bytes.TrimSuffix(id, []byte("}\n")), &t.previous) != nil {
			t.previous = nil
		}
	}
	return t
}

func readTail(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	tail := make([]byte, size)
	n, _ := file.ReadAt(tail, max(0, info.Size()-size))
	return tail[:n]
}

// User appends a user's message.
func (t *Transcript) User(text string) error { return t.append("user", text, nil) }

// Assistant appends one text block of the model's.
func (t *Transcript) Assistant(text string) error {
	return t.append("assistant", []any{struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}{"text", text}}, nil)
}

// ToolUse appends a call, in Claude's names.
func (t *Transcript) ToolUse(id, name string, input map[string]any) error {
	if input == nil {
		input = map[string]any{}
	}
	return t.append("assistant", []any{struct {
		Type  string         `json:"type"`
		ID    string         `json:"id"`
		Name  string         `json:"name"`
		Input map[string]any `json:"input"`
	}{"tool_use", id, name, input}}, nil)
}

// ToolResult appends a call's result: the text that the model saw, and its tool_response if any.
func (t *Transcript) ToolResult(id, text string, isError bool, response any) error {
	return t.append("user", []any{struct {
		ID      string `json:"tool_use_id"`
		Type    string `json:"type"`
		Content string `json:"content"`
		IsError bool   `json:"is_error"`
	}{id, "tool_result", text, isError}}, response)
}

func (t *Transcript) append(role string, content, response any) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	id := uuid.NewString()
	line, err := compactLine(transcriptLine{
		Type: role, Message: transcriptMessage{role, content}, ToolUseResult: response, SessionID: t.sessionID,
		Timestamp: time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), Cwd: t.cwd, ParentUUID: t.previous, UUID: id,
	})
	if err == nil {
		if t.torn {
			line = append([]byte("\n"), line...)
		}
		err = appendFile(t.path, line)
	}
	if err != nil {
		return fmt.Errorf("cannot write the transcript: %w", err)
	}
	t.previous, t.torn = &id, false
	return nil
}
