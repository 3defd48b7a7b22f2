package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/jsonc"
)

// StandardJSON returns a copy of data in which a byte order mark, comments and
// trailing commas have become spaces, so that every offset stays as it was.
func StandardJSON(data []byte) []byte {
	standard := jsonc.ToJSON(data)
	if bytes.HasPrefix(standard, []byte(byteOrderMark)) {
		copy(standard, "   ")
	}
	return standard
}

// parseJSON reads a file that holds one object. It returns nil after reporting why not.
func (r *reader) parseJSON(text string, file Position) *node {
	text = strings.TrimPrefix(text, byteOrderMark)
	data := []byte(text)
	if !json.Valid(data) {
		if data = r.repairJSON(data, file); data == nil {
			return nil
		}
		text = string(data)
	}
	file.Line, file.Column = max(file.Line, 1), max(file.Column, 1)
	walker := jsonWalker{reader: r, text: text, file: file, lineStart: 1 - file.Column}
	root := walker.value(0)
	switch {
	case walker.tooDeep:
		r.report(CodeLimitExceeded, root.at, "values are nested more than %d deep, so the file is not read", MaxNesting)
	case root.kind != kindMap:
		r.report(CodeInvalidJSON, root.at, "the file must hold one JSON object, not %s", root.kind)
	default:
		return root
	}
	return nil
}

// repairJSON returns data without its comments and trailing commas, or nil if that is not enough.
func (r *reader) repairJSON(data []byte, file Position) []byte {
	standard := StandardJSON(data)
	if len(bytes.TrimSpace(standard)) == 0 {
		r.report(CodeEmptyFile, file, "the file is empty")
		return nil
	}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(standard, new(json.RawMessage)), &syntax) {
		offset := min(max(int(syntax.Offset)-1, 0), len(data)-1)
		r.report(CodeInvalidJSON, positionOf(string(data), offset, file), "the file is not valid JSON: %s", describeSyntax(syntax, data[offset:]))
		return nil
	}
	offset := 0
	for offset < len(data)-1 && data[offset] == standard[offset] {
		offset++
	}
	what := "a comment"
	if data[offset] == ',' {
		what = "a trailing comma"
	}
	r.report(CodeLenientJSON, positionOf(string(data), offset, file), "Claude Code refuses a JSON file with %s; c4o reads it", what)
	return standard
}

// describeSyntax names the whole character, where encoding/json names its first
// byte. Curly quotes and no-break spaces are the usual causes.
func describeSyntax(syntax *json.SyntaxError, rest []byte) string {
	if char, size := utf8.DecodeRune(rest); size > 1 && strings.HasPrefix(syntax.Error(), "invalid character") {
		return fmt.Sprintf("the character %#U stands where plain quotes, spaces or punctuation belong", char)
	}
	return syntax.Error()
}

// positionOf returns the place of one byte of text.
func positionOf(text string, offset int, file Position) Position {
	before := strings.TrimPrefix(text[:offset], byteOrderMark)
	file.Line = 1 + strings.Count(before, "\n")
	file.Column = len(before) - strings.LastIndexByte(before, '\n')
	file.Length = 1
	return file
}

// jsonWalker builds nodes from JSON that is known to be valid.
type jsonWalker struct {
	*reader
	text      string
	offset    int
	file      Position // with the current line
	lineStart int
	tooDeep   bool
}

// next moves to the next token and returns its first byte.
func (w *jsonWalker) next() byte {
	for ; ; w.offset++ {
		switch c := w.text[w.offset]; c {
		case '\n':
			w.file.Line++
			w.lineStart = w.offset + 1
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (w *jsonWalker) here() Position {
	at := w.file
	at.Column, at.Length = w.offset-w.lineStart+1, 1
	return at
}

func (w *jsonWalker) value(depth int) *node {
	first := w.next()
	start, n := w.offset, &node{at: w.here()}
	w.tooDeep = w.tooDeep || depth > MaxNesting
	switch first {
	case '{':
		n.kind = kindMap
		for w.offset++; w.next() != '}'; {
			m := member{at: w.here()}
			m.key, m.at.Length = w.quoted()
			m.value = w.value(depth + 1)
			n.members = append(n.members, m)
		}
		n.members = w.lastWins(n.members)
		w.offset++
	case '[':
		n.kind = kindList
		for w.offset++; w.next() != ']'; {
			n.items = append(n.items, w.value(depth+1))
		}
		w.offset++
	case '"':
		n.kind = kindString
		n.text, n.at.Length = w.quoted()
	default:
		w.literal(n)
	}
	n.raw = w.text[start:w.offset]
	return n
}

func (w *jsonWalker) quoted() (text string, length int) {
	start, escaped := w.offset, false
	for w.offset++; w.text[w.offset] != '"'; w.offset++ {
		if w.text[w.offset] == '\\' {
			escaped = true
			w.offset++
		}
	}
	w.offset++
	written := w.text[start:w.offset]
	if escaped {
		return unquoteJSON(written), len(written)
	}
	return written[1 : len(written)-1], len(written)
}

func unquoteJSON(written string) (text string) {
	_ = json.Unmarshal([]byte(written), &text) // the whole file was validated
	return text
}

func (w *jsonWalker) literal(n *node) {
	written := w.text[w.offset:]
	if end := strings.IndexAny(written, ",]} \t\r\n"); end >= 0 {
		written = written[:end]
	}
	w.offset += len(written)
	n.at.Length = len(written)
	switch written {
	case "null":
	case "true", "false":
		n.kind, n.text = kindBool, written
	default:
		n.kind, n.text = kindNumber, written
	}
}
