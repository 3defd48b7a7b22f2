package translate

import (
	"maps"
	"path/filepath"
	"strings"
)

// Call is a tool call in Claude's terms.
type Call struct {
	Tool  string
	Input map[string]any
}

// Place is where a call's relative paths start.
type Place struct {
	Dir, Home string
	// Project is the folder that the host opened, and RealProject is where its links lead.
	Project, RealProject string
}

// WorkdirField is where both hosts keep a shell call's working folder.
const WorkdirField = "workdir"

// builtInAgents gives the hosts' name for each of Claude's own agents.
var builtInAgents = [][2]string{{"general-purpose", "general"}, {"Explore", "explore"}, {"Plan", "explore"}}

// HostAgent is the hosts' name for an agent that Claude's text may name.
func HostAgent(name string) string { return swapAgent(name, 0, 1) }

// ClaudeAgent undoes HostAgent.
func ClaudeAgent(name string) string { return swapAgent(name, 1, 0) }

func swapAgent(name string, from, to int) string {
	for _, pair := range builtInAgents {
		if pair[from] == name {
			return pair[to]
		}
	}
	return name
}

// Abs resolves a path as the hosts' file tools do. A file of the project has one
// spelling, so that a rule such as "Edit(src/**)" cannot miss it.
func (p Place) Abs(path string) string {
	path = p.join(path)
	if p.RealProject != p.Project {
		if relative, err := filepath.Rel(p.RealProject, path); err == nil && filepath.IsLocal(relative) {
			return filepath.Join(p.Project, relative)
		}
	}
	return path
}

func (p Place) join(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found || path == "~" {
		return filepath.Join(p.Home, strings.TrimPrefix(rest, "~"))
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Dir, path)
}

// Text returns an input field that should be a string.
func (c Call) Text(field string) string {
	text, _ := c.Input[field].(string)
	return text
}

// Writes reports whether the call changes the file at its file_path.
func (c Call) Writes() bool { return c.Tool == "Write" || c.Tool == "Edit" }

// ClaudeCall words a host's input as Claude's hooks expect it. A field that
// Claude's tool lacks keeps its name. The working folder is left out: only a
// validated one may enter (A).
func (t Tool) ClaudeCall(host Host, input map[string]any, place Place) Call {
	call := Call{t.Claude, make(map[string]any, len(input)+1)}
	maps.Copy(call.Input, input)
	for claudeField, hostField := range t.On(host).Fields {
		// The host ignores a field under Claude's name, so hooks must not judge by it.
		delete(call.Input, claudeField)
		move(call.Input, hostField, claudeField)
	}
	for _, field := range []string{"file_path", "path"} {
		if path := call.Text(field); path != "" {
			call.Input[field] = place.Abs(path)
		}
	}
	switch t.Claude {
	case "Bash":
		delete(call.Input, WorkdirField)
		delete(call.Input, "cwd")
	case "Edit":
		call.Input["replace_all"] = call.Input["replace_all"] == true
	case "Grep":
		negate(call.Input, "caseSensitive", "-i")
	case "Agent":
		call.Input["subagent_type"] = ClaudeAgent(call.Text("subagent_type"))
	}
	return call
}

// HostInput undoes ClaudeCall for a hook's updatedInput, which can neither set
// nor lose the original's working folder (A).
func (t Tool) HostInput(host Host, updated, original map[string]any) map[string]any {
	input := maps.Clone(updated)
	switch t.Claude {
	case "Bash":
		delete(input, WorkdirField)
		delete(input, "cwd")
		if workdir, present := original[WorkdirField]; present {
			input[WorkdirField] = workdir
		}
	case "Grep":
		negate(input, "-i", "caseSensitive")
	case "Agent":
		input["subagent_type"] = HostAgent(Call{Input: input}.Text("subagent_type"))
	}
	for claudeField, hostField := range t.On(host).Fields {
		move(input, claudeField, hostField)
	}
	return input
}

func move(input map[string]any, from, to string) {
	if value, present := input[from]; present {
		delete(input, from)
		input[to] = value
	}
}

func negate(input map[string]any, from, to string) {
	if value, isBool := input[from].(bool); isBool {
		delete(input, from)
		input[to] = !value
	}
}
