package doctor

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"c4o/cmd/internal/fetch"
	"c4o/hooks/process"
	"c4o/mcp"
	"c4o/spec"
	"c4o/spec/match"
	"c4o/translate"
)

// Programs looks for each program that the plugins' hooks and servers start, and
// for the interpreters of their scripts. It searches this process's PATH.
func Programs(directory string, plugins []translate.Plugin) []Finding {
	found := findings{check: "programs"}
	for i := range plugins {
		found.plugin = plugins[i].Name
		search := programSearch{&found, &plugins[i], directory}
		search.all()
	}
	return found.orOK("every program that a hook or server names is there")
}

type programSearch struct {
	found     *findings
	plugin    *translate.Plugin
	directory string
}

func (s programSearch) all() {
	hooks := slices.Clone(s.plugin.Hooks)
	for _, skill := range s.plugin.Skills {
		hooks = append(hooks, skill.Hooks...)
	}
	for _, hook := range hooks {
		s.hook(hook)
	}
	for _, server := range s.plugin.MCPServers {
		if server.Transport == mcp.Stdio {
			s.program(Problem, "the MCP server "+server.Name, server.Command)
		}
		s.script("the MCP server "+server.Name, server.HeadersHelper)
	}
	for _, server := range s.plugin.LSPServers {
		s.program(Problem, "the language server "+server.Key, server.Command)
	}
	// In a plugin that runs nothing, a package.json is its author's own business.
	if program := fetch.PendingInstaller(s.plugin.Root); program != "" && len(hooks)+len(s.plugin.MCPServers)+len(s.plugin.Executables) > 0 {
		s.found.add(Warning, fmt.Sprintf("Run '%s' in %s.", program, s.plugin.Root), "its Node dependencies are not installed")
	}
}

func (s programSearch) hook(hook spec.Hook) {
	if hook.ExecForm {
		s.program(Problem, "a hook", hook.Command)
	} else {
		s.script("a hook", hook.Command)
	}
}

var shellBuiltins = strings.Fields(`. : [ [[ alias break builtin cd command continue declare echo eval exit export false getopts hash let
	local printf pwd read readonly return set shift shopt source test trap true type ulimit umask unset wait`)

func (s programSearch) script(user, text string) {
	parts, _ := match.SplitShell(text) // "c4o check" reports what a shell cannot read
	// A text with alternatives may well get by without one of its programs.
	status := Problem
	if strings.Contains(text, "||") || strings.Contains(text, "command -v") || strings.Contains(text, "which ") {
		status = Warning
	}
	for _, part := range parts {
		words := part.Words
		if len(words) > 0 && words[0] == "exec" {
			words = words[1:]
		}
		if len(words) > 0 && !slices.Contains(shellBuiltins, words[0]) && !strings.Contains(text, words[0]+"()") {
			s.program(status, user, words[0])
		}
	}
}

// expand fills in the path variables. Nothing else is expanded, so no secret can reach a finding.
func (s programSearch) expand(word string) (expanded string, known bool) {
	folders := map[string]string{"CLAUDE_PLUGIN_ROOT": s.plugin.Root, "CLAUDE_PROJECT_DIR": s.directory}
	known = word != "" && !strings.ContainsAny(word, "`(~")
	expanded = os.Expand(word, func(name string) string {
		known = known && folders[name] != ""
		return folders[name]
	})
	return expanded, known
}

func (s programSearch) program(status Status, user, word string) {
	name, known := s.expand(word)
	switch {
	case !known || name == "c4o": // c4o's own copy is on every plugin's PATH
	case filepath.Base(name) == name:
		if _, err := process.LookPath(name, nil); err != nil {
			s.found.add(status, fmt.Sprintf("Install %s, or add its folder to the PATH that OpenCode starts with.", name), "%s needs %s, which is not on PATH", user, name)
		}
	case filepath.IsAbs(name):
		s.file(status, user, name)
	}
}

func (s programSearch) file(status Status, user, name string) {
	file, err := os.Open(name)
	if err != nil {
		s.found.add(status, "Install it, or tell the plugin's author.", "%s needs %s, which does not exist", user, name)
		return
	}
	defer file.Close()
	if _, err := exec.LookPath(name); err != nil && runtime.GOOS != "windows" {
		s.found.add(status, "Run 'chmod +x' on it, and tell the plugin's author.", "%s runs %s, which is not executable", user, name)
	}
	first, _ := bufio.NewReader(file).ReadSlice('\n')
	line, isScript := strings.CutPrefix(string(first), "#!")
	words := slices.DeleteFunc(strings.Fields(line), func(word string) bool {
		return filepath.Base(word) == "env" || strings.HasPrefix(word, "-") || strings.Contains(word, "=")
	})
	switch {
	case !isScript || len(words) == 0 || runtime.GOOS == "windows":
	case strings.HasSuffix(line, "\r\n"):
		s.found.add(status, "Save it with LF line ends.", "%s runs %s, whose first line ends in CRLF, so it cannot start", user, name)
	default:
		if _, err := exec.LookPath(words[0]); err != nil {
			s.found.add(status, fmt.Sprintf("Install %s.", words[0]), "%s runs %s, which needs %s", user, name, words[0])
		}
	}
}
