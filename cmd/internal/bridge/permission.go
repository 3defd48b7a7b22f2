package bridge

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"c4o/hooks"
	"c4o/translate"
)

// externalDirectory is the permission that both hosts ask for before touching a file outside the project.
const externalDirectory = "external_directory"

// permission may settle what the user's rules allow or would ask about. The
// host never consults it about what they deny (S-1).
func (b *bridge) permission(ctx context.Context, s *session, event permissionEvent) permissionReply {
	calls := b.openCalls(s, event.ID)
	if event.Action == "webfetch" && len(event.Resources) > 0 && b.Host == translate.V2 && !slices.ContainsFunc(calls, fetches(event.Resources[0])) {
		return b.scriptFetch(ctx, s, event)
	}
	if event.Effect != "ask" {
		return permissionReply{}
	}
	// In Code Mode the request could come from any of these, so all must agree.
	calls = slices.DeleteFunc(calls, func(c *call) bool {
		return c.Tool == translate.CodeModeTool || c.action != event.Action && event.Action != externalDirectory
	})
	reply := permissionReply{}
	for i, c := range calls {
		answer := b.requestPermission(ctx, s, c, event.Action)
		if answer.Effect == "deny" {
			return answer
		}
		if i == 0 || answer.Effect == "" {
			reply = answer
		}
	}
	return reply
}

func fetches(url string) func(*call) bool {
	return func(c *call) bool { return c.action == "webfetch" && c.Input["url"] == url }
}

// requestPermission runs the PermissionRequest hooks, unless the call needs no prompt.
func (b *bridge) requestPermission(ctx context.Context, s *session, c *call, action string) permissionReply {
	if approved := b.approvals(c); slices.Contains(approved, "*") || slices.Contains(approved, action) {
		return permissionReply{Effect: "allow"}
	}
	allowed := 0
	for _, view := range c.views {
		input := c.hookInput("PermissionRequest", view, object{"permission_suggestions": []any{}})
		input.ToolUseID = ""
		decision := b.fire(ctx, s, view.Tool, input)
		if decision.EndTurn {
			b.endTurn(ctx, s, decision.StopReason)
		}
		if decision.Permission == hooks.Deny || decision.EndTurn {
			return permissionReply{Effect: "deny", Message: cmp.Or(decision.Reason, "A PermissionRequest hook refused this call.")}
		}
		// It is too late to change the input, and the hook approved only the changed one.
		if decision.Permission == hooks.Allow && !changes(decision.UpdatedInput, view) {
			allowed++
		}
	}
	if allowed == 0 || allowed < len(c.views) {
		return permissionReply{}
	}
	b.locked(func() { c.approved = true })
	return permissionReply{Effect: "allow"}
}

func changes(updated object, view translate.Call) bool {
	return updated != nil && !reflect.DeepEqual(updated, view.Input)
}

// approvals lists the permissions for which a call needs no prompt.
func (b *bridge) approvals(c *call) []string {
	approved := false
	b.locked(func() { approved = c.approved })
	switch {
	case approved:
		return []string{"*"}
	case b.readsSupportFiles(c):
		return []string{externalDirectory}
	}
	return nil
}

// scriptFetch judges a Code Mode script's fetch, which fires no tool event of its own.
func (b *bridge) scriptFetch(ctx context.Context, s *session, event permissionEvent) permissionReply {
	c := &call{callEvent: callEvent{ID: event.ID, Tool: "webfetch", Agent: event.Agent, Input: anyObject{"url": event.Resources[0]}}}
	b.describe(c)
	if err := b.checkLimits(s, c); err != nil {
		return permissionReply{Effect: "deny", Message: err.Error()}
	}
	verdict, updates := b.preToolUse(ctx, s, c)
	b.passToScript(s, c, c.notes)
	switch {
	case verdict.Permission == hooks.Deny:
		return permissionReply{Effect: "deny", Message: verdict.Reason}
	case updates[0] != nil && updates[0]["url"] != c.Input["url"]:
		return permissionReply{Effect: "deny", Message: "A hook rewrote this request, which a script's fetch cannot follow. Use the webfetch tool."}
	case verdict.Permission == hooks.Ask:
		b.report(ctx, s, cmp.Or(verdict.Reason, "A hook asks you to confirm this call."))
		return permissionReply{Effect: "ask", Message: verdict.Reason}
	case event.Effect != "ask":
		return permissionReply{}
	}
	c.approved = verdict.Permission == hooks.Allow || b.granted(s, c)
	return b.requestPermission(ctx, s, c, event.Action)
}

// passToScript hands an inner call's context to the script around it, since
// the model sees only the script's result. It reports whether there is one.
func (b *bridge) passToScript(s *session, inner *call, notes []string) bool {
	for _, c := range b.openCalls(s, inner.ID) {
		if c != inner && c.Tool == translate.CodeModeTool {
			b.locked(func() { c.notes = append(c.notes, notes...) })
			return true
		}
	}
	return false
}
