package spec

import (
	"cmp"
	"path"
	"strings"
)

func (l *loader) readAgents() {
	if l.manifest.get("agents") == nil {
		l.walk("agents", ".md", nil, l.addAgent)
	}
	for _, item := range l.declared("agents") {
		switch name := l.resolve("agents", item); {
		case name == "":
		case l.typeOf(name) == folder:
			l.report(CodeLenientFormat, item.at, `Claude Code refuses a plugin with a folder in "agents"; c4o reads the files in it`).
				Fix = "List each .md file, or remove the key to use agents/."
			l.walk(name, ".md", nil, l.addAgent)
		case l.isMarkdown("agents", name, item):
			l.addAgent(name, path.Base(name))
		}
	}
}

func (l *loader) addAgent(file, relative string) {
	if !l.first("agent", file) {
		return
	}
	doc, ok := l.readMarkdown(file)
	if !ok {
		return
	}
	fields := doc.fields
	folders, base := path.Split(relative)
	name := cmp.Or(strings.TrimPrefix(l.setting(fields, "name"), l.plugin.Name+":"), componentName(base))
	agent := Agent{
		Name:        l.fullName(strings.ReplaceAll(folders, "/", ":") + name),
		File:        file,
		Body:        doc.body,
		BodyAt:      doc.bodyAt,
		Description: l.prose(fields, "description"),
		Model:       l.setting(fields, "model"),
		Color:       l.color(fields),
		MaxTurns:    int(l.positive(fields, "maxTurns")),
		Skills:      l.words(fields, "skills"),
		Keys:        fields.keys(),
	}
	l.readAgentTools(&agent, doc)
	if l.claim("agent", agent.Name, cmp.Or(agent.Keys["name"], Position{File: file, Line: 1})) {
		l.plugin.Agents = append(l.plugin.Agents, agent)
	}
}

// color also reports `color: #ff0000`, which YAML takes for a comment.
func (r *reader) color(fields *node) string {
	if m := fields.member("color"); m != nil && m.value.kind == kindNull {
		r.report(CodeInvalidValue, m.at, `"color" has no value; an unquoted # starts a comment`).Fix = "Name a colour, or put the value in quotes."
	}
	return r.setting(fields, "color")
}

// readAgentTools gives an agent no tools when its limits are in any doubt.
func (r *reader) readAgentTools(agent *Agent, doc document) {
	const consequence = "the agent gets no tools"
	var toolsRead, denialsRead bool
	agent.Tools, toolsRead = r.toolList(doc.fields, "tools", consequence)
	agent.DisallowedTools, denialsRead = r.toolList(doc.fields, "disallowedTools", consequence)
	agent.MCPAllow, _ = r.toolList(doc.fields, "mcpAllow", "it grants nothing")
	if m := doc.fields.member("tools"); m != nil && m.value.kind == kindNull {
		r.report(CodeInvalidValue, m.at, `"tools" has no value, so %s`, consequence).Fix = "List the tools, write [] for none, or remove the key for all."
	}
	if !toolsRead || !denialsRead || doc.unusable || doc.fields == nil && r.lostFrontmatter(doc) {
		agent.Tools, agent.MCPAllow = ToolList{Present: true}, ToolList{}
	}
}

// lostFrontmatter reports an agent with no frontmatter that is empty, or that
// lists its tools above a closing fence whose opening is missing or preceded by text.
func (r *reader) lostFrontmatter(doc document) bool {
	if strings.Trim(doc.body, "- \t\r\n") == "" {
		r.report(CodeEmptyFile, Position{File: doc.bodyAt.File}, "the file is empty, so the agent gets no tools")
		return true
	}
	at := doc.bodyAt
	var listed Position
	for line := range strings.Lines(doc.body) {
		key, _, isKey := cutKey(line)
		switch {
		case strings.HasPrefix(line, "```"):
			return false
		case isKey && (key == "tools" || key == "disallowedTools"):
			listed = at.span(0, len(key))
		case listed.Line > 0 && strings.TrimSpace(line) == fence:
			r.report(CodeUnreadableTools, listed, "this list is outside any frontmatter, so the agent gets no tools").Fix = "Start the file with a line of ---."
			return true
		}
		at.Line++
	}
	return false
}
