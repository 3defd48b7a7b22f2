package bridge

import (
	"cmp"
	"context"
	"slices"

	"c4o/hooks"
	"c4o/mcp"
)

// request shapes the next request to the model.
func (b *bridge) request(ctx context.Context, s *session, event requestEvent) (reply requestReply) {
	if len(event.Servers) > 0 {
		b.servers.Store(&event.Servers)
	}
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
	reply.Hide = b.hiddenTools(event.Agent, event.Tools)
	b.shortenNames(event.Tools, &reply)
	return reply
}

// shortenNames keeps the names of plugins' tools within what providers accept.
func (b *bridge) shortenNames(offered []string, reply *requestReply) {
	for _, name := range offered {
		if len(name) <= mcp.MaxToolName || slices.Contains(reply.Hide, name) {
			continue
		}
		server, tool, found := mcp.SplitHostToolName(name, *b.servers.Load())
		if !found || b.plugins.Load().servers[server] == nil {
			continue
		}
		if reply.Rename == nil {
			reply.Rename = map[string]string{}
		}
		short := mcp.HostToolName(server, mcp.ShortTool(server, tool))
		reply.Rename[name], reply.Hide = short, append(reply.Hide, name)
		b.locked(func() { b.longName[short] = name })
	}
}
