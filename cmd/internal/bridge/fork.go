package bridge

import (
	"context"
	"fmt"
	"slices"

	"c4o/cmd/internal/hostrules"
	"c4o/translate"
)

// c4o starts the session of a "context: fork" skill itself, so the host applies
// neither the user's rules for subagents nor the caller's limits to it (S-1, G).

// fork runs a rendered skill in a child session, which bears the skill's name as its title.
// The skill's grants and limits are the child's alone.
func (b *bridge) fork(ctx context.Context, s *session, use invocation, text string) (string, error) {
	agent := b.plugins.Load().forkAgent(use.skill)
	model := b.modelFor(s, agent, use.Model)
	id, err := b.host.spawn(ctx, delegation{Session: s.id, Agent: agent, Title: use.Name, Model: model})
	if err != nil {
		return "", use.stopped(err)
	}
	child, err := b.session(ctx, id)
	if err != nil {
		return "", use.stopped(err)
	}
	b.activate(ctx, child, use)
	answer, err := b.host.delegate(ctx, turn{Session: id, Text: text, Agent: agent, Model: model})
	if err != nil {
		return "", use.stopped(err)
	}
	return fmt.Sprintf("Skill %q completed (forked execution).\n\nResult:\n%s", use.Name, answer), nil
}

// typedFork waits for the turn's first request. Until then the host takes the
// session for idle, so the user would see no work and could not interrupt it.
type typedFork struct {
	invocation
	text string
}

func (b *bridge) runTypedForks(ctx context.Context, s *session) {
	var forks []typedFork
	b.locked(func() { forks, s.forks = s.forks, nil })
	if len(forks) == 0 {
		return
	}
	turn := b.turnOf(ctx, s)
	for _, typed := range forks {
		result, err := b.fork(turn, s, typed.invocation, typed.text)
		if turn.Err() != nil {
			return
		}
		if err != nil {
			result = err.Error()
			b.report(ctx, s, result)
		}
		b.postpone(s, []string{result})
	}
	b.settleContext(ctx, s)
}

// admitFork applies the user's rules for subagents to the model's call of a forking skill.
func (b *bridge) admitFork(ctx context.Context, s *session, c *call, forked *skill, approved bool) error {
	for each := range s.lineage() {
		if each.forked == forked.Name {
			return refusalf("You are already running skill %s. Follow its instructions yourself.", forked.Name)
		}
	}
	rules, err := b.hostRules(ctx, s.root)
	if err != nil {
		return err
	}
	row, _ := translate.ClaudeTool("Agent")
	agent := b.plugins.Load().forkAgent(forked)
	switch effect := hostrules.Decide(rules, row.V2.Action, agent).Effect; {
	case effect == hostrules.Deny:
		return refusalf("Skill %s runs in the subagent %s, which the permission rules deny. The user can type /%[1]s.", forked.Name, agent)
	case effect == hostrules.Ask && !approved:
		return b.ask(ctx, s, c, "Skill "+forked.Name+" starts the subagent "+agent+".")
	}
	return nil
}

// inheritLimits holds a forked session to what its caller may do.
func (b *bridge) inheritLimits(ctx context.Context, s *session, title string) error {
	if forked := b.plugins.Load().find(title); forked == nil || !forked.Fork {
		return nil
	}
	s.forked = title
	callers, err := b.hostRules(ctx, s.parent)
	if err != nil {
		return err
	}
	own, err := b.hostRules(ctx, s)
	if err != nil {
		return err
	}
	// The limits of the host's agents, such as "plan", show only in their rules.
	caller := &translate.Agent{Name: b.agentOf(s.parent)}
	for _, tool := range translate.Tools {
		denies := func(rules []hostrules.Rule) bool {
			return hostrules.Decide(rules, tool.V2.Action, "*").Effect == hostrules.Deny
		}
		if denies(callers) && !denies(own) {
			caller.DisallowedTools = append(caller.DisallowedTools, tool.Claude)
		}
	}
	s.inherited = slices.Concat(b.limitsOf(s.parent, caller.Name), []*translate.Agent{caller})
	return nil
}
