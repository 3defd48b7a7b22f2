package bridge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"c4o/hooks"
	"c4o/spec/match"
	"c4o/translate"
)

// before judges a tool call.
func (b *bridge) before(ctx context.Context, s *session, event callEvent) callReply {
	c := &call{callEvent: event}
	b.locked(func() {
		s.agent = cmp.Or(event.Agent, s.agent)
		c.Agent = s.agent
		s.stops.ToolCalled()
	})
	b.describe(c)
	b.open(s, c)
	b.flushNotices(ctx, s)
	for _, view := range c.views {
		b.record(s, func(t *hooks.Transcript) error { return t.ToolUse(c.ID, view.Tool, view.Input) })
	}
	changed, err := b.admit(ctx, s, c)
	if err != nil {
		text := strings.Join(append([]string{err.Error()}, c.notes...), "\n\n")
		// "opencode run" prints a tool's error. The TUIs fold it away, but for OpenCode 2's shell.
		if !b.Headless && (b.Host == translate.V1 || c.workdir == "") {
			b.report(ctx, s, err.Error())
		}
		b.finish(s, c, text, true, nil)
		return callReply{Refusal: text}
	}
	reply := callReply{Quiet: b.isQuiet(s, c)}
	if b.Host == translate.V1 {
		reply.Approve = b.approvals(c)
	}
	if changed {
		reply.Input = c.Input
	}
	b.prepare(s, c)
	return reply
}

// admit runs c4o's own checks and the PreToolUse hooks, and reports whether the input changed.
func (b *bridge) admit(ctx context.Context, s *session, c *call) (changed bool, err error) {
	changed = b.useHostNames(ctx, c)
	if err := b.checkLimits(s, c); err != nil {
		return false, err
	}
	verdict, updates := b.preToolUse(ctx, s, c)
	if verdict.Permission == hooks.Deny {
		return false, refusal(verdict.Reason)
	}
	if slices.ContainsFunc(updates, func(update object) bool { return update != nil }) {
		if err := b.rewrite(c, updates); err != nil {
			return false, err
		}
		// What a hook wrote is held to the same limits.
		if err := b.checkLimits(s, c); err != nil {
			return false, err
		}
		changed = true
	}
	approved := verdict.Permission == hooks.Allow
	reason := b.changesInstallation(c)
	if verdict.Permission == hooks.Ask {
		reason = cmp.Or(verdict.Reason, "A hook asks you to confirm this call.")
	}
	if reason != "" {
		if err := b.ask(ctx, s, c, reason); err != nil {
			return false, err
		}
		approved = true
	}
	if err := b.admitSkill(ctx, s, c, approved); err != nil {
		return false, err
	}
	approved = approved || b.granted(s, c)
	b.locked(func() { c.approved = approved })
	return changed, nil
}

// useHostNames lets the model use the names that a plugin's text taught it.
func (b *bridge) useHostNames(ctx context.Context, c *call) (changed bool) {
	if len(c.views) != 1 {
		return false
	}
	view := c.views[0]
	field, name := "", ""
	switch view.Tool {
	case "Agent":
		field, name = "subagent_type", translate.HostAgent(view.Text("subagent_type"))
	case "Skill":
		// An alias gives way to a skill of the user's own.
		written := view.Text("skill")
		if called := b.plugins.Load().find(strings.TrimPrefix(written, "/")); called != nil && called.Name != written && !b.host.hasSkill(ctx, written) {
			field, name = "skill", called.Name
		}
	}
	row, _ := translate.ClaudeTool(view.Tool)
	field = cmp.Or(row.On(b.Host).Fields[field], field)
	if name == "" || c.Input[field] == name {
		return false
	}
	input := maps.Clone(c.Input)
	input[field] = name
	b.replaceInput(c, input)
	return true
}

// preToolUse merges the decisions on each view: one refusal refuses them all.
func (b *bridge) preToolUse(ctx context.Context, s *session, c *call) (verdict hooks.Decision, updates []object) {
	allowed := 0
	for _, view := range c.views {
		decision := b.fire(ctx, s, view.Tool, c.hookInput("PreToolUse", view, nil))
		b.locked(func() { c.notes = append(c.notes, decision.Context...) })
		updates = append(updates, decision.UpdatedInput)
		if decision.EndTurn {
			b.endTurn(ctx, s, decision.StopReason)
		}
		switch {
		case decision.Permission == hooks.Deny || decision.Block || decision.EndTurn:
			return hooks.Decision{Permission: hooks.Deny, Reason: cmp.Or(decision.Reason, stoppedBy(decision.StopReason))}, nil
		case decision.Permission == hooks.Ask:
			verdict = decision
		case decision.Permission == hooks.Allow:
			allowed++
		}
	}
	if allowed > 0 && allowed == len(c.views) {
		verdict.Permission = hooks.Allow
	}
	return verdict, updates
}

