package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"c4o/vars"
)

const serveArgument = "serve-mcp"

var longTool = strings.Repeat("very_long_", 8) + "name"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == serveArgument {
		_ = newServer(nil).Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	os.Exit(m.Run())
}

type echoInput struct {
	Text string `json:"text,omitempty"`
}

// newServer has a tool "hang" that lasts until it is cancelled or over is closed.
func newServer(over <-chan struct{}) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	add := func(name string, answer func(context.Context, *sdk.CallToolRequest, string) (string, error)) {
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(ctx context.Context, request *sdk.CallToolRequest, in echoInput) (*sdk.CallToolResult, any, error) {
			text, err := answer(ctx, request, in.Text)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, err
		})
	}
	for _, name := range []string{"echo", longTool} {
		add(name, func(ctx context.Context, request *sdk.CallToolRequest, text string) (string, error) {
			if token := request.Params.GetProgressToken(); token != nil {
				_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Message: "half"})
			}
			return name + ":" + text, nil
		})
	}
	add("env", func(_ context.Context, _ *sdk.CallToolRequest, name string) (string, error) {
		return os.Getenv(name), nil
	})
	add("fail", func(context.Context, *sdk.CallToolRequest, string) (string, error) { return "", errors.New("as asked") })
	add("hang", func(ctx context.Context, _ *sdk.CallToolRequest, _ string) (string, error) {
		select {
		case <-ctx.Done():
		case <-over:
		}
		return "", ctx.Err()
	})
	return server
}

// serve starts a real server on loopback. Requests that admit refuses get 401.
func serve(t *testing.T, transport string, admit func(*http.Request) bool) (Server, *httptest.Server) {
	server := newServer(t.Context().Done())
	pick := func(*http.Request) *sdk.Server { return server }
	var handler http.Handler = sdk.NewStreamableHTTPHandler(pick, nil)
	if transport == SSE {
		handler = sdk.NewSSEHandler(pick, nil)
	}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if admit != nil && !admit(r) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	return Server{Name: "p:s", Transport: transport, URL: listener.URL}, listener
}

func serverOf(t *testing.T, transport string) Server {
	if transport == Stdio {
		return Server{Name: "p:s", Transport: Stdio, Command: os.Args[0], Args: []string{serveArgument}}
	}
	server, _ := serve(t, transport, nil)
	return server
}

// relay connects a client to a server through the relay, as a host does.
func relay(t *testing.T, server Server, options *sdk.ClientOptions) (*sdk.ClientSession, error) {
	in, toRelay := io.Pipe()
	fromRelay, out := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		// A relay that fails shows as an error of the client's.
		_ = Relay(context.Background(), Relayed(server, "c4o").Env[RelayVariable], in, out, io.Discard, func(string, []string) {})
		out.Close()
	}()
	t.Cleanup(func() {
		toRelay.Close()
		fromRelay.Close()
		<-ended
	})
	client := sdk.NewClient(&sdk.Implementation{Name: "host", Version: "1"}, options)
	// The hosts speak this version, which has a handshake.
	return client.Connect(t.Context(), &sdk.IOTransport{Reader: fromRelay, Writer: toRelay}, &sdk.ClientSessionOptions{ProtocolVersion: "2025-06-18"})
}

func mustRelay(t *testing.T, server Server, options *sdk.ClientOptions) *sdk.ClientSession {
	t.Helper()
	session, err := relay(t, server, options)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func answer(ctx context.Context, session *sdk.ClientSession, tool, text string) string {
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: echoInput{text}, Meta: sdk.Meta{"progressToken": "t"}})
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Content[0].(*sdk.TextContent).Text
}

func TestRelayIsTransparentButForLongNames(t *testing.T) {
	for _, transport := range []string{Stdio, HTTP, SSE} {
		t.Run(transport, func(t *testing.T) {
			progress := make(chan string, 8)
			session := mustRelay(t, serverOf(t, transport), &sdk.ClientOptions{
				ProgressNotificationHandler: func(_ context.Context, note *sdk.ProgressNotificationClientRequest) { progress <- note.Params.Message },
			})
			listed, err := session.ListTools(t.Context(), nil)
			if err != nil {
				t.Fatal(err)
			}
			short := listed.Tools[len(listed.Tools)-1].Name
			if short != ShortTool("p:s", longTool) || len(HostToolName("p:s", short)) != MaxToolName {
				t.Errorf("the long tool is listed as %q", short)
			}
			waiting, cancel := context.WithCancel(t.Context())
			defer cancel()
			go answer(waiting, session, "hang", "") // must not hold up the others
			big := strings.Repeat("é\n", 100_000)
			if got := answer(t.Context(), session, short, big); got != longTool+":"+big {
				t.Errorf("got %.200q", got)
			}
			if got := <-progress; got != "half" {
				t.Errorf("progress = %q", got)
			}
		})
	}
}

