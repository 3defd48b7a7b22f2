package vars

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is one shell snippet of a body: !`command`, or a fence opened with "!".
type Span struct {
	Start, End int // of the whole notation, in bytes
	Script     string
}

// FindSnippets lists a body's snippets in order.
func FindSnippets(body string) []Span {
	const fence = "```"
	var spans []Span
	for at := 0; ; {
		offset := strings.IndexByte(body[at:], '!')
		if offset < 0 {
			return spans
		}
		start, open, closer := at+offset, at+offset+1, ""
		previous, _ := utf8.DecodeLastRuneInString(body[:start])
		if strings.HasSuffix(body[at:start], fence) {
			start, closer = start-len(fence), fence
		} else if strings.HasPrefix(body[open:], "`") && (start == 0 || unicode.IsSpace(previous)) {
			open, closer = open+1, "`"
		}
		at = open
		if length := strings.Index(body[open:], closer); length > 0 {
			// A carriage return from a CRLF file would become part of the line's last word.
			script := strings.TrimSpace(strings.ReplaceAll(body[open:open+length], "\r\n", "\n"))
			if script != "" {
				at = open + length + len(closer)
				spans = append(spans, Span{start, at, script})
			}
		}
	}
}

// Piece is a stretch of an expanded body: text, or a snippet whose output belongs there.
type Piece struct {
	Text    string
	Snippet *Snippet
}

// Snippet is a shell snippet that is ready to be judged and run.
type Snippet struct {
	Source  string   // as its author wrote it
	Script  string   // for bash; each placeholder is now a variable (S-2)
	Env     []string // those variables, as "NAME=value"
	Literal string   // the same command with the values in quotes, for permission rules to judge
}

// Body expands a skill's or command's body with the typed arguments; names are
// its frontmatter's "arguments". Snippets are found before anything is inserted,
// so no value can bring one in. The error is a snippet that cannot take its
// values as data.
func (s Scope) Body(body, typed string, names []string) ([]Piece, error) {
	typed = strings.TrimSpace(typed)
	args := &arguments{text: typed, words: SplitArguments(typed), names: names}
	asText := s.bodyRecognizer(args, func(_ string, v value) string { return v.text })
	var pieces []Piece
	copied := 0
	for _, span := range FindSnippets(body) {
		snippet, err := s.snippet(span.Script, args)
		if err != nil {
			return nil, fmt.Errorf("the snippet `%.200s` %w", span.Script, err)
		}
		pieces = append(pieces, Piece{Text: replace(body[copied:span.Start], asText)}, Piece{Snippet: snippet})
		copied = span.End
	}
	last := replace(body[copied:], asText)
	if args.text != "" && !args.used {
		last += "\n\nARGUMENTS: " + args.text
	}
	return append(pieces, Piece{Text: last}), nil
}

func (s Scope) bodyRecognizer(args *arguments, emit func(source string, v value) string) recognizer {
	argument := args.recognizer(emit)
	variable := braced(func(name string) (string, bool) {
		if text, ok := s.textValue(name); ok {
			return emit("${"+name+"}", oneWord(text)), true
		}
		return "", false
	})
	return func(text string, at int) (replacement, bool) {
		if found, ok := variable(text, at); ok {
			return found, true
		}
		return argument(text, at)
	}
}

func (s Scope) snippet(source string, args *arguments) (*Snippet, error) {
	if len(source) > MaxScript {
		return nil, errTooLong
	}
	var slots slots
	marked := slots.markUnsetPositions(replace(source, s.bodyRecognizer(args, slots.mark)))
	script, env, err := slots.bind(marked, false)
	if err != nil {
		return nil, err
	}
	literal, _, err := slots.bind(marked, true)
	return &Snippet{Source: source, Script: script, Env: env, Literal: literal}, err
}
