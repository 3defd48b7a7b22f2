package mcp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"c4o/vars"
)

// Call calls one tool of a resolved server, on a connection of its own, and
// returns the text of the answer. A local server is started for the call and ended after it.
func Call(ctx context.Context, resolved Server, tool string, input map[string]any) (string, error) {
	text, err := call(ctx, resolved, tool, input)
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("MCP server %s: %w", resolved.Name, ctx.Err())
	}
	return text, resolved.explain(err)
}

func call(ctx context.Context, server Server, tool string, input map[string]any) (string, error) {
	transport := server.remoteTransport(newHeaderTransport(server))
	if server.Cwd == "" {
		server.Cwd = server.Env[vars.ProjectDirName]
	}
	if server.Transport == Stdio {
		command := server.command(ctx, server.Command, server.Args...)
		isolate(command)
		defer func() {
			if command.Process != nil {
				_ = command.Cancel() // usually nothing is left to end
			}
		}()
		transport = &sdk.CommandTransport{Command: command, TerminateDuration: stopGrace / 10}
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "c4o", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	if input == nil {
		input = map[string]any{}
	}
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: input})
	if err != nil {
		return "", err
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*sdk.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	if result.IsError {
		return "", fmt.Errorf("its tool %s failed: %s", tool, strings.Join(texts, "\n"))
	}
	return strings.Join(texts, "\n"), nil
}
