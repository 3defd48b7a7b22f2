package bridge

import (
	"slices"

	"c4o/spec/match"
	"c4o/translate"
	"c4o/vars"
)

// checkLimits refuses what the agent's tool list, the turn's disallowed-tools
// or S-7 rule out. The host's rules cannot be relied on for these: a user's
// broad allow undoes a plugin agent's deny.
func (b *bridge) checkLimits(s *session, c *call) error {
	var denied []match.Rule
	ending := false
	b.locked(func() {
		ending = s.root.ending
		for each := range s.lineage() {
			denied = append(denied, each.Denied...)
		}
	})
	if ending {
		return refusal(stoppedBy(""))
	}
	agent := b.plugins.Load().agents[c.Agent]
	for _, view := range c.views {
		denies := func(rule match.Rule) bool { return rule.Denies(view.Tool, view.Input, b.Directory) }
		if agent != nil && (!b.permits(agent, c.Tool, view.Tool) || slices.ContainsFunc(translate.Rules(agent.DisallowedTools, vars.Scope{}), denies)) {
			return refusalf("Agent %s may not use %s this way: its plugin limits its tools.", agent.Name, c.Tool)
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

// hiddenTools lists the offered tools that the session's agent may not use.
func (b *bridge) hiddenTools(agentName string, offered []string) (hidden []string) {
	agent := b.plugins.Load().agents[agentName]
	if agent == nil || !agent.Limited() {
		return nil
	}
	// OpenCode 1 does not say what it offers; its agents' rules hide all but single MCP tools.
	if b.Host == translate.V1 {
		offered = b.relayedHostNames()
	}
	for _, name := range offered {
		row, _ := translate.ToolOf(b.Host, name)
		if !b.permits(agent, name, row.Claude) {
			hidden = append(hidden, name)
		}
	}
	return hidden
}
