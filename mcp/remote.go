package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"c4o/spec"
)

const helperTimeout = 10 * time.Second

func (s Server) remoteTransport(headers *headerTransport) sdk.Transport {
	client := &http.Client{Transport: headers}
	if s.Transport == SSE {
		return &sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: client}
	}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, DisableStandaloneSSE: true}
}

// headerTransport adds a server's headers, and sends them to that server alone.
type headerTransport struct {
	server   Server
	protocol atomic.Value // the version that the handshake settled on

	mu     sync.Mutex
	helped map[string]string // nil until headersHelper has run
}

func newHeaderTransport(server Server) *headerTransport { return &headerTransport{server: server} }

func (t *headerTransport) setProtocol(version string) { t.protocol.Store(version) }

func (t *headerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if home, err := url.Parse(t.server.URL); err != nil || home.Scheme != request.URL.Scheme || !strings.EqualFold(home.Host, request.URL.Host) {
		return nil, fmt.Errorf("it points to another origin, %s, which must not get its headers; use that address as the url", request.URL.Host)
	}
	response, err := t.send(request, false)
	if err == nil && isRefusal(response) && t.server.HeadersHelper != "" && (request.Body == nil || request.GetBody != nil) {
		// The helper's token may have expired.
		response.Body.Close()
		response, err = t.send(request, true)
	}
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		response.Body.Close()
		return nil, errors.New("it answers 401 Unauthorized, and c4o cannot log in to it; give it a token in headers or headersHelper")
	}
	return response, err
}

func isRefusal(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
}

func (t *headerTransport) send(original *http.Request, again bool) (*http.Response, error) {
	request := original.Clone(original.Context())
	headers, err := t.headers(request.Context(), again)
	if err == nil && again && original.GetBody != nil {
		request.Body, err = original.GetBody()
	}
	if err != nil {
		return nil, err
	}
	for _, set := range []map[string]string{t.server.Headers, headers} {
		for name, value := range set {
			request.Header.Set(name, value)
		}
	}
	if version, _ := t.protocol.Load().(string); version != "" && request.Header.Get("Mcp-Protocol-Version") == "" {
		request.Header.Set("Mcp-Protocol-Version", version)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// headers returns what headersHelper printed, running it at first use and when a fresh answer is wanted.
func (t *headerTransport) headers(ctx context.Context, fresh bool) (map[string]string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.server.HeadersHelper == "" || t.helped != nil && !fresh {
		return t.helped, nil
	}
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	command := t.server.command(ctx, "sh", "-c", t.server.HeadersHelper)
	command.Env = append(command.Env, "CLAUDE_CODE_MCP_SERVER_NAME=plugin:"+t.server.Name, "CLAUDE_CODE_MCP_SERVER_URL="+t.server.URL)
	isolate(command)
	// Neither stream is quoted in an error: both may hold the token.
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("its headersHelper failed: %w; run that command by hand to see why", errors.Join(ctx.Err(), err))
	}
	var printed map[string]string
	if json.Unmarshal(spec.StandardJSON(output), &printed) != nil || printed == nil {
		return nil, errors.New("its headersHelper must print one JSON object of strings")
	}
	t.helped = printed
	return t.helped, nil
}

// explain names the server in an error, and takes out the URL, where a token may have been expanded.
func (s Server) explain(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if address, parseErr := url.Parse(s.URL); parseErr == nil {
		for _, private := range []string{address.RawQuery, address.EscapedPath(), address.User.Username()} {
			if len(private) > len("/message") {
				text = strings.ReplaceAll(text, private, "…")
			}
		}
	} else {
		text = "its url is not a web address; correct it"
	}
	return fmt.Errorf("MCP server %s: %s", s.Name, text)
}
