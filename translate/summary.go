package translate

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"c4o/spec"
	"c4o/vars"
)

// Summary is what a plugin is and does, for the lock. It repeats the plugin's
// own words and none of c4o's judgement, so that no host, setting or upgrade
// changes it. Values that may be secret, such as headers, are left out.
type Summary struct {
	Commands    map[string]SkillSummary  `json:"commands,omitempty"`
	Skills      map[string]SkillSummary  `json:"skills,omitempty"`
	Agents      map[string]AgentSummary  `json:"agents,omitempty"`
	Hooks       []HookSummary            `json:"hooks,omitempty"`
	MCPServers  map[string]ServerSummary `json:"mcpServers,omitempty"`
	LSPServers  map[string]ServerSummary `json:"lspServers,omitempty"`
	Executables []string                 `json:"executables,omitempty"`
	MainAgent   string                   `json:"mainAgent,omitempty"`
	OutputStyle string                   `json:"outputStyle,omitempty"` // the forced one
}

// SkillSummary is what a skill or command may do.
type SkillSummary struct {
	AllowedTools    []string `json:"allowedTools,omitempty"`
	DisallowedTools []string `json:"disallowedTools,omitempty"`
	Snippets        []string `json:"snippets,omitempty"`
}

// AgentSummary is what an agent may do.
type AgentSummary struct {
	Tools           []string `json:"tools"` // ["*"] without a list
	DisallowedTools []string `json:"disallowedTools,omitempty"`
	MCPAllow        []string `json:"mcpAllow,omitempty"`
}

// HookSummary is one handler.
type HookSummary struct {
	Event   string   `json:"event"`
	Skill   string   `json:"skill,omitempty"` // whose frontmatter holds it
	Matcher string   `json:"matcher,omitempty"`
	If      string   `json:"if,omitempty"`
	Type    string   `json:"type"`
	Runs    string   `json:"runs"`
	Async   bool     `json:"async,omitempty"`
	Env     []string `json:"env,omitempty"` // allowedEnvVars
}

// ServerSummary is one MCP or language server.
type ServerSummary struct {
	Runs          string   `json:"runs"` // a command line, or a URL without its query
	Cwd           string   `json:"cwd,omitempty"`
	HeadersHelper string   `json:"headersHelper,omitempty"`
	Env           []string `json:"env,omitempty"`     // names only
	Headers       []string `json:"headers,omitempty"` // names only
	Disabled      bool     `json:"disabled,omitempty"`
}

// Summarize describes a plugin.
func Summarize(p *spec.Plugin) Summary {
	s := Summary{Executables: sorted(p.Executables), MainAgent: p.MainAgent}
	s.addHooks("", p.Hooks)
	for i := range p.Skills {
		skill := &p.Skills[i]
		summary := SkillSummary{AllowedTools: texts(skill.AllowedTools), DisallowedTools: texts(skill.DisallowedTools)}
		for _, span := range vars.FindSnippets(skill.Body) {
			summary.Snippets = append(summary.Snippets, span.Script)
		}
		if skill.IsCommand {
			put(&s.Commands, skill.Name, summary)
		} else {
			put(&s.Skills, skill.Name, summary)
			s.addHooks(skill.Name, skill.Hooks)
		}
	}
	for i := range p.Agents {
		agent := &p.Agents[i]
		tools := []string{"*"}
		if isRestricted(agent.Tools) {
			tools = append([]string{}, texts(agent.Tools)...)
		}
		put(&s.Agents, agent.Name, AgentSummary{tools, texts(agent.DisallowedTools), texts(agent.MCPAllow)})
	}
	for _, definition := range p.MCPServers {
		put(&s.MCPServers, p.Name+":"+definition.Key, summarizeServer(definition.Fields))
	}
	for _, server := range p.LSPServers {
		put(&s.LSPServers, p.Name+":"+server.Key, ServerSummary{Runs: commandLine(server.Command, server.Args), Env: slices.Sorted(maps.Keys(server.Env))})
	}
	if i := slices.IndexFunc(p.OutputStyles, func(style spec.OutputStyle) bool { return style.Forced }); i >= 0 {
		s.OutputStyle = p.OutputStyles[i].Name
	}
	slices.SortStableFunc(s.Hooks, func(a, b HookSummary) int { return cmp.Compare(a.String(), b.String()) })
	return s
}

