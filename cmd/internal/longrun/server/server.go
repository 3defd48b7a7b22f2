// Package server is longrun's MCP server: the two tools that a model has.
package server

import (
	"context"
	"encoding/json"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/loaded"
	"c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/ticket"
	"c4o/cmd/internal/version"
)

// Server answers for one project.
type Server struct {
	Home   string // paths.Paths.Longrun()
	Folder string // where the host was opened
	// Patience is how long a call waits for a check. Clients may give up after 60 seconds.
	Patience time.Duration

	mutex   sync.Mutex
	pending map[string]*verification
}

// DefaultPatience leaves a margin under the clients' limit.
const DefaultPatience = 45 * time.Second

// Serve speaks MCP on two streams until the client goes away.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	started := time.Now()
	ticket.Prune(s.Home)
	server := mcp.NewServer(&mcp.Implementation{Name: plugin.Name, Version: version.String()}, nil)
	var names []string
	for _, tool := range tools() {
		server.AddTool(tool, s.handle)
		names = append(names, tool.Name)
	}
	var announce sync.Once
	var withdraw func()
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				announce.Do(func() {
					// Without a record only "doctor --live" suffers, and it says so.
					withdraw, _ = loaded.Announce(s.Home, loaded.Record{Client: clientOf(request), Tools: names, Test: testing.Testing(), Started: started})
				})
			}
			return next(ctx, method, request)
		}
	})
	err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: keepOpen{out}})
	if announce.Do(func() {}); withdraw != nil {
		withdraw()
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }

func clientOf(request mcp.Request) string {
	if session, ok := request.GetSession().(*mcp.ServerSession); ok {
		if params := session.InitializeParams(); params != nil && params.ClientInfo != nil {
			return params.ClientInfo.Name + " " + params.ClientInfo.Version
		}
	}
	return "a host"
}

func (s *Server) handle(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	answer, err := s.answer(ctx, request)
	text, isText := answer.(string)
	if err != nil {
		text = refusal.From(err).ForModel()
	} else if !isText {
		text = string(digest.Compact(answer))
	}
	return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
}

func (s *Server) answer(ctx context.Context, request *mcp.CallToolRequest) (any, error) {
	c := &call{Server: s}
	if len(request.Params.Arguments) > 0 {
		if err := json.Unmarshal(request.Params.Arguments, &c.raw); err != nil {
			return nil, invalid("the arguments are not an object")
		}
		if err := json.Unmarshal(request.Params.Arguments, &c.arguments); err != nil {
			return nil, invalid("offset and limit are whole numbers, and the other arguments are text: %v", err)
		}
	}
	if request.Params.Name == plugin.VerifyTool {
		c.Action = "verify"
	}
	if token := request.Params.GetProgressToken(); token != nil {
		c.progress = func(waited time.Duration) {
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: waited.Seconds(), Message: "the check is running"})
		}
	}
	return c.run(ctx)
}

func invalid(format string, args ...any) error {
	return refusal.New("INVALID_ARGUMENTS", format, args...).Either("Correct that and call again. Action help lists the arguments.")
}
