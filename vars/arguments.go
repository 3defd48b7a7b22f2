package vars

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const allArguments = "ARGUMENTS"

// arguments is what was typed after a command, and the names that its
// frontmatter gives to the positions.
type arguments struct {
	text  string
	words []string
	names []string
	used  bool // some placeholder was filled
}

// value is what one placeholder stands for.
type value struct {
	text  string
	words []string // what it is among a command's words, unquoted
}

func oneWord(text string) value { return value{text, []string{text}} }

// recognizer knows $ARGUMENTS, $ARGUMENTS[N], $N and $name, and their escaped
// forms. It inserts what emit makes of a value.
func (a *arguments) recognizer(emit func(source string, v value) string) recognizer {
	return func(text string, at int) (replacement, bool) {
		rest := text[at+1:]
		if strings.HasSuffix(text[:at], `\`) && !strings.HasSuffix(text[:at], `\\`) {
			_, named := a.named(rest)
			return replacement{at - 1, at + 1, "$"}, named > 0 || strings.HasPrefix(rest, allArguments) || prefixLength(rest, isDigit) > 0
		}
		found, length := a.lookup(text[:at], rest)
		if length == 0 {
			return replacement{}, false
		}
		a.used = true
		return replacement{at, at + 1 + length, emit(text[at:at+1+length], found)}, true
	}
}

// lookup reads the placeholder between before+"$" and the end of rest. A length
// of 0 leaves it as written.
func (a *arguments) lookup(before, rest string) (found value, length int) {
	if position, length := a.named(rest); length > 0 {
		if position >= len(a.words) {
			return value{}, length
		}
		return oneWord(a.words[position]), length
	}
	if after, ok := strings.CutPrefix(rest, allArguments); ok {
		index, bracketed := strings.CutPrefix(after, "[")
		digits := prefixLength(index, isDigit)
		if bracketed && digits > 0 && strings.HasPrefix(index[digits:], "]") {
			return a.word(index[:digits], len(allArguments)+digits+2)
		}
		return value{a.text, a.words}, len(allArguments)
	}
	if prefixLength(rest, isDigit) == 1 && prefixLength(rest, isWordByte) == 1 && !isAmount(rest[1:]) && !isAwkField(before, rest) {
		return a.word(rest[:1], 1)
	}
	return value{}, 0
}

func (a *arguments) word(digits string, length int) (value, int) {
	position, err := strconv.Atoi(digits)
	if err != nil || position >= len(a.words) {
		return value{}, 0
	}
	return oneWord(a.words[position]), length
}

// named finds the longest declared name that rest starts with.
func (a *arguments) named(rest string) (position, length int) {
	for i, name := range a.names {
		after, ok := strings.CutPrefix(rest, name)
		if ok && len(name) > length && prefixLength(name, isDigit) < len(name) &&
			prefixLength(after, isWordByte) == 0 && !strings.HasPrefix(after, "[") {
			position, length = i, len(name)
		}
	}
	return position, length
}

// isAmount tells "$1.50" and "$1,000" from a placeholder, by what follows the first digit.
func isAmount(after string) bool {
	if after == "" {
		return false
	}
	digits := prefixLength(after[1:], isDigit)
	return after[0] == '.' && digits > 0 || after[0] == ',' && digits == 3
}

var awkPrint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`awk\s+(-F\s*('[^']*'|"[^"]*"|\S+)\s+)?'\{\s*print\s*(\$\d[,\s]*)+\}'`)
})

// isAwkField reports whether the "$" between before and rest is inside a plain awk '{print $1}'.
func isAwkField(before, rest string) bool {
	const reach = 100
	before, rest = before[max(0, len(before)-reach):], rest[:min(len(rest), reach)]
	return strings.Contains(before, "awk") && slices.ContainsFunc(awkPrint().FindAllStringIndex(before+"$"+rest, -1), func(span []int) bool {
		return span[0] < len(before) && len(before) < span[1]
	})
}
