package bridge

import (
	"context"
	"fmt"
	"slices"

	"c4o/cmd/internal/hostrules"
	"c4o/spec/match"
	"c4o/translate"
	"c4o/vars"
)

// checkLimits refuses what the agent's tool list, the turn's disallowed-tools
// or S-7 rule out. The host's rules cannot be relied on for these: a user's
// broad allow undoes a plugin agent's deny.
func (b *bridge) checkLimits(s *session, c *call) error {
	ending := false
	b.locked(func() { ending = s.root.ending })
	if ending {
		return refusal(stoppedBy(""))
	}
	denied, agents := b.deniedThisTurn(s), b.limitsOf(s, c.Agent)
	for _, view := range c.views {
		denies := func(rule match.Rule) bool { return rule.Denies(view.Tool, view.Input, b.Directory) }
		for _, agent := range agents {
			if !b.permits(agent, c.Tool, view.Tool) || slices.ContainsFunc(translate.Rules(agent.DisallowedTools, vars.Scope{}), denies) {
				return refusalf("Agent %s may not use %s this way: its tools are limited.", agent.Name, c.Tool)
			}
		}
		if slices.ContainsFunc(denied, denies) {
			return refusalf("The active skill's disallowed-tools forbids this %s call until the user's next message.", view.Tool)
		}
		if view.Tool == "Agent" && isHandlerAgent(view.Text("subagent_type")) {
			return refusal("That agent answers hooks only; choose another.")
		}
		if view.Writes() && b.protected(view.Text("file_path")) {
			return refusalf("%s belongs to c4o or an installed plugin, and is read-only here. The user can change it outside this session.", view.Text("file_path"))
		}
	}
	return nil
}

// limitsOf lists the agents whose tool lists bind a session.
func (b *bridge) limitsOf(s *session, agent string) []*translate.Agent {
	if own := b.plugins.Load().agents[agent]; own != nil && own.Limited() {
		return append(slices.Clip(s.inherited), own)
	}
	return s.inherited
}

func (b *bridge) deniedThisTurn(s *session) (denied []match.Rule) {
	b.locked(func() {
		for each := range s.lineage() {
			denied = append(denied, each.Denied...)
		}
	})
	return denied
}

func (b *bridge) hostRules(ctx context.Context, s *session) ([]hostrules.Rule, error) {
	rules, err := b.host.rules(ctx, b.Host, s.id, b.agentOf(s))
	if err != nil {
		return nil, fmt.Errorf("cannot read your permission rules: %w", err)
	}
	return rules, nil
}

// rulesForSkill returns the rules that judge a skill's snippets and mentions. The
// session's limits come last, since a user's broad allow would undo them (S-1).
func (b *bridge) rulesForSkill(ctx context.Context, s *session, used *skill) ([]hostrules.Rule, error) {
	rules, err := b.hostRules(ctx, s)
	for _, agent := range b.limitsOf(s, b.agentOf(s)) {
		if len(used.Snippets) > 0 && !agent.Permits("Bash") {
			return nil, refusalf("it runs shell commands, and agent %s has no shell", agent.Name)
		}
		for _, action := range agent.DeniedActions(translate.V2) {
			rules = append(rules, hostrules.Rule{Action: action, Resource: "*", Effect: hostrules.Deny})
		}
	}
	return rules, err
}

// permits applies an agent's tool list (G).
func (b *bridge) permits(agent *translate.Agent, hostTool, claudeTool string) bool {
	if _, builtIn := translate.ClaudeTool(claudeTool); builtIn {
		return agent.Permits(claudeTool)
	}
	switch hostTool {
	case translate.PatchTools[b.Host]:
		return agent.Permits("Edit") || agent.Permits("Write")
	case translate.CodeModeTool:
		return !agent.Restricted
	}
	return agent.PermitsMCP(hostTool, *b.servers.Load()...)
}

// hiddenTools lists the offered tools that one of the agents may not use.
func (b *bridge) hiddenTools(agents []*translate.Agent, offered []string) (hidden []string) {
	if len(agents) == 0 {
		return nil
	}
	// OpenCode 1 does not say what it offers; its agents' rules hide all but single MCP tools.
	if b.Host == translate.V1 {
		offered = b.relayedHostNames()
	}
	for _, name := range offered {
		row, _ := translate.ToolOf(b.Host, name)
		if slices.ContainsFunc(agents, func(agent *translate.Agent) bool { return !b.permits(agent, name, row.Claude) }) {
			hidden = append(hidden, name)
		}
	}
	return hidden
}
