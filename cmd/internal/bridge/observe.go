package bridge

import (
	"context"
	"net/http"
	"slices"

	"c4o/hooks"
	"c4o/translate"
)

// observe takes the events that the host does not wait for. It runs in their
// order, on the reading goroutine, so hooks are left to goroutines of their own.
func (b *bridge) observe(ctx context.Context, event happening) {
	s := b.known(event.Session)
	if s == nil {
		return
	}
	switch event.Kind {
	case "said":
		b.transcribe(s, event.said)
	case "result":
		result := event.Result
		b.finish(s, b.claim(s, result.callEvent), result.Text, result.unsuccessful(), nil)
	case "compacted":
		b.compacted(ctx, s, &event.Text)
	case "compactionFailed":
		b.compacted(ctx, s, nil)
	case "asked":
		tool := event.Text
		if row, builtIn := translate.ToolOf(b.Host, tool); builtIn {
			tool = row.Claude
		}
		b.observers.Go(func() { b.notification(ctx, s, "permission_prompt", "OpenCode needs your permission to use "+tool) })
	case "idle", "interrupted", "failed":
		worked := false
		b.locked(func() {
			worked, s.busy = s.busy, false
			if event.Kind == "interrupted" && s.interrupt != nil {
				s.interrupt()
			}
		})
		b.observers.Go(func() { b.turnEnded(ctx, s, event, worked) })
	case "undone":
		b.locked(func() {
			clear(s.loaded)
			if event.Message != "" && event.Message == s.greetedIn {
				s.pending, s.greetedIn = slices.Concat(s.greeting, s.pending), ""
			}
		})
	case "deleted":
		b.locked(func() { delete(b.sessions, s.id) })
		b.observers.Go(func() { b.endSession(ctx, s, "clear") })
	}
}

func (b *bridge) turnEnded(ctx context.Context, s *session, event happening, worked bool) {
	b.flushNotices(ctx, s)
	switch {
	case !worked || s.parent != nil:
	case event.Kind == "failed":
		kind := failureKind(event.Status)
		b.fire(ctx, s, kind, hooks.Input{Event: "StopFailure", Fields: object{"error": kind, "last_assistant_message": event.Text}})
	case event.Kind == "idle":
		b.notification(ctx, s, "idle_prompt", "OpenCode is waiting for your input")
	}
}

func (b *bridge) notification(ctx context.Context, s *session, kind, message string) {
	b.fire(ctx, s, kind, hooks.Input{Event: "Notification", Fields: object{"notification_type": kind, "message": message}})
}

// failureKind is Claude's name for a provider's error.
func failureKind(status int) string {
	switch {
	case status == http.StatusTooManyRequests:
		return "rate_limit"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "authentication_failed"
	case status == http.StatusPaymentRequired:
		return "billing_error"
	case status >= http.StatusInternalServerError:
		return "server_error"
	case status >= http.StatusBadRequest:
		return "invalid_request"
	}
	return "unknown"
}

func (b *bridge) endSession(ctx context.Context, s *session, reason string) {
	if s.parent == nil {
		// Straight to the engine: nothing may be sent to a session that is gone (S-6).
		b.engine.Run(ctx, hooks.Input{
			Event: "SessionEnd", SessionID: s.id, Fields: object{"reason": reason},
		})
		b.engine.EndSession(s.id)
	}
}
