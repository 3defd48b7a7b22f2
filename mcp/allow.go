package mcp

import (
	"errors"
	"slices"
	"strings"
)

// ParseAllow reads one mcpAllow entry, "server:tool" or "server:*", and returns
// it with the server's name on the host (G). keys are the plugin's own servers.
func ParseAllow(entry, plugin string, keys []string) (string, error) {
	server, tool := SplitAllow(strings.TrimSpace(entry))
	switch {
	case strings.ContainsAny(tool, "()") || strings.HasSuffix(strings.TrimSpace(entry), ")"):
		return "", errors.New("takes no (...) pattern")
	case server == "" || strings.Contains(server, "*"):
		return "", errors.New("names no server")
	case tool == "":
		return "", errors.New("names no tool")
	case tool != "*" && strings.Contains(tool, "*"):
		return "", errors.New("has a * inside the tool's name")
	case slices.Contains(keys, server):
		server = plugin + ":" + server
	}
	return server + ":" + tool, nil
}

// SplitAllow cuts an mcpAllow entry at its last colon.
func SplitAllow(entry string) (server, tool string) {
	at := strings.LastIndexByte(entry, ':')
	return strings.TrimSpace(entry[:max(at, 0)]), strings.TrimSpace(entry[at+1:])
}

// Allows reports whether parsed mcpAllow entries cover a tool, which may come
// under its own name, the host's spelling of that, or its ShortTool.
func Allows(entries []string, server, tool string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		allowedServer, allowedTool := SplitAllow(entry)
		return HostToolName(allowedServer, "") == HostToolName(server, "") &&
			(allowedTool == "*" || identifier(ShortTool(server, allowedTool)) == identifier(ShortTool(server, tool)))
	})
}
