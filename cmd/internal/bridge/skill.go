package bridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"c4o/cmd/internal/hostrules"
	"c4o/cmd/internal/render"
	"c4o/hooks"
	"c4o/spec/match"
	"c4o/translate"
)

// invocation is one use of a skill or command.
type invocation struct {
	*skill
	arguments string
	typed     string // empty when the model called it
	trust     trust
}

// trust says how far an invocation's allowed-tools reach.
type trust int

const (
	trustTurn     trust = iota // the user typed or approved it
	trustSnippets              // the model called it, and the user's rules ask for nothing that it grants
	trustNothing
)

func (s *skill) stopped(cause error) error { return refusalf("/%s stopped: %v", s.Name, cause) }

// expandCommand turns a typed command into the text for the model.
func (b *bridge) expandCommand(ctx context.Context, s *session, use invocation, reply *promptReply) error {
	if !use.UserInvocable {
		return refusalf("/%s is for the model alone (user-invocable is false). Ask the model to use it.", use.Name)
	}
	expansion := b.fire(ctx, s, use.Name, hooks.Input{Event: "UserPromptExpansion", Fields: object{
		"expansion_type": "slash_command", "command_name": use.Name, "command_args": use.arguments,
		"command_source": "plugin", "prompt": use.typed,
	}})
	if err := promptRefusal(expansion); err != nil {
		return err
	}
	text, err := b.render(ctx, s, use)
	if err != nil {
		return err
	}
	tags := fmt.Sprintf("<command-message>%[1]s</command-message>\n<command-name>/%[1]s</command-name>", use.Name)
	if use.arguments != "" {
		tags += "\n<command-args>" + use.arguments + "</command-args>"
	}
	reply.Context = slices.Concat(reply.Context, expansion.Context, []string{tags})
	if use.Fork {
		b.locked(func() { s.forks = append(s.forks, typedFork{use, cmp.Or(text, use.typed)}) })
		reply.Text = "Skill " + use.Name + " runs in a subagent. Give the user its result, and do not call it again."
		return nil
	}
	b.activate(ctx, s, use)
	reply.Text, reply.Model = cmp.Or(text, use.typed), use.Model
	return nil
}

// callSkill gives the result of the model's call of the skill tool.
func (b *bridge) callSkill(ctx context.Context, s *session, use invocation) (string, error) {
	text, err := b.render(ctx, s, use)
	if err != nil {
		return "", err
	}
	if use.Fork {
		return b.fork(ctx, s, use, text)
	}
	b.activate(ctx, s, use)
	repeat := false
	b.locked(func() { repeat, s.loaded[use.Name] = s.loaded[use.Name] == text, text })
	if repeat {
		text = "Its instructions are unchanged and already stand above."
	}
	return "Launching skill: " + use.Name + "\n\n" + text, nil
}

func (b *bridge) render(ctx context.Context, s *session, use invocation) (string, error) {
	translated := *use.Skill
	if use.trust == trustNothing {
		translated.AllowedTools = nil
	}
	rules, err := b.rulesForSkill(ctx, s, use.skill)
	if err != nil {
		return "", use.stopped(err)
	}
	use.plugin.makeDataFolder()
	scope := use.plugin.scope
	scope.SessionID = s.root.id
	result, err := render.Render(ctx, render.Request{
		Plugin: use.plugin.Plugin, Skill: &translated, Arguments: use.arguments,
		Scope: scope, Environ: b.shellEnviron(s), Rules: rules, Mentions: use.typed != "", Family: b.strays,
	})
	if err != nil {
		return "", err
	}
	b.report(ctx, s, result.Notices...)
	var text strings.Builder
	text.WriteString(result.Body)
	for _, file := range result.Attachments {
		fmt.Fprintf(&text, "\n\n<system-reminder>\nContents of %s:\n%s\n</system-reminder>", file.Path, file.Content)
	}
	return text.String(), nil
}

// activate puts a skill's grants, limits and hooks in force.
func (b *bridge) activate(ctx context.Context, s *session, use invocation) {
	scope := render.SkillScope(use.plugin.Plugin, use.Skill, use.plugin.scope)
	if use.trust == trustTurn {
		b.locked(func() { s.grants = slices.Concat(s.grants, translate.Rules(use.AllowedTools, scope)) })
	}
	if len(use.Hooks) > 0 {
		b.engine.AddSkill(s.root.id, use.Name, hooks.Source{Plugin: use.plugin.Name, Scope: use.plugin.scope, Hooks: use.Hooks})
	}
	if len(use.DisallowedTools) > 0 {
		b.remember(ctx, s, func(m *memory) { m.Denied = slices.Concat(m.Denied, translate.Rules(use.DisallowedTools, scope)) })
	}
}

// skipsPrompts reports whether a skill's allowed-tools would spare a prompt
// that the user's rules ask for. The model may not grant itself that.
func (b *bridge) skipsPrompts(ctx context.Context, s *session, called *skill) bool {
	if len(called.AllowedTools) == 0 {
		return false
	}
	rules, err := b.hostRules(ctx, s)
	return err != nil || slices.ContainsFunc(called.AllowedTools, func(text string) bool {
		tool, builtIn := translate.ClaudeTool(match.ParseRule(text).Tool)
		return slices.ContainsFunc(rules, func(rule hostrules.Rule) bool {
			// Every host asks before reading .env files and for some of its own affairs.
			return rule.Effect == "ask" && !slices.Contains([]string{"read", externalDirectory, "doom_loop"}, rule.Action) &&
				(!builtIn || match.Wildcard(rule.Action, tool.V2.Action))
		})
	})
}

// modelFor picks a child session's model: the wanted one, else its agent's, else the session's.
func (b *bridge) modelFor(s *session, agent, wanted string) (model string) {
	if defined := b.plugins.Load().agents[agent]; defined != nil {
		wanted = cmp.Or(wanted, defined.Model)
	}
	b.locked(func() { model = cmp.Or(wanted, s.model) })
	return model
}
