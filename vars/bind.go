package vars

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// binder rewrites a parsed script so that each marker yields exactly its value,
// in whatever quoting it stands (S-2).
type binder struct {
	slots     slots
	literal   bool              // write the values themselves, quoted, and not variables
	variables map[string]string // by value
	env       []string
	done      map[*syntax.CmdSubst]bool // arithmetic is walked twice, and what it holds must not be
	depth     int                       // of scripts inside scripts
	err       error
}

// walk rewrites every word under root. In arithmetic, where bash would evaluate
// a variable's content, only numbers may stand.
func (b *binder) walk(root syntax.Node, arithmetic bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if !arithmetic {
			for _, expression := range arithmeticIn(node) {
				if expression != nil {
					b.walk(expression, true)
				}
			}
		}
		switch node := node.(type) {
		case *syntax.CallExpr:
			b.nestedScript(node)
			if node.Args = b.fields(node.Args); len(node.Args)+len(node.Assigns) == 0 {
				node.Args = []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: ":"}}}}
			}
		case *syntax.WordIter:
			node.Items = b.fields(node.Items)
		case *syntax.ArrayExpr:
			node.Elems = b.elements(node.Elems)
		case *syntax.Redirect:
			b.hereDocument(node)
		case *syntax.CmdSubst:
			if b.done[node] {
				return false
			}
			if arithmetic {
				b.walk(node, false)
				b.done[node] = true
				return false
			}
		case *syntax.DblQuoted:
			if !arithmetic {
				node.Parts = b.quoted(node.Parts)
			}
		case *syntax.Word:
			if arithmetic {
				b.numbers(node.Parts)
			} else {
				node.Parts = b.unquoted(node.Parts)
			}
		}
		return true
	})
}

// arithmeticIn lists the children of node that bash evaluates as arithmetic.
func arithmeticIn(node syntax.Node) []syntax.ArithmExpr {
	switch node := node.(type) {
	case *syntax.ArithmExp:
		return []syntax.ArithmExpr{node.X}
	case *syntax.ArithmCmd:
		return []syntax.ArithmExpr{node.X}
	case *syntax.LetClause:
		return node.Exprs
	case *syntax.CStyleLoop:
		return []syntax.ArithmExpr{node.Init, node.Cond, node.Post}
	case *syntax.Assign:
		return []syntax.ArithmExpr{node.Index}
	case *syntax.ArrayElem:
		return []syntax.ArithmExpr{node.Index}
	case *syntax.ParamExp:
		if node.Slice != nil {
			return []syntax.ArithmExpr{node.Index, node.Slice.Offset, node.Slice.Length}
		}
		return []syntax.ArithmExpr{node.Index}
	case *syntax.BinaryTest:
		if slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, node.Op) {
			x, _ := node.X.(syntax.ArithmExpr)
			y, _ := node.Y.(syntax.ArithmExpr)
			return []syntax.ArithmExpr{x, y}
		}
	}
	return nil
}

func (b *binder) numbers(parts []syntax.WordPart) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			b.numbers(part.Parts)
		case *syntax.SglQuoted:
			_, inside := b.slots.split(part.Value, notInherited)
			for _, found := range inside {
				b.needNumber(found)
			}
		default:
			if found, ok := b.slotAt(part); ok {
				b.needNumber(found)
				parts[i] = b.variable(found, found.text)
			}
		}
	}
}

func (b *binder) needNumber(found slot) {
	if _, err := strconv.ParseInt(found.text, 10, 64); err != nil && found.text != "" {
		b.err = fmt.Errorf("calculates with %s, whose value is not a whole number", found.source)
	}
}

func (b *binder) slotAt(part syntax.WordPart) (slot, bool) {
	expansion, ok := part.(*syntax.ParamExp)
	if !ok || expansion.Param == nil {
		return slot{}, false
	}
	found, ok := b.slots.named(expansion.Param.Value)
	return found, ok && found.expansion == nil
}

func (b *binder) variable(of slot, text string) syntax.WordPart {
	name := of.inherited
	if name == "" {
		if b.variables[text] == "" {
			b.variables[text] = "C4O_VALUE_" + strconv.Itoa(len(b.env)+1)
			b.env = append(b.env, b.variables[text]+"="+text)
		}
		name = b.variables[text]
	}
	return &syntax.ParamExp{Param: &syntax.Lit{Value: name}}
}

// inQuotes yields text between double quotes.
func (b *binder) inQuotes(of slot, text string) syntax.WordPart {
	if b.literal {
		return &syntax.Lit{Value: escape(text, "\\$`\"")}
	}
	return b.variable(of, text)
}

