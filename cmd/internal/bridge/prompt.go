package bridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"c4o/cmd/internal/terminal"
	"c4o/hooks"
	"c4o/translate"
)

// prompt handles a message before the host stores it.
func (b *bridge) prompt(ctx context.Context, s *session, event promptEvent) promptReply {
	b.locked(func() {
		s.agent, s.model = cmp.Or(event.Agent, s.agent), cmp.Or(event.Model, s.model)
		s.promptID = uuid.NewString()
	})
	if s.parent != nil {
		return b.subagentPrompt(ctx, s, event.Text)
	}
	b.reportNews(ctx, s)
	title := b.startSession(ctx, s)
	reply, err := b.userPrompt(ctx, s, event)
	defer b.settleContext(ctx, s)
	if err != nil {
		return promptReply{Refusal: terminal.Plain(err.Error())}
	}
	b.locked(func() { s.greetedIn = cmp.Or(s.greetedIn, event.Message) })
	reply.Model = b.lendModel(ctx, s, event, reply.Model)
	reply.Title = cmp.Or(reply.Title, title)
	reply.Context = append(b.takePending(s), reply.Context...)
	b.record(s, func(t *hooks.Transcript) error { return t.User(cmp.Or(reply.Text, event.Text)) })
	return reply
}

// lendModel picks a prompt's model, or "" to leave it. OpenCode 1 would carry a command's model into later turns.
func (b *bridge) lendModel(ctx context.Context, s *session, event promptEvent, wanted string) string {
	var last, next loan
	usual := ""
	b.locked(func() {
		if last = s.Loan; event.ModelCarried && event.Model == last.Borrowed {
			usual, s.model = last.Usual, last.Usual
		}
	})
	if wanted != "" && event.Model != "" {
		next = loan{wanted, cmp.Or(usual, event.Model)}
	}
	if next != last {
		b.remember(ctx, s, func(m *memory) { m.Loan = next })
	}
	return cmp.Or(wanted, usual)
}

// settleContext stores the context that is still waiting, since
// the next prompt may come from another "opencode run".
func (b *bridge) settleContext(ctx context.Context, s *session) {
	var owed []string
	settled := false
	b.locked(func() {
		owed = slices.Clone(s.pending)
		settled = slices.Equal(owed, s.Owed)
	})
	if !settled {
		b.remember(ctx, s, func(m *memory) { m.Owed = owed })
	}
}

func (b *bridge) userPrompt(ctx context.Context, s *session, event promptEvent) (promptReply, error) {
	typed := b.asTyped(event.Text)
	submitted, err := b.submit(ctx, s, typed)
	if err != nil {
		return promptReply{}, err
	}
	b.beginTurn(ctx, s)
	reply := promptReply{Context: submitted.Context, Title: submitted.SessionTitle}
	if name, arguments, slashed := splitCommand(typed); slashed {
		if skill := b.plugins.Load().find(name); skill != nil {
			if err := b.expandCommand(ctx, s, invocation{skill: skill, arguments: arguments, typed: typed}, &reply); err != nil {
				return promptReply{}, err
			}
		}
	}
	for _, name := range event.Skills {
		skill := b.plugins.Load().find(name)
		if skill == nil || skill.Name != name {
			continue
		}
		attached := promptReply{}
		if err := b.expandCommand(ctx, s, invocation{skill: skill, typed: typed}, &attached); err != nil {
			return promptReply{}, err
		}
		reply.Context, reply.Skills = slices.Concat(reply.Context, attached.Context, []string{attached.Text}), append(reply.Skills, name)
	}
	return reply, nil
}

// submit runs the UserPromptSubmit hooks. The error is their refusal.
func (b *bridge) submit(ctx context.Context, s *session, text string) (hooks.Decision, error) {
	decision := b.fire(ctx, s, "", hooks.Input{Event: "UserPromptSubmit", Fields: object{"prompt": text}})
	return decision, promptRefusal(decision)
}