func (s *Summary) addHooks(skill string, hooks []spec.Hook) {
	for _, hook := range hooks {
		runs := cmp.Or(hook.Command, hook.Prompt)
		switch {
		case hook.Type == "http":
			runs = publicURL(hook.URL)
		case hook.Type == "mcp_tool":
			runs = hook.Server + " " + hook.Tool
		case hook.Type != "command":
			runs = hook.Prompt
		case hook.ExecForm:
			runs = commandLine(hook.Command, hook.Args)
		}
		s.Hooks = append(s.Hooks, HookSummary{
			Event: hook.Event, Skill: skill, Matcher: hook.Matcher, If: hook.If, Type: hook.Type, Runs: runs,
			Async: hook.Async || hook.AsyncRewake, Env: sorted(hook.AllowedEnvVars),
		})
	}
}

// summarizeServer reads the fields itself: what package mcp makes of them may change with c4o.
func summarizeServer(fields map[string]json.RawMessage) ServerSummary {
	text := func(raw json.RawMessage) (s string) {
		if json.Unmarshal(raw, &s) != nil {
			return string(raw)
		}
		return s
	}
	names := func(raw json.RawMessage) []string {
		var values map[string]json.RawMessage
		_ = json.Unmarshal(raw, &values) // a value of another type has no names
		return slices.Sorted(maps.Keys(values))
	}
	var raws []json.RawMessage
	_ = json.Unmarshal(fields["args"], &raws) // likewise
	var args []string
	for _, raw := range raws {
		args = append(args, text(raw))
	}
	runs := publicURL(strings.TrimSpace(text(fields["url"])))
	if kind, command := text(fields["type"]), text(fields["command"]); command != "" && (kind == "" || kind == "stdio") {
		runs = commandLine(command, args)
	}
	return ServerSummary{
		Runs: runs, Cwd: text(fields["cwd"]), HeadersHelper: text(fields["headersHelper"]),
		Env: names(fields["env"]), Headers: names(fields["headers"]), Disabled: string(fields["disabled"]) == "true",
	}
}

// publicURL drops the parts of a URL in which tokens travel.
func publicURL(url string) string {
	url, _, _ = strings.Cut(url, "?")
	scheme, rest, _ := strings.Cut(url, "://")
	host, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		return scheme + "://" + rest[at+1:]
	}
	return url
}

func commandLine(command string, args []string) string {
	words := append([]string{command}, args...)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"") {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

func put[V any](into *map[string]V, key string, value V) {
	if *into == nil {
		*into = map[string]V{}
	}
	(*into)[key] = value
}

func sorted(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func texts(list spec.ToolList) (out []string) {
	for _, entry := range list.Entries {
		out = append(out, entry.Text)
	}
	return sorted(out)
}

func (h HookSummary) String() string {
	text := h.Event + " hook" + optional(" of ", h.Skill) + optional(" on ", h.Matcher) + optional(" if ", h.If)
	if h.Type != "command" {
		text += " (" + h.Type + ")"
	}
	if h.Async {
		text += " (async)"
	}
	return text + ": " + h.Runs + optional(", sending ", strings.Join(h.Env, ", "))
}

func (s ServerSummary) String() string {
	if s.Disabled {
		return "(disabled)"
	}
	return s.Runs + optional(", in ", s.Cwd) + optional(", with the variables ", strings.Join(s.Env, ", ")) +
		optional(", with the headers ", strings.Join(s.Headers, ", ")) + optional(", with headers from ", s.HeadersHelper)
}

func (s ServerSummary) starts() bool { return !s.Disabled && s.Runs != "" }

func optional(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// Executes lists what the plugin will run, a line each.
func (s Summary) Executes() (lines []string) {
	for _, change := range Changes(Summary{}, s) {
		if change.runs != "" {
			lines = append(lines, change.runs)
		}
	}
	return lines
}
