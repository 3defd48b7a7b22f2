// Package guard is longrun's hooks: it judges tool calls, follows compaction, and steers a turn that is about to end.
package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/loaded"
	"c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/longrun/refusal"
)

// Payload is the part of Claude's hook input that longrun reads.
type Payload struct {
	Event   string         `json:"hook_event_name"`
	Session string         `json:"session_id"`
	Agent   string         `json:"agent_id"`
	Cwd     string         `json:"cwd"`
	Source  string         `json:"source"`
	Tool    string         `json:"tool_name"`
	Input   map[string]any `json:"tool_input"`
}

// Answer is Claude's hook output. The zero value has no opinion.
type Answer struct {
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Notice   string   `json:"systemMessage,omitempty"`
	Specific Specific `json:"hookSpecificOutput,omitzero"`
}

// Specific is the part of an answer that belongs to one event.
type Specific struct {
	Event      string         `json:"hookEventName"`
	Permission string         `json:"permissionDecision,omitempty"`
	Reason     string         `json:"permissionDecisionReason,omitempty"`
	Input      map[string]any `json:"updatedInput,omitempty"`
	Context    string         `json:"additionalContext,omitempty"`
}

const preToolUse = "PreToolUse"

func deny(reason string) Answer {
	return Answer{Specific: Specific{Event: preToolUse, Permission: "deny", Reason: "longrun: " + reason}}
}

// Serve answers one payload.
func Serve(ctx context.Context, home string, in io.Reader, out io.Writer) error {
	var payload Payload
	decoder := json.NewDecoder(in)
	decoder.UseNumber() // the input is handed back, and must not change on the way
	if err := decoder.Decode(&payload); err != nil {
		return fmt.Errorf("expected a hook's JSON payload on standard input: %w", err)
	}
	loaded.NoteHook(home)
	answer := contained(home, payload, func() (Answer, error) { return decide(ctx, home, payload) })
	if reflect.ValueOf(answer).IsZero() {
		return nil
	}
	_, err := out.Write(append(digest.Compact(answer), '\n'))
	return err
}

// contained turns a failure into an answer. A panic would exit with 2, which blocks every session;
// an error would exit with 1, which lets a run's owner through.
func contained(home string, payload Payload, decide func() (Answer, error)) (answer Answer) {
	fail := func(err error) Answer {
		switch {
		case payload.Event != preToolUse:
			return Answer{Notice: "longrun: " + refusal.From(err).Error()}
		case isOwnTool(payload.Tool) || longrun.HasAttached(home, payload.Session) && !slices.Contains(readOnlyTools, payload.Tool):
			return deny(refusal.From(err).ForModel())
		}
		return Answer{}
	}
	defer func() {
		if value := recover(); value != nil {
			answer = fail(fmt.Errorf("the guard crashed: %v", value))
		}
	}()
	answer, err := decide()
	if err != nil {
		return fail(err)
	}
	return answer
}

func decide(ctx context.Context, home string, payload Payload) (Answer, error) {
	if payload.Event == preToolUse {
		if isOwnTool(payload.Tool) {
			return vouch(home, payload)
		}
		if refused := forbidden(home, payload); refused != nil {
			return deny(refused.ForModel()), nil
		}
	}
	controller, err := longrun.ForSession(home, payload.Session)
	if controller == nil {
		return Answer{}, err
	}
	if payload.Event == preToolUse && controller.Run.Permits(payload.Session, time.Now()) {
		return Answer{}, nil
	}
	state, err := controller.Glance()
	if err != nil {
		return Answer{}, err
	}
	// When not even the owner can be read, the binding is all there is to go by.
	if unknown := state.Fault != nil && !state.Fault.AfterEnd && state.Owner == ""; !state.Binds(payload.Session) && !unknown {
		return Answer{}, nil
	}
	owned := owned{controller, state, payload}
	switch {
	case payload.Event == preToolUse:
		return owned.toolCall(ctx)
	case payload.Agent != "": // a subagent's context is not the one that holds the run
	case payload.Event == "PreCompact":
		_, err = controller.Compacting(payload.Session)
	case payload.Event == "SessionStart":
		return owned.sessionStart(ctx)
	case payload.Event == "Stop":
		return owned.stop(ctx)
	}
	return Answer{}, err
}

