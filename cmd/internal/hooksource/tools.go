package hooksource

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"c4o/hooks"
	"c4o/mcp"
	"c4o/translate"
)

// ToolCaller serves mcp_tool handlers from the plugins' own servers. The
// sources are those that Sources made of the plugins.
func ToolCaller(plugins []translate.Plugin, sources []hooks.Source, environ []string) func(context.Context, string, string, map[string]any) (string, error) {
	return func(ctx context.Context, name, tool string, input map[string]any) (string, error) {
		env := map[string]string{}
		for _, entry := range environ {
			key, value, _ := strings.Cut(entry, "=")
			env[key] = value
		}
		for i, plugin := range plugins {
			for _, server := range plugin.MCPServers {
				if mcp.HostServerName(server.Name) != mcp.HostServerName(name) {
					continue
				}
				resolved, notices, ok := mcp.Resolve(server, sources[i].Scope, env)
				if !ok {
					return "", errors.New(strings.Join(notices, " "))
				}
				return mcp.Call(ctx, resolved, tool, input)
			}
		}
		return "", fmt.Errorf("no installed plugin has the MCP server %q", name)
	}
}
