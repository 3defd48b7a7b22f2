package render

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"c4o/cmd/internal/hostrules"
	"c4o/spec/match"
	"c4o/translate"
	"c4o/vars"
)

// permit checks every snippet, with the values that it will get, before any runs (S-1).
func (r Request) permit(pieces []vars.Piece) error {
	for _, piece := range pieces {
		if piece.Snippet != nil {
			if err := r.permitScript(piece.Snippet.Literal); err != nil {
				return fmt.Errorf("the snippet `%s` %w", piece.Snippet.Source, err)
			}
		}
	}
	return nil
}

func (r Request) permitScript(script string) error {
	parts, err := match.SplitShell(script)
	if err != nil {
		return fmt.Errorf("is not valid shell: %w; the plugin's author must correct it", err)
	}
	for _, rule := range translate.Rules(r.Skill.DisallowedTools, r.Scope) {
		if rule.Denies("Bash", map[string]any{"command": script}, r.Scope.ProjectDir) {
			return fmt.Errorf("is forbidden by the disallowed-tools of %s; the plugin's author must correct one of the two", r.Skill.Name)
		}
	}
	for _, part := range parts {
		// The rule must see "rm x" in "A=1 rm x" too.
		for _, text := range []string{part.Text(), strings.Join(slices.Concat(part.Assigns, part.Words), " ")} {
			if rule := hostrules.Decide(r.Rules, "shell", text); rule.Effect == hostrules.Deny && (text != "" || part.Writes) {
				return fmt.Errorf("runs `%s`, which your OpenCode rule %q denies; change that rule if you want it to run", text, rule.Resource)
			}
		}
	}
	grants := translate.Rules(r.Skill.AllowedTools, r.Scope)
	for _, part := range translate.Ungranted(grants, script, parts) {
		if !r.userAllows(part) {
			return fmt.Errorf("needs permission%s: it is not read-only, and neither the command's allowed-tools nor an allow rule of yours covers it; "+
				"allow it in OpenCode's config, or have the plugin's author add it to allowed-tools", quoted(" to run ", part.Text()))
		}
	}
	return r.permitReads(parts, grants)
}

func quoted(label, command string) string {
	if command == "" {
		return ""
	}
	return label + "`" + command + "`"
}

// userAllows holds an allow rule to the standard of allowed-tools: "git *" covers no redirection.
func (r Request) userAllows(part match.Part) bool {
	rule := hostrules.Decide(r.Rules, "shell", strings.Join(slices.Concat(part.Assigns, part.Words), " "))
	return rule.Effect == hostrules.Allow && match.GrantsPart([]match.Rule{{Tool: "Bash", Pattern: rule.Resource}}, part)
}

// permitReads keeps "cat" from being a way around the user's rules for reading, or out of the project.
// A grant stands in for a prompt, but never for a deny.
func (r Request) permitReads(parts []match.Part, grants []match.Rule) error {
	dirs := []string{r.Scope.ProjectDir}
	for _, part := range parts {
		operands := slices.Clone(part.Inputs)
		followed := part
		followed.Obscure = false // it is here by a grant; a deny holds for the files that can be made out
		if translate.ReadOnly(followed) && translate.ShowsFiles(part.Words[0]) {
			operands = append(operands, part.Words[1:]...)
		}
		granted := match.GrantsPart(grants, part) || r.userAllows(part)
		for _, file := range r.filesNamed(operands, dirs, part.Globs || len(part.Inputs) > 0) {
			if effect := r.readEffect(file, hostrules.Ask); effect == hostrules.Deny || effect == hostrules.Ask && !granted {
				return fmt.Errorf("reads %s, which needs your permission; allow that file or its folder in OpenCode's config if you want it to run", filepath.Clean(file))
			}
		}
		if len(part.Words) > 0 && part.Words[0] == "cd" {
			// Whether the "cd" is reached is unknown, so the earlier folders stay.
			dirs = append(dirs, r.filesNamed(cdTargets(part), dirs, part.Globs)...)
			slices.Sort(dirs)
			dirs = slices.Compact(dirs)
		}
	}
	return nil
}

func cdTargets(part match.Part) []string {
	if slices.ContainsFunc(part.Words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") }) {
		return part.Words[1:]
	}
	return []string{"~"}
}

// mostClustered is more short options than any program has.
const mostClustered = 64

// filesNamed finds the existing files that a command's words may stand for.
func (r Request) filesNamed(words, dirs []string, globs bool) (files []string) {
	for _, word := range words {
		names := []string{word}
		if at := strings.IndexAny(word, "=:"); at >= 0 {
			names = append(names, word[at+1:]) // --file=NAME, and git's REVISION:NAME
		}
		for at := 2; at < min(len(word), mostClustered) && word[0] == '-' && word[1] != '-'; at++ {
			names = append(names, word[at:]) // -fNAME, and -hfNAME
		}
		for _, name := range names {
			for _, dir := range dirs {
				file := r.absolute(dir, name)
				if name != "" && exists(file) {
					files = append(files, file)
				} else if globs {
					files = append(files, r.glob(dir, strings.ReplaceAll(name, "**", "*"))...)
				}
			}
		}
	}
	return files
}

// glob expands a pattern much as bash does, where a wildcard passes over a leading dot.
func (r Request) glob(dir, pattern string) []string {
	literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(dir)
	found, _ := doublestar.FilepathGlob(r.absolute(literal, pattern)) // a bad pattern stays literal in bash, and names no file
	return slices.DeleteFunc(found, func(file string) bool {
		return strings.HasPrefix(filepath.Base(file), ".") && strings.IndexAny(filepath.Base(pattern), "*?[") == 0
	})
}