// alone yields text as one unquoted part of a word.
func (b *binder) alone(of slot, text string) syntax.WordPart {
	return &syntax.DblQuoted{Parts: []syntax.WordPart{b.inQuotes(of, text)}}
}

func escape(text, special string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func (b *binder) quoted(parts []syntax.WordPart) []syntax.WordPart {
	var out []syntax.WordPart
	for _, part := range parts {
		if found, ok := b.slotAt(part); ok {
			part = b.inQuotes(found, found.text)
			if len(out) > 0 {
				// "$HOME" must not grow into a longer name when text follows it.
				if previous, ok := out[len(out)-1].(*syntax.ParamExp); ok {
					previous.Short = false
				}
			}
		}
		out = append(out, part)
	}
	return out
}

// notInherited picks the slots that are filled even where a shell expands nothing.
func notInherited(s slot) bool { return (s.inherited == "" || s.expanded) && s.expansion == nil }

// unquoted rewrites a word that stays one word.
func (b *binder) unquoted(parts []syntax.WordPart) []syntax.WordPart {
	var out []syntax.WordPart
	for _, part := range parts {
		single, isSingle := part.(*syntax.SglQuoted)
		if found, ok := b.slotAt(part); ok {
			out = append(out, b.alone(found, strings.Join(found.words, " ")))
		} else if isSingle {
			texts, found := b.slots.split(single.Value, notInherited)
			for i, text := range texts {
				if text != "" || len(found) == 0 {
					out = append(out, &syntax.SglQuoted{Dollar: single.Dollar, Value: text})
				}
				if i < len(found) {
					out = append(out, b.alone(found[i], found[i].text))
				}
			}
		} else {
			out = append(out, part)
		}
	}
	return out
}

// fields rewrites a list of words, in which an unquoted $ARGUMENTS is as many
// words as were typed, and a missing argument is none.
func (b *binder) fields(words []*syntax.Word) []*syntax.Word {
	var out []*syntax.Word
	for _, word := range words {
		var parts []syntax.WordPart
		for _, part := range word.Parts {
			found, ok := b.slotAt(part)
			if !ok {
				parts = append(parts, part)
				continue
			}
			if len(found.words) == 0 && len(word.Parts) > 1 {
				parts = append(parts, &syntax.DblQuoted{}) // keeps its neighbours apart
			}
			for i, text := range found.words {
				if i > 0 {
					out, parts = append(out, &syntax.Word{Parts: parts}), nil
				}
				parts = append(parts, b.alone(found, text))
			}
		}
		if len(parts) > 0 {
			out = append(out, &syntax.Word{Parts: parts})
		}
	}
	return out
}

func (b *binder) elements(elements []*syntax.ArrayElem) []*syntax.ArrayElem {
	var out []*syntax.ArrayElem
	for _, element := range elements {
		if element.Index != nil || element.Value == nil {
			out = append(out, element)
			continue
		}
		for _, word := range b.fields([]*syntax.Word{element.Value}) {
			out = append(out, &syntax.ArrayElem{Value: word})
		}
	}
	return out
}

// hereDocument always uses variables, since a value could hold the closing
// line. A quoted document expands none, so it becomes an unquoted one with its
// own text escaped.
func (b *binder) hereDocument(redirect *syntax.Redirect) {
	if redirect.Hdoc == nil {
		return
	}
	parts := redirect.Hdoc.Parts
	if label := redirect.Word.Lit(); label != "" && !strings.Contains(label, `\`) {
		for i, part := range parts {
			if found, ok := b.slotAt(part); ok {
				parts[i] = b.variable(found, found.text)
			}
		}
		return
	}
	texts, found := b.slots.split(redirect.Hdoc.Lit(), notInherited)
	if len(found) == 0 {
		return
	}
	label := "C4O_END"
	for strings.Contains(redirect.Hdoc.Lit(), label) {
		label += "_"
	}
	redirect.Word.Parts = []syntax.WordPart{&syntax.Lit{ValuePos: redirect.Word.Pos(), ValueEnd: redirect.Word.End(), Value: label}}
	redirect.Hdoc.Parts = nil
	for i, text := range texts {
		redirect.Hdoc.Parts = append(redirect.Hdoc.Parts, &syntax.Lit{Value: escape(text, "\\$`")})
		if i < len(found) {
			redirect.Hdoc.Parts = append(redirect.Hdoc.Parts, b.variable(found[i], found[i].text))
		}
	}
}
