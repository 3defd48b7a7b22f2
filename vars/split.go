package vars

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// SplitArguments splits typed arguments into words as Claude Code does: at
// white space, with quotes grouping. It is no shell: operators, "$" and most
// backslashes are ordinary text.
func SplitArguments(text string) []string {
	var words []string
	for {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		if text == "" {
			return words
		}
		var word string
		word, text = firstWord(text)
		words = append(words, word)
	}
}

func firstWord(text string) (word, rest string) {
	var out strings.Builder
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case unicode.IsSpace(r):
			return out.String(), text[at:]
		case r == '\\' && at+1 < len(text) && strings.IndexByte(` \'"`, text[at+1]) >= 0:
			out.WriteByte(text[at+1])
			size = 2
		case r == '"' || r == '\'':
			length := quotedLength(text[at:])
			switch {
			case length == 0 && at == 0:
				return text, ""
			case length == 0:
				out.WriteRune(r)
			case text[0] == '{' && !strings.ContainsFunc(text[at:at+length], unicode.IsSpace):
				// A word of JSON keeps its quotes.
				out.WriteString(text[at : at+length])
				size = length
			default:
				out.WriteString(text[at+1 : at+length-1])
				size = length
			}
		default:
			out.WriteString(text[at : at+size])
		}
		at += size
	}
	return out.String(), ""
}

// quotedLength measures the quotation that text starts with, or gives 0 if it is never closed.
func quotedLength(text string) int {
	for at := 1; at < len(text); at++ {
		if text[at] == text[0] {
			return at + 1
		}
		if text[at] == '\\' && text[0] == '"' {
			at++
		}
	}
	return 0
}
