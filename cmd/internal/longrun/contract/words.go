package contract

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// plainWords splits a line that is one command made of bare and quoted text, with nothing for a shell to do.
func plainWords(line string) ([]string, bool) {
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil || word.Pos().Line() > 1 {
			return nil, false
		}
		text, ok := literal(word.Parts, `*?[{~\`)
		if !ok || len(words) == 0 && strings.Contains(text, "=") {
			return nil, false
		}
		words = append(words, text)
	}
	return words, true
}

func literal(parts []syntax.WordPart, special string) (text string, ok bool) {
	for _, part := range parts {
		piece, plain := "", false
		switch part := part.(type) {
		case *syntax.Lit:
			piece, plain = part.Value, !strings.ContainsAny(part.Value, special)
		case *syntax.SglQuoted:
			piece, plain = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			piece, plain = literal(part.Parts, `\`)
		}
		if !plain {
			return "", false
		}
		text += piece
	}
	return text, true
}
