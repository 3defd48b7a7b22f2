package guard

import (
	"path"
	"slices"
	"strings"

	"c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/longrun/refusal"
)

// tokens splits text finely enough to see a command inside a script of any language.
func tokens(text string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(text, `\`, ""), func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|<>()[],'\"`=", r) })
}

func isC4O(word string) bool { return strings.TrimSuffix(path.Base(word), ".exe") == "c4o" }

func unknown(word string) bool { return strings.Contains(word, "$") }

var (
	readingVerbs = []string{"status", "receipts", "doctor", "init", "lint", "audit", "export", "help"}
	valueFlags   = []string{"--config-dir", "--project", "--run", "--scope", "-s"}
)

// operands drops flags and their values.
func operands(words []string) (kept []string) {
	for i, word := range words {
		if !strings.HasPrefix(word, "-") && (i == 0 || !slices.Contains(valueFlags, words[i-1])) {
			kept = append(kept, word)
		}
	}
	return kept
}

// operatorCommand finds c4o doing what only a person may. direct says that c4o itself is the command, with no wrapper.
func operatorCommand(words []string, direct bool) *refusal.Refusal {
	for i, word := range words {
		if !isC4O(word) && path.Base(word) != "claude" && !unknown(word) && (i > 0 || !strings.Contains(word, "/")) {
			continue
		}
		flags, rest := words[i+1:], operands(words[i+1:])
		if direct && i == 0 && (slices.Contains(flags, "--help") || slices.Contains(flags, "-h")) && len(flags) <= 3 {
			return nil
		}
		if len(rest) > 0 && (rest[0] == "plugin" || rest[0] == "marketplace") {
			rest = rest[1:]
		}
		if len(rest) == 0 {
			continue
		}
		if slices.Contains([]string{"disable", "uninstall", "remove", "rm"}, rest[0]) && (isC4O(word) && slices.ContainsFunc(flags, mayBeAnyPlugin) || slices.ContainsFunc(rest, isThisPlugin)) {
			return refusal.New("OPERATOR_ONLY", "only a person may switch longrun off").Do("Run that in a terminal, if they want it off.")
		}
		if (rest[0] == plugin.Name || isC4O(word) && unknown(rest[0])) && changesRun(rest[1:], flags, direct) {
			return refusal.New("OPERATOR_ONLY", "only a person may run that `c4o longrun` command").
				Either("Use the longrun tools for your own part. To review, add budget or lift a pause, ask the user.")
		}
	}
	return nil
}

func isThisPlugin(word string) bool {
	return word == plugin.Name || strings.HasPrefix(word, plugin.Name+"@")
}

func mayBeAnyPlugin(word string) bool { return word == "--all" || unknown(word) }

func changesRun(verbs, flags []string, direct bool) bool {
	switch {
	case len(verbs) == 0:
		return !direct // xargs and the like supply the rest
	case verbs[0] == "review":
		// Under a wrapper it could be given a terminal, and then it asks for a verdict.
		return !direct || slices.ContainsFunc(flags, func(flag string) bool { return flag == "--verdict" || unknown(flag) })
	}
	return !slices.Contains(readingVerbs, verbs[0])
}
