package spec

import (
	"slices"
	"strings"
	"unicode"
)

// document is a Markdown component.
type document struct {
	fields   *node
	body     string
	bodyAt   Position
	unusable bool // it was meant to have frontmatter, and none could be read
}

func (r *reader) parseMarkdown(text, file string) document {
	parts := splitMarkdown(text)
	start := Position{File: file, Line: 1}
	doc := document{body: parts.body, bodyAt: positionOf(text, parts.bodyOffset, start)}
	doc.bodyAt.Length = 0
	switch {
	case parts.unclosed:
		r.report(CodeUnclosedFrontmatter, start, "the frontmatter has no closing ---, so none of its fields is read")
		doc.unusable = true
	case len(parts.front) > MaxFrontmatterSize:
		r.report(CodeLimitExceeded, start, "the frontmatter is over %d KiB, so none of its fields is read", MaxFrontmatterSize>>10)
		doc.unusable = true
	case parts.frontLine > 0:
		r.reportFences(parts, text, start)
		start.Line = parts.frontLine
		front := strings.ToValidUTF8(parts.front, string(unicode.ReplacementChar))
		if doc.fields = r.parseYAML(front, start); doc.fields == nil {
			doc.fields = r.rescueFrontmatter(front, start)
		}
	}
	return doc
}

func (r *reader) reportFences(parts markdown, text string, start Position) {
	if parts.late {
		r.report(CodeLenientFrontmatter, start, "Claude Code misses frontmatter that does not start the file; c4o reads it").
			Fix = "Remove the blank lines and spaces before the first ---."
	}
	if parts.cutShort {
		at := positionOf(text, strings.Index(text, parts.front)+strings.Index(parts.front, fence), start)
		at.Length = len(fence)
		r.report(CodeLenientFrontmatter, at, "Claude Code ends the frontmatter at these dashes; c4o reads on to the closing line").
			Fix = "Use fewer than three dashes in a row."
	}
}

// frontmatterKeys are the words that start a new entry even after a description
// has run on over several lines.
var frontmatterKeys = []string{
	"name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable",
	"allowed-tools", "disallowed-tools", "model", "effort", "context", "agent", "background", "hooks", "paths", "shell",
	"metadata", "license", "compatibility", "version", "tools", "mcpAllow", "maxTurns", "skills", "memory", "isolation",
	"color", "initialPrompt", "permissionMode", "mcpServers", "keep-coding-instructions", "force-for-plugin",
}

// dialogueWords look like keys, but belong to the examples inside a description.
var dialogueWords = []string{"Context", "user", "User", "assistant", "Assistant", "Example", "Examples"}

// chunk is one key of frontmatter that is not valid YAML, with the lines that follow it.
type chunk struct {
	key    string
	first  string // what follows the colon
	more   []string
	line   string
	at     Position
	ranOn  bool // it has an unindented line
	offset int  // of the key in line
}

// rescueFrontmatter reads invalid YAML key by key, so that a bad value costs only itself.
func (r *reader) rescueFrontmatter(front string, at Position) *node {
	root := &node{kind: kindMap, at: at}
	for _, c := range r.cutChunks(front, at) {
		root.members = append(root.members, member{key: c.key, at: c.at.span(c.offset, len(c.key)), value: r.rescueValue(c)})
	}
	// Which of two tool lists was meant is a guess once the YAML is broken.
	for _, key := range []string{"tools", "disallowedTools", "allowed-tools", "disallowed-tools"} {
		if first := root.member(key); first != nil {
			for i, m := range root.members {
				if m.key == key && &root.members[i] != first {
					root.members[i].value = &node{kind: kindMap, at: m.at}
				}
			}
		}
	}
	root.members = r.lastWins(root.members)
	return root
}

