package vars

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNesting bounds the quoting, which multiplies at each level.
const maxNesting = 4

// nestedScript rewrites the script of "eval" or "sh -c", which would otherwise
// parse the values after all. The variables are exported, so they reach it.
func (b *binder) nestedScript(call *syntax.CallExpr) {
	from, to := scriptWords(call.Args)
	if from == to {
		return
	}
	var pieces []string
	for _, word := range call.Args[from:to] {
		pieces = append(pieces, b.flatten(word.Parts, false))
	}
	marked := strings.Join(pieces, " ")
	if _, found := b.slots.split(marked, func(s slot) bool { return s.expansion == nil }); len(found) == 0 {
		return
	}
	if b.depth == maxNesting {
		b.err = fmt.Errorf("nests more than %d scripts; move it into a script file", maxNesting)
		return
	}
	b.depth++
	script, err := b.script(marked)
	b.depth--
	if err != nil {
		b.err = err
		return
	}
	word := &syntax.Word{}
	texts, own := b.slots.split(script, func(s slot) bool { return s.expansion != nil })
	for i, text := range texts {
		word.Parts = append(word.Parts, &syntax.Lit{Value: singleQuote(text)})
		if i < len(own) {
			word.Parts = append(word.Parts, &syntax.DblQuoted{Parts: []syntax.WordPart{own[i].expansion}})
		}
	}
	call.Args = slices.Replace(call.Args, from, to, word)
}

// scriptWords finds the words of a command that are themselves a script.
func scriptWords(words []*syntax.Word) (from, to int) {
	if len(words) > 0 && words[0].Lit() == "eval" {
		return 1, len(words)
	}
	inShell := false
	for i, word := range words {
		text := word.Lit()
		if inShell && i+1 < len(words) && strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "--") && strings.Contains(text, "c") {
			return i + 1, i + 2
		}
		inShell = inShell && (strings.HasPrefix(text, "-") || text == "pipefail") ||
			slices.Contains([]string{"sh", "bash", "dash", "ksh", "zsh"}, path.Base(text))
	}
	return 0, 0
}

// flatten gives the text that a word hands to a command, with a marker for each expansion.
func (b *binder) flatten(parts []syntax.WordPart, inQuotes bool) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(unescape(part.Value, inQuotes))
		case *syntax.SglQuoted:
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			out.WriteString(b.flatten(part.Parts, true))
		default:
			found, ok := b.slotAt(part)
			if !ok {
				found = slot{expansion: part}
			}
			found.expanded = true
			out.WriteString(b.slots.add(found))
		}
	}
	return out.String()
}

func unescape(text string, inQuotes bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!inQuotes || strings.IndexByte("\\$`\"", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
