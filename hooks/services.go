package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"c4o/vars"
)

const answerForm = `

You are judging a condition for a hook. Reply with one JSON object and nothing else:
{"ok": true} if the condition is met, or {"ok": false, "reason": "why it is not"}.`

var errNeedsHost = errors.New("it needs a running OpenCode, so it was skipped")

// askModel runs a prompt or agent handler.
func (r *run) askModel(ctx context.Context) reply {
	ask := r.engine.config.Services.Ask
	if ask == nil {
		return reply{err: errNeedsHost}
	}
	// Splitting first keeps the payload and the inserted values from being scanned (I-7).
	pieces := strings.Split(r.handler.Prompt, "$ARGUMENTS")
	for i, piece := range pieces {
		pieces[i] = r.handler.scope.Text(piece)
	}
	if len(pieces) == 1 {
		pieces = []string{pieces[0] + "\n\nARGUMENTS: ", ""}
	}
	question := Question{
		SessionID:   r.SessionID,
		Prompt:      strings.Join(pieces, strings.TrimSpace(string(r.payload))) + answerForm,
		Model:       r.handler.Model,
		WithTools:   r.handler.Type == "agent",
		WithHistory: r.handler.Type == "prompt" && r.rules.block == blockContinuesTurn,
	}
	text, err := within(ctx, func() (string, error) { return ask(ctx, question) })
	if err != nil {
		return reply{err: err}
	}
	return readModelAnswer(text)
}

// readModelAnswer takes the last object with "ok": models add fences and think aloud.
func readModelAnswer(text string) reply {
	found := reply{err: errors.New(`the model did not answer with {"ok": ...}`)}
	for rest := text; strings.Contains(rest, "{"); {
		rest = rest[strings.Index(rest, "{"):]
		var answer struct {
			OK     *bool
			Reason string
		}
		decoder := json.NewDecoder(strings.NewReader(rest))
		if decoder.Decode(&answer) != nil || answer.OK == nil {
			rest = rest[1:]
			continue
		}
		if found = (reply{}); !*answer.OK {
			found.objection = new(cmp.Or(answer.Reason, "the condition was not met"))
		}
		rest = rest[decoder.InputOffset():]
	}
	return found
}

// callTool runs an mcp_tool handler.
func (r *run) callTool(ctx context.Context) reply {
	call := r.engine.config.Services.CallTool
	if call == nil {
		return reply{err: errNeedsHost}
	}
	input := map[string]any{}
	if len(r.handler.Input) > 0 {
		if err := json.Unmarshal(r.handler.Input, &input); err != nil {
			return reply{err: fmt.Errorf("its input is not an object: %w", err)}
		}
	}
	payload := parseObject(string(r.payload))
	vars.InStrings(input, func(text string) string { return r.fillFields(text, payload) })
	server := r.handler.Server
	if strings.Count(server, ":") >= 2 {
		server = strings.TrimPrefix(server, "plugin:")
	}
	text, err := within(ctx, func() (string, error) { return call(ctx, server, r.handler.Tool, input) })
	return reply{stdout: text, err: err}
}

// fillFields replaces ${tool_input.x} and the plugin's placeholders in one pass (I-7).
func (r *run) fillFields(text string, payload map[string]any) string {
	var filled strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return filled.String() + text
		}
		value, known := payloadField(payload, name)
		if !known {
			value = r.handler.scope.Plain("${" + name + "}")
		}
		filled.WriteString(before + value)
		text = after
	}
}

// payloadField follows a dotted path. One that starts in the payload and then leads nowhere is empty.
func payloadField(payload map[string]any, path string) (text string, known bool) {
	steps := strings.Split(path, ".")
	value, known := payload[steps[0]]
	for _, step := range steps[1:] {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		value = object[step]
		if index, err := strconv.Atoi(step); err == nil && 0 <= index && index < len(list) {
			value = list[index]
		}
	}
	if text, isText := value.(string); isText || value == nil {
		return text, known
	}
	line, _ := compactLine(value)
	return strings.TrimSpace(string(line)), known
}

// within holds a host's service to the handler's timeout, even if it ignores its context.
func within(ctx context.Context, call func() (string, error)) (string, error) {
	type result struct {
		text string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		text, err := call()
		done <- result{text, err}
	}()
	select {
	case got := <-done:
		return got.text, got.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
