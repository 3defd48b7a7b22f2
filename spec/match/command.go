package match

import (
	"slices"
	"strings"
)

// wrappers run the command that follows their own options.
var wrappers = []string{"sudo", "doas", "timeout", "xargs", "env", "nice", "nohup", "time", "stdbuf", "command", "builtin", "exec"}

// commandPattern turns the older "git:*" into "git *".
func commandPattern(pattern string) string {
	if prefix, found := strings.CutSuffix(pattern, ":*"); found {
		return strings.TrimSpace(prefix) + " *"
	}
	return pattern
}

// matchesWords also tries the pattern without quotes, since the words have lost theirs.
func matchesWords(pattern string, words []string) bool {
	text := strings.Join(words, " ")
	if Wildcard(pattern, text) {
		return true
	}
	unquoted := strings.ReplaceAll(strings.ReplaceAll(pattern, `"`, ""), "'", "")
	return unquoted != pattern && Wildcard(unquoted, text)
}

// mayRun reports whether a shell text could run a command that the pattern describes.
func mayRun(pattern, command string) bool {
	pattern = commandPattern(pattern)
	parts, err := SplitShell(command)
	if err != nil || Wildcard(pattern, strings.TrimSpace(command)) {
		return true
	}
	looksAtArguments := strings.Contains(strings.TrimSuffix(pattern, " *"), " ")
	return slices.ContainsFunc(parts, func(part Part) bool {
		if part.Opaque || part.Dynamic && looksAtArguments {
			return true
		}
		for start := range part.Words {
			if strings.Contains(part.masked[start], unknownText) || matchesWords(pattern, part.Words[start:]) {
				return true
			}
			// Each wrapper has options of its own, so any later word may be the program.
			if !slices.Contains(wrappers, part.Words[0]) {
				break
			}
		}
		return false
	})
}

func grantsCommand(rules []Rule, command string) bool {
	spelledOut := func(r Rule) bool { return r.Pattern == strings.TrimSpace(command) }
	if slices.ContainsFunc(rules, spelledOut) {
		return true
	}
	parts, err := SplitShell(command)
	return err == nil && len(parts) > 0 && !slices.ContainsFunc(parts, func(part Part) bool { return !GrantsPart(rules, part) })
}

// GrantsPart reports whether one of the Bash rules covers one part of a shell
// text, whatever its variables turn out to hold.
func GrantsPart(rules []Rule, part Part) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool {
		return r.Tool == "Bash" && (r.coversWholeTool() || coversPart(commandPattern(r.Pattern), part))
	})
}

func coversPart(pattern string, part Part) bool {
	if part.Writes || part.Opaque || len(part.Words) == 0 {
		return false
	}
	// "scripts/*" must not reach "scripts/../../bin/rm".
	if strings.Contains(part.Words[0], "../") && !strings.Contains(pattern, "../") {
		return false
	}
	// With -v these builtins set a variable, or run what stands in a subscript.
	if slices.Contains([]string{"printf", "test", "["}, part.Words[0]) && slices.Contains(part.Words, "-v") && !strings.Contains(pattern, "-v") {
		return false
	}
	// An assignment such as PATH=... changes what runs, so the rule must spell it out.
	if len(part.Assigns) > 0 && !strings.HasPrefix(pattern, strings.Join(part.Assigns, " ")+" ") {
		return false
	}
	return matchesWords(pattern, slices.Concat(part.Assigns, part.masked))
}
