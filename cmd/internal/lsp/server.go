// Package lsp runs plugins' language servers for a host that has none, and
// reports the diagnostics that an edit brought.
package lsp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"c4o/spec"
	"c4o/vars"
)

const defaultStartupTimeout = time.Minute

// Server is a language server with its placeholders expanded. It may hold
// secrets, so it is never written to disk (I-4).
type Server struct {
	Key                   string
	Command               string
	Args                  []string
	Env                   map[string]string // added to the inherited environment
	ExtensionToLanguage   map[string]string
	InitializationOptions json.RawMessage
	Settings              json.RawMessage
	WorkspaceFolder       string // empty is the project
	StartupTimeout        time.Duration
	Unset                 []string // the variables and required options that had no value
}

// Resolve expands a definition with the whole environment (I-4), and adds the plugin's path variables (F).
func Resolve(definition spec.LSPServer, scope vars.Scope, env map[string]string) Server {
	var unset []string
	expand := func(text string) string {
		expanded, missing := scope.WithEnv(text, env)
		unset = append(unset, missing...)
		return expanded
	}
	server := Server{
		Key:                   definition.Key,
		Command:               expand(definition.Command),
		Env:                   map[string]string{},
		ExtensionToLanguage:   map[string]string{},
		InitializationOptions: expandJSON(definition.InitializationOptions, expand),
		Settings:              expandJSON(definition.Settings, expand),
		WorkspaceFolder:       expand(definition.WorkspaceFolder),
		StartupTimeout:        cmp.Or(time.Duration(max(definition.StartupTimeout, 0))*time.Millisecond, defaultStartupTimeout),
	}
	for _, argument := range definition.Args {
		server.Args = append(server.Args, expand(argument))
	}
	for _, entry := range scope.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		server.Env[name] = value
	}
	for name, value := range definition.Env {
		server.Env[name] = expand(value)
	}
	for extension, language := range definition.ExtensionToLanguage {
		server.ExtensionToLanguage["."+strings.TrimPrefix(extension, ".")] = language
	}
	slices.Sort(unset)
	server.Unset = slices.Compact(unset)
	return server
}

func expandJSON(raw json.RawMessage, expand func(string) string) json.RawMessage {
	var value any
	if !strings.Contains(string(raw), "${") || json.Unmarshal(raw, &value) != nil {
		return raw
	}
	expanded, _ := json.Marshal(vars.InStrings(value, expand))
	return expanded
}

// language is empty for a file that is not this server's.
func (s Server) language(path string) string {
	extension := filepath.Ext(path)
	return cmp.Or(s.ExtensionToLanguage[extension], s.ExtensionToLanguage[strings.ToLower(extension)])
}
