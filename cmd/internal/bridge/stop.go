package bridge

import (
	"context"
	"slices"

	"c4o/hooks"
)

// stop runs when the model has finished, and may send it back to work.
func (b *bridge) stop(ctx context.Context, s *session, event stopEvent) stopReply {
	last := ""
	for _, block := range event.Said {
		b.transcribe(s, block)
		last = block.Text
	}
	input := hooks.Input{Event: "Stop", Fields: object{
		"last_assistant_message": last, "background_tasks": append([]any{}, event.Background...), "session_crons": []any{},
	}}
	subject := ""
	if s.parent != nil {
		input.Event, subject = "SubagentStop", b.agentType(s)
		input.Fields["agent_transcript_path"] = b.engine.TranscriptPath(s.id)
	}
	ended := false
	b.locked(func() { input.Fields["stop_hook_active"], ended = s.stops.Active(), s.root.ending })
	if ended {
		return stopReply{}
	}
	decision := b.fire(ctx, s, subject, input)
	if decision.EndTurn {
		b.report(ctx, s, stoppedBy(decision.StopReason))
		return stopReply{}
	}
	resume := ""
	if decision.Block {
		resume = decision.Reason
	}
	honoured := false
	b.locked(func() {
		if honoured = resume != "" && s.stops.Blocked(); !honoured {
			s.stops.Reset()
		}
	})
	if !honoured {
		if resume != "" {
			b.report(ctx, s, "A "+input.Event+" hook blocked too many times in a row, so the turn ends. CLAUDE_CODE_STOP_HOOK_BLOCK_CAP changes the limit.")
		}
		return stopReply{}
	}
	b.record(s, func(t *hooks.Transcript) error { return t.User(resume) })
	b.flushNotices(ctx, s)
	return stopReply{Resume: resume}
}

// stopsEarly tells OpenCode 1's "run" whether it must be held open for a Stop hook.
func (b *bridge) stopsEarly(_ context.Context, s *session, _ addressed) object {
	return object{"wanted": s.parent == nil && b.wants(s, "Stop", "")}
}

// recentBlocks is how many of the model's texts are kept to tell a repeat.
const recentBlocks = 16

// transcribe records a text once, though both the host's event and the Stop event bring it.
func (b *bridge) transcribe(s *session, block said) {
	b.record(s, func(t *hooks.Transcript) (err error) {
		b.locked(func() {
			if !slices.Contains(s.said, block) {
				s.said = append(s.said[max(0, len(s.said)-recentBlocks):], block)
				err = t.Assistant(block.Text)
			}
		})
		return err
	})
}
