package mcp

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// MaxToolName is the longest tool name that model providers accept.
const MaxToolName = 64

const (
	digestLength = 8
	// maxServerName leaves room for a readable stump of every tool's name.
	maxServerName = MaxToolName - len("_") - digestLength - 8
)

// HostServerName is the name under which a plugin's server is registered on the
// host. That is Server.Name, unless it is so long that no tool name would fit.
func HostServerName(server string) string {
	if !strings.Contains(server, ":") || len(identifier(server)) <= maxServerName {
		return server
	}
	return shorten(identifier(server), maxServerName)
}

// HostToolName is what OpenCode calls a server's tool. The server is a
// Server.Name or one of the user's own.
func HostToolName(server, tool string) string {
	return identifier(HostServerName(server)) + "_" + identifier(tool)
}

// ClaudeToolName is what hooks and Claude's rules call a server's tool.
func ClaudeToolName(server, tool string) string {
	return ClaudeServerName(server) + "__" + identifier(tool)
}

// ClaudeServerName is the name that stands for all of a server's tools in Claude's rules.
func ClaudeServerName(server string) string {
	if strings.Contains(server, ":") {
		server = "plugin:" + server
	}
	return "mcp__" + identifier(server)
}

// ShortTool gives the name under which to offer a tool, so that its
// HostToolName is at most MaxToolName long. Most names come back unchanged.
func ShortTool(server, tool string) string {
	room := MaxToolName - len(HostToolName(server, ""))
	if len(identifier(tool)) <= room || room <= digestLength {
		return tool
	}
	return shorten(identifier(tool), room)
}

// FullTool undoes ShortTool, given the names that the server itself lists.
func FullTool(server, short string, tools []string) string {
	for _, tool := range tools {
		if ShortTool(server, tool) == short {
			return tool
		}
	}
	return short
}

// SplitHostToolName undoes HostToolName, given the servers that the host has.
// The longest name wins, so that "db" does not claim the tools of "db_admin".
func SplitHostToolName(name string, servers []string) (server, tool string, ok bool) {
	for _, candidate := range servers {
		if rest, found := strings.CutPrefix(name, HostToolName(candidate, "")); found && (!ok || len(rest) < len(tool)) {
			server, tool, ok = candidate, rest, true
		}
	}
	return server, tool, ok
}

func shorten(name string, length int) string {
	sum := sha256.Sum256([]byte(name))
	return name[:length-digestLength-1] + "_" + hex.EncodeToString(sum[:])[:digestLength]
}

func identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}
