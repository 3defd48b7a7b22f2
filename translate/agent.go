package translate

import (
	"cmp"
	"slices"
	"strings"

	"c4o/mcp"
	"c4o/spec"
	"c4o/spec/match"
)

func (t *translator) agent(in *spec.Agent) Agent {
	t.checkKeys(agentKeys, in.Keys)
	at := spec.Position{File: in.File}
	out := Agent{
		Name:            in.Name,
		File:            in.File,
		Description:     cmp.Or(strings.TrimSpace(in.Description), "Agent from "+t.plugin.Name+" plugin"),
		Model:           t.model(in.Model, keyAt(in.Keys, "model", at)),
		Color:           t.color(in.Color, keyAt(in.Keys, "color", at)),
		MaxTurns:        max(in.MaxTurns, 0),
		Skills:          t.preloaded(in.Skills),
		DisallowedTools: t.denials(in.DisallowedTools),
		Restricted:      isRestricted(in.Tools),
	}
	for _, entry := range in.DisallowedTools.Entries {
		t.checkWholeTool(entry, "forbids")
	}
	if out.Restricted {
		out.MCPAllow = t.mcpAllow(in)
		out.Tools = t.agentTools(in.Tools, out.MCPAllow)
	} else if len(in.MCPAllow.Entries) > 0 {
		t.report(CodeIneffectiveKey, keyAt(in.Keys, "mcpAllow", at), `"mcpAllow" has no effect without a "tools" list: this agent may use every tool`)
	}
	return out
}

func isRestricted(tools spec.ToolList) bool {
	return tools.Present && !slices.ContainsFunc(tools.Entries, func(entry spec.Word) bool { return entry.Text == "*" })
}

// agentTools closes an agent's list: only the tools of the table get through (G).
func (t *translator) agentTools(list spec.ToolList, mcpAllow []string) (tools []string) {
	for _, entry := range list.Entries {
		rule := match.ParseRule(entry.Text)
		tool, known := ClaudeTool(rule.Tool)
		switch {
		case known:
			tools = append(tools, tool.Claude)
			t.checkWholeTool(entry, "grants")
		case isMCPName(rule.Tool):
			t.mcpInTools(entry, rule.Tool, mcpAllow)
		case slices.Contains(retiredTools, rule.Tool):
			t.report(CodeRetiredTool, entry.Position, "%q grants nothing: Claude Code no longer has that tool", rule.Tool)
		case slices.Contains(claudeOnlyTools, rule.Tool):
			t.report(CodeUnavailableTool, entry.Position, "%q grants nothing: OpenCode has no such tool", rule.Tool)
		default:
			t.unknownTool(entry.Position, rule.Tool, "grants nothing")
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}

func (t *translator) checkWholeTool(entry spec.Word, verb string) {
	if rule := match.ParseRule(entry.Text); rule.Pattern != "" && rule.Pattern != "*" {
		t.report(CodeToolPattern, entry.Position, "%q %s all of %s: an agent's lists take no patterns", entry.Text, verb, rule.Tool)
	}
}

// mcpInTools reports an mcp__ name, unless mcpAllow repeats it.
func (t *translator) mcpInTools(entry spec.Word, name string, mcpAllow []string) {
	server, tool, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	tool = cmp.Or(tool, "*")
	for _, allowed := range mcpAllow {
		allowedServer, allowedTool := mcp.SplitAllow(allowed)
		if mcp.ClaudeServerName(allowedServer) == "mcp__"+server && (allowedTool == "*" || mcp.ClaudeToolName(allowedServer, allowedTool) == name) {
			return
		}
	}
	for _, key := range t.serverKeys() {
		if mcp.ClaudeServerName(t.plugin.Name+":"+key) == "mcp__"+server {
			server = key
		}
	}
	t.report(CodeMCPInTools, entry.Position, "%q grants nothing: an agent with a tools list gets MCP tools only through mcpAllow", name)
	t.fix("Add %q to the agent's mcpAllow, in its frontmatter or with `c4o config set`.", server+":"+tool)
}

func (t *translator) serverKeys() []string {
	keys := make([]string, len(t.plugin.MCPServers))
	for i, definition := range t.plugin.MCPServers {
		keys[i] = definition.Key
	}
	return keys
}

func (t *translator) mcpAllow(agent *spec.Agent) (allowed []string) {
	add := func(entry spec.Word, origin string) {
		parsed, err := mcp.ParseAllow(entry.Text, t.plugin.Name, t.serverKeys())
		if err != nil {
			t.report(CodeMCPAllow, entry.Position, "the mcpAllow entry %q%s %v, and grants nothing", entry.Text, origin, err)
			return
		}
		allowed = append(allowed, parsed)
	}
	for _, entry := range agent.MCPAllow.Entries {
		add(entry, "")
	}
	for _, text := range t.settings.MCPAllow[agent.Name] {
		add(spec.Word{Text: text, Position: spec.Position{File: agent.File}}, " in your c4o config")
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

func (t *translator) preloaded(names []spec.Word) (skills []string) {
	prefix := t.plugin.Name + ":"
	for _, name := range names {
		short := strings.TrimPrefix(name.Text, prefix)
		i := slices.IndexFunc(t.plugin.Skills, func(skill spec.Skill) bool { return skill.Name == prefix+short })
		if i < 0 {
			i = slices.IndexFunc(t.plugin.Skills, func(skill spec.Skill) bool { return skill.Alias == short })
		}
		if i >= 0 {
			if full := t.plugin.Skills[i].Name; !slices.Contains(skills, full) {
				skills = append(skills, full)
			}
			continue
		}
		var known []string
		for _, skill := range t.plugin.Skills {
			known = append(known, strings.TrimPrefix(skill.Name, prefix))
		}
		t.report(CodeUnknownComponent, name.Position, "%q is not preloaded: the plugin has no such skill", name.Text)
		t.suggest(short, known)
	}
	return skills
}

var colors = map[string]string{
	"red": "#ef4444", "orange": "#f97316", "yellow": "#eab308", "green": "#22c55e", "cyan": "#06b6d4",
	"blue": "#3b82f6", "purple": "#a855f7", "magenta": "#d946ef", "pink": "#ec4899", "gray": "#6b7280", "grey": "#6b7280",
}

// color gives "#rrggbb" or nothing, since any other value stops OpenCode 1.
func (t *translator) color(name string, at spec.Position) string {
	color := strings.ToLower(strings.TrimSpace(name))
	digits, isHex := strings.CutPrefix(color, "#")
	isHex = isHex && strings.Trim(digits, "0123456789abcdef") == ""
	switch {
	case isHex && len(digits) == 6:
		return color
	case isHex && len(digits) == 3:
		return string([]byte{'#', digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	case color != "" && colors[color] == "":
		t.report(CodeColor, at, "the colour %q is unknown, so OpenCode picks one", name)
	}
	return colors[color]
}
