package translate

import (
	"slices"
	"strings"

	"c4o/spec"
	"c4o/spec/match"
)

// BoundEvents are the hook events that fire on both hosts.
var BoundEvents = []string{
	"SessionStart", "SessionEnd", "UserPromptSubmit", "UserPromptExpansion",
	"PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
	"Stop", "StopFailure", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "Notification",
}

var toolEvents = []string{"PreToolUse", "PermissionRequest", "PermissionDenied", "PostToolUse", "PostToolUseFailure"}

// subjects holds all that a matcher is ever compared with, for the events where that is a short list.
var subjects = map[string]struct{ onHost, claudeOnly []string }{
	"SessionStart": {[]string{"startup", "resume", "fork", "compact"}, []string{"clear"}},
	"Notification": {[]string{"permission_prompt", "idle_prompt"}, []string{"auth_success", "elicitation_dialog", "elicitation_complete", "elicitation_response"}},
	"PreCompact":   {[]string{"manual", "auto"}, nil},
	"PostCompact":  {[]string{"manual", "auto"}, nil},
}

// hooks keeps every handler, so that "c4o hook run" can still try one whose event the hosts lack.
func (t *translator) hooks(in []spec.Hook, inSkill bool) []spec.Hook {
	for _, hook := range in {
		t.checkKeys(hookKeys(hook.Type), hook.Keys)
		t.checkPlaceholders(strings.Join(append([]string{hook.Command, hook.URL}, hook.Args...), " "), hook.At)
		if slices.Contains(BoundEvents, hook.Event) {
			t.checkMatcher(hook)
			t.checkCondition(hook)
			t.checkHandler(hook, inSkill)
		} else {
			t.report(CodeUnsupportedEvent, keyAt(hook.Keys, "event", hook.At), "%s hooks never run: OpenCode has no such event", hook.Event)
		}
		t.model(hook.Model, keyAt(hook.Keys, "model", hook.At)) // the bridge maps it when the hook runs
	}
	return in
}

func (t *translator) checkHandler(hook spec.Hook, inSkill bool) {
	event := keyAt(hook.Keys, "event", hook.At)
	switch hook.Event {
	case "PreToolUse":
		t.reportOnce(CodeAskRefuses, event, `if a hook answers "ask", OpenCode 1 refuses the call and gives the reason`)
	case "PermissionRequest":
		t.reportOnce(CodePermissionUnderRun, event, "under `opencode run`, OpenCode 1 rejects a permission request before a hook can answer it")
		t.reportOnce(CodePermissionInput, event, "if a PermissionRequest hook answers with updatedInput, that is not applied and the user is prompted")
	case "PostToolUse", "PostToolUseFailure":
		if strings.Contains(hook.Matcher, "WebFetch") {
			t.reportOnce(CodeCodeModeFetch, keyAt(hook.Keys, "matcher", event), "on OpenCode 2 this hook does not see a fetch inside a Code Mode script")
		}
	case "PreCompact":
		t.reportOnce(CodeCompactionUnblockable, event, "on OpenCode 1 a PreCompact hook cannot block the compaction")
	case "SessionEnd":
		t.reportOnce(CodeSessionEnd, event, "SessionEnd fires when OpenCode exits or the session is deleted, not when the user opens another")
	case "SessionStart":
		if hook.Type == "prompt" {
			t.report(CodeNeverFires, hook.At, "a prompt hook is never run on SessionStart")
		}
	}
	if hook.Once && !inSkill {
		t.report(CodeIneffectiveKey, keyAt(hook.Keys, "once", hook.At), `"once" has no effect outside a skill's frontmatter`)
	}
}