func (r *reader) cutChunks(front string, at Position) []*chunk {
	var chunks []*chunk
	var current *chunk
	inExample, lastExampleEnd, offset := false, strings.LastIndex(front, "</example>"), 0
	at.Line--
	for line := range strings.Lines(front) {
		at.Line++
		offset += len(line)
		line = strings.TrimRight(line, "\r\n")
		trimmed := strings.TrimLeftFunc(line, unicode.IsSpace)
		indent := len(line) - len(trimmed)
		key, value, isKey := cutKey(strings.TrimPrefix(strings.Replace(trimmed, `":`, ":", 1), `"`))
		if isKey && trimmed[0] != '"' {
			_, value, _ = cutKey(trimmed)
		}
		switch {
		case isKey && !inExample && current.endsAt(key, indent):
			current = &chunk{key: key, first: value, line: line, at: at, offset: indent}
			chunks = append(chunks, current)
		case strings.HasPrefix(line, "#") && (current == nil || !current.ranOn):
		case current != nil:
			current.more = append(current.more, line)
			current.ranOn = current.ranOn || trimmed != "" && indent == 0
		case trimmed != "":
			r.report(CodeInvalidValue, at.span(indent, len(trimmed)), "this line of the frontmatter belongs to no key, so it is ignored").
				Fix = `Write it as "key: value", or move it below the closing ---.`
		}
		if opens, closes := strings.LastIndex(line, "<example"), strings.LastIndex(line, "</example>"); opens != closes {
			inExample = opens > closes && offset <= lastExampleEnd && current != nil && isProse(current.key)
		}
	}
	return chunks
}

// endsAt reports whether a line that looks like key starts a new chunk.
func (c *chunk) endsAt(key string, indent int) bool {
	if c == nil {
		return true
	}
	if isProse(c.key) && slices.Contains(dialogueWords, key) {
		return false
	}
	known := Nearest(key, frontmatterKeys) != ""
	if indent > c.offset {
		nests := strings.TrimSpace(c.first) == "" || startsBlockScalar(c.first)
		return known && !nests
	}
	return known || !isProse(c.key) || !c.ranOn
}

func isProse(key string) bool { return key == "description" || key == "when_to_use" }

func (r *reader) rescueValue(c *chunk) *node {
	first := strings.TrimSpace(c.first)
	at := c.at.span(strings.LastIndex(c.line, first), len(first))
	lost := c.offset > 0 || !strings.HasPrefix(c.line[len(c.key):], ": ") && first != ""
	if value := r.parseChunk(c, first); value != nil {
		if value.at.Line == at.Line {
			value.at = at
		}
		if lost {
			r.report(CodeLenientFrontmatter, c.at.span(c.offset, len(c.key)), "Claude Code loses all the frontmatter over the spacing of this key; c4o reads it").
				Fix = `Start the line with the key, then a colon and a space.`
		}
		return value
	}
	more := strings.TrimSpace(strings.Join(c.more, "\n"))
	value := &node{kind: kindString, text: first, raw: first, rescued: true, at: at}
	if more != "" {
		value.text = strings.TrimSpace(strings.Join(append([]string{first}, c.more...), "\n"))
	}
	if lost || more != "" || strings.HasPrefix(first, `"`) || strings.HasPrefix(first, "'") {
		r.report(CodeLenientFrontmatter, c.at.span(c.offset, len(c.key)), "Claude Code loses all the frontmatter, as %q is not valid YAML; c4o reads it as plain text", c.key).
			Fix = `Write "` + c.key + `: |" and indent the text below it.`
	}
	return value
}

// parseChunk returns a chunk's value if it is valid YAML by itself.
func (r *reader) parseChunk(c *chunk, first string) *node {
	var text strings.Builder
	text.WriteString(c.key + ": " + first + "\n")
	for _, line := range c.more {
		unindented := strings.TrimLeft(line, "\t")
		text.WriteString(strings.Repeat("  ", len(line)-len(unindented)) + unindented + "\n")
	}
	var attempt reader
	parsed := attempt.parseYAML(text.String(), c.at)
	if parsed == nil || len(parsed.members) != 1 {
		return nil
	}
	r.problems = append(r.problems, attempt.problems...)
	return parsed.members[0].value
}

// prose returns a frontmatter value that is meant as text, whatever YAML makes
// of it: `argument-hint: [file]` is no list.
func (r *reader) prose(fields *node, key string) string {
	value := fields.get(key)
	switch {
	case value == nil:
		return ""
	case value.isScalar():
		return strings.TrimSpace(value.text)
	case value.at.Line == fields.member(key).at.Line && !strings.Contains(value.raw, "\n"):
		return value.raw
	}
	return strings.Join(r.texts(fields, key), " ")
}

// setting returns a one-word frontmatter value, without any stray lines after it.
func (r *reader) setting(fields *node, key string) string {
	first, _, _ := strings.Cut(r.word(fields, key), "\n")
	return strings.TrimSpace(first)
}
