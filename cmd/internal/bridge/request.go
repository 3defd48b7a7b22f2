package bridge

import (
	"cmp"
	"context"
	"slices"

	"c4o/hooks"
)

// request shapes the next request to the model.
func (b *bridge) request(ctx context.Context, s *session, event requestEvent) (reply requestReply) {
	b.learnServers(event.Servers)
	b.awaitCompaction(ctx, s)
	var batch []object
	b.locked(func() {
		s.agent, s.busy = cmp.Or(event.Agent, s.agent), true
		batch, s.batch, s.calls = s.batch, nil, nil
	})
	if len(batch) > 0 {
		decision := b.fire(ctx, s, "", hooks.Input{Event: "PostToolBatch", Fields: object{"tool_calls": batch}})
		if decision.EndTurn {
			b.endTurn(ctx, s, cmp.Or(decision.StopReason, decision.Reason))
		}
		reply.Context = decision.Context
	}
	b.runTypedForks(ctx, s)
	plugins := b.plugins.Load()
	b.locked(func() {
		reply.End, s.ending = s.ending, false
		// Context added here is not stored, so it stays pending for the next prompt or result.
		reply.Context = slices.Concat(reply.Context, s.pending)
		if !s.internal {
			reply.System = slices.Concat(plugins.glossary, s.Standing)
		}
	})
	if s.parent == nil {
		reply.System = append(reply.System, plugins.outputStyle...)
	}
	reply.Hide = b.hiddenTools(b.limitsOf(s, event.Agent), event.Tools)
	b.shortenNames(event.Tools, &reply)
	return reply
}