func (b *bridge) rewrite(c *call, updates []object) error {
	input := updates[0]
	if row, builtIn := translate.ToolOf(b.Host, c.Tool); builtIn {
		input = row.HostInput(b.Host, input, c.Input)
	} else if c.patch != nil {
		text, err := c.patch.Rewrite(updates)
		if err != nil {
			return err
		}
		input = object{translate.PatchField: text}
	}
	b.replaceInput(c, input)
	return nil
}

func (b *bridge) replaceInput(c *call, input object) {
	b.locked(func() { c.Input = input })
	b.describe(c)
}

// ask prompts the user, or refuses where the host cannot (S-1).
func (b *bridge) ask(ctx context.Context, s *session, c *call, reason string) error {
	if b.Host == translate.V1 {
		return refusalf("This call needs the user's approval, which OpenCode 1 cannot ask for: %s", reason)
	}
	// The prompt itself does not show the reason.
	b.report(ctx, s, reason)
	b.flushNotices(ctx, s.root)
	asked := question{Session: s.id, ID: c.ID, Agent: c.Agent, Action: c.action, Resources: b.resources(c), Reason: reason}
	if c.action == "edit" {
		asked.Details = object{"filepath": strings.Join(asked.Resources, ", "), "diff": proposedDiff(c.views)}
	}
	if err := b.host.confirm(ctx, asked); err != nil {
		return refusalf("The call was not approved (%s). It needed approval because: %s", cmp.Or(err.Error(), "the user declined"), reason)
	}
	return nil
}

func proposedDiff(views []translate.Call) string {
	var diff strings.Builder
	for _, view := range views {
		path := view.Text("file_path")
		before, after := view.Text("old_string")+"\n", view.Text("new_string")+"\n"
		if view.Tool == "Write" {
			before, after = *cmp.Or(readText(path), new(string)), view.Text("content")
		}
		diff.WriteString(udiff.Unified(path, path, before, after))
	}
	return diff.String()
}

// admitSkill checks a call of one of the plugins' skills. The skill is rendered
// after the host has applied the user's rules for it.
func (b *bridge) admitSkill(ctx context.Context, s *session, c *call, approved bool) error {
	if len(c.views) != 1 || c.views[0].Tool != "Skill" {
		return nil
	}
	name := c.views[0].Text("skill")
	called := b.plugins.Load().find(name)
	if called == nil || called.Name != name {
		return nil
	}
	if !called.ModelInvocable {
		return refusalf("Skill %s cannot be used by the model (disable-model-invocation). The user can type /%[1]s.", name)
	}
	if called.Fork {
		if err := b.admitFork(ctx, s, c, called, approved); err != nil {
			return err
		}
	}
	c.skill = &invocation{skill: called, arguments: c.views[0].Text("args")}
	switch {
	case approved:
	case !b.skipsPrompts(ctx, s, called):
		c.skill.trust = trustSnippets
	case b.Host == translate.V1:
		c.skill.trust = trustNothing
	default:
		return b.ask(ctx, s, c, "Skill "+name+" asks to use these without a prompt until your next message: "+strings.Join(called.AllowedTools, ", "))
	}
	return nil
}

// granted reports whether the turn's allowed-tools cover the whole call.
func (b *bridge) granted(s *session, c *call) bool {
	var grants []match.Rule
	b.locked(func() {
		for each := range s.lineage() {
			grants = append(grants, each.grants...)
		}
	})
	return len(grants) > 0 && len(c.views) > 0 && !slices.ContainsFunc(c.views, func(view translate.Call) bool {
		return !match.Grants(grants, view.Tool, view.Input, b.Directory)
	})
}

// prepare notes what the events after an admitted call will need.
func (b *bridge) prepare(s *session, c *call) {
	c.before = make([]*string, len(c.views))
	for i, view := range c.views {
		if view.Writes() && b.wants(s, "PostToolUse", view.Tool) {
			c.before[i] = readText(view.Text("file_path"))
		}
	}
	if c.workdir != "" && b.Host == translate.V2 {
		b.shells.join(s.root)
	}
	c.started = time.Now()
}
