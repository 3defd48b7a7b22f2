package bridge

import (
	"cmp"
	"slices"
	"strings"

	"c4o/mcp"
)

// learnServers adds to the known MCP servers. None is forgotten, since a call may outlast its server's entry.
func (b *bridge) learnServers(names []string) {
	b.locked(func() {
		known := slices.Concat(*b.servers.Load(), names)
		slices.Sort(known)
		b.servers.Store(new(slices.Compact(known)))
	})
}

// shortenNames keeps the names of plugins' tools within what providers accept.
func (b *bridge) shortenNames(offered []string, reply *requestReply) {
	for _, name := range offered {
		if len(name) <= mcp.MaxToolName || slices.Contains(reply.Hide, name) {
			continue
		}
		server, tool, found := mcp.SplitHostToolName(name, *b.servers.Load())
		if !found || b.plugins.Load().servers[server] == nil {
			continue
		}
		if reply.Rename == nil {
			reply.Rename = map[string]string{}
		}
		short := mcp.HostToolName(server, mcp.ShortTool(server, tool))
		reply.Rename[name], reply.Hide = short, append(reply.Hide, name)
	}
}

// relayedTools lists a server's tools by their full names, if it runs behind the relay.
func (b *bridge) relayedTools(server string) []string {
	list := *cmp.Or(readText(b.Paths.RelayedTools(mcp.HostToolName(server, ""))), new(string))
	return strings.FieldsFunc(list, func(r rune) bool { return r == '\n' })
}

func (b *bridge) relayedHostNames() (names []string) {
	for server := range b.plugins.Load().servers {
		for _, tool := range b.relayedTools(server) {
			names = append(names, mcp.HostToolName(server, mcp.ShortTool(server, tool)))
		}
	}
	return names
}