func isOwnTool(name string) bool {
	own, found := strings.CutPrefix(name, plugin.ToolPrefix)
	return found && (own == plugin.MainTool || own == plugin.VerifyTool)
}

// readOnlyTools cannot change the source. "execute" only wraps calls, each of which is judged by itself.
var readOnlyTools = []string{
	"Read", "Glob", "Grep", "LS", "LSP", "NotebookRead", "WebFetch", "WebSearch", "AskUserQuestion", "TodoRead", "TodoWrite",
	"TaskGet", "TaskList", "TaskOutput", "BashOutput", "Skill", "ToolSearch", "ListMcpResourcesTool", "ReadMcpResourceTool", "execute",
}

// owned is an event in the session that owns an open run.
type owned struct {
	controller *longrun.Controller
	state      *core.State
	Payload
}

func (o owned) toolCall(ctx context.Context) (Answer, error) {
	lifecycle, reads := o.state.Lifecycle(), slices.Contains(readOnlyTools, o.Tool)
	switch {
	case lifecycle == core.Compacting && o.Agent == "":
		packet, err := o.recovery(ctx)
		if reads {
			return Answer{Specific: Specific{Event: preToolUse, Context: "longrun: " + packet}}, err
		}
		return deny(packet), err
	case lifecycle.Working() || reads:
		return Answer{}, nil
	}
	obstacle := o.state.Obstacle()
	obstacle.Message = fmt.Sprintf("%s is refused while the run is %s: %s", o.Tool, lifecycle, obstacle.Message)
	return deny(obstacle.ForModel()), nil
}

// maxContext is the length past which a host moves a hook's context to a file.
const maxContext = 9000

func (o owned) recovery(ctx context.Context) (string, error) {
	packet, err := o.controller.Next(ctx, o.Session)
	if err != nil {
		return "", err
	}
	text := digest.Compact(packet)
	if len(text) > maxContext {
		return fmt.Sprintf("%s: this session's context was compacted.\nNext: Call longrun with action next.", packet.State), nil
	}
	return fmt.Sprintf("%s: this session's context was compacted. This is the record of its run:\n%s\nNext: %s", packet.State, text, packet.Next), nil
}

func (o owned) sessionStart(ctx context.Context) (Answer, error) {
	text := fmt.Sprintf("this session owns run %s, which is %s.\nNext: Call longrun with action status.", o.state.RunID, o.state.Lifecycle())
	if o.Source == "compact" || o.state.Lifecycle() == core.Compacting {
		// PreCompact may have timed out, and the context is gone all the same.
		_, err := o.controller.Compacting(o.Session)
		if err == nil {
			text, err = o.recovery(ctx)
		}
		if err != nil {
			return Answer{}, err
		}
	}
	return Answer{Specific: Specific{Event: "SessionStart", Context: "longrun: " + text}}, nil
}

// stop keeps a turn going while a check can still be made to pass, and lets go when a person is needed.
func (o owned) stop(ctx context.Context) (Answer, error) {
	if o.state.Continue(o.Session) == nil {
		return Answer{}, nil
	}
	status, err := o.controller.Status(ctx)
	if err != nil {
		return Answer{}, err
	}
	step := status.NextStep()
	if step.ModelNext == "" {
		return Answer{Notice: fmt.Sprintf("longrun: %s. %s", step.Message, step.Next)}, nil
	}
	if granted, err := o.controller.Continue(o.Session); !granted {
		return Answer{}, err
	}
	return Answer{Decision: "block", Reason: strings.TrimSpace("longrun: the run is not finished. "+step.Message) + "\nNext: " + step.ModelNext}, nil
}
