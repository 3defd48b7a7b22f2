// Package match implements Claude's hook matchers and permission rules.
package match

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
)

// matchTimeout stops a pattern that backtracks without end.
const matchTimeout = 250 * time.Millisecond

// Compiled is a hook group's matcher. The zero value matches nothing.
type Compiled struct {
	all        bool
	names      []string
	expression *regexp2.Regexp
}

// Matcher compiles a matcher: "" and "*" match everything, plain words are a
// list of exact names, and anything else is an unanchored JavaScript expression.
func Matcher(pattern string) (Compiled, error) {
	if pattern == "" || pattern == "*" {
		return Compiled{all: true}, nil
	}
	if !strings.ContainsFunc(pattern, func(r rune) bool { return !isListCharacter(r) }) {
		var names []string
		for name := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return r == '|' || r == ',' }) {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, name)
			}
		}
		return Compiled{names: names}, nil
	}
	expression, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err == nil {
		err = checkGroups(pattern)
	}
	if err != nil {
		return Compiled{}, fmt.Errorf("not a JavaScript regular expression: %w", err)
	}
	expression.MatchTimeout = matchTimeout
	return Compiled{expression: expression}, nil
}

// Names returns the exact names of a list matcher, and nil for any other kind.
func (c Compiled) Names() []string { return c.names }

// Matches reports whether the matcher selects subject.
func (c Compiled) Matches(subject string) bool {
	return c.all || c.matchesName(subject) || subject == "Agent" && c.matchesName("Task")
}

func (c Compiled) matchesName(name string) bool {
	if c.expression == nil {
		return slices.Contains(c.names, name)
	}
	matched, timedOut := c.expression.MatchString(name)
	return matched || timedOut != nil // a slow pattern must not switch a guard off
}

func isListCharacter(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_- ,|", r)
}

// checkGroups rejects the groups that regexp2 takes and JavaScript does not, such as (?i).
func checkGroups(pattern string) error {
	inClass := false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case !inClass && strings.HasPrefix(pattern[i:], "(?"):
			rest := pattern[i+2:]
			if strings.IndexAny(rest, "=!<") != 0 && !strings.HasPrefix(strings.TrimLeft(rest, "ims-"), ":") {
				return errors.New("it has no inline flags or such groups")
			}
		}
	}
	return nil
}

// Wildcard matches text against a pattern in which "*" stands for any text. A
// final " *" is optional, so "git *" also matches "git".
func Wildcard(pattern, text string) bool {
	bare, optional := strings.CutSuffix(pattern, " *")
	return matchStars(pattern, text) || optional && matchStars(bare, text)
}

func matchStars(pattern, text string) bool {
	piece, pattern, more := strings.Cut(pattern, "*")
	if !more {
		return piece == text
	}
	text, found := strings.CutPrefix(text, piece)
	for found {
		if piece, pattern, more = strings.Cut(pattern, "*"); !more {
			return strings.HasSuffix(text, piece)
		}
		_, text, found = strings.Cut(text, piece)
	}
	return false
}
