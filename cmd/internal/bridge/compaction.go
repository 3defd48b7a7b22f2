package bridge

import (
	"cmp"
	"context"
	"sync"
	"time"

	"c4o/hooks"
	"c4o/translate"
)

// compaction is one under way. The hosts announce its end without waiting, so
// the next request waits here for the hooks that follow it.
type compaction struct {
	trigger   string
	announced chan struct{}
	announce  func()
	hooksRun  sync.WaitGroup
}

// announcementWait bounds the wait for an event that is already on its way.
const announcementWait = 3 * time.Second

func (b *bridge) compacting(ctx context.Context, s *session, event compactingEvent) compactingReply {
	trigger := "auto"
	if event.Manual {
		trigger = "manual"
	}
	underWay := false
	b.locked(func() {
		// A request follows or the host goes idle; until then a notice would start one.
		s.busy = s.busy || !event.Manual
		underWay = s.compaction != nil && !s.compaction.ended()
	})
	if underWay {
		return compactingReply{}
	}
	decision := b.fire(ctx, s, trigger, hooks.Input{Event: "PreCompact", Fields: object{"trigger": trigger, "custom_instructions": ""}})
	if decision.Block && b.Host == translate.V2 {
		return compactingReply{Refusal: cmp.Or(decision.Reason, "A PreCompact hook blocked compaction.")}
	}
	if decision.Block {
		b.report(ctx, s, "A hook tried to block compaction, which OpenCode 1 does not allow: "+decision.Reason)
	}
	c := &compaction{trigger: trigger, announced: make(chan struct{})}
	c.announce = sync.OnceFunc(func() { close(c.announced) })
	b.locked(func() { s.compaction = c })
	return compactingReply{}
}

func (c *compaction) ended() bool {
	select {
	case <-c.announced:
		return true
	default:
		return false
	}
}

// compacted starts the hooks that follow a compaction; a nil summary means that it failed.
func (b *bridge) compacted(ctx context.Context, s *session, summary *string) {
	var c *compaction
	b.locked(func() { c = s.compaction })
	if c == nil || c.ended() {
		return
	}
	if summary != nil {
		c.hooksRun.Go(func() { b.afterCompaction(ctx, s, c.trigger, *summary) })
	}
	c.announce()
}

func (b *bridge) afterCompaction(ctx context.Context, s *session, trigger, summary string) {
	b.locked(func() { clear(s.loaded) })
	if !b.plugins.Load().hasHooks {
		return
	}
	if s.parent == nil {
		decision := b.fire(ctx, s, "compact", hooks.Input{Event: "SessionStart", Fields: object{"source": "compact"}})
		b.remember(ctx, s, func(m *memory) { m.Standing = decision.Context })
	}
	b.fire(ctx, s, trigger, hooks.Input{Event: "PostCompact", Fields: object{"trigger": trigger, "compact_summary": summary}})
}

func (b *bridge) awaitCompaction(ctx context.Context, s *session) {
	var c *compaction
	b.locked(func() { c = s.compaction })
	if c == nil {
		return
	}
	select {
	case <-c.announced:
		c.hooksRun.Wait()
	case <-time.After(announcementWait):
	case <-ctx.Done():
	}
	b.locked(func() { s.compaction = nil })
}
