// Package render produces the text that a model gets for a skill, a command or
// an agent: placeholders filled, snippets run, mentioned files attached.
package render

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"c4o/cmd/internal/hostrules"
	"c4o/hooks/process"
	"c4o/spec"
	"c4o/translate"
	"c4o/vars"
)

// Request is one use of a skill or command.
type Request struct {
	Plugin    *translate.Plugin
	Skill     *translate.Skill
	Arguments string
	Scope     vars.Scope       // SkillDir is filled in here
	Environ   []string         // for snippets; the session's variables and the plugin's bin/ are added
	Rules     []hostrules.Rule // what the user wrote
	Mentions  bool             // attach the files that @path names
	Family    *process.Family  // adopts what a snippet leaves running; with none, that is killed
}

// Result is what the model gets.
type Result struct {
	Body        string       `json:"body"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Notices     []string     `json:"notices,omitempty"` // for the user: mentions that were not attached, and why
}

// Render expands a body and runs its snippets, in Scope.ProjectDir. If one of
// them is not permitted none runs (S-1), and if one fails there is no result.
func Render(ctx context.Context, request Request) (Result, error) {
	skill := request.Skill
	body, err := skillBody(request.Plugin, skill)
	if err != nil {
		return Result{}, err
	}
	request.Scope = SkillScope(request.Plugin, skill, request.Scope)
	pieces, err := request.Scope.Body(body, request.Arguments, skill.Arguments)
	if err == nil {
		err = request.permit(pieces)
	}
	var outputs []string
	if err == nil {
		outputs, err = request.run(ctx, pieces)
	}
	if err != nil {
		return Result{}, fmt.Errorf("/%s stopped: %w", skill.Name, err)
	}
	// A snippet's output is data: it is not searched for mentions (I-7).
	var whole, authored strings.Builder
	for i, piece := range pieces {
		whole.WriteString(piece.Text + outputs[i])
		authored.WriteString(piece.Text + " ")
	}
	result := Result{Body: baseDirectory(request.Scope) + whole.String()}
	if request.Mentions {
		result.Attachments, result.Notices = request.attach(authored.String())
	}
	return result, nil
}

// SkillScope is scope as one skill or command sees it.
func SkillScope(plugin *translate.Plugin, skill *translate.Skill, scope vars.Scope) vars.Scope {
	scope.SkillDir = ""
	if !skill.IsCommand {
		scope.SkillDir = filepath.Dir(filepath.Join(plugin.Root, filepath.FromSlash(skill.File)))
	}
	return scope
}

func baseDirectory(scope vars.Scope) string {
	if scope.SkillDir == "" {
		return ""
	}
	return "Base directory for this skill: " + scope.SkillDir + "\n\n"
}

func skillBody(plugin *translate.Plugin, skill *translate.Skill) (string, error) {
	if skill.File == "" {
		return skill.Inline, nil
	}
	return Body(plugin, skill.File)
}

// Body reads one of a plugin's Markdown files, without its frontmatter.
func Body(plugin *translate.Plugin, file string) (string, error) {
	data, err := os.ReadFile(filepath.Join(plugin.Root, filepath.FromSlash(file)))
	if err != nil {
		return "", fmt.Errorf("cannot read a file of the plugin %s: %w; run 'c4o doctor'", plugin.Name, err)
	}
	return spec.Body(data), nil
}

// Find looks a skill or command up by its full name, by "plugin:alias", or by
// the bare alias. A full name beats an alias.
func Find(plugins []translate.Plugin, name string) (*translate.Plugin, *translate.Skill) {
	var owner *translate.Plugin
	var aliased *translate.Skill
	for i := range plugins {
		plugin := &plugins[i]
		short := strings.TrimPrefix(name, plugin.Name+":")
		for j := range plugin.Skills {
			skill := &plugin.Skills[j]
			if skill.Name == name {
				return plugin, skill
			}
			if aliased == nil && short != "" && skill.Alias == short {
				owner, aliased = plugin, skill
			}
		}
	}
	return owner, aliased
}

// AgentPrompt is an agent's system prompt: its body, then the skills that it
// preloads. Nothing runs, so a preloaded skill's snippets stay as written.
func AgentPrompt(plugin *translate.Plugin, agent *translate.Agent, scope vars.Scope) (string, error) {
	body, err := Body(plugin, agent.File)
	if err != nil {
		return "", err
	}
	scope.SessionID, scope.SkillDir = "", ""
	prompt := scope.Text(body)
	for _, name := range agent.Skills {
		_, skill := Find([]translate.Plugin{*plugin}, name)
		if skill == nil {
			return "", fmt.Errorf("the agent %s preloads %s, which is not installed; run 'c4o doctor'", agent.Name, name)
		}
		if body, err = skillBody(plugin, skill); err != nil {
			return "", err
		}
		own := SkillScope(plugin, skill, scope)
		prompt += "\n\n<skill name=\"" + name + "\">\n" + baseDirectory(own) + strings.TrimRight(own.Text(body), "\r\n") + "\n</skill>"
	}
	return prompt, nil
}
