// Package hostrules reads the permission rules that the user wrote in OpenCode's
// config, in either host's dialect, and applies them as the host does.
package hostrules

import (
	"regexp"
	"slices"
	"strings"

	"c4o/spec/match"
)

// The effects of a Rule.
const (
	Allow = "allow"
	Ask   = "ask"
	Deny  = "deny"
)

// Rule is one permission rule. Action is in OpenCode 2's spelling, such as "shell".
type Rule struct{ Action, Resource, Effect string }

// Decide finds the last rule that matches the action and one of the spellings
// of a resource. The zero Rule means that the user wrote none.
func Decide(rules []Rule, action string, spellings ...string) Rule {
	for _, rule := range slices.Backward(rules) {
		if matches(rule.Action, action) && slices.ContainsFunc(spellings, func(text string) bool { return matches(rule.Resource, text) }) {
			return rule
		}
	}
	return Rule{}
}

// matches is the host's wildcard, which also has "?" for one character.
func matches(pattern, text string) bool {
	if !strings.Contains(pattern, "?") {
		return match.Wildcard(pattern, text)
	}
	pattern, optionalTail := strings.CutSuffix(pattern, " *")
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	if optionalTail {
		expression += "( .*)?"
	}
	matched, _ := regexp.MatchString("(?s)^"+expression+"$", text) // a quoted pattern always compiles
	return matched
}
