package bridge

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"c4o/hooks"
	"c4o/mcp"
	"c4o/translate"
)

// call is a tool call under way. Once it is open, bridge.mu guards Input and the last three fields.
type call struct {
	callEvent
	action  string           // what the host's permission rules call it
	views   []translate.Call // in Claude's terms: one, or one for each file of a patch
	patch   translate.Patch
	server  string // for an MCP tool
	workdir string // where a shell command will run
	skill   *invocation
	before  []*string // each view's file, for PostToolUse
	started time.Time

	claimed  bool     // its result has come
	approved bool     // by a hook, a grant or the user, so it needs no prompt
	notes    []string // context to follow the result
}

// malformedCall is the tool through which OpenCode 1 tells the model of a call that it could not make.
const malformedCall = "invalid"

func (b *bridge) place() translate.Place {
	home, _ := os.UserHomeDir() // without one, the host cannot expand "~" either
	return translate.Place{Dir: b.Directory, Home: home, Project: b.Directory, RealProject: b.realDirectory}
}

// describe fills in the call's views from its input.
func (b *bridge) describe(c *call) {
	input := object(c.Input)
	if input == nil {
		input = object{}
	}
	row, builtIn := translate.ToolOf(b.Host, c.Tool)
	switch {
	case builtIn:
		c.action, c.views = row.On(b.Host).Action, []translate.Call{row.ClaudeCall(b.Host, input, b.place())}
		if row.Claude == "Bash" {
			b.describeWorkdir(c)
		}
	case c.Tool == translate.PatchTools[b.Host]:
		c.action, c.views = "edit", nil
		c.patch = translate.ParsePatch(b.Host, translate.Call{Input: input}.Text(translate.PatchField), b.place())
		for _, file := range c.patch {
			if file.Deletes() {
				file.Input["old_string"] = *cmp.Or(readText(file.Text("file_path")), new(string))
			}
			c.views = append(c.views, file.Call)
		}
	case b.Host == translate.V1 && c.Tool == malformedCall:
		c.views = nil
	default:
		name := c.Tool
		if server, tool, found := mcp.SplitHostToolName(c.Tool, *b.servers.Load()); found {
			if len(c.Tool) == mcp.MaxToolName {
				tool = mcp.FullTool(server, tool, b.relayedTools(server))
			}
			c.server, name = b.plugins.Load().claudeName(server, tool)
		}
		c.action, c.views = c.Tool, []translate.Call{{Tool: name, Input: input}}
	}
}

// describeWorkdir holds invariant A.
func (b *bridge) describeWorkdir(c *call) {
	written, _ := c.Input[translate.WorkdirField].(string)
	c.workdir = b.Directory
	if written == "" {
		return
	}
	c.workdir = b.place().Abs(written)
	resolved, err := filepath.EvalSymlinks(c.workdir)
	if err != nil || !isFolder(resolved) {
		return
	}
	c.workdir = resolved
	if !strings.ContainsAny(written, "$`") && within(b.realDirectory, resolved) {
		c.views[0].Input["cwd"] = resolved
	}
}

// hookInput is the payload that the tool events share.
func (c *call) hookInput(event string, view translate.Call, fields object) hooks.Input {
	if c.server != "" {
		if fields == nil {
			fields = object{}
		}
		source := "user"
		if strings.HasPrefix(view.Tool, "mcp__plugin_") {
			source = "plugin"
		}
		fields["mcp_server"] = object{"name": c.server, "source": source}
	}
	return hooks.Input{Event: event, Cwd: c.workdir, ToolName: view.Tool, ToolInput: view.Input, ToolUseID: c.ID, Fields: fields}
}

// resources names what the call touches, as the host's rules would.
func (b *bridge) resources(c *call) []string {
	var names []string
	for _, view := range c.views {
		name := cmp.Or(view.Text("command"), view.Text("url"), view.Text("pattern"), view.Text("skill"), view.Text("query"))
		if path := view.Text("file_path"); path != "" {
			name = path
			if relative, err := filepath.Rel(b.Directory, path); err == nil && filepath.IsLocal(relative) {
				name = filepath.ToSlash(relative)
			}
		}
		if _, builtIn := translate.ClaudeTool(view.Tool); !builtIn {
			name = ""
		}
		names = append(names, cmp.Or(name, translate.HostAgent(view.Text("subagent_type")), "*"))
	}
	return names
}

func (b *bridge) open(s *session, c *call) { b.locked(func() { s.calls = append(s.calls, c) }) }

func (b *bridge) close(s *session, c *call) {
	b.locked(func() { s.calls = slices.DeleteFunc(s.calls, func(other *call) bool { return other == c }) })
}

// openCalls lists the calls under an id. Inside Code Mode they all share the script's.
func (b *bridge) openCalls(s *session, id string) (calls []*call) {
	b.locked(func() {
		for _, c := range s.calls {
			if c.ID == id {
				calls = append(calls, c)
			}
		}
	})
	return calls
}
