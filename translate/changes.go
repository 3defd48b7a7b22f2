package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"c4o/spec/match"
)

// Change is one difference between two summaries of a plugin.
type Change struct {
	Text     string `json:"text"`
	Executes bool   `json:"executes,omitempty"` // something new will run, or may run unasked

	runs string // the new thing itself, for Summary.Executes
}

// Changes says in words what moved from old to new.
func Changes(old, new Summary) []Change {
	var c changes
	c.hooks(old.Hooks, new.Hooks)
	c.servers("MCP server", old.MCPServers, new.MCPServers)
	c.servers("language server", old.LSPServers, new.LSPServers)
	c.skills("command", old.Commands, new.Commands)
	c.skills("skill", old.Skills, new.Skills)
	c.agents(old.Agents, new.Agents)
	added, removed := difference(old.Executables, new.Executables)
	for _, name := range added {
		c.runs("program on the shell's PATH: " + name)
	}
	for _, name := range removed {
		c.add(false, "removed program %s", name)
	}
	if old.MainAgent != new.MainAgent {
		c.add(false, "the main agent is now %s", cmp.Or(new.MainAgent, "the user's own"))
	}
	if old.OutputStyle != new.OutputStyle {
		c.add(false, "the forced output style is now %s", cmp.Or(new.OutputStyle, "none"))
	}
	return c
}

type changes []Change

// oneLine keeps a script's line breaks visible, so that none can pose as another change.
var oneLine = strings.NewReplacer("\r\n", ` \n `, "\n", ` \n `)

func (c *changes) add(executes bool, format string, args ...any) {
	*c = append(*c, Change{Text: oneLine.Replace(fmt.Sprintf(format, args...)), Executes: executes})
}

func (c *changes) runs(what string) {
	what = oneLine.Replace(what)
	*c = append(*c, Change{Text: "new " + what, Executes: true, runs: what})
}

func difference(old, new []string) (added, removed []string) {
	missingFrom := func(all, others []string) []string {
		return slices.DeleteFunc(sorted(all), func(text string) bool { return slices.Contains(others, text) })
	}
	return missingFrom(new, old), missingFrom(old, new)
}

// pairs reports the names that are gone, and visits each that is there now.
func pairs[V any](c *changes, kind string, old, new map[string]V, visit func(name string, was, is V, isNew bool)) {
	for _, name := range slices.Sorted(maps.Keys(new)) {
		was, existed := old[name]
		visit(name, was, new[name], !existed)
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if _, kept := new[name]; !kept {
			c.add(false, "removed %s %s", kind, name)
		}
	}
}

func (c *changes) hooks(old, new []HookSummary) {
	lines := func(hooks []HookSummary) (out []string) {
		for _, hook := range hooks {
			out = append(out, hook.String())
		}
		return out
	}
	added, removed := difference(lines(old), lines(new))
	for _, hook := range added {
		c.runs(hook)
	}
	for _, hook := range removed {
		c.add(false, "removed %s", hook)
	}
}

func (c *changes) servers(kind string, old, new map[string]ServerSummary) {
	pairs(c, kind, old, new, func(name string, was, is ServerSummary, isNew bool) {
		switch {
		case isNew && is.starts():
			c.runs(fmt.Sprintf("%s %s: %s", kind, name, is))
		case isNew:
			c.add(false, "new %s %s, which does not start", kind, name)
		case was.String() != is.String():
			c.add(is.starts(), "%s %s changed from %s to %s", kind, name, was, is)
		}
	})
}

func (c *changes) skills(kind string, old, new map[string]SkillSummary) {
	pairs(c, kind, old, new, func(name string, was, is SkillSummary, isNew bool) {
		subject := kind + " " + name
		if isNew {
			c.add(false, "new %s", subject)
		}
		added, removed := difference(was.Snippets, is.Snippets)
		for _, snippet := range added {
			c.runs("shell snippet in " + name + ": " + snippet)
		}
		for _, snippet := range removed {
			c.add(false, "removed shell snippet in %s: %s", name, snippet)
		}
		added, removed = difference(was.AllowedTools, is.AllowedTools)
		c.tools(true, subject+" now grants", added)
		c.tools(false, subject+" no longer grants", removed)
		c.denials(subject, was.DisallowedTools, is.DisallowedTools)
	})
}

func (c *changes) agents(old, new map[string]AgentSummary) {
	pairs(c, "agent", old, new, func(name string, was, is AgentSummary, isNew bool) {
		subject := "agent " + name
		if isNew {
			c.add(false, "new %s with %s", subject, cmp.Or(strings.Join(toolWords(is.Tools), ", "), "no tools"))
			return
		}
		gained, lost := difference(toolWords(was.Tools), toolWords(is.Tools))
		switch {
		case slices.Contains(gained, everyTool):
			gained, lost = []string{everyTool + ", shell included"}, nil
		case slices.Contains(lost, everyTool):
			c.add(false, "%s is now limited to %s", subject, cmp.Or(strings.Join(gained, ", "), "no tools"))
			gained, lost = nil, nil
		}
		gainedMCP, lostMCP := difference(was.MCPAllow, is.MCPAllow)
		for _, tool := range append(gained, gainedMCP...) {
			c.add(true, "%s gained %s", subject, tool)
		}
		for _, tool := range append(lost, lostMCP...) {
			c.add(false, "%s lost %s", subject, tool)
		}
		c.denials(subject, was.DisallowedTools, is.DisallowedTools)
	})
}

func (c *changes) denials(subject string, old, new []string) {
	added, removed := difference(old, new)
	c.tools(false, subject+" is now denied", added)
	c.tools(true, subject+" is no longer denied", removed)
}

func (c *changes) tools(executes bool, sentence string, tools []string) {
	if len(tools) > 0 {
		c.add(executes, "%s %s", sentence, strings.Join(tools, ", "))
	}
}

const everyTool = "every tool"

// toolWords names an agent's tools by what they do: Bash and Bash(git:*) are both "shell".
func toolWords(entries []string) (words []string) {
	for _, entry := range entries {
		if tool, ok := ClaudeTool(match.ParseRule(entry).Tool); ok && tool.V2.Name != "" {
			entry = tool.V2.Name
		} else if entry == "*" {
			entry = everyTool
		} else if !isClaudeName(entry) {
			entry = fmt.Sprintf("%q", entry) // so that an unknown "shell" cannot hide a later Bash
		}
		words = append(words, entry)
	}
	return sorted(words)
}