func (t *translator) checkMatcher(hook spec.Hook) {
	at := keyAt(hook.Keys, "matcher", hook.At)
	matcher, err := match.Matcher(hook.Matcher)
	known, isListed := subjects[hook.Event]
	switch {
	case slices.Contains([]string{"UserPromptSubmit", "PostToolBatch", "Stop"}, hook.Event):
		// These have nothing to match, and run whatever the matcher says.
	case err != nil:
		t.report(CodeNeverFires, at, "the matcher %q never matches: it is %v", hook.Matcher, err)
	case slices.Contains(toolEvents, hook.Event):
		t.checkToolMatcher(hook.Matcher, matcher, at)
	case isListed && !slices.ContainsFunc(known.onHost, matcher.Matches):
		if slices.ContainsFunc(known.claudeOnly, matcher.Matches) {
			t.report(CodeUnsupportedEvent, at, "this hook never runs: OpenCode has no %s for %q", hook.Event, hook.Matcher)
		} else {
			t.report(CodeNeverFires, at, "the matcher %q never matches on %s", hook.Matcher, hook.Event)
		}
		t.fix("Match one of: %s.", strings.Join(known.onHost, ", "))
	case strings.HasPrefix(hook.Event, "Subagent"):
		for _, name := range matcher.Names() {
			if full := t.plugin.Name + ":" + name; slices.Contains(t.agentNames(), full) {
				t.report(CodeNeverFires, at, "%q misses the plugin's agent, whose type is %q", name, full)
				t.fix("Write %q.", "^"+full+"$")
			}
		}
	}
}

func (t *translator) checkToolMatcher(pattern string, matcher match.Compiled, at spec.Position) {
	reachesHost, explained := slices.ContainsFunc(claudeNames(), matcher.Matches), false
	for _, name := range matcher.Names() {
		switch {
		case isMCPName(name) && strings.Count(name, "__") >= 2:
			reachesHost = true
		case isMCPName(name):
			explained = true
			t.report(CodeNeverFires, at, "%q never matches: a plain matcher needs a tool's whole name", name)
			t.fix("Write %q.", name+"__.*")
		case !isClaudeName(name):
			explained = true
			t.unknownTool(at, name, "never matches")
		}
	}
	rule := match.ParseRule(pattern)
	switch {
	case reachesHost || explained:
	case rule.Pattern != "" && isClaudeName(rule.Tool) && !isMCPName(rule.Tool):
		t.report(CodeNeverFires, at, "the matcher %q never matches: it is compared with the tool's name alone", pattern)
		t.fix(`Use the matcher %q, and give the handler "if": %q.`, rule.Tool, pattern)
	case slices.ContainsFunc(claudeOnlyTools, matcher.Matches):
		t.report(CodeUnavailableTool, at, "this hook never runs: OpenCode has no tool that %q matches", pattern)
	case matcher.Names() != nil || strings.HasPrefix(pattern, "^") && !mayBeMCP(pattern):
		t.report(CodeNeverFires, at, "the matcher %q matches no tool", pattern)
	}
}

// mayBeMCP reports whether an anchored expression could still select some MCP tool.
func mayBeMCP(pattern string) bool {
	return strings.Contains(pattern, "mcp") || strings.ContainsAny(pattern, `.|[\?`)
}

func (t *translator) checkCondition(hook spec.Hook) {
	if hook.If == "" {
		return
	}
	at := keyAt(hook.Keys, "if", hook.At)
	rule := match.ParseRule(hook.If)
	matcher, err := match.Matcher(hook.Matcher)
	switch {
	case !slices.Contains(toolEvents, hook.Event):
		t.report(CodeNeverFires, at, `this hook never runs: "if" needs a tool call, and %s has none`, hook.Event)
	case !isClaudeName(rule.Tool):
		t.unknownTool(at, rule.Tool, "never matches")
	case strings.Contains(rule.Tool, "*") || rule.Pattern != "" && rule.Pattern != "*" && (rule.Tool == "Agent" || rule.Tool == "Skill"):
		t.report(CodeNeverFires, at, `"if": %q never matches, in Claude Code either`, hook.If)
	case err == nil && !matcher.Matches(rule.Tool):
		t.report(CodeNeverFires, at, `this hook never runs: "if" names %s, which the matcher %q leaves out`, rule.Tool, hook.Matcher)
	}
}
