package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcpArgument turns the test binary into the fixture MCP server.
const mcpArgument = "serve-fixture-mcp"

// LongTool is a fixture tool whose name passes 64 characters once a host prefixes it.
const LongTool = "echo_under_a_name_that_is_much_too_long_for_any_model_provider"

type mcpInput struct {
	Text string `json:"text,omitempty"`
}

// fixtureTools each take {"text": ...}.
var fixtureTools = map[string]func(text string) (string, error){
	"echo":   func(text string) (string, error) { return "echo: " + text, nil },
	LongTool: func(text string) (string, error) { return "long echo: " + text, nil },
	"repeat": func(text string) (string, error) { return text, nil },
	"fail":   func(text string) (string, error) { return "", errors.New("failed: " + text) },
	"getenv": func(name string) (string, error) { return name + "=" + os.Getenv(name) + ";", nil },
	// "holds" proves that a secret arrived without repeating it into the host's history.
	"holds": func(name string) (string, error) {
		return fmt.Sprintf("holds the token: %t", os.Getenv(name) == Token), nil
	},
	"cwd": func(string) (string, error) { return os.Getwd() },
}

func newMCPServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "fixture", Version: "1.0.0"}, nil)
	for name, run := range fixtureTools {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "A fixture tool."},
			func(_ context.Context, _ *mcp.CallToolRequest, input mcpInput) (*mcp.CallToolResult, any, error) {
				text, err := run(input.Text)
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
			})
	}
	return server
}

func serveMCPOnStdio(args []string) int {
	flags := flag.NewFlagSet(mcpArgument, flag.ExitOnError)
	delay := flags.Duration("delay", 0, "how long starting takes")
	_ = flags.Parse(args)
	time.Sleep(*delay)
	if err := newMCPServer().Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// StdioMCP returns an .mcp.json entry for the fixture server. "-delay=2s" makes it start slowly.
func StdioMCP(t testing.TB, flags ...string) Object {
	program, err := os.Executable()
	must(t, err)
	return Object{"command": program, "args": append([]string{mcpArgument}, flags...)}
}

// RemoteMCP is the fixture server on loopback.
type RemoteMCP struct {
	HTTP string // the URL for streamable HTTP
	SSE  string // the URL for legacy SSE

	mu     sync.Mutex
	header http.Header
}

// NewRemoteMCP serves until the test ends.
func NewRemoteMCP(t testing.TB) *RemoteMCP {
	remote, fixture := &RemoteMCP{}, newMCPServer()
	get := func(*http.Request) *mcp.Server { return fixture }
	routes := http.NewServeMux()
	routes.Handle("/mcp", mcp.NewStreamableHTTPHandler(get, nil))
	routes.Handle("/sse", mcp.NewSSEHandler(get, nil))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		remote.mu.Lock()
		remote.header = r.Header.Clone()
		remote.mu.Unlock()
		routes.ServeHTTP(w, r)
	}))
	// Close alone would wait for the streams of a host that is still running.
	t.Cleanup(func() { _ = server.Config.Close() })
	remote.HTTP, remote.SSE = server.URL+"/mcp", server.URL+"/sse"
	return remote
}

// Header returns a header of the latest request.
func (r *RemoteMCP) Header(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.header.Get(name)
}

// NewGuardedMCP returns the URL of a server that wants an OAuth login and registers no new clients.
func NewGuardedMCP(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		base := "http://" + r.Host
		w.Header().Set("Content-Type", "application/json")
		switch {
		case strings.HasPrefix(r.URL.Path, "/.well-known/oauth-protected-resource"):
			fmt.Fprint(w, JSON(Object{"resource": base + "/mcp", "authorization_servers": []string{base}}))
		case r.URL.Path == "/.well-known/oauth-authorization-server":
			fmt.Fprint(w, JSON(Object{
				"issuer": base, "authorization_endpoint": base + "/authorize", "token_endpoint": base + "/token",
				"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
			}))
		default:
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+base+`/.well-known/oauth-protected-resource"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/mcp"
}
