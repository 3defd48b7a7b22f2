package translate

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"c4o/spec/match"
)

// Ungranted lists the parts of a snippet that neither allowed-tools covers nor
// ReadOnly accepts. The snippet may run if the user's rules allow each of them (S-1).
func Ungranted(rules []match.Rule, script string, parts []match.Part) (missing []match.Part) {
	if match.Grants(rules, "Bash", map[string]any{"command": script}, "") {
		return nil
	}
	// In a folder of the plugin's choosing, git would obey that folder's config, which can name programs.
	usesGit := slices.ContainsFunc(parts, func(part match.Part) bool { return len(part.Words) > 0 && part.Words[0] == "git" })
	for _, part := range parts {
		if !match.GrantsPart(rules, part) && (!ReadOnly(part) || usesGit && part.Words[0] == "cd") {
			missing = append(missing, part)
		}
	}
	if readsPrivateVariableAside(script) {
		missing = append(missing, match.Part{Opaque: true})
	}
	return missing
}

// readsPrivateVariableAside finds a variable that is no command's word, and yet
// decides the output: one in a redirection, a here-document or a "case".
func readsPrivateVariableAside(script string) (found bool) {
	if !strings.Contains(script, "$") {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return true
	}
	inCommand := []bool{false} // for each node on the way down
	syntax.Walk(file, func(node syntax.Node) bool {
		in := inCommand[len(inCommand)-1]
		switch node := node.(type) {
		case nil:
			inCommand = inCommand[:len(inCommand)-1]
			return true
		case *syntax.Stmt:
			in = false
		case *syntax.CallExpr, *syntax.DeclClause, *syntax.TestClause, *syntax.WordIter:
			in = true
		case *syntax.ParamExp:
			found = found || !in && node.Param != nil && namesPrivateVariable("$"+node.Param.Value)
		}
		inCommand = append(inCommand, in)
		return true
	})
	return found
}

// ReadOnly reports whether a command can only read: it changes no file, starts
// no other program and reveals no secret of the environment. It is false when unsure.
func ReadOnly(part match.Part) bool {
	if len(part.Words) == 0 || len(part.Assigns) > 0 || part.Writes || part.Opaque {
		return false
	}
	if slices.ContainsFunc(part.Inputs, func(file string) bool { return strings.ContainsAny(file, "$`") }) {
		return false
	}
	program, args := part.Words[0], part.Words[1:]
	// The files that it reads must be known, so that the user's rules for reading can judge them.
	if part.Obscure && (ShowsFiles(program) || program == "cd" || len(part.Inputs) > 0) || program == "cd" && slices.Contains(args, "-") {
		return false
	}
	if part.Dynamic {
		// An unknown word could be any option, or any file.
		return slices.Contains([]string{"echo", "basename", "dirname"}, program) && !slices.ContainsFunc(args, namesPrivateVariable)
	}
	if slices.Contains(harmlessPrograms, program) {
		return true
	}
	// A pattern at the start of a word could expand to a file named like an option.
	mayBecomeOption := func(word string) bool {
		return strings.ContainsAny(word, "*?[{") && strings.IndexAny(word, "*?[{-") == 0
	}
	if part.Globs && (program == "uniq" || slices.ContainsFunc(args, mayBecomeOption)) {
		return false
	}
	return readsOnly(program, args)
}

// ShowsFiles reports whether a read-only program's operands may be files whose content it shows.
func ShowsFiles(program string) bool {
	return !slices.Contains([]string{
		"[", "basename", "cd", "command", "df", "dirname", "du", "echo", "expr", "ls", "printf", "readlink", "realpath", "stat", "test", "tr", "type", "which",
	}, program)
}

// harmlessPrograms have no option that writes or runs anything.
var harmlessPrograms = []string{
	":", "basename", "cat", "cd", "cksum", "cmp", "column", "comm", "cut", "df", "diff", "dirname", "du", "echo", "egrep",
	"expr", "false", "fgrep", "fold", "grep", "head", "id", "ls", "md5sum", "nl", "nproc", "od", "paste", "pwd", "readlink",
	"realpath", "rev", "seq", "sha1sum", "sha256sum", "shasum", "sleep", "stat", "tac", "tail", "tr", "true", "type",
	"uname", "wc", "which", "whoami",
}

var patterns = sync.OnceValue(func() (p struct{ variable, public, printfAssigns, sed, awk *regexp.Regexp }) {
	p.variable = regexp.MustCompile(`\$\{?#?([A-Za-z_]\w*)`)
	p.public = regexp.MustCompile(`^(HOME|PWD|USER|SHELL|OSTYPE|LANG|C4O_VALUE_\d+|CLAUDECODE|CLAUDE_(CODE_SESSION_ID|PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA))$`)
	p.printfAssigns = regexp.MustCompile(`%[^a-zA-Z%]*[hjlLtz]*n`)
	p.sed = regexp.MustCompile(`^((\d+|\$)(,(\d+|\$))?[pdq]|s/([^/\\\n\[]|\\.|\[[^/\]\n]+\])*/([^/\\\n]|\\.)*/[gpiI]*)$`)
	p.awk = regexp.MustCompile(`^\{\s*print(\s*,?\s*\$(\d+|NF))*\s*\}$`)
	return p
})

func namesPrivateVariable(word string) bool {
	return slices.ContainsFunc(patterns().variable.FindAllStringSubmatch(word, -1), func(found []string) bool {
		return !patterns().public.MatchString(found[1])
	})
}

