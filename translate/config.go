// Package translate turns a loaded plugin into generated config and
// diagnostics. It holds the one table of tools and the drift catalogue, and it
// is pure.
package translate

import (
	"c4o/mcp"
	"c4o/spec"
)

// ConfigVersion is the format of the generated config.
const ConfigVersion = 1

// Config is the generated config of one scope. It is host-neutral,
// deterministic and holds no secret.
type Config struct {
	Version int      `json:"version"`
	Project string   `json:"project,omitempty"` // the root that a project scope applies to
	Guards  Guards   `json:"guards"`
	Plugins []Plugin `json:"plugins"`
}

// Guards marks what the shim must refuse while the bridge does not answer.
type Guards struct {
	Tools      map[string]bool `json:"tools,omitempty"`      // every built-in tool of either host, by host name
	OtherTools bool            `json:"otherTools,omitempty"` // tools not in Tools, such as MCP's
	Agents     []string        `json:"agents,omitempty"`     // those with a restricted tool list
	Prompts    bool            `json:"prompts,omitempty"`
}

// Identity says which installed copy a plugin is.
type Identity struct {
	ID          string `json:"id"` // "entry@marketplace"
	Marketplace string `json:"marketplace"`
	Version     string `json:"version"`
	Scope       string `json:"scope"` // "user" or "project"
	Root        string `json:"root"`  // absolute
	Data        string `json:"data"`  // absolute
}

// Plugin is one translated plugin. Files are relative to its Root.
type Plugin struct {
	Identity
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Skills      []Skill          `json:"skills,omitempty"`
	Agents      []Agent          `json:"agents,omitempty"`
	Hooks       []spec.Hook      `json:"hooks,omitempty"`
	MCPServers  []mcp.Server     `json:"mcpServers,omitempty"`
	LSPServers  []spec.LSPServer `json:"lspServers,omitempty"`
	Options     []spec.Option    `json:"options,omitempty"`
	Executables []string         `json:"executables,omitempty"` // the files in bin/
	OutputStyle string           `json:"outputStyle,omitempty"` // the file of the forced style
	MainAgent   string           `json:"mainAgent,omitempty"`
}

// Skill is a skill or a command.
type Skill struct {
	Name            string      `json:"name"`
	Alias           string      `json:"alias,omitempty"` // also answers to "plugin:alias" and "alias"
	IsCommand       bool        `json:"isCommand,omitempty"`
	File            string      `json:"file,omitempty"`
	Inline          string      `json:"inline,omitempty"`      // the body, when there is no File
	Description     string      `json:"description,omitempty"` // as listed to the model
	ArgumentHint    string      `json:"argumentHint,omitempty"`
	Arguments       []string    `json:"arguments,omitempty"`
	ModelInvocable  bool        `json:"modelInvocable"`
	UserInvocable   bool        `json:"userInvocable"`
	AllowedTools    []string    `json:"allowedTools,omitempty"`    // Claude's rules, unexpanded
	DisallowedTools []string    `json:"disallowedTools,omitempty"` // likewise
	Model           string      `json:"model,omitempty"`           // "provider/id"; empty inherits
	Fork            bool        `json:"fork,omitempty"`
	Agent           string      `json:"agent,omitempty"` // as written, for a fork
	Hooks           []spec.Hook `json:"hooks,omitempty"`
	Snippets        []string    `json:"snippets,omitempty"` // the shell text in its body
}

// Agent is a subagent.
type Agent struct {
	Name            string   `json:"name"`
	File            string   `json:"file"`
	Description     string   `json:"description"`
	Model           string   `json:"model,omitempty"` // "provider/id"; empty inherits
	Color           string   `json:"color,omitempty"` // "#rrggbb"
	MaxTurns        int      `json:"maxTurns,omitempty"`
	Skills          []string `json:"skills,omitempty"`          // full names, preloaded
	Restricted      bool     `json:"restricted,omitempty"`      // only Tools and MCPAllow are granted (G)
	Tools           []string `json:"tools,omitempty"`           // Claude's names
	MCPAllow        []string `json:"mcpAllow,omitempty"`        // "host server name:tool" or ":*"
	DisallowedTools []string `json:"disallowedTools,omitempty"` // Claude's rules
}
