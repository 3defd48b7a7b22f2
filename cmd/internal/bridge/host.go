package bridge

import (
	"context"
	"slices"

	"c4o/cmd/internal/hostrules"
	"c4o/translate"
)

// host is what the bridge may ask of OpenCode, through the shim.
type host struct{ *link }

type sessionFacts struct {
	Parent, Agent, Title string
	Origin               string // the session that the user forked this one from
	Resumed              bool
	Version              string // the host's
}

func (h host) describe(ctx context.Context, session string) (facts sessionFacts, err error) {
	err = h.call(ctx, "describe", object{"session": session}, &facts)
	return facts, err
}

// rules returns the permission rules in force for a session, less the host's
// own opening "allow everything", which is no grant (S-1).
func (h host) rules(ctx context.Context, on translate.Host, session, agent string) ([]hostrules.Rule, error) {
	var rules []hostrules.Rule
	if err := h.call(ctx, "rules", object{"session": session, "agent": agent}, &rules); err != nil {
		return nil, err
	}
	if len(rules) > 0 && rules[0] == (hostrules.Rule{Action: "*", Resource: "*", Effect: "allow"}) {
		rules = rules[1:]
	}
	for i, rule := range rules {
		if tool, known := translate.ToolOf(on, rule.Action); known && tool.V2.Action != "" {
			rules[i].Action = tool.V2.Action
		}
	}
	return rules, nil
}

// hasSkill reports whether the host knows a skill by this very name, or might.
func (h host) hasSkill(ctx context.Context, name string) bool {
	var names []string
	return h.call(ctx, "skills", object{}, &names) != nil || slices.Contains(names, name)
}

// notify shows a line to the user alone. Nothing can be done about one that the host will not take.
func (h host) notify(ctx context.Context, session, text string) {
	_ = h.call(ctx, "notify", object{"session": session, "text": text}, nil)
}

// turn is a message that starts a turn, with the agent and model to answer it.
type turn struct {
	Session string `json:"session"`
	Text    string `json:"text"`
	Agent   string `json:"agent,omitempty"`
	Model   string `json:"model,omitempty"`
}

func (h host) wake(ctx context.Context, message turn) error { return h.call(ctx, "wake", message, nil) }

// delegation describes a new child session.
type delegation struct {
	Session string `json:"session"`
	Agent   string `json:"agent"`
	Title   string `json:"title"`
	Model   string `json:"model,omitempty"`
}

func (h host) spawn(ctx context.Context, task delegation) (child string, err error) {
	err = h.call(ctx, "spawn", task, &child)
	return child, err
}

// delegate returns a child's answer. The host would let the child work on after ctx has ended.
func (h host) delegate(ctx context.Context, message turn) (answer string, err error) {
	err = h.call(ctx, "delegate", message, &answer)
	if ctx.Err() != nil {
		_ = h.call(context.WithoutCancel(ctx), "interrupt", object{"session": message.Session}, nil) // it may have ended already
	}
	return answer, err
}

func (h host) discard(ctx context.Context, session string) {
	_ = h.call(context.WithoutCancel(ctx), "discard", object{"session": session}, nil) // what stays is only clutter
}

// question is a permission prompt that c4o raises itself.
type question struct {
	Session   string   `json:"session"`
	ID        string   `json:"id"`
	Agent     string   `json:"agent,omitempty"`
	Action    string   `json:"action"`
	Resources []string `json:"resources"`
	Reason    string   `json:"reason"`
	Details   object   `json:"details,omitempty"` // what the prompt displays
}

func (h host) confirm(ctx context.Context, asked question) error {
	return h.call(ctx, "confirm", asked, nil)
}
