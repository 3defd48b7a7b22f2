package guard

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/fixture"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/spec/match"
)

// forbidden finds what no session may do, with or without a run: act as the operator,
// switch longrun off, or write to its records. It stops a careless model, not a determined one.
func forbidden(home string, payload Payload) *refusal.Refusal {
	if slices.Contains(readOnlyTools, payload.Tool) {
		return nil
	}
	shell := &shell{home: home, cwd: payload.Cwd, variables: map[string]string{}}
	for _, field := range []string{"file_path", "notebook_path", "path"} {
		if target, ok := payload.Input[field].(string); ok && shell.inRecords(target) {
			return recordsProtected()
		}
	}
	if command, ok := payload.Input["command"].(string); ok {
		return shell.judge(command)
	}
	return nil
}

func recordsProtected() *refusal.Refusal {
	return refusal.New("STATE_PROTECTED", "longrun's records are not yours to change").Either("Use the longrun tool. Action status shows the run.")
}

// shell follows a shell text's working folder and simple variables from part to part.
type shell struct {
	home, cwd string
	variables map[string]string
}

// readers neither run their arguments nor write to them.
var readers = []string{
	"echo", "printf", "cat", "head", "tail", "less", "grep", "egrep", "rg", "ls", "stat", "wc", "jq", "diff", "cmp", "du", "file",
	"sha256sum", "test", "[", "[[", "man", "which", "type", "pwd", "cd", "pushd", "true",
}

func (s *shell) judge(text string) *refusal.Refusal {
	parts, err := match.SplitShellDeep(text)
	// A shell with no script of its own runs what it is fed, which is somewhere in the text.
	fed := slices.ContainsFunc(parts, func(part match.Part) bool {
		return slices.ContainsFunc(part.Commands(), func(words []string) bool {
			return slices.Contains(interpreters, path.Base(words[0])) && !slices.ContainsFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
		})
	})
	if err != nil || fed {
		if s.mentionsRecords(text) {
			return recordsProtected()
		}
		if refused := operatorCommand(tokens(text), false); refused != nil {
			return refused
		}
	}
	for _, part := range parts {
		if refused := s.judgePart(part); refused != nil {
			return refused
		}
	}
	return nil
}

var interpreters = append([]string{"python", "python3", "node", "perl", "ruby"}, contract.Shells...)

func (s *shell) judgePart(part match.Part) *refusal.Refusal {
	words := make([]string, len(part.Words))
	for i, word := range part.Words {
		words[i] = s.expand(word)
	}
	assigns := part.Assigns
	if len(words) > 0 && words[0] == "export" {
		assigns = words[1:]
	}
	for _, assign := range assigns {
		name, value, _ := strings.Cut(assign, "=")
		s.variables[name] = s.expand(strings.Trim(value, `"'`))
	}
	if slices.ContainsFunc(part.Targets, func(target string) bool { return s.inRecords(s.expand(target)) }) {
		return recordsProtected()
	}
	if len(words) == 0 {
		return nil
	}
	program := path.Base(words[0])
	if (program == "cd" || program == "pushd") && len(words) > 1 {
		s.cwd = s.absolute(words[len(words)-1])
	}
	if slices.Contains(readers, program) || program == "find" && !slices.ContainsFunc(words, findActs) {
		return nil
	}
	if s.writesRecords(words) {
		return recordsProtected()
	}
	if program == "git" || program == "gh" || program == "sed" { // their arguments are often prose about commands
		return nil
	}
	return operatorCommand(tokens(strings.Join(words, " ")), isC4O(program))
}

func findActs(word string) bool {
	return word == "-delete" || strings.HasPrefix(word, "-exec") || strings.HasPrefix(word, "-ok") || strings.HasPrefix(word, "-fprint")
}

func (s *shell) writesRecords(words []string) bool {
	program := path.Base(words[0])
	if program == "cp" && !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-t") || strings.HasPrefix(word, "--t") }) {
		return s.inRecords(words[len(words)-1])
	}
	reading := "" // the flag whose value is only read
	if isC4O(program) {
		reading = "--contract"
	}
	removes := slices.ContainsFunc(words, func(word string) bool { return path.Base(word) == "rm" || word == "-delete" })
	for i, word := range words[1:] {
		if _, value, isPair := strings.Cut(word, "="); isPair && !strings.ContainsAny(word, " \n") {
			word = value
		}
		switch {
		case strings.HasPrefix(word, "-") || words[i] == reading:
		case s.mentionsRecords(word) || s.inRecords(word):
			return true
		case removes || program == "mv" && i+2 < len(words):
			if slices.ContainsFunc(s.matches(word), func(target string) bool { return fixture.Within(s.home, target) }) {
				return true
			}
		}
	}
	return false
}

func (s *shell) mentionsRecords(text string) bool {
	return strings.Contains(text, s.home) || strings.Contains(text, "state/c4o/longrun")
}

// expand fills in what is known. An unknown variable stays visible as one.
func (s *shell) expand(word string) string {
	if word == "~" || strings.HasPrefix(word, "~/") {
		word = "$HOME" + word[1:]
	}
	return os.Expand(word, func(name string) string {
		name, fallback, _ := strings.Cut(name, ":-")
		if fallback != "" {
			fallback = s.expand(fallback)
		}
		return cmp.Or(s.variables[name], os.Getenv(name), fallback, "$"+name)
	})
}

func (s *shell) absolute(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(s.cwd, name)
}

func (s *shell) matches(word string) []string {
	var found []string
	if strings.ContainsAny(word, "*?[") {
		found, _ = filepath.Glob(s.absolute(word))
	}
	return append(found, s.absolute(word))
}

func (s *shell) inRecords(word string) bool {
	if word == "" || len(word) > 1024 || strings.Contains(word, "\n") {
		return false
	}
	return slices.ContainsFunc(s.matches(word), func(target string) bool { return fixture.Within(target, s.home) })
}
