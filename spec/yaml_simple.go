package spec

import (
	"strings"
	"unicode/utf8"
)

// parseSimpleYAML reads frontmatter made only of one-line "key: text" entries,
// which is most frontmatter, many times faster than the YAML library does. It
// returns nil for anything else, and otherwise agrees with the library.
func parseSimpleYAML(text string, at Position) *node {
	root := &node{kind: kindMap, at: at, members: make([]member, 0, 4)}
	at.Line--
	for line := range strings.Lines(text) {
		at.Line++
		line = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), " ")
		if line == "" {
			continue
		}
		key, written, ok := cutKey(line)
		if !ok || len(key) > maxSimpleKey || !strings.HasPrefix(line[len(key):], ": ") {
			return nil
		}
		value := simpleScalar(strings.TrimLeft(written, " "))
		if value == nil {
			return nil
		}
		value.at = at.span(len(line)-len(value.raw), len(value.raw))
		root.members = append(root.members, member{key: key, at: at.span(0, len(key)), value: value})
	}
	return root
}

// maxSimpleKey stays under the length at which YAML stops seeing a key.
const maxSimpleKey = 128

func simpleScalar(written string) *node {
	if !printable(written) {
		return nil
	}
	if quote := written[0]; quote == '"' || quote == '\'' {
		inner, closed := strings.CutSuffix(written[1:], written[:1])
		if !closed || strings.IndexByte(inner, quote) >= 0 || strings.IndexByte(inner, '\\') >= 0 {
			return nil
		}
		return &node{kind: kindString, text: inner, raw: written}
	}
	if !isLetter(written[0]) || strings.Contains(written, ": ") || strings.Contains(written, " #") || strings.HasSuffix(written, ":") {
		return nil
	}
	switch written {
	case "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return &node{kind: kindBool, text: written, raw: written}
	}
	return &node{kind: kindString, text: written, raw: written}
}

// printable reports whether text is free of what YAML refuses or takes for a line break.
func printable(text string) bool {
	for _, char := range text {
		if char < ' ' || char >= 0x7f && (char < 0xa0 || char == '\u2028' || char == '\u2029' || char == '\ufeff' || utf8.RuneError <= char && char <= 0xffff) {
			return false
		}
	}
	return true
}
