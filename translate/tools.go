package translate

import "slices"

// Tool is one row of the table of tools: a tool of Claude's and the host tool
// that does its job.
type Tool struct {
	Claude  string
	Aliases []string // other names that Claude Code takes for it
	V2, V1  HostTool
}

// HostTool is a host's side of a row. An empty Name means that the host lacks the tool.
type HostTool struct {
	Name   string
	Action string            // what the host's permission rules call it
	Fields map[string]string // Claude's input field to the host's, where they differ
}

// PatchTools edit many files in one call, and stand for both Edit and Write.
var PatchTools = map[Host]string{V2: "patch", V1: "apply_patch"}

// CodeModeTool runs a script on OpenCode 2; the calls inside it are judged one by one.
const CodeModeTool = "execute"

type fields = map[string]string

// Tools is the one table of tools and fields.
var Tools = []Tool{
	{Claude: "Bash",
		V2: HostTool{"shell", "shell", fields{"run_in_background": "background"}},
		V1: HostTool{"bash", "bash", nil}},
	{Claude: "Read",
		V2: HostTool{"read", "read", fields{"file_path": "path"}},
		V1: HostTool{"read", "read", fields{"file_path": "filePath"}}},
	{Claude: "Write",
		V2: HostTool{"write", "edit", fields{"file_path": "path"}},
		V1: HostTool{"write", "edit", fields{"file_path": "filePath"}}},
	{Claude: "Edit",
		V2: HostTool{"edit", "edit", fields{"file_path": "path", "old_string": "oldString", "new_string": "newString", "replace_all": "replaceAll"}},
		V1: HostTool{"edit", "edit", fields{"file_path": "filePath", "old_string": "oldString", "new_string": "newString", "replace_all": "replaceAll"}}},
	{Claude: "Glob",
		V2: HostTool{"glob", "glob", nil},
		V1: HostTool{"glob", "glob", nil}},
	{Claude: "Grep",
		V2: HostTool{"grep", "grep", fields{"glob": "include", "head_limit": "limit"}},
		V1: HostTool{"grep", "grep", fields{"glob": "include"}}},
	{Claude: "WebFetch",
		V2: HostTool{"webfetch", "webfetch", nil},
		V1: HostTool{"webfetch", "webfetch", nil}},
	{Claude: "WebSearch",
		V2: HostTool{"websearch", "websearch", nil},
		V1: HostTool{"websearch", "websearch", nil}},
	{Claude: "Agent", Aliases: []string{"Task"},
		V2: HostTool{"subagent", "subagent", fields{"subagent_type": "agent", "run_in_background": "background"}},
		V1: HostTool{"task", "task", nil}},
	{Claude: "Skill",
		V2: HostTool{"skill", "skill", fields{"skill": "id"}},
		V1: HostTool{"skill", "skill", fields{"skill": "name"}}},
	{Claude: "AskUserQuestion",
		V2: HostTool{"question", "question", nil},
		V1: HostTool{"question", "question", nil}},
	{Claude: "TodoWrite",
		V2: HostTool{"todowrite", "todowrite", nil},
		V1: HostTool{"todowrite", "todowrite", nil}},
	{Claude: "LSP",
		V1: HostTool{"lsp", "lsp", nil}},
}

// On returns the row's side for host.
func (t Tool) On(host Host) HostTool {
	if host == V1 {
		return t.V1
	}
	return t.V2
}

// ClaudeTool finds the row for one of Claude's tool names.
func ClaudeTool(name string) (Tool, bool) {
	return findTool(func(t Tool) bool { return t.Claude == name || slices.Contains(t.Aliases, name) })
}

// ToolOf finds the row for one of a host's tool names.
func ToolOf(host Host, name string) (Tool, bool) {
	return findTool(func(t Tool) bool { return name != "" && t.On(host).Name == name })
}

func findTool(wanted func(Tool) bool) (Tool, bool) {
	if i := slices.IndexFunc(Tools, wanted); i >= 0 {
		return Tools[i], true
	}
	return Tool{}, false
}
