package translate

import (
	"path"
	"slices"
	"strings"

	"c4o/spec"
	"c4o/spec/match"
	"c4o/vars"
)

// maxListing is how many characters of a description Claude Code shows the model.
const maxListing = 1536

func (t *translator) skill(in *spec.Skill) Skill {
	t.checkKeys(skillKeys, in.Keys)
	out := Skill{
		Name:            in.Name,
		Alias:           in.Alias,
		IsCommand:       in.IsCommand,
		File:            in.File,
		Description:     listing(in),
		ArgumentHint:    in.ArgumentHint,
		Arguments:       in.Arguments,
		ModelInvocable:  !in.DisableModelInvocation,
		UserInvocable:   in.UserInvocable,
		AllowedTools:    t.grants(in.AllowedTools),
		DisallowedTools: t.denials(in.DisallowedTools),
		Model:           t.model(in.Model, keyAt(in.Keys, "model", in.BodyAt)),
		Fork:            in.Fork,
		Agent:           t.forkAgent(in),
	}
	if in.File == "" {
		out.Inline = in.Body
	}
	if !in.IsCommand {
		out.Hooks = t.hooks(in.Hooks, true)
	} else if at, ok := in.Keys["hooks"]; ok {
		t.report(CodeIneffectiveKey, at, `"hooks" has no effect in a command, only in a skill`)
	}
	if out.Fork && out.UserInvocable {
		t.reportOnce(CodeForkRequest, keyAt(in.Keys, "context", in.BodyAt), "a typed fork's answer passes through one more model request")
	}
	// A command is nearly always typed.
	if len(out.AllowedTools) > 0 && out.ModelInvocable && !in.IsCommand {
		at := keyAt(in.Keys, "allowed-tools", in.BodyAt)
		t.reportOnce(CodeSkillGrantAsks, at, "when the model calls a skill, OpenCode 2 asks once before its allowed-tools skip a prompt")
		t.reportOnce(CodeSkillGrantLost, at, "when the model calls a skill, its allowed-tools skip no prompt on OpenCode 1")
	}
	out.Snippets = t.snippets(in, out.AllowedTools)
	return out
}

func listing(skill *spec.Skill) string {
	text := strings.TrimSpace(skill.Description)
	if when := strings.TrimSpace(skill.WhenToUse); when != "" {
		text = strings.TrimPrefix(text+" - "+when, " - ")
	}
	if len(text) > maxListing {
		if runes := []rune(text); len(runes) > maxListing {
			return string(runes[:maxListing-1]) + "…"
		}
	}
	return text
}

func (t *translator) forkAgent(skill *spec.Skill) string {
	at := keyAt(skill.Keys, "agent", skill.BodyAt)
	full := t.plugin.Name + ":" + skill.Agent
	switch {
	case skill.Agent == "":
	case !skill.Fork:
		t.report(CodeIneffectiveKey, at, `"agent" has no effect without "context: fork"`)
	case slices.Contains(t.agentNames(), full):
		t.report(CodeShortAgentName, at, "%q is taken as %q; Claude Code would use its default agent", skill.Agent, full)
		t.fix("Write %q.", full)
		return full
	case strings.HasPrefix(skill.Agent, t.plugin.Name+":") && !slices.Contains(t.agentNames(), skill.Agent):
		t.report(CodeUnknownComponent, at, "the plugin has no agent %q", skill.Agent)
		t.suggest(skill.Agent, t.agentNames())
	}
	return skill.Agent
}

func (t *translator) agentNames() []string {
	names := make([]string, len(t.plugin.Agents))
	for i := range t.plugin.Agents {
		names[i] = t.plugin.Agents[i].Name
	}
	return names
}

// snippets lists a body's shell text, and reports what would abort the command.
func (t *translator) snippets(skill *spec.Skill, allowed []string) (scripts []string) {
	// The findings must not depend on where the plugin is installed.
	scope := vars.Scope{PluginRoot: "/plugin", PluginData: "/data", ProjectDir: "/project", SessionID: "session"}
	if !skill.IsCommand {
		scope.SkillDir = path.Join(scope.PluginRoot, path.Dir(skill.File))
	}
	refused := false
	for _, span := range vars.FindSnippets(skill.Body) {
		scripts = append(scripts, span.Script)
		if refused {
			continue // one refusal aborts the command, so one finding is enough
		}
		pieces, err := scope.Body(skill.Body[span.Start:span.End], "", skill.Arguments)
		var parts []match.Part
		if err == nil {
			parts, err = match.SplitShell(pieces[1].Snippet.Literal)
		}
		if err != nil {
			refused = true
			t.report(CodeSnippetInvalid, spanPosition(skill, span), "%s cannot run, because bash cannot read this snippet", skill.Name)
		} else if missing := Ungranted(Rules(allowed, scope), pieces[1].Snippet.Literal, parts); len(missing) > 0 {
			refused = true
			t.report(CodeSnippetRefused, spanPosition(skill, span), "%s stops here unless the user's rules allow this snippet: it is neither read-only nor in allowed-tools", skill.Name)
		}
	}
	return scripts
}

func spanPosition(skill *spec.Skill, span vars.Span) spec.Position {
	firstLine, _, _ := strings.Cut(skill.Body[span.Start:span.End], "\n")
	return skill.BodyAt.Within(skill.Body, span.Start, len(strings.TrimSpace(firstLine)))
}

// Rules expands and parses a skill's AllowedTools or DisallowedTools. An option
// without a value stays as written, so that it cannot widen a pattern.
func Rules(entries []string, scope vars.Scope) []match.Rule {
	rules := make([]match.Rule, len(entries))
	for i, entry := range entries {
		rules[i] = match.ParseRule(entry)
		rules[i].Pattern = scope.Text(rules[i].Pattern)
	}
	return rules
}
