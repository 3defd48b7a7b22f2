package mcp

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"c4o/vars"
)

// Resolve expands a server's placeholders, in memory only (I-4, E), and gives
// its process the path variables (F). The notices are for the user. A server
// that cannot work, such as one that lacks a required option, is not ok.
func Resolve(server Server, scope vars.Scope, env map[string]string) (resolved Server, notices []string, ok bool) {
	var unset []string
	expand := func(text string) string {
		expanded, missing := scope.WithEnv(text, env)
		unset = append(unset, missing...)
		return expanded
	}
	resolved = server.mapTexts(expand)
	for _, variable := range scope.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if _, given := resolved.Env[name]; !given {
			resolved.Env[name] = value
		}
	}
	if server.HeadersHelper != "" {
		script, values := scope.Shell(server.HeadersHelper)
		resolved.HeadersHelper = script
		for _, variable := range values {
			name, value, _ := strings.Cut(variable, "=")
			resolved.Env[name] = value
		}
	}
	if resolved.Cwd != "" && !filepath.IsAbs(resolved.Cwd) {
		resolved.Cwd = filepath.Join(scope.ProjectDir, resolved.Cwd)
	}
	slices.Sort(unset)
	notices, ok = explainUnset(server, slices.Compact(unset))
	if ok && (resolved.Transport == Stdio && resolved.Command == "" || resolved.Transport != Stdio && !isWebURL(resolved.URL)) {
		// The expanded text is not quoted here: it may hold a secret.
		notices = append(notices, fmt.Sprintf("MCP server %s is left out: %q does not expand to a command or a web address. Set what it names.",
			server.Name, server.Command+server.URL))
		ok = false
	}
	return resolved, notices, ok
}

func explainUnset(server Server, unset []string) (notices []string, ok bool) {
	plugin := strings.TrimSuffix(server.Name, ":"+server.Key)
	var variables []string
	for _, name := range unset {
		if key, isOption := strings.CutPrefix(name, vars.OptionPrefix); isOption {
			notices = append(notices, fmt.Sprintf("MCP server %s is left out: it needs the option %q. Run: c4o config set %s.%s",
				server.Name, key, plugin, key))
		} else {
			variables = append(variables, "${"+name+"}")
		}
	}
	ok = len(notices) == 0
	if len(variables) > 0 {
		notices = append(notices, fmt.Sprintf("MCP server %s uses %s, which OpenCode's environment lacks. Export it and restart OpenCode; "+
			"OpenCode 2's background service keeps its first environment, so run `opencode service stop` first.",
			server.Name, strings.Join(variables, " and ")))
	}
	return notices, ok
}

// mapTexts copies the server with every text that takes placeholders passed through change.
func (s Server) mapTexts(change func(string) string) Server {
	values := func(old map[string]string) map[string]string {
		changed := make(map[string]string, len(old))
		for name, value := range old {
			changed[name] = change(value)
		}
		return changed
	}
	s.Command, s.Cwd, s.URL = change(s.Command), change(s.Cwd), change(s.URL)
	s.Env, s.Headers = values(s.Env), values(s.Headers)
	s.Args = slices.Clone(s.Args)
	for i, arg := range s.Args {
		s.Args[i] = change(arg)
	}
	if s.OAuth != nil {
		oauth := *s.OAuth
		for _, field := range []*string{&oauth.ClientID, &oauth.ClientSecret, &oauth.Scope, &oauth.RedirectURI, &oauth.MetadataURL} {
			*field = change(*field)
		}
		s.OAuth = &oauth
	}
	return s
}