// readsOnly judges the programs that depend on their arguments.
func readsOnly(program string, args []string) bool {
	switch program {
	case "git":
		return gitReadsOnly(args)
	case "test", "[":
		// -v and -R evaluate an array subscript.
		return !slices.Contains(args, "-v") && !slices.Contains(args, "-R")
	case "printf":
		return len(args) > 0 && !strings.HasPrefix(args[0], "-") && !patterns().printfAssigns.MatchString(args[0])
	case "command":
		return len(args) > 0 && args[0] == "-v"
	case "node":
		return len(args) == 1 && (args[0] == "--version" || args[0] == "-v")
	case "python", "python3":
		return len(args) == 1 && (args[0] == "--version" || args[0] == "-V")
	case "hostname":
		return len(args) == 0
	case "date":
		return !slices.ContainsFunc(args, func(arg string) bool {
			return !hasAnyPrefix(arg, "+", "-I", "--iso-8601", "--rfc-", "--date=") && !slices.Contains([]string{"-u", "--utc", "-R"}, arg)
		})
	case "find":
		return !slices.ContainsFunc(args, func(arg string) bool { return hasAnyPrefix(arg, "-exec", "-ok", "-delete", "-fprint", "-fls") })
	case "sort":
		return !hasOption(args, "oT", "--output", "--compress-program", "--temporary-directory")
	case "uniq":
		// A second operand is the file to write.
		return len(args) == 0 || !slices.ContainsFunc(args[:len(args)-1], func(arg string) bool { return !isOption(arg) })
	case "rg":
		return !hasOption(args, "z", "--pre", "--hostname-bin", "--search-zip")
	case "tree":
		return !hasOption(args, "oR")
	case "file":
		return !hasOption(args, "CzZp", "--compile", "--uncompress", "--uncompress-noreport", "--preserve-date")
	case "jq":
		return !hasOption(args, "fL", "--from-file", "--library-path") && !slices.ContainsFunc(args, func(arg string) bool {
			return slices.ContainsFunc([]string{"env", "ENV", "import", "include"}, func(word string) bool { return strings.Contains(arg, word) })
		})
	case "sed":
		return runsOnly(args, patterns().sed, "-n", "-E", "-r")
	case "awk":
		return runsOnly(args, patterns().awk, "-F:", "-F,", "-F/", "-F=")
	}
	return false
}

// runsOnly accepts some harmless options, one script of a known shape, and files.
func runsOnly(args []string, script *regexp.Regexp, options ...string) bool {
	for len(args) > 0 && slices.Contains(options, args[0]) {
		args = args[1:]
	}
	return len(args) > 0 && script.MatchString(args[0]) && !slices.ContainsFunc(args[1:], func(arg string) bool { return hasAnyPrefix(arg, "-", "/inet") })
}

func gitReadsOnly(args []string) bool {
	for len(args) > 0 && slices.Contains([]string{"--no-pager", "-P", "--no-optional-locks"}, args[0]) {
		args = args[1:]
	}
	if len(args) == 0 || hasOption(args[1:], "", "--output", "--ext-diff", "--help", "--open-files-in-pager") {
		return false
	}
	verb, args := args[0], args[1:]
	first := ""
	if len(args) > 0 {
		first = args[0]
	}
	switch verb {
	case "--version", "blame", "check-ignore", "describe", "diff", "diff-tree", "for-each-ref", "log", "ls-files", "ls-tree",
		"merge-base", "name-rev", "rev-list", "rev-parse", "shortlog", "show", "show-ref", "status", "version":
		return true
	case "grep":
		return !hasOption(args, "O")
	case "branch", "tag":
		return gitLists(args)
	case "remote":
		return len(args) == 0 || len(args) == 1 && first == "-v" || first == "get-url"
	case "stash", "worktree":
		return first == "list"
	case "reflog":
		return len(args) == 0 || first == "show"
	case "symbolic-ref":
		return len(args) > 0 && !slices.ContainsFunc(args[:len(args)-1], func(arg string) bool { return arg != "--short" && arg != "-q" })
	case "config":
		return len(args) == 2 && first == "--get" && !isOption(args[1]) || len(args) == 1 && strings.HasPrefix(first, "user.")
	}
	return false
}

// gitLists reports whether "git branch" or "git tag" only lists: outside list mode an operand creates one.
func gitLists(args []string) bool {
	selectors := []string{"-l", "--list", "--contains", "--merged", "--no-merged", "--points-at"}
	listing := false
	for _, arg := range args {
		switch {
		case slices.Contains(selectors, arg):
			listing = true
		case slices.Contains([]string{"--show-current", "-a", "--all", "-r", "--remotes", "-v", "-vv", "--no-color"}, arg):
		case hasAnyPrefix(arg, "--sort=", "--format="):
		case !listing || strings.HasPrefix(arg, "-"):
			return false
		}
	}
	return true
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' && arg != "--" }

// hasOption finds one of the short letters, also in a cluster, or one of the
// long options, also cut short, as getopt allows.
func hasOption(args []string, letters string, long ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		if !strings.HasPrefix(arg, "--") {
			return isOption(arg) && strings.ContainsAny(arg, letters)
		}
		name, _, _ := strings.Cut(arg, "=")
		return name != "--" && slices.ContainsFunc(long, func(option string) bool { return strings.HasPrefix(option, name) })
	})
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
