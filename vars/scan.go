package vars

import "strings"

// replacement puts text in the place of the bytes from start to end.
type replacement struct {
	start, end int
	text       string
}

// recognizer reads the placeholder, if there is one, whose "$" is text[at].
type recognizer func(text string, at int) (replacement, bool)

// replace is the one left-to-right pass. It reads only the text it was given,
// so an inserted value is never scanned (I-7).
func replace(text string, recognize recognizer) string {
	var out strings.Builder
	copied := 0
	for at := 0; ; {
		offset := strings.IndexByte(text[at:], '$')
		if offset < 0 {
			break
		}
		at += offset
		found, ok := recognize(text, at)
		if !ok {
			at++
			continue
		}
		out.WriteString(text[copied:found.start])
		out.WriteString(found.text)
		copied, at = found.end, found.end
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

// maxPlaceholder bounds the search for a closing brace, which keeps a text full
// of "${" linear, and with it the nesting of defaults.
const maxPlaceholder = 4096

// braced recognizes ${...} for which value knows the inside.
func braced(value func(inside string) (string, bool)) recognizer {
	return func(text string, at int) (replacement, bool) {
		if !strings.HasPrefix(text[at:], "${") || nameLength(text[at+2:]) == 0 {
			return replacement{}, false
		}
		depth := 0
		for i := at + 1; i < min(len(text), at+maxPlaceholder); i++ {
			switch text[i] {
			case '{':
				depth++
			case '}':
				if depth--; depth == 0 {
					known, ok := value(text[at+2 : i])
					return replacement{at, i + 1, known}, ok
				}
			}
		}
		return replacement{}, false
	}
}

// nameLength measures the variable name that text starts with.
func nameLength(text string) int {
	if text == "" || isDigit(text[0]) {
		return 0
	}
	return prefixLength(text, isWordByte)
}

func prefixLength(text string, belongs func(byte) bool) int {
	length := 0
	for length < len(text) && belongs(text[length]) {
		length++
	}
	return length
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool {
	return b == '_' || isDigit(b) || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
