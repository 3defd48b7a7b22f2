package vars

import "strings"

const (
	spaces      = " \t\n\r\v\f"
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~"
)

// SplitArguments splits typed arguments into words as Claude Code does: at
// ASCII white space, with quotes grouping. It is no shell: operators and "$" are
// ordinary text, and so is a backslash before a letter, as in C:\dir.
func SplitArguments(text string) []string {
	var words []string
	for {
		if text = strings.TrimLeft(text, spaces); text == "" {
			return words
		}
		var word string
		word, text = firstWord(text)
		words = append(words, word)
	}
}

func firstWord(text string) (word, rest string) {
	isJSON := false // after a bracket, quotes are kept
	var out strings.Builder
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case strings.IndexByte(spaces, c) >= 0:
			return out.String(), text[at:]
		case c == '\\' && at+1 < len(text) && strings.IndexByte(" "+punctuation, text[at+1]) >= 0:
			at++
			out.WriteByte(text[at])
		case c == '"' || c == '\'':
			length := quotedLength(text[at:])
			switch {
			case length == 0 && at == 0:
				return text, ""
			case length == 0:
				out.WriteByte(c)
				continue
			case isJSON:
				out.WriteString(text[at : at+length])
			default:
				out.WriteString(text[at+1 : at+length-1])
			}
			at += length - 1
		default:
			isJSON = isJSON || c == '{' || c == '['
			out.WriteByte(c)
		}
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
