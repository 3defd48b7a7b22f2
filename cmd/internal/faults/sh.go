package faults

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"c4o/spec"
	"c4o/translate"
	"c4o/vars"
)

// underSh finds what in a hook's command is valid bash, and yet does not do under /bin/sh what it seems to.
func (in *inspector) underSh(command string, at spec.Position) {
	if len(command) > vars.MaxScript {
		return
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(asShellVariables.Replace(command)), "")
	if err != nil {
		what := "the hook's command"
		if onlyBash, ok := errors.AsType[syntax.LangError](err); ok {
			what += ", with its " + onlyBash.Feature + ","
		}
		in.report(translate.CodeNeedsBash, at, "%s fails where /bin/sh is not bash", what)
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			in.callUnderSh(call.Args, at)
		}
		return true
	})
}

func (in *inspector) callUnderSh(words []*syntax.Word, at spec.Position) {
	program, started := words[0].Lit(), words[0]
	if slices.Contains([]string{"[[", "source", "declare", "pushd", "shopt"}, program) {
		in.report(translate.CodeNeedsBash, in.narrow(at, program), "%q fails where /bin/sh is not bash", program)
	}
	if len(words) > 1 && scriptIndex([]string{program, "script"}) > 0 {
		started = words[1]
	}
	if quoted, ok := started.Parts[0].(*syntax.SglQuoted); ok && strings.HasPrefix(quoted.Value, rootVariable) {
		in.report(translate.CodeMissingScript, at, "%s is not expanded in single quotes, so the script is not found", rootVariable).
			Fix = "Use double quotes."
	}
}
