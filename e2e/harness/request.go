package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Request is what the model received once.
type Request struct {
	Session  string
	Model    string
	Messages []Message
	Tools    []string // as the host names them
	Body     string   // the raw JSON, tool descriptions and all

	host    *Host
	callIDs []string // of the tool calls that answered it
}

// Message is one message of a request, with its text parts joined.
type Message struct {
	Role   string
	Text   string
	CallID string // on a tool result
}

func parseRequest(host *Host, session string, body []byte) (Request, error) {
	var wire struct {
		Model    string
		Messages []Object
		Tools    []struct{ Function struct{ Name string } }
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{Session: session, Model: wire.Model, Body: string(body), host: host}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, message := range wire.Messages {
		text := Text(message, "content")
		parts, _ := message["content"].([]any)
		for _, part := range parts {
			text += Text(part, "text") + "\n"
		}
		request.Messages = append(request.Messages, Message{Text(message, "role"), text, Text(message, "tool_call_id")})
	}
	return request, nil
}

// Text joins the messages of the given roles, or all of them.
func (r Request) Text(roles ...string) string {
	var texts []string
	for _, message := range r.Messages {
		if len(roles) == 0 || slices.Contains(roles, message.Role) {
			texts = append(texts, message.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Offers reports whether the model may call the tool, named as for Call.
func (r Request) Offers(tool string) bool { return slices.Contains(r.Tools, r.host.Tool(tool)) }

func (r Request) asksForTitle() bool {
	system := r.Text("system")
	return len(r.Tools) == 0 && (strings.Contains(system, "title generator") || strings.Contains(system, "You name conversations"))
}

// String shows the messages since the model last spoke.
func (r Request) String() string {
	text := fmt.Sprintf("%s, model %s, %d messages, tools %v", r.Session, r.Model, len(r.Messages), r.Tools)
	start := len(r.Messages)
	for start > 0 && r.Messages[start-1].Role != "assistant" {
		start--
	}
	for _, message := range r.Messages[start:] {
		text += fmt.Sprintf("\n    %s: %q", message.Role, shorten(message.Text, 450))
	}
	return text
}
