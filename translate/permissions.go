package translate

import (
	"slices"
	"strings"

	"c4o/mcp"
	"c4o/spec"
	"c4o/spec/match"
)

// retiredTools are names that plugins still list and Claude Code itself drops.
var retiredTools = []string{"BashOutput", "KillBash", "KillShell", "LS", "MultiEdit", "NotebookRead", "SlashCommand", "TodoRead"}

// claudeOnlyTools are Claude Code's tools that neither host has.
var claudeOnlyTools = []string{
	"CronCreate", "CronDelete", "CronList", "EnterPlanMode", "EnterWorktree", "ExitPlanMode", "ExitWorktree",
	"ListAgents", "ListMcpResourcesTool", "Monitor", "NotebookEdit", "PowerShell", "PushNotification", "ReadMcpResourceTool",
	"RemoteTrigger", "ReportFindings", "ScheduleWakeup", "SendMessage", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop",
	"TaskUpdate", "TeamCreate", "TeamDelete", "ToolSearch", "Workflow",
}

func isMCPName(tool string) bool { return strings.HasPrefix(tool, "mcp__") }

// isClaudeName reports whether Claude Code has, or once had, a tool of this name.
func isClaudeName(tool string) bool {
	_, known := ClaudeTool(tool)
	return known || isMCPName(tool) || slices.Contains(retiredTools, tool) || slices.Contains(claudeOnlyTools, tool)
}

// claudeNames lists the tools that some host has.
func claudeNames() []string {
	names := make([]string, len(Tools))
	for i, tool := range Tools {
		names[i] = tool.Claude
	}
	return names
}

// fromHostName gives Claude's names for a tool in either host's spelling.
func fromHostName(name string) []string {
	for _, host := range []Host{V2, V1} {
		if tool, ok := ToolOf(host, strings.ToLower(name)); ok {
			return []string{tool.Claude}
		}
		if name == PatchTools[host] {
			return []string{"Edit", "Write"}
		}
	}
	return nil
}

func (t *translator) unknownTool(at spec.Position, name, consequence string) {
	t.report(CodeUnknownTool, at, "tool %q is unknown and %s", name, consequence)
	t.suggest(name, claudeNames())
	if meant := fromHostName(name); meant != nil {
		t.fix("Did you mean %q?", meant[0])
	}
}

// grants keeps the entries of allowed-tools. One for a tool that no host has is harmless.
func (t *translator) grants(list spec.ToolList) (rules []string) {
	for _, entry := range list.Entries {
		tool := match.ParseRule(entry.Text).Tool
		switch {
		case slices.Contains(claudeOnlyTools, tool):
			t.report(CodeUnavailableTool, entry.Position, "%q grants nothing: OpenCode has no such tool", tool)
		case isClaudeName(tool):
			rules = append(rules, entry.Text)
		default:
			t.unknownTool(entry.Position, tool, "grants nothing")
		}
	}
	return rules
}

// denials turns a list of forbidden tools into Claude's rules. It takes every
// spelling of a tool, because reading one too many can only restrict (G).
func (t *translator) denials(list spec.ToolList) (rules []string) {
	for _, entry := range list.Entries {
		rule := match.ParseRule(entry.Text)
		pattern := ""
		if rule.Pattern != "" {
			pattern = "(" + rule.Pattern + ")"
		}
		allow, err := mcp.ParseAllow(entry.Text, t.plugin.Name, t.serverKeys())
		switch {
		case rule.Tool == "*":
			rules = append(append(rules, claudeNames()...), "mcp__*")
		case isClaudeName(rule.Tool):
			rules = append(append(rules, rule.Tool+pattern), t.ownServerSpellings(rule.Tool, "mcp__", "__")...)
		case fromHostName(rule.Tool) != nil:
			for _, name := range fromHostName(rule.Tool) {
				rules = append(rules, name+pattern)
			}
		case err == nil:
			rules = append(rules, mcpRule(mcp.SplitAllow(allow)))
		case strings.Contains(rule.Tool, "_"):
			// Perhaps "server_tool", as the host calls an MCP tool; PermitsServerTool compares it so.
			rules = append(append(rules, rule.Tool), t.ownServerSpellings(rule.Tool, "", "_")...)
		default:
			t.unknownTool(entry.Position, rule.Tool, "forbids nothing")
		}
	}
	return rules
}

// ownServerSpellings gives the full rule for a name that calls one of the plugin's servers by its key alone.
func (t *translator) ownServerSpellings(name, prefix, separator string) (rules []string) {
	for _, key := range t.serverKeys() {
		short := prefix + strings.TrimSuffix(mcp.HostToolName(key, ""), "_")
		if tool, ok := strings.CutPrefix(name, short+separator); ok || name == short {
			if !ok {
				tool = "*"
			}
			rules = append(rules, mcpRule(t.plugin.Name+":"+key, tool))
		}
	}
	return rules
}

