package vars

import (
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxScript is far above any real snippet or hook command, and bounds the parser's depth.
const MaxScript = 64 << 10

var errTooLong = fmt.Errorf("is longer than %d KiB; move it into a script file", MaxScript>>10)

// Shell prepares a shell-form hook. Each ${user_config.K} becomes a variable of
// env, whatever quotes it stands in (S-2). The path variables are left to the
// shell, as in Claude Code, but quoted, so that a folder may have a space in it.
// The script also needs Environ.
func (s Scope) Shell(text string) (script string, env []string) {
	var slots slots
	hasOption, needsQuotes := false, false
	marked := replace(text, func(text string, at int) (replacement, bool) {
		found, ok := variableAt(text, at)
		source, name := text[found.start:found.end], found.text
		if ok && strings.HasPrefix(name, OptionPrefix) {
			// An unknown option stays as written (I-7); to a shell it would be a syntax error, which blocks.
			found.text, hasOption = slots.mark(source, oneWord(s.Plain(source))), true
			return found, true
		}
		name, _, _ = strings.Cut(strings.Replace(name, ":-", "-", 1), "-") // a default is never needed
		known, _ := s.plainValue(name)
		if !ok || known == "" || name != PluginRootName && name != PluginDataName && name != ProjectDirName {
			return replacement{}, false
		}
		needsQuotes = needsQuotes || !plainWord(known)
		found.text = slots.add(slot{value: oneWord(known), source: source, inherited: name})
		return found, true
	})
	if !hasOption && !needsQuotes {
		return text, nil
	}
	script, env, err := slots.bind(marked, false)
	if err != nil && !hasOption {
		return text, nil // the shell has the last word on its own syntax
	}
	if err != nil {
		// Fail the way a shell does, but never with the status 2, which would block.
		return "printf '%s\\n' " + singleQuote("c4o: the hook's command "+err.Error()) + " >&2; exit 1", nil
	}
	return script, env
}

// variableAt recognizes $NAME and ${...}, and gives the name or the inside as the text.
func variableAt(text string, at int) (replacement, bool) {
	if length := nameLength(text[at+1:]); length > 0 {
		return replacement{at, at + 1 + length, text[at+1 : at+1+length]}, true
	}
	return braced(func(inside string) (string, bool) { return inside, true })(text, at)
}

// plainWord reports whether a shell leaves text alone when it is not quoted.
func plainWord(text string) bool {
	return text != "" && prefixLength(text, func(b byte) bool {
		return isWordByte(b) || strings.IndexByte("/.-+@%:,", b) >= 0
	}) == len(text)
}

func singleQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// slot is one placeholder in shell text. While the text is parsed a marker
// stands in its place, so that no value has any say in the script's structure.
type slot struct {
	value
	source    string
	inherited string          // the variable that already holds it
	expanded  bool            // the outer shell would have put it into a nested script, whatever quotes it has there
	expansion syntax.WordPart // set instead of the rest for the author's own expansion, inside a nested script
}

type slots []slot

const markerPrefix = "C4O_SLOT_"

func (s *slots) mark(source string, v value) string {
	return s.add(slot{value: v, source: source})
}

func (s *slots) add(added slot) string {
	*s = append(*s, added)
	return "${" + markerPrefix + strconv.Itoa(len(*s)-1) + "}"
}

// named finds the slot behind a marker's variable name.
func (s slots) named(name string) (slot, bool) {
	digits, ok := strings.CutPrefix(name, markerPrefix)
	index, err := strconv.Atoi(digits)
	if !ok || err != nil || index < 0 || index >= len(s) {
		return slot{}, false
	}
	return s[index], true
}

// split cuts text at the markers that wanted accepts. There is one more text than slots.
func (s slots) split(text string, wanted func(slot) bool) (texts []string, found []slot) {
	copied := 0
	replace(text, func(text string, at int) (replacement, bool) {
		var marked slot
		marker, ok := braced(func(name string) (_ string, ok bool) {
			marked, ok = s.named(name)
			return "", ok && wanted(marked)
		})(text, at)
		if ok {
			texts, found = append(texts, text[copied:at]), append(found, marked)
			copied = marker.end
		}
		return marker, ok
	})
	return append(texts, text[copied:]), found
}

// bind turns the markers of a script into variables, or into quoted literals.
func (s slots) bind(marked string, literal bool) (script string, env []string, err error) {
	if len(s) == 0 {
		return marked, nil, nil
	}
	b := &binder{slots: s[:len(s):len(s)], literal: literal, variables: map[string]string{}, done: map[*syntax.CmdSubst]bool{}}
	if script, err = b.script(marked); err != nil {
		return "", nil, err
	}
	// What is still marked stands where a shell expands nothing.
	return replace(script, braced(func(name string) (string, bool) {
		unused, ok := s.named(name)
		return unused.source, ok
	})), b.env, nil
}

func (b *binder) script(marked string) (string, error) {
	if len(marked) > 2*MaxScript { // markers are longer than what they replace
		return "", errTooLong
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(marked), "")
	if err != nil {
		return "", fmt.Errorf("is not valid shell: %w", err)
	}
	b.walk(file, false)
	if b.err != nil {
		return "", b.err
	}
	var out strings.Builder
	if err := syntax.NewPrinter().Print(&out, file); err != nil {
		return "", fmt.Errorf("cannot be rewritten to take its values as data: %w", err)
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

// markUnsetPositions marks each $1 that no argument filled. Bash would make it
// empty, and the permission rules should see the same.
func (s *slots) markUnsetPositions(script string) string {
	if !strings.Contains(script, "$") {
		return script
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script
	}
	unset, hasOwn := map[int]bool{}, false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			return false
		case *syntax.CallExpr:
			hasOwn = hasOwn || len(node.Args) > 0 && node.Args[0].Lit() == "set"
		case *syntax.ParamExp:
			unset[int(node.Pos().Offset())] = node.Short && node.Param.Value >= "1" && node.Param.Value <= "9"
		}
		return true
	})
	return replace(script, func(text string, at int) (replacement, bool) {
		if hasOwn || !unset[at] || prefixLength(text[at+1:], isDigit) == 0 {
			return replacement{}, false
		}
		return replacement{at, at + 2, s.mark(text[at:at+2], value{})}, true
	})
}
