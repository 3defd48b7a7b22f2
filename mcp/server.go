// Package mcp gives meaning to a plugin's MCP server definitions: it validates,
// names and resolves them, and relays the transports that a host lacks.
package mcp

// The transports of a Server.
const (
	Stdio = "stdio"
	HTTP  = "http"
	SSE   = "sse"
)

// Server is one MCP server. As stored its placeholders are unexpanded, so it
// holds no secret; Resolve expands them in memory.
type Server struct {
	Name          string            `json:"name"` // "plugin:key", its name on the host
	Key           string            `json:"key"`
	Transport     string            `json:"transport"`
	Command       string            `json:"command,omitempty"`
	Args          []string          `json:"args,omitempty"`
	Env           map[string]string `json:"env,omitempty"`
	Cwd           string            `json:"cwd,omitempty"`
	URL           string            `json:"url,omitempty"`
	Headers       map[string]string `json:"headers,omitempty"`
	HeadersHelper string            `json:"headersHelper,omitempty"`
	OAuth         *OAuth            `json:"oauth,omitempty"`
	Timeout       int               `json:"timeout,omitempty"` // milliseconds
	CodeMode      bool              `json:"codemode,omitempty"`
	Protocol      string            `json:"protocol,omitempty"`
}

// OAuth holds a remote server's login settings.
type OAuth struct {
	Disabled     bool   `json:"disabled,omitempty"`
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	Scope        string `json:"scope,omitempty"`
	CallbackPort int    `json:"callbackPort,omitempty"`
	RedirectURI  string `json:"redirectUri,omitempty"`
	MetadataURL  string `json:"metadataUrl,omitempty"`
}