func mcpRule(server, tool string) string {
	if strings.Contains(tool, "*") {
		return mcp.ClaudeServerName(server) + "__" + tool
	}
	return mcp.ClaudeToolName(server, tool)
}

// Limited reports whether the agent may do less than the user's own rules allow.
func (a Agent) Limited() bool { return a.Restricted || len(a.DisallowedTools) > 0 }

// Permits reports whether the agent may use a built-in tool at all, by Claude's
// name for it. It is a limit, never a grant: the user's rules still hold (S-1).
// As in Claude Code, a pattern in disallowedTools forbids the whole tool.
func (a Agent) Permits(claudeTool string) bool {
	if tool, ok := ClaudeTool(claudeTool); ok {
		claudeTool = tool.Claude
	}
	return (!a.Restricted || slices.Contains(a.Tools, claudeTool)) &&
		!slices.ContainsFunc(a.DisallowedTools, func(text string) bool { return match.ParseRule(text).Tool == claudeTool })
}

// PermitsServerTool reports whether the agent may use one tool of an MCP server.
// The tool may come under its own name or its mcp.ShortTool.
func (a Agent) PermitsServerTool(server, tool string) bool {
	if a.Restricted && !mcp.Allows(a.MCPAllow, server, tool) {
		return false
	}
	return !slices.ContainsFunc(a.DisallowedTools, func(text string) bool {
		rule := match.Rule{Tool: match.ParseRule(text).Tool}
		for _, prefix := range []string{mcp.ClaudeServerName(server) + "__", mcp.HostToolName(server, "")} {
			if named, ok := strings.CutPrefix(rule.Tool, prefix); ok && mcp.Allows([]string{server + ":" + named}, server, tool) {
				return true
			}
		}
		return rule.Denies(mcp.ClaudeToolName(server, tool), nil, "") || match.Wildcard(rule.Tool, mcp.HostToolName(server, tool))
	})
}

// PermitsMCP is PermitsServerTool for a tool as the host names it. Such a name
// does not show where the server's part ends, so pass every server that the
// host has: without them "db:*" cannot be told from a server "db_admin".
func (a Agent) PermitsMCP(hostToolName string, servers ...string) bool {
	servers = slices.Clone(servers)
	for _, entry := range a.MCPAllow {
		server, _ := mcp.SplitAllow(entry)
		servers = append(servers, server)
	}
	if server, tool, ok := mcp.SplitHostToolName(hostToolName, servers); ok {
		return a.PermitsServerTool(server, tool)
	}
	if a.Restricted {
		return false
	}
	// The server is unknown, so every way to cut the name must be permitted.
	for at, c := range hostToolName {
		server, tool := hostToolName[:at], hostToolName[at+1:]
		if c == '_' && (!a.PermitsServerTool(server, tool) || !a.PermitsServerTool(strings.Replace(server, "_", ":", 1), tool)) {
			return false
		}
	}
	return true
}

// DeniedActions lists the host's permission actions to deny for the agent. There
// is never an allow, which could undo a rule of the user's (S-1). Write and Edit
// share an action, so only Permits tells those two apart.
func (a Agent) DeniedActions(host Host) []string {
	var denied, needed []string
	for _, tool := range Tools {
		if action := tool.On(host).Action; a.Permits(tool.Claude) {
			needed = append(needed, action)
		} else if action != "" {
			denied = append(denied, action)
		}
	}
	if a.Restricted && host == V2 {
		denied = append(denied, CodeModeTool)
	}
	denied = slices.DeleteFunc(denied, func(action string) bool { return slices.Contains(needed, action) })
	slices.Sort(denied)
	return slices.Compact(denied)
}

// Glossary tells the model what Claude's tool names mean on the host. Bodies are never rewritten.
func Glossary(host Host) string {
	var pairs []string
	for _, tool := range Tools {
		if name := tool.On(host).Name; name != "" && name != strings.ToLower(tool.Claude) {
			pairs = append(pairs, strings.Join(append([]string{tool.Claude}, tool.Aliases...), " or ")+" is `"+name+"`")
		}
	}
	return "Plugin instructions use Claude Code's tool names. Here " + strings.Join(pairs, ", ") +
		", mcp__plugin_P_S__T is `P_S_T`, and the others are in lower case (Read is `read`). Without `edit` and `write`, use `" +
		PatchTools[host] + "`."
}
