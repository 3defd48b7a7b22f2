package spec

import "encoding/json"

// Plugin is a plugin's folder merged with its marketplace entry.
type Plugin struct {
	Name           string // the prefix of every component
	Version        string
	Description    string
	DefaultEnabled bool
	Dependencies   []Dependency
	Options        []Option
	Skills         []Skill // commands too
	Agents         []Agent
	Hooks          []Hook
	MCPServers     []ServerDefinition
	LSPServers     []LSPServer
	OutputStyles   []OutputStyle
	Executables    []string // the files in bin/
	MainAgent      string   // the full name of the agent that settings.json selects
	Extras         []Extra
	Problems       []Problem
}

// Dependency is another plugin that must be installed with this one.
type Dependency struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"` // a semver range
	Marketplace string `json:"marketplace,omitempty"`
}

// Option is one key of a manifest's userConfig.
type Option struct {
	Key         string   `json:"key"`
	Type        string   `json:"type"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Sensitive   bool     `json:"sensitive,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Multiple    bool     `json:"multiple,omitempty"`
	Default     *string  `json:"default,omitempty"` // as text; lists as "a,b"
	Min         *float64 `json:"min,omitempty"`
	Max         *float64 `json:"max,omitempty"`
	Choices     []string `json:"choices,omitempty"`
}

// ToolList is a list of tool names or rules, such as "Read" and "Bash(git:*)".
// An absent list differs from an empty one.
type ToolList struct {
	Present bool
	Entries []Word
}

// Word is one entry of a list, with its place.
type Word struct {
	Text string
	Position
}

// Skill is a skill or a command; Claude Code treats the two nearly alike.
type Skill struct {
	Name                   string // full: "plugin:folder"
	Alias                  string // the frontmatter's name, without the prefix
	IsCommand              bool
	File                   string // empty for a command written inside the manifest
	Body                   string
	BodyAt                 Position
	Description            string
	WhenToUse              string
	ArgumentHint           string
	Arguments              []string
	DisableModelInvocation bool
	UserInvocable          bool
	AllowedTools           ToolList
	DisallowedTools        ToolList
	Model                  string
	Fork                   bool // context: fork
	Agent                  string
	Hooks                  []Hook
	Keys                   Keys // every frontmatter key, known or not
}

// Agent is a subagent definition.
type Agent struct {
	Name            string // full: "plugin:name"
	File            string
	Body            string
	BodyAt          Position
	Description     string
	Tools           ToolList
	DisallowedTools ToolList
	MCPAllow        ToolList
	Model           string
	Color           string
	MaxTurns        int
	Skills          []Word
	Keys            Keys // every frontmatter key, known or not
}

// Hook is one handler, with the event and matcher of the group it stands in.
type Hook struct {
	Event           string            `json:"event"`
	Matcher         string            `json:"matcher,omitempty"`
	Type            string            `json:"type"`
	If              string            `json:"if,omitempty"`
	Timeout         float64           `json:"timeout,omitempty"` // seconds
	Async           bool              `json:"async,omitempty"`
	AsyncRewake     bool              `json:"asyncRewake,omitempty"`
	RewakeMessage   string            `json:"rewakeMessage,omitempty"`
	RewakeSummary   string            `json:"rewakeSummary,omitempty"`
	Once            bool              `json:"once,omitempty"`
	Command         string            `json:"command,omitempty"`
	ExecForm        bool              `json:"execForm,omitempty"` // "args" was given, even an empty one
	Args            []string          `json:"args,omitempty"`
	URL             string            `json:"url,omitempty"`
	Headers         map[string]string `json:"headers,omitempty"`
	AllowedEnvVars  []string          `json:"allowedEnvVars,omitempty"`
	Prompt          string            `json:"prompt,omitempty"`
	Model           string            `json:"model,omitempty"`
	ContinueOnBlock bool              `json:"continueOnBlock,omitempty"`
	Server          string            `json:"server,omitempty"`
	Tool            string            `json:"tool,omitempty"`
	Input           json.RawMessage   `json:"input,omitempty"`
	At              Position          `json:"-"`
	Keys            Keys              `json:"-"` // the handler's keys and its group's, with "event"
}

// ServerDefinition is one MCP server as written. Package mcp gives it meaning.
type ServerDefinition struct {
	Key    string
	Fields map[string]json.RawMessage
	At     Position
	Keys   Keys
}

// LSPServer is one language server.
type LSPServer struct {
	Key                   string            `json:"key"`
	Command               string            `json:"command"`
	Args                  []string          `json:"args,omitempty"`
	Env                   map[string]string `json:"env,omitempty"`
	ExtensionToLanguage   map[string]string `json:"extensionToLanguage"`
	InitializationOptions json.RawMessage   `json:"initializationOptions,omitempty"`
	Settings              json.RawMessage   `json:"settings,omitempty"`
	WorkspaceFolder       string            `json:"workspaceFolder,omitempty"`
	StartupTimeout        int               `json:"startupTimeout,omitempty"` // milliseconds
	At                    Position          `json:"-"`
	Keys                  Keys              `json:"-"`
}

// OutputStyle is a text that changes how the model answers.
type OutputStyle struct {
	Name   string
	File   string
	Forced bool
	Keys   Keys
}

// Extra is a component that is only located, not read.
type Extra struct {
	Kind string // "workflow", "monitor", "theme", "channel" or "module"
	At   Position
}
