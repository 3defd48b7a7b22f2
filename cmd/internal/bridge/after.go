package bridge

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"c4o/hooks"
	"c4o/translate"
)

// after handles a call's result before the model sees it.
func (b *bridge) after(ctx context.Context, s *session, event resultEvent) (reply resultReply) {
	c := b.claim(s, event.callEvent)
	switch {
	case event.Failed:
	case c.skill != nil:
		text, err := b.callSkill(ctx, s, *c.skill)
		if err != nil {
			text, event.Failed = err.Error(), true
		}
		event.Text, reply.Text = text, &text
	case c.action == "skill" && strings.Contains(event.Text, lateBody):
		event.Text, event.Failed = "c4o restarted while it was loading this skill. Call the skill again.", true
		if b.plugins.Load().find(c.views[0].Text("skill")) == nil {
			event.Text = "This skill is no longer installed. OpenCode lists it until it restarts."
		}
		reply.Text = &event.Text
	}
	var notes []string
	var response any
	switch {
	case event.Refused:
	case event.unsuccessful():
		notes = b.postToolUseFailure(ctx, s, c, event)
	default:
		notes, response = b.postToolUse(ctx, s, c, event, &reply)
		notes = append(notes, b.diagnose(ctx, s, c)...)
	}
	b.locked(func() { notes = slices.Concat(c.notes, notes) })
	if !b.passToScript(s, c, notes) {
		notes = append(notes, b.takePending(s)...)
		if reply.Append = strings.Join(notes, "\n\n"); !event.Failed && c.losesItsEnd(*cmp.Or(reply.Text, &event.Text), reply.Append) {
			b.postpone(s, notes)
			reply.Append = ""
		}
	}
	if event.Failed && reply.Text != nil {
		reply = resultReply{Error: strings.TrimSpace(event.Text + "\n\n" + reply.Append)}
	}
	b.finish(s, c, event.Text, event.unsuccessful(), response)
	return reply
}

// isQuiet reports whether after would only record the result of an admitted call.
func (b *bridge) isQuiet(s *session, c *call) bool {
	waiting := false
	b.locked(func() { waiting = len(c.notes)+len(s.pending) > 0 })
	inScript := c.Tool == translate.CodeModeTool || len(b.openCalls(s, c.ID)) > 1
	return !waiting && !inScript && c.action != "skill" && !slices.ContainsFunc(c.views, func(view translate.Call) bool {
		return view.Writes() || b.wants(s, "PostToolUse", view.Tool) || b.wants(s, "PostToolUseFailure", view.Tool)
	})
}

// By default both hosts keep this much of a result.
const (
	resultBytes = 50 << 10
	resultLines = 2000
)

// losesItsEnd reports whether the host would cut off what is appended to a result.
// It leaves skills whole, and has already cut a file or a command's output.
func (c *call) losesItsEnd(text, appended string) bool {
	if appended == "" || c.skill != nil || c.action == "read" || c.workdir != "" {
		return false
	}
	whole := text + "\n\n\n" + appended
	return len(whole) > resultBytes || strings.Count(whole, "\n") >= resultLines
}

// claim finds the open call that a result belongs to, or describes it afresh
// if an earlier bridge admitted it.
func (b *bridge) claim(s *session, event callEvent) *call {
	var found *call
	calls := b.openCalls(s, event.ID)
	b.locked(func() {
		for _, c := range calls {
			if c.Tool == event.Tool && !c.claimed && (found == nil || reflect.DeepEqual(c.Input, event.Input)) {
				found = c
			}
		}
		if found != nil {
			found.claimed = true
		}
	})
	if found == nil {
		found = &call{callEvent: event, started: time.Now(), claimed: true}
		b.describe(found)
		found.before = make([]*string, len(found.views))
		b.open(s, found)
	}
	return found
}

// finish closes a call, and keeps its result for the transcript and PostToolBatch.
func (b *bridge) finish(s *session, c *call, text string, failed bool, response any) {
	b.close(s, c)
	b.record(s, func(t *hooks.Transcript) error { return t.ToolResult(c.ID, text, failed, response) })
	if !b.wants(s, "PostToolBatch", "") {
		return
	}
	b.locked(func() {
		for _, view := range c.views {
			s.batch = append(s.batch, object{"tool_name": view.Tool, "tool_input": view.Input, "tool_use_id": c.ID, "tool_response": text})
		}
	})
}

func (b *bridge) postToolUse(ctx context.Context, s *session, c *call, event resultEvent, reply *resultReply) (notes []string, response any) {
	outcome := translate.Outcome{
		Text: event.Text, Output: *cmp.Or(event.Stdout, &event.Text), Agent: event.Child, DurationMs: time.Since(c.started).Milliseconds(),
	}
	for i, view := range c.views {
		if !b.wants(s, "PostToolUse", view.Tool) {
			continue
		}
		if view.Writes() || view.Tool == "Read" {
			outcome.Before, outcome.After = c.before[i], *cmp.Or(readText(view.Text("file_path")), new(string))
		}
		response = view.Response(outcome, b.place())
		decision := b.fire(ctx, s, view.Tool, c.hookInput("PostToolUse", view, object{"tool_response": response, "duration_ms": outcome.DurationMs}))
		notes = append(notes, b.feedback(ctx, s, decision)...)
		if text, fits := view.ReplacedOutput(decision.UpdatedToolOutput); fits {
			reply.Text = &text
		}
	}
	return notes, response
}

func (b *bridge) postToolUseFailure(ctx context.Context, s *session, c *call, event resultEvent) (notes []string) {
	message := event.Text
	if !event.Failed {
		message = strings.TrimRight(fmt.Sprintf("Exit code %d\n%s", event.Exit, *cmp.Or(event.Stdout, &event.Text)), "\n")
	}
	for _, view := range c.views {
		fields := object{"error": message, "is_interrupt": false, "duration_ms": time.Since(c.started).Milliseconds()}
		notes = append(notes, b.feedback(ctx, s, b.fire(ctx, s, view.Tool, c.hookInput("PostToolUseFailure", view, fields)))...)
	}
	// The engine bounds each text; a failed patch must not multiply that (I).
	return notes[:min(len(notes), 1)]
}

// feedback is what the model should read of a decision made after the call.
func (b *bridge) feedback(ctx context.Context, s *session, decision hooks.Decision) []string {
	if decision.EndTurn {
		b.endTurn(ctx, s, decision.StopReason)
	}
	if decision.Block {
		return append([]string{decision.Reason}, decision.Context...)
	}
	return decision.Context
}

// diagnose asks the plugins' language servers about changed files, where the host has none of its own.
func (b *bridge) diagnose(ctx context.Context, s *session, c *call) (notes []string) {
	for _, view := range c.views {
		if !view.Writes() {
			continue
		}
		diagnostics, notice := b.lsp.Check(ctx, view.Text("file_path"))
		if diagnostics != "" {
			notes = append(notes, diagnostics)
		}
		if notice != "" {
			b.report(ctx, s, notice)
		}
	}
	return notes
}
