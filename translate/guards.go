package translate

import (
	"cmp"
	"slices"

	"c4o/spec"
	"c4o/spec/match"
)

// NewConfig gathers one scope's plugins, in a fixed order, and marks what they guard.
func NewConfig(project string, plugins []Plugin) Config {
	plugins = append([]Plugin{}, plugins...)
	slices.SortFunc(plugins, func(a, b Plugin) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	guards := Guards{Tools: map[string]bool{}}
	for _, plugin := range plugins {
		guards.addHooks(plugin.Hooks)
		for _, skill := range plugin.Skills {
			// Only the bridge knows which skills a session has used, so all of them count.
			guards.addHooks(skill.Hooks)
			for _, text := range skill.DisallowedTools {
				rule := match.ParseRule(text)
				guards.addTools(func(tool string) bool { return rule.Denies(tool, nil, "") }, isMCPName(rule.Tool))
			}
		}
		for _, agent := range plugin.Agents {
			if agent.Limited() {
				guards.Agents = append(guards.Agents, agent.Name)
			}
		}
	}
	slices.Sort(guards.Agents)
	return Config{Version: ConfigVersion, Project: project, Guards: guards, Plugins: plugins}
}

func (g *Guards) addHooks(hooks []spec.Hook) {
	for _, hook := range hooks {
		if hook.Async || hook.AsyncRewake {
			continue
		}
		switch hook.Event {
		case "UserPromptSubmit", "UserPromptExpansion":
			g.Prompts = true
		case "PreToolUse", "PermissionRequest":
			matcher, err := match.Matcher(hook.Matcher)
			only := match.ParseRule(hook.If).Tool
			others := err == nil && (matcher.Names() == nil || slices.ContainsFunc(matcher.Names(), isMCPName))
			g.addTools(func(tool string) bool { return matcher.Matches(tool) && (only == "" || only == tool) },
				others && (only == "" || isMCPName(only)))
		}
	}
}

// addTools enters every built-in tool, guarded or not, so that the shim can tell the other tools from them.
func (g *Guards) addTools(guarded func(claudeTool string) bool, others bool) {
	mark := func(name string, is bool) {
		if name != "" {
			g.Tools[name] = g.Tools[name] || is
		}
	}
	for _, host := range []Host{V1, V2} {
		for _, tool := range Tools {
			mark(tool.On(host).Name, guarded(tool.Claude))
		}
		mark(PatchTools[host], guarded("Edit") || guarded("Write"))
	}
	mark(CodeModeTool, guarded("WebFetch")) // its fetch is no tool call of its own
	g.OtherTools = g.OtherTools || others
}
