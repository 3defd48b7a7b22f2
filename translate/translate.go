package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"c4o/mcp"
	"c4o/spec"
	"c4o/vars"
)

// Settings is what the user's c4o config adds to a translation.
type Settings struct {
	Models   map[string]string   // an alias or a model id, to the host's "provider/id"
	MCPAllow map[string][]string // by an agent's full name
}

// translator carries one plugin through translation and collects what is lost.
type translator struct {
	plugin   *spec.Plugin
	settings Settings
	problems []spec.Problem
	said     map[spec.Code]bool
}

// Translate turns a loaded plugin into its part of the generated config. The
// diagnostics, which include the plugin's own Problems, say everything that
// does not carry over.
func Translate(p *spec.Plugin, id Identity, settings Settings) (Plugin, []Diagnostic) {
	t := &translator{plugin: p, settings: settings, problems: slices.Clone(p.Problems), said: map[spec.Code]bool{}}
	out := Plugin{
		Identity:    id,
		Name:        p.Name,
		Description: p.Description,
		Hooks:       t.hooks(p.Hooks, false),
		MCPServers:  t.mcpServers(),
		LSPServers:  t.lspServers(),
		Options:     p.Options,
		Executables: p.Executables,
		OutputStyle: t.outputStyle(),
		MainAgent:   p.MainAgent,
	}
	for i := range p.Skills {
		out.Skills = append(out.Skills, t.skill(&p.Skills[i]))
	}
	for i := range p.Agents {
		out.Agents = append(out.Agents, t.agent(&p.Agents[i]))
	}
	t.extras()
	diagnostics := make([]Diagnostic, len(t.problems))
	for i, problem := range t.problems {
		diagnostics[i] = Diagnose(p.Name, problem)
	}
	SortDiagnostics(diagnostics)
	return out, slices.Compact(diagnostics)
}

func (t *translator) report(code spec.Code, at spec.Position, format string, args ...any) {
	t.problems = append(t.problems, spec.Problem{Code: code, Position: at, Message: fmt.Sprintf(format, args...)})
}

// fix gives the last report a fix of its own.
func (t *translator) fix(format string, args ...any) {
	t.problems[len(t.problems)-1].Fix = fmt.Sprintf(format, args...)
}

// suggest gives the last report the nearest known name as its fix, if one is near.
func (t *translator) suggest(name string, known []string) {
	if nearest := spec.Nearest(name, known); nearest != "" && nearest != name {
		t.fix("Did you mean %q?", nearest)
	}
}

// reportOnce is for what holds of a whole plugin, however many places show it.
func (t *translator) reportOnce(code spec.Code, at spec.Position, message string) {
	if !t.said[code] {
		t.said[code] = true
		t.report(code, at, "%s", message)
	}
}

// keyAt is where a key was written, or else the place of what holds it.
func keyAt(keys spec.Keys, key string, holder spec.Position) spec.Position {
	if at, ok := keys[key]; ok {
		return at
	}
	return holder
}

// model maps one of Claude's models to the user's choice; "" inherits the session's.
func (t *translator) model(name string, at spec.Position) string {
	if name == "" {
		return ""
	}
	mapped := cmp.Or(t.settings.Models[name], t.settings.Models[strings.ToLower(name)])
	if mapped == "" && !strings.EqualFold(name, "inherit") {
		t.report(CodeModelInherited, at, "the model %q is not mapped, so the session's model is used", name)
	}
	return mapped
}

func (t *translator) mcpServers() []mcp.Server {
	servers, problems := mcp.Load(t.plugin.Name, t.plugin.MCPServers)
	t.problems = append(t.problems, problems...)
	for _, definition := range t.plugin.MCPServers {
		for key, raw := range definition.Fields {
			t.checkPlaceholders(string(raw), keyAt(definition.Keys, key, definition.At))
		}
		if i := slices.IndexFunc(servers, func(server mcp.Server) bool { return server.Key == definition.Key }); i >= 0 {
			t.checkRelayed(servers[i], definition)
		}
	}
	return servers
}

func (t *translator) checkRelayed(server mcp.Server, definition spec.ServerDefinition) {
	switch logsIn := server.OAuth != nil && !server.OAuth.Disabled; {
	case logsIn && (server.Transport == mcp.SSE || server.HeadersHelper != ""):
		t.report(CodeRelayedLogin, keyAt(definition.Keys, "oauth", definition.At), "MCP server %q cannot log in where c4o relays it", server.Key)
	case server.Transport == mcp.SSE:
		t.report(CodeRelayedSSE, keyAt(definition.Keys, "type", definition.At), "MCP server %q is relayed on OpenCode 2, where it cannot ask for an OAuth login", server.Key)
	}
}

func (t *translator) lspServers() []spec.LSPServer {
	for _, server := range t.plugin.LSPServers {
		t.checkKeys(lspKeys, server.Keys)
		t.checkPlaceholders(strings.Join(append([]string{server.Command}, server.Args...), " "), server.At)
		t.reportOnce(CodeLSPDiagnosticsOnly, server.At, "on OpenCode 2 a language server gives diagnostics after edits, and no navigation tool")
		if server.WorkspaceFolder != "" {
			t.report(CodeLSPWorkspace, keyAt(server.Keys, "workspaceFolder", server.At), "OpenCode 1 opens the project in language server %q, whatever its workspaceFolder", server.Key)
		}
	}
	return t.plugin.LSPServers
}

// checkPlaceholders finds, in text for a program, what will reach it unexpanded by mistake.
func (t *translator) checkPlaceholders(text string, at spec.Position) {
	var declared []string
	for _, option := range t.plugin.Options {
		declared = append(declared, option.Key)
	}
	for _, rest := range strings.Split(text, "${"+vars.OptionPrefix)[1:] {
		key, _, closed := strings.Cut(rest, "}")
		if key, _, _ = strings.Cut(key, ":-"); closed && !slices.Contains(declared, key) {
			t.report(CodeUnknownOption, at, "the option %q is not in the manifest's userConfig, so its placeholder stays as written", key)
			t.suggest(key, declared)
		}
	}
	if strings.Contains(text, "{env:") {
		t.report(CodeForeignPlaceholder, at, "{env:...} is passed on as written, as in Claude Code")
	}
}

func (t *translator) outputStyle() (file string) {
	for _, style := range t.plugin.OutputStyles {
		t.checkKeys(styleKeys, style.Keys)
		at := keyAt(style.Keys, "name", spec.Position{File: style.File})
		switch {
		case !style.Forced:
			t.report(CodeOutputStyle, at, "the output style %q cannot be chosen on OpenCode", style.Name)
		case file != "":
			t.report(CodeOutputStyle, at, "the output style %q is not used: %s is forced already", style.Name, file)
		default:
			file = style.File
		}
	}
	return file
}

var extraCodes = map[string]spec.Code{
	"workflow": CodeWorkflow, "monitor": CodeMonitor, "theme": CodeTheme, "channel": CodeChannel, "module": CodeModule,
}

func (t *translator) extras() {
	for _, extra := range t.plugin.Extras {
		t.report(extraCodes[extra.Kind], extra.At, "this %s is left out: OpenCode has no counterpart", extra.Kind)
	}
}
