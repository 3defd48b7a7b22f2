package spec

import (
	"slices"
	"strings"
	"unicode"
)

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

func (c *chunk) keyAt() Position { return c.at.span(c.offset, len(c.key)) }

// rescueFrontmatter reads invalid YAML key by key, so that a bad value costs only itself.
func (r *reader) rescueFrontmatter(front string, at Position) *node {
	root := &node{kind: kindMap, at: at}
	for _, c := range r.cutChunks(front, at) {
		m := member{key: c.key, at: c.keyAt(), value: r.rescueValue(c)}
		// Once the YAML is broken, which of two tool lists was meant is a guess: neither is read.
		if strings.HasSuffix(strings.ToLower(c.key), "tools") && root.member(c.key) != nil {
			m.value = &node{kind: kindMap, at: m.at}
		}
		root.members = append(root.members, m)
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
		key, value, isKey := cutKey(unquoteKey(trimmed))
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

func unquoteKey(line string) string {
	for _, quote := range []string{`"`, "'"} {
		if rest, quoted := strings.CutPrefix(line, quote); quoted {
			return strings.Replace(rest, quote+":", ":", 1)
		}
	}
	return line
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
			r.report(CodeLenientFrontmatter, c.keyAt(), "Claude Code loses all the frontmatter over the spacing of this key; c4o reads it").
				Fix = `Start the line with the key, then a colon and a space.`
		}
		return value
	}
	more := strings.TrimSpace(strings.Join(c.more, "\n"))
	value := &node{kind: kindString, text: first, raw: first, rescued: true, at: at}
	if more != "" {
		value.text = strings.TrimSpace(strings.Join(append([]string{first}, c.more...), "\n"))
		if isProse(c.key) && strings.Trim(first, "|>+-") == "" {
			value.text = more
		}
	}
	if lost || more != "" || strings.HasPrefix(first, `"`) || strings.HasPrefix(first, "'") {
		r.report(CodeLenientFrontmatter, c.keyAt(), "Claude Code loses all the frontmatter, as %q is not valid YAML; c4o reads it as plain text", c.key).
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
