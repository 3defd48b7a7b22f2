package bridge

import (
	"context"

	"c4o/hooks"
	"c4o/translate"
)

func (b *bridge) wants(s *session, event, subject string) bool {
	return !s.internal && b.engine.Wants(s.root.id, event, subject)
}

// fire runs the hooks of one event, and tells the user what they had to say.
// The subject is what the event's matchers look at.
func (b *bridge) fire(ctx context.Context, s *session, subject string, input hooks.Input) hooks.Decision {
	if !b.wants(s, input.Event, subject) {
		return hooks.Decision{}
	}
	input.SessionID = s.root.id
	b.locked(func() {
		input.PromptID = s.root.promptID
		if s.root.agent == "plan" {
			input.PermissionMode = "plan"
		}
		if s.parent != nil {
			input.AgentID, input.AgentType = s.id, translate.ClaudeAgent(s.agent)
		}
	})
	decision := b.engine.Run(ctx, input)
	b.report(ctx, s, decision.Notices...)
	return decision
}

// endTurn honours "continue: false". The turn ends at the next request to the
// model, when the host has stored the results of the calls under way.
func (b *bridge) endTurn(ctx context.Context, s *session, reason string) {
	b.locked(func() {
		for each := range s.lineage() {
			each.ending = true
		}
	})
	b.report(ctx, s, stoppedBy(reason))
}

func stoppedBy(reason string) string {
	if reason == "" {
		return "A hook ended the turn."
	}
	return "A hook ended the turn: " + reason
}

// postpone keeps context for the next prompt, tool result or request.
func (b *bridge) postpone(s *session, context []string) {
	b.locked(func() { s.pending = append(s.pending, context...) })
}

func (b *bridge) takePending(s *session) (context []string) {
	b.locked(func() { context, s.pending = s.pending, nil })
	return context
}
