package spec

import (
	"strings"
	"unicode"
)

const (
	byteOrderMark = "\ufeff"
	fence         = "---"
)

// Body returns a Markdown file without its frontmatter.
func Body(file []byte) string { return splitMarkdown(string(file)).body }

// markdown is a file cut at its frontmatter fences.
type markdown struct {
	front      string
	body       string
	frontLine  int // the line on which front starts; 0 without frontmatter
	bodyOffset int
	unclosed   bool
	late       bool // white space stands before the opening fence
	cutShort   bool // Claude Code ends the block earlier, at dashes inside a line
}

func splitMarkdown(file string) markdown {
	text := strings.TrimPrefix(file, byteOrderMark)
	whole := markdown{body: text, bodyOffset: len(file) - len(text)}
	opened := strings.TrimLeftFunc(text, unicode.IsSpace)
	rest, ok := afterOpeningFence(opened)
	late := len(opened) < len(text)
	// After a blank line the dashes may as well be a rule in the body.
	if !ok || late && !startsWithKey(rest) {
		return whole
	}
	end := closingFence(rest)
	if end < 0 {
		whole.unclosed = true
		return whole
	}
	body := strings.TrimLeftFunc(rest[end+len(fence):], unicode.IsSpace)
	return markdown{
		front:      rest[:end],
		body:       body,
		frontLine:  1 + strings.Count(file[:len(file)-len(rest)], "\n"),
		bodyOffset: len(file) - len(body),
		late:       late,
		cutShort:   strings.Contains(rest[:end], fence),
	}
}

func afterOpeningFence(text string) (string, bool) {
	rest, ok := strings.CutPrefix(text, fence)
	rest = strings.TrimLeft(rest, " \t\u00a0")
	if !ok || rest != "" && rest[0] != '\r' && rest[0] != '\n' {
		return "", false
	}
	return strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"), true
}

func startsWithKey(front string) bool {
	for line := range strings.Lines(front) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			_, _, ok := cutKey(line)
			return ok
		}
	}
	return false
}

// closingFence returns the offset of the dashes that end the frontmatter, or -1.
// Dashes inside a line end it, as they do in Claude Code, only if no line does.
func closingFence(text string) int {
	offset, inBlockScalar := 0, false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(line, fence) || trimmed == fence && !inBlockScalar {
			return offset + strings.Index(line, fence)
		}
		if _, value, ok := cutKey(line); ok {
			inBlockScalar = startsBlockScalar(value)
		}
		offset += len(line)
	}
	return strings.Index(text, fence)
}

func startsBlockScalar(value string) bool {
	value = strings.TrimSpace(value)
	return strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">")
}

// cutKey splits a line that starts with a word and a colon.
func cutKey(line string) (key, value string, ok bool) {
	end := 0
	for end < len(line) && (isLetter(line[end]) || end > 0 && strings.IndexByte("0123456789-_", line[end]) >= 0) {
		end++
	}
	rest := strings.TrimLeft(line[end:], " \t")
	if value, ok = strings.CutPrefix(rest, ":"); !ok {
		value, ok = strings.CutPrefix(rest, "：")
	}
	return line[:end], value, ok && end > 0
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
