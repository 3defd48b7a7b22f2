package match

import (
	"net/url"
	"slices"
	"strings"
)

// Rule is one of Claude's permission rules, such as "Read" or "Bash(git:*)".
type Rule struct{ Tool, Pattern string }

// ParseRule reads a rule. Text that is no rule names a tool that does not exist.
func ParseRule(text string) Rule {
	rule := Rule{Tool: strings.TrimSpace(text)}
	if tool, rest, opened := strings.Cut(rule.Tool, "("); opened && strings.HasSuffix(rest, ")") {
		rule = Rule{Tool: strings.TrimSpace(tool), Pattern: strings.TrimSpace(strings.TrimSuffix(rest, ")"))}
	}
	if rule.Tool == "Task" {
		rule.Tool = "Agent"
	}
	return rule
}

func (r Rule) coversWholeTool() bool { return r.Pattern == "" || r.Pattern == "*" }

// Fires reports whether a hook with this rule as its "if" runs for a call. It is
// true when unsure. As in Claude Code, the tool must be named exactly, and a
// pattern on Agent or Skill never fires.
func (r Rule) Fires(tool string, input map[string]any, project string) bool {
	return r.Tool == tool && (r.coversWholeTool() || tool != "Agent" && tool != "Skill" && r.mayMatch(tool, input, project))
}

// Denies reports whether this rule, in disallowed-tools, refuses a call. It is
// true when unsure, and unlike Fires it reads every form that Grants reads.
func (r Rule) Denies(tool string, input map[string]any, project string) bool {
	return r.names(tool) && (r.coversWholeTool() || r.mayMatch(tool, input, project))
}

// Grants reports whether allowed-tools rules cover a call. It is false when
// unsure, and every part of a shell command must be covered.
func Grants(rules []Rule, tool string, input map[string]any, project string) bool {
	rules = slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return !r.names(tool) })
	if slices.ContainsFunc(rules, Rule.coversWholeTool) {
		return true
	}
	subject, kind := subjectOf(tool, input)
	switch {
	case subject == "" || len(rules) == 0:
		return false
	case kind == commandSubject:
		return grantsCommand(rules, subject)
	case kind == pathSubject:
		return slices.ContainsFunc(rules, func(r Rule) bool { return matchesPath(r.Pattern, subject, project, false) })
	}
	return slices.ContainsFunc(rules, func(r Rule) bool { return matchesName(r.Pattern, subject) })
}

// names reports whether a permission rule is about a tool: one on an MCP server
// covers its tools, and an Edit pattern covers every tool that changes a file.
func (r Rule) names(tool string) bool {
	if server, isMCP := strings.CutPrefix(r.Tool, "mcp__"); isMCP {
		return matchStars(r.Tool, tool) || !strings.Contains(server, "__") && strings.HasPrefix(tool, r.Tool+"__")
	}
	return r.Tool == tool || r.Tool == "Edit" && r.Pattern != "" && (tool == "Write" || tool == "NotebookEdit")
}

func (r Rule) mayMatch(tool string, input map[string]any, project string) bool {
	subject, kind := subjectOf(tool, input)
	switch {
	case kind == noSubject:
		return false
	case subject == "":
		return true
	case kind == commandSubject:
		return mayRun(r.Pattern, subject)
	case kind == pathSubject:
		return matchesPath(r.Pattern, subject, project, true)
	}
	return matchesName(r.Pattern, subject)
}

type subjectKind int

const (
	noSubject subjectKind = iota
	commandSubject
	pathSubject
	nameSubject
)

// subjectOf picks the part of a call that a rule's pattern is compared with.
func subjectOf(tool string, input map[string]any) (string, subjectKind) {
	field := func(key string) string {
		text, _ := input[key].(string)
		return text
	}
	switch tool {
	case "Bash":
		return field("command"), commandSubject
	case "Read", "Edit", "Write":
		return field("file_path"), pathSubject
	case "NotebookEdit":
		return field("notebook_path"), pathSubject
	case "Glob", "Grep":
		return field("path"), pathSubject
	case "Agent":
		return field("subagent_type"), nameSubject
	case "Skill":
		return field("skill"), nameSubject
	case "WebFetch":
		if address, err := url.Parse(field("url")); err == nil && address.Hostname() != "" {
			return "domain:" + strings.ToLower(strings.TrimSuffix(address.Hostname(), ".")), nameSubject
		}
		return "", nameSubject
	}
	return "", noSubject
}

func matchesName(pattern, name string) bool {
	if strings.HasPrefix(pattern, "domain:") {
		pattern = strings.ToLower(pattern)
	}
	return Wildcard(pattern, name) || Wildcard(commandPattern(pattern), name)
}