func TestRelayRunsTheHeadersHelperAgainWhenItsTokenExpires(t *testing.T) {
	for _, transport := range []string{HTTP, SSE} {
		t.Run(transport, func(t *testing.T) {
			var token atomic.Value
			file := filepath.Join(t.TempDir(), "token")
			issue := func(value string) {
				token.Store(value)
				if err := os.WriteFile(file, []byte(value), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			issue("first")
			server, _ := serve(t, transport, func(r *http.Request) bool {
				return r.Header.Get("X-Token") == token.Load() && r.Header.Get("X-Fixed") == "f" && r.Header.Get("X-Name") == "plugin:p:s"
			})
			server.Headers = map[string]string{"X-Fixed": "f", "X-Token": "beaten by the helper"}
			server.HeadersHelper = fmt.Sprintf(`printf '{"X-Token":"%%s","X-Name":"%%s"}' "$(cat '%s')" "$CLAUDE_CODE_MCP_SERVER_NAME"`, file)
			session := mustRelay(t, server, nil)
			issue("second")
			if got := answer(t.Context(), session, "echo", "x"); got != "echo:x" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestRelayConnectsAgainAfterALostStream(t *testing.T) {
	server, listener := serve(t, SSE, nil)
	session := mustRelay(t, server, nil)
	listener.CloseClientConnections()
	got := ""
	// A call that is under way when the loss is noticed fails; a later one must not.
	for deadline := time.Now().Add(time.Minute); got != "echo:x" && time.Now().Before(deadline); {
		got = answer(t.Context(), session, "echo", "x")
	}
	if got != "echo:x" {
		t.Errorf("got %q", got)
	}
}

func TestRelayNamesTheCauseAndNoSecret(t *testing.T) {
	locked, _ := serve(t, SSE, func(*http.Request) bool { return false })
	locked.URL += "/sse?key=s3cret-s3cret"
	failing, wordy := serverOf(t, HTTP), serverOf(t, HTTP)
	failing.HeadersHelper, wordy.HeadersHelper = "echo s3cret >&2; exit 3", "echo s3cret"
	for cause, server := range map[string]Server{"401 Unauthorized": locked, "exit status 3": failing, "one JSON object": wordy} {
		if _, err := relay(t, server, nil); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	missing := Relayed(Server{Name: "p:s", Transport: Stdio, Command: "no-such-program"}, "c4o")
	if err := Relay(t.Context(), missing.Env[RelayVariable], strings.NewReader(""), io.Discard, io.Discard, nil); err == nil || !strings.Contains(err.Error(), "no-such-program") {
		t.Errorf("got %v", err)
	}
}

func TestHeadersGoToNoOtherOrigin(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	redirecting := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer redirecting.Close()
	_, err := Call(t.Context(), Server{Transport: HTTP, URL: redirecting.URL, Headers: map[string]string{"X-Key": "k"}}, "echo", nil)
	if err == nil || reached.Load() {
		t.Errorf("got %v; the other origin was reached: %v", err, reached.Load())
	}
}

func TestS6_RelayEndsAServerThatIgnoresTheEndOfItsInput(t *testing.T) {
	stubborn := Relayed(Server{Transport: Stdio, Command: "sh", Args: []string{"-c", "echo ready; exec sleep 600"}}, "c4o")
	var out strings.Builder
	if err := Relay(t.Context(), stubborn.Env[RelayVariable], strings.NewReader(""), &out, io.Discard, func(string, []string) {}); err != nil || out.String() != "ready\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestCall(t *testing.T) {
	for _, transport := range []string{Stdio, HTTP, SSE} {
		server := serverOf(t, transport)
		if got, err := Call(t.Context(), server, "echo", map[string]any{"text": "x"}); got != "echo:x" || err != nil {
			t.Errorf("%s: got %q, %v", transport, got, err)
		}
		if _, err := Call(t.Context(), server, "fail", nil); err == nil || !strings.Contains(err.Error(), "as asked") {
			t.Errorf("%s: got %v", transport, err)
		}
	}
	resolved, _, _ := Resolve(serverOf(t, Stdio), vars.Scope{PluginRoot: "/root"}, nil)
	if got, err := Call(t.Context(), resolved, "env", map[string]any{"text": "CLAUDE_PLUGIN_ROOT"}); got != "/root" {
		t.Errorf("got %q, %v", got, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := Call(ctx, resolved, "hang", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
