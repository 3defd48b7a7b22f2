package spec

import (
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
		if !strings.Contains(front, "\n") {
			front = strings.ReplaceAll(front, "\r", "\n")
		}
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
