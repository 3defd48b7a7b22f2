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
func (b *bridge) fork(ctx context.Context, s *session, forked *skill, text string) (string, error) {
	agent := b.plugins.Load().forkAgent(forked)
	answer, err := b.host.delegate(ctx, delegation{
		Session: s.id, Agent: agent, Title: forked.Name, Prompt: text, Model: b.modelFor(s, agent, forked.Model),
	})
	if err != nil {
		return "", forked.stopped(err)
	}
	return fmt.Sprintf("Skill %q completed (forked execution).\n\nResult:\n%s", forked.Name, answer), nil
}

// admitFork applies the user's rules for subagents to the model's call of a forking skill.
func (b *bridge) admitFork(ctx context.Context, s *session, c *call, forked *skill, approved bool) error {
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
