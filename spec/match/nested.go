package match

import (
	"path"
	"slices"
	"strings"
)

var shells = []string{"sh", "bash", "dash", "zsh", "ksh", "fish"}

// maxNesting is how many shells within shells are followed.
const maxNesting = 4

// Commands lists what the part may run: its words, and after a wrapper such as
// sudo or env, the words from each later one on.
func (p Part) Commands() (commands [][]string) {
	for start := range p.Words {
		commands = append(commands, p.Words[start:])
		if !slices.Contains(wrappers, path.Base(p.Words[0])) {
			break
		}
	}
	return commands
}

// SplitShellDeep is SplitShell with the parts of the scripts given to "sh -c" and eval.
func SplitShellDeep(text string) ([]Part, error) { return splitNested(text, maxNesting) }

func splitNested(text string, depth int) ([]Part, error) {
	parts, err := SplitShell(text)
	for _, part := range parts {
		for _, words := range part.Commands() {
			if script := nestedScript(words); script != "" && depth > 0 {
				inner, _ := splitNested(script, depth-1) // a script that does not parse runs nothing
				parts = append(parts, inner...)
			}
		}
	}
	return parts, err
}

func nestedScript(words []string) string {
	if words[0] == "eval" {
		return strings.Join(words[1:], " ")
	}
	flag := slices.IndexFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
	})
	if flag < 0 || flag+1 == len(words) || !slices.Contains(shells, path.Base(words[0])) {
		return ""
	}
	return words[flag+1]
}
