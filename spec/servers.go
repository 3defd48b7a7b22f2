package spec

import (
	"encoding/json"
	"slices"
	"strings"
)

func (l *loader) readServers() {
	for _, m := range l.definitions("mcpServers", ".mcp.json") {
		server := ServerDefinition{Key: m.key, Fields: map[string]json.RawMessage{}, At: m.at, Keys: m.value.keys()}
		for _, field := range m.value.members {
			server.Fields[field.key] = json.RawMessage(field.value.raw)
		}
		l.plugin.MCPServers = append(l.plugin.MCPServers, server)
	}
	for _, m := range l.definitions("lspServers", ".lsp.json") {
		if server, ok := l.lspServer(m); ok {
			l.plugin.LSPServers = append(l.plugin.LSPServers, server)
		}
	}
}

// definitions gathers one kind of server. In a clash of names the manifest beats
// the default file, which beats the marketplace entry.
func (l *loader) definitions(key, defaultFile string) []member {
	var own, fromEntry []member
	own = l.definitionsIn(key, defaultFile)
	for _, item := range l.manifest.get(key).each() {
		own = append(own, l.declaredDefinitions(key, item)...)
	}
	for _, item := range l.entry.get(key).each() {
		fromEntry = append(fromEntry, l.declaredDefinitions(key, item)...)
	}
	var servers []member
	places := map[string]int{}
	for _, m := range slices.Concat(fromEntry, own) {
		switch i, again := places[m.key]; {
		case m.value.kind != kindMap:
			l.report(CodeInvalidDefinition, m.at, "server %q must be an object, so it is left out", m.key)
		case strings.TrimSpace(m.key) == "" || !printable(m.key):
			l.report(CodeInvalidName, m.at, "%q cannot be a server's name, so the server is left out", m.key)
		case again:
			if string(servers[i].value.json()) != string(m.value.json()) {
				l.report(CodeDuplicateName, servers[i].at, "%s also defines server %q, so this one is left out", m.at.File, m.key)
			}
			servers[i] = m
		default:
			places[m.key] = len(servers)
			servers = append(servers, m)
		}
	}
	return servers
}

func (l *loader) declaredDefinitions(key string, item *node) []member {
	switch {
	case item.kind == kindMap:
		if wrapper := item.member(key); wrapper != nil {
			l.report(CodeLenientFormat, wrapper.at, "Claude Code refuses inline servers that are wrapped in a second %q; c4o reads them", key).
				Fix = "Put the servers directly under the outer key."
		}
		return l.unwrap(item, key)
	case hasExtension(item.text, ".mcpb") || hasExtension(item.text, ".dxt"):
		l.report(CodeIgnoredSetting, item.at, "c4o cannot run a packaged MCP server").Fix = "Unpack it into the plugin and give its command in .mcp.json."
	default:
		if name := l.resolve(key, item); name != "" {
			return l.definitionsIn(key, name)
		}
	}
	return nil
}

func (l *loader) definitionsIn(key, file string) []member {
	if !l.first(key, file) {
		return nil
	}
	return l.unwrap(l.readJSON(file), key)
}

// unwrap returns the servers of an object that holds them bare or under key.
func (r *reader) unwrap(object *node, key string) []member {
	if object.member(key) == nil {
		return slices.DeleteFunc(object.all(), func(m member) bool { return m.key == "$schema" })
	}
	r.unknownKeys(object, "top-level", []string{key, "$schema"})
	return r.object(object, key).all()
}

func (r *reader) lspServer(m member) (LSPServer, bool) {
	object := m.value
	server := LSPServer{
		Key:                   m.key,
		Command:               r.word(object, "command"),
		Args:                  r.texts(object, "args"),
		Env:                   r.textMap(object, "env"),
		ExtensionToLanguage:   r.textMap(object, "extensionToLanguage"),
		InitializationOptions: object.get("initializationOptions").json(),
		Settings:              object.get("settings").json(),
		WorkspaceFolder:       r.word(object, "workspaceFolder"),
		StartupTimeout:        int(r.positive(object, "startupTimeout")),
		At:                    m.at,
		Keys:                  object.keys(),
	}
	if server.Command == "" || len(server.ExtensionToLanguage) == 0 {
		r.report(CodeInvalidDefinition, m.at, `language server %q needs "command" and "extensionToLanguage", so it is left out`, m.key)
		return LSPServer{}, false
	}
	return server, true
}
