package bridge

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"c4o/cmd/internal/render"
	"c4o/mcp"
	"c4o/translate"
)

// registration is everything that the shim hands to the host, in the host's own shapes.
// The agents go ahead one by one, since their prompts come to megabytes.
func (b *bridge) registration(plugins *catalogue) (object, error) {
	entry := agentV2
	if b.Host == translate.V1 {
		servers := slices.AppendSeq(slices.Clone(b.Servers), maps.Keys(plugins.servers))
		entry = func(agent hostAgent) object { return agentV1(agent, servers) }
	}
	for agent := range b.hostAgents(plugins) {
		if err := b.host.send(outgoing{Method: "agent", Params: entry(agent)}); err != nil {
			return nil, err
		}
	}
	registration := object{"skillTool": skillToolSchema(b.Host)}
	for _, p := range plugins.plugins {
		if registration["defaultAgent"] == nil && p.MainAgent != "" {
			registration["defaultAgent"] = p.MainAgent
		}
	}
	if b.Host == translate.V1 {
		return registration, b.registerV1(plugins, registration)
	}
	b.registerV2(plugins, registration)
	return registration, nil
}

// skillToolSchema gives the host's skill tool the arguments that Claude's has.
func skillToolSchema(host translate.Host) object {
	row, _ := translate.ClaudeTool("Skill")
	name := row.On(host).Fields["skill"]
	return object{"type": "object", "required": []string{name}, "properties": object{
		name:   object{"type": "string", "description": "The skill, exactly as it is listed"},
		"args": object{"type": "string", "description": "Arguments for the skill, if it takes any"},
	}}
}

func (c *catalogue) skills() iter.Seq[*skill] {
	return func(yield func(*skill) bool) {
		for _, p := range c.plugins {
			for i := range p.Skills {
				if !yield(&skill{&p.Skills[i], p}) {
					return
				}
			}
		}
	}
}

// commandNames lists what the user can pick from the host's menu. The bare alias
// is left out, lest it hide a command of the host's; typed in full, it works.
func (s *skill) commandNames(plugins *catalogue) []string {
	if !s.UserInvocable {
		return nil
	}
	if alias := s.plugin.Name + ":" + s.Alias; s.Alias != "" && alias != s.Name && !strings.ContainsFunc(alias, unicode.IsSpace) {
		if found := plugins.find(alias); found != nil && found.Skill == s.Skill {
			return []string{s.Name, alias}
		}
	}
	return []string{s.Name}
}

// menuText describes a command in the host's completion menu.
func (s *skill) menuText() string {
	return strings.Join(strings.Fields(s.ArgumentHint+" "+cmp.Or(s.Description, "From the "+s.plugin.Name+" plugin")), " ")
}

// hostAgent is an agent with what both hosts need to know of it.
type hostAgent struct {
	*translate.Agent
	prompt string
	fields object // those that both hosts spell alike
}

func (b *bridge) hostAgents(plugins *catalogue) iter.Seq[hostAgent] {
	return func(yield func(hostAgent) bool) {
		for _, p := range plugins.plugins {
			for i := range p.Agents {
				if agent, readable := b.hostAgent(p, &p.Agents[i]); readable && !yield(agent) {
					return
				}
			}
		}
		for i := range handlerAgents {
			if plugins.asksModel && !yield(hostAgent{&handlerAgents[i], handlerInstructions, object{"mode": "subagent", "hidden": true}}) {
				return
			}
		}
	}
}

func (b *bridge) hostAgent(p *plugin, agent *translate.Agent) (_ hostAgent, readable bool) {
	prompt, err := render.AgentPrompt(p.Plugin, agent, p.scope)
	if err != nil {
		b.announce(fmt.Sprintf("Agent %s is left out: %v", agent.Name, err))
		return hostAgent{}, false
	}
	mode := "subagent"
	if agent.Name == p.MainAgent {
		mode = "all"
	}
	return hostAgent{agent, prompt, present(object{"mode": mode, "description": agent.Description, "color": agent.Color, "steps": agent.MaxTurns})}, true
}

// hostServer gives the fields of an MCP server that both hosts have.
func (b *bridge) hostServer(server mcp.Server, spellLogin func(*mcp.OAuth) object) object {
	if server.Transport != mcp.Stdio {
		fields := present(object{"type": "remote", "url": server.URL, "headers": server.Headers})
		if login := server.OAuth; login != nil && login.Disabled {
			fields["oauth"] = false
		} else if login != nil {
			fields["oauth"] = present(spellLogin(login))
		}
		return fields
	}
	environment := object{"PATH": b.variables["PATH"]}
	for name, value := range server.Env {
		environment[name] = value
	}
	return present(object{"type": "local", "command": append([]string{server.Command}, server.Args...), "cwd": server.Cwd, "environment": environment})
}

// present drops the empty values; one of them can make a host reject the whole plugin.
func present(fields object) object {
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil || reflect.ValueOf(value).IsZero() })
	return fields
}