// asTyped undoes the quotes that OpenCode 1's "run" puts round an argument with a space in it.
func (b *bridge) asTyped(text string) string {
	if !b.Headless || len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' {
		return text
	}
	inner := text[1 : len(text)-1]
	if strings.Count(inner, `"`) != strings.Count(inner, `\"`) {
		return text
	}
	return strings.ReplaceAll(inner, `\"`, `"`)
}

func splitCommand(text string) (name, arguments string, slashed bool) {
	name, slashed = strings.CutPrefix(strings.TrimSpace(text), "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	return name, arguments, slashed
}

func promptRefusal(decision hooks.Decision) error {
	switch {
	case decision.Block:
		return refusal(cmp.Or(decision.Reason, "A hook blocked this prompt."))
	case decision.EndTurn:
		return refusal(stoppedBy(decision.StopReason))
	}
	return nil
}

// refusal is a reason, worded for whoever reads it.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusalf(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// beginTurn ends what lasts until the user's next message.
func (b *bridge) beginTurn(ctx context.Context, s *session) {
	restricted := false
	b.locked(func() {
		s.grants, s.ending, restricted = nil, false, len(s.Denied) > 0
		s.stops.Reset()
	})
	if restricted {
		b.remember(ctx, s, func(m *memory) { m.Denied = nil })
	}
}

// startOnce runs start unless this host instance has already started the session.
func (b *bridge) startOnce(ctx context.Context, s *session, start func()) {
	s.starting.Do(func() {
		started := false
		b.locked(func() { started = s.Instance == b.Instance })
		if started || s.internal || !b.plugins.Load().hasHooks {
			return
		}
		start()
		b.remember(ctx, s, func(m *memory) { m.Instance = b.Instance })
	})
}

func (b *bridge) startSession(ctx context.Context, s *session) (title string) {
	b.startOnce(ctx, s, func() {
		source := "startup"
		switch {
		case s.origin != "" && s.Instance == "":
			source = "fork"
			b.inherit(ctx, s)
		case s.resumed:
			source = "resume"
		}
		decision := b.fire(ctx, s, source, hooks.Input{Event: "SessionStart", Fields: object{"source": source}})
		if decision.InitialUserMessage != "" {
			decision.Context = append(decision.Context, decision.InitialUserMessage)
		}
		b.postpone(s, decision.Context)
		b.locked(func() { s.greeting = decision.Context })
		title = decision.SessionTitle
	})
	return title
}

// inherit gives a session that the user forked what its copied history does not hold.
func (b *bridge) inherit(ctx context.Context, s *session) {
	origin := session{dir: b.engine.SessionDir(s.origin)}
	origin.recall()
	b.remember(ctx, s, func(m *memory) { m.Standing = origin.Standing })
	b.engine.Fork(s.origin, s.id)
}

func (b *bridge) subagentPrompt(ctx context.Context, s *session, text string) promptReply {
	if !b.delegated(s) {
		submitted, err := b.submit(ctx, s.root, text)
		if err != nil {
			// The host hands a child's failure to the parent's model, so the reason goes another way (J).
			b.report(ctx, s, err.Error())
			return promptReply{Refusal: "A hook blocked this prompt.", Subagent: true}
		}
		b.postpone(s, submitted.Context)
	}
	if s.forked == "" {
		b.beginTurn(ctx, s)
	}
	b.startOnce(ctx, s, func() {
		b.postpone(s, b.fire(ctx, s, b.agentType(s), hooks.Input{Event: "SubagentStart"}).Context)
	})
	b.record(s, func(t *hooks.Transcript) error { return t.User(text) })
	return promptReply{Context: b.takePending(s), Subagent: true}
}

// delegated reports whether a child's prompt comes from the model or from c4o.
// The user's own command can start a subagent too, with no prompt in the parent.
func (b *bridge) delegated(s *session) (is bool) {
	row, _ := translate.ClaudeTool("Agent")
	b.locked(func() {
		is = slices.ContainsFunc(s.parent.calls, func(c *call) bool { return c.Tool == row.On(b.Host).Name })
	})
	return is || s.internal || s.forked != ""
}

func (b *bridge) agentType(s *session) string { return translate.ClaudeAgent(b.agentOf(s)) }
