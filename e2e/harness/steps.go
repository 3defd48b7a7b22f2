package harness

// Step is one answer of the scripted model. Once a script runs out, the model says "done".
type Step struct {
	text   string
	calls  []call
	status int
	tokens int
	before func(Request)
}

type call struct {
	tool  string
	input Object
	child []Step
}

// Say answers with text, which ends the turn.
func Say(text string) Step { return Step{text: text} }

// Fail answers with an HTTP error.
func Fail(status int) Step { return Step{status: status} }

// After runs do when the request for this step arrives, while the host waits mid-turn.
func (s Step) After(do func(Request)) Step {
	s.before = do
	return s
}

// FillingTheContext reports so many tokens with the answer that the host compacts by itself.
func (s Step) FillingTheContext() Step {
	s.tokens = 2 * contextLimit
	return s
}

// Together makes the steps' tool calls in one answer.
func Together(steps ...Step) Step {
	var all Step
	for _, step := range steps {
		all.calls = append(all.calls, step.calls...)
	}
	return all
}

// Call calls a tool, in the spelling of the table below. Other names and keys go out as they are.
func Call(tool string, input Object) Step { return Step{calls: []call{{tool: tool, input: input}}} }

// Bash runs a shell command.
func Bash(command string) Step { return Call("Bash", Object{"command": command}) }

// Read reads a file.
func Read(path string) Step { return Call("Read", Object{"path": path}) }

// Write writes a file.
func Write(path, content string) Step { return Call("Write", Object{"path": path, "content": content}) }

// Edit replaces text in a file.
func Edit(path, old, replacement string) Step {
	return Call("Edit", Object{"path": path, "oldString": old, "newString": replacement})
}

// Patch applies the lines between "*** Begin Patch" and "*** End Patch". It needs PatchModel.
func Patch(lines string) Step {
	return Call("Patch", Object{"patchText": "*** Begin Patch\n" + lines + "\n*** End Patch"})
}

// Skill calls a skill or a command.
func Skill(name, args string) Step {
	input := Object{"name": name}
	if args != "" {
		input["args"] = args
	}
	return Call("Skill", input)
}

// Agent starts a subagent, which then follows the child steps.
func Agent(name, prompt string, child ...Step) Step {
	step := Call("Agent", Object{"agent": name, "description": "a task", "prompt": prompt})
	step.calls[0].child = child
	return step
}

// Code runs JavaScript in OpenCode 2's Code Mode.
func Code(source string) Step { return Call("execute", Object{"code": source}) }

// spelling is a tool's name on one host, and the input keys that differ there.
type spelling struct {
	name string
	keys map[string]string
}

// spellings is kept apart from the product's table, so that a mistake there cannot cancel out.
var spellings = map[string]struct{ v1, v2 spelling }{
	"Bash":     {spelling{name: "bash"}, spelling{name: "shell"}},
	"Read":     {spelling{"read", map[string]string{"path": "filePath"}}, spelling{name: "read"}},
	"Write":    {spelling{"write", map[string]string{"path": "filePath"}}, spelling{name: "write"}},
	"Edit":     {spelling{"edit", map[string]string{"path": "filePath"}}, spelling{name: "edit"}},
	"Patch":    {spelling{name: "apply_patch"}, spelling{name: "patch"}},
	"Glob":     {spelling{name: "glob"}, spelling{name: "glob"}},
	"Grep":     {spelling{name: "grep"}, spelling{name: "grep"}},
	"WebFetch": {spelling{name: "webfetch"}, spelling{name: "webfetch"}},
	"Skill":    {spelling{name: "skill"}, spelling{"skill", map[string]string{"name": "id"}}},
	"Agent":    {spelling{"task", map[string]string{"agent": "subagent_type"}}, spelling{name: "subagent"}},
}

func (h *Host) spelling(tool string) spelling {
	both, known := spellings[tool]
	switch {
	case !known:
		return spelling{name: tool}
	case h == V1:
		return both.v1
	default:
		return both.v2
	}
}

// Tool returns the host's name for a tool of the table.
func (h *Host) Tool(tool string) string { return h.spelling(tool).name }

func (s spelling) input(neutral Object) Object {
	input := Object{}
	for key, value := range neutral {
		if renamed, ok := s.keys[key]; ok {
			key = renamed
		}
		input[key] = value
	}
	return input
}
