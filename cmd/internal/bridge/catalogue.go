package bridge

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/hooksource"
	"c4o/cmd/internal/lsp"
	"c4o/cmd/internal/render"
	"c4o/cmd/internal/settings"
	"c4o/hooks"
	"c4o/mcp"
	"c4o/spec"
	"c4o/translate"
	"c4o/vars"
)

// catalogue indexes the plugins in force. It never changes; a reload replaces it.
type catalogue struct {
	translated      []translate.Plugin
	plugins         []*plugin
	agents          map[string]*translate.Agent
	servers         map[string]*mcp.Server // resolved, by their names on the host
	models          map[string]string      // the user's aliases
	hooks           []hooks.Source
	languageServers []lsp.Server // keyed by full name
	binFolders      []string
	protected       []string
	glossary        []string
	outputStyle     []string
	hasHooks        bool
	asksModel       bool // some hook is a prompt or agent handler
}

type plugin struct {
	*translate.Plugin
	scope    vars.Scope
	realRoot string
}

func (p *plugin) makeDataFolder() {
	_ = os.MkdirAll(p.Data, 0o700) // whatever needs the folder will say that it is missing
}

type skill struct {
	*translate.Skill
	plugin *plugin
}

func (b *bridge) catalogue(active *generate.Active) (*catalogue, error) {
	chosen, err := settings.Load(b.Paths)
	if err != nil {
		return nil, err
	}
	c := &catalogue{
		translated: active.Plugins, models: chosen.Translation().Models, hooks: hooksource.Sources(active.Plugins, chosen, b.Directory),
		agents: map[string]*translate.Agent{}, servers: map[string]*mcp.Server{},
	}
	// OpenCode 1 offers a removed agent until it restarts, so its limits must stay.
	if earlier := b.plugins.Load(); earlier != nil && b.Host == translate.V1 {
		c.agents = maps.Clone(earlier.agents)
	}
	for i := range handlerAgents {
		c.agents[handlerAgents[i].Name] = &handlerAgents[i]
	}
	b.announce(active.Notices...)
	for i := range active.Plugins {
		p := &plugin{Plugin: &active.Plugins[i], realRoot: realPath(active.Plugins[i].Root)}
		p.scope = c.hooks[i].Scope
		c.add(p, b.Host)
		b.resolveServers(c, p)
		if len(p.MCPServers)+len(p.LSPServers) > 0 {
			p.makeDataFolder()
		}
	}
	if err := chosen.KeyringError(); err != nil {
		b.announce(err.Error())
	}
	c.protected = b.protectedPaths(c.plugins)
	return c, nil
}

func (c *catalogue) add(p *plugin, host translate.Host) {
	c.plugins = append(c.plugins, p)
	c.noteHooks(p.Hooks)
	for _, skill := range p.Skills {
		c.noteHooks(skill.Hooks)
	}
	for i := range p.Agents {
		c.agents[p.Agents[i].Name] = &p.Agents[i]
	}
	if len(p.Executables) > 0 {
		c.binFolders = append(c.binFolders, filepath.Join(p.Root, "bin"))
	}
	if c.glossary == nil && len(p.Skills)+len(p.Agents) > 0 {
		c.glossary = []string{translate.Glossary(host)}
	}
	// As in Claude Code, the first forced style wins.
	if p.OutputStyle != "" && c.outputStyle == nil {
		if text, err := render.Body(p.Plugin, p.OutputStyle); err == nil {
			c.outputStyle = []string{p.scope.Text(text)}
		}
	}
}

func (c *catalogue) noteHooks(handlers []spec.Hook) {
	for _, handler := range handlers {
		c.hasHooks = true
		c.asksModel = c.asksModel || handler.Type == "prompt" || handler.Type == "agent"
	}
}

func (b *bridge) resolveServers(c *catalogue, p *plugin) {
	for _, server := range p.MCPServers {
		resolved, notices, usable := mcp.Resolve(server, p.scope, b.variables)
		b.announce(notices...)
		if usable {
			c.servers[mcp.HostServerName(server.Name)] = &resolved
		}
	}
	for _, server := range p.LSPServers {
		server.Key = p.Name + ":" + server.Key
		c.languageServers = append(c.languageServers, lsp.Resolve(server, p.scope, b.variables))
	}
}

// find looks a skill or command up by its name or alias.
func (c *catalogue) find(name string) *skill {
	owner, found := render.Find(c.translated, name)
	if found == nil {
		return nil
	}
	return &skill{found, c.plugins[slices.IndexFunc(c.plugins, func(p *plugin) bool { return p.Plugin == owner })]}
}

// claudeName gives an MCP tool's server and full name as hooks know them.
func (c *catalogue) claudeName(hostServer, tool string) (server, name string) {
	ours := c.servers[hostServer]
	if ours == nil {
		return hostServer, mcp.ClaudeToolName(hostServer, tool)
	}
	return "plugin:" + ours.Name, mcp.ClaudeToolName(ours.Name, tool)
}

// forkAgent picks the agent of a "context: fork" skill. Unlike Claude Code it
// honours a short name too, which can only narrow what the fork may do.
func (c *catalogue) forkAgent(forked *skill) string {
	if own := forked.plugin.Name + ":" + forked.Agent; c.agents[own] != nil {
		return own
	}
	if named := translate.HostAgent(forked.Agent); named != forked.Agent || strings.Contains(named, ":") {
		return named
	}
	return translate.HostAgent("general-purpose")
}

// file is where the skill is written.
func (s *skill) file() string {
	return filepath.Join(s.plugin.Root, cmp.Or(s.File, ".claude-plugin/plugin.json"))
}
