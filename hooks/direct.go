package hooks

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"c4o/hooks/process"
	"c4o/vars"
)

// interpreters are names that no shell has built in.
var interpreters = []string{"bash", "sh", "python", "python3", "node", "bun", "deno", "ruby", "perl", "uv", "npx"}

// directWords returns the words of a script that does no more than start one
// program, and nil for any other. Most hooks are such, and starting the shell
// first would cost as much again as a small script does.
func directWords(script string, env []string) []string {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 || strings.ContainsAny(script, "\\\r") {
		return nil
	}
	statement := file.Stmts[0]
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || statement.Negated || statement.Background || len(statement.Redirs)+len(call.Assigns) > 0 {
		return nil
	}
	var words []string
	for _, argument := range call.Args {
		word, fixed := fixedText(argument.Parts, false, env)
		if !fixed {
			return nil
		}
		words = append(words, word)
	}
	if strings.Contains(words[0], "/") {
		return words
	}
	isRelative := func(dir string) bool { return !filepath.IsAbs(dir) }
	if slices.Contains(interpreters, words[0]) && !slices.ContainsFunc(filepath.SplitList(process.Getenv(env, "PATH")), isRelative) {
		return words
	}
	return nil
}

// fixedText reads a word that is the same, and one word, each time a shell expands it.
func fixedText(parts []syntax.WordPart, quoted bool, env []string) (word string, fixed bool) {
	for _, part := range parts {
		text := ""
		switch part := part.(type) {
		case *syntax.Lit:
			text, fixed = part.Value, quoted || !strings.ContainsAny(part.Value, "*?[{~$")
		case *syntax.SglQuoted:
			text, fixed = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			text, fixed = fixedText(part.Parts, true, env)
		case *syntax.ParamExp:
			if fixed = part.Exp == nil && !part.Length && slices.Contains([]string{vars.PluginRootName, vars.PluginDataName, vars.ProjectDirName}, part.Param.Value); fixed {
				text = process.Getenv(env, part.Param.Value)
				fixed = quoted || text != "" && !strings.ContainsAny(text, " \t\n*?[\\")
			}
		default:
			fixed = false
		}
		if !fixed {
			return "", false
		}
		word += text
	}
	return word, true
}
