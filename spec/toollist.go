package spec

import (
	"strconv"
	"strings"
	"unicode"
)

// toolList reads a list of tools. If any of it cannot be read, the list is
// present and empty and ok is false; consequence says what that means.
func (r *reader) toolList(fields *node, key, consequence string) (list ToolList, ok bool) {
	m := fields.member(key)
	if m == nil {
		if holder := swallower(fields, key); holder != nil {
			r.report(CodeUnreadableTools, holder.at, "%q is inside the text of %q, which is not valid YAML, so %s", key, holder.key, consequence).
				Fix = "Start the key at the beginning of its line, above " + strconv.Quote(holder.key) + "."
			return ToolList{Present: true}, false
		}
		return ToolList{}, true
	}
	list.Present = true
	if m.value.kind == kindNull {
		return list, true
	}
	for _, item := range m.value.each() {
		words, balanced := splitWords(item)
		garbled := item.rescued && (strings.Contains(item.text, "\n") || strings.IndexAny(item.text, `[{"'|>`) == 0)
		if item.kind != kindString || !balanced || garbled {
			r.report(CodeUnreadableTools, item.at, "%q cannot be read as a list of tools, so %s", key, consequence)
			return ToolList{Present: true}, false
		}
		list.Entries = append(list.Entries, words...)
	}
	return list, true
}

// swallower finds a value that was rescued as plain text and has a line that may have been meant as key.
func swallower(fields *node, key string) *member {
	for _, m := range fields.all() {
		if !m.value.rescued {
			continue
		}
		for line := range strings.Lines(m.value.text) {
			if found, _, isKey := cutKey(strings.TrimSpace(line)); isKey && found == key {
				return &m
			}
		}
	}
	return nil
}

// words reads a list of names that may also be written as one text.
func (r *reader) words(fields *node, key string) []Word {
	var all []Word
	for _, item := range fields.get(key).each() {
		if !item.isScalar() {
			r.wrongType(key, item, "a list of names")
			continue
		}
		words, _ := splitWords(item)
		all = append(all, words...)
	}
	return all
}

// splitWords cuts a scalar at the commas and white space outside parentheses.
func splitWords(scalar *node) (words []Word, balanced bool) {
	start, depth, searched := 0, 0, 0
	add := func(end int) {
		if start >= end {
			return
		}
		word := Word{Text: scalar.text[start:end], Position: scalar.at}
		if i := strings.Index(scalar.raw[searched:], word.Text); i >= 0 {
			word.Column += searched + i
			word.Length = len(word.Text)
			searched += i + len(word.Text)
		}
		words = append(words, word)
	}
	for i, char := range scalar.text {
		switch {
		case char == '(':
			depth++
		case char == ')' && depth > 0:
			depth--
		case depth == 0 && (char == ',' || char == '，' || char == '、' || unicode.IsSpace(char)):
			add(i)
			start = i + len(string(char))
		}
	}
	add(len(scalar.text))
	return words, depth == 0
}
