package match

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Part is one thing that a shell text does: nearly always a simple command.
// A bare assignment, a compound command's redirection and an opaque construct
// are parts without words.
type Part struct {
	Words   []string // without quotes; an expansion stays as written
	Assigns []string // the NAME=value words before the command
	Inputs  []string // the files that it redirects from
	Targets []string // what its redirections write to, like Words
	Dynamic bool     // a word holds a variable or a substitution
	Globs   bool     // a word holds an unquoted pattern or brace list
	Obscure bool     // only bash could tell which files a word names, as of "{a,/b}", "[a]" or "~user"
	Writes  bool     // it redirects into a file, or to or from the network
	Opaque  bool     // a for loop, arithmetic or the like: it can set variables or run unseen commands

	masked []string // Words, with unknownText for each expansion
}

// unknownText stands for an expansion's value. Only a "*" can match it.
const unknownText = "\x00"

// Text is the command without its assignments, quotes and redirections.
func (p Part) Text() string { return strings.Join(p.Words, " ") }

// SplitShell lists the parts of a bash text, those inside substitutions included.
func SplitShell(text string) (parts []Part, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok {
			if part := readStatement(text, statement); len(part.Words)+len(part.Assigns)+len(part.Inputs) > 0 || part.Writes {
				parts = append(parts, part)
			}
		} else if isOpaque(node) {
			parts = append(parts, Part{Opaque: true})
		}
		return true
	})
	return parts, nil
}

func readStatement(source string, statement *syntax.Stmt) Part {
	var part Part
	for _, redirect := range statement.Redirs {
		file := readWord(source, redirect.Word).text
		if redirect.Op == syntax.RdrIn {
			part.Inputs = append(part.Inputs, file)
			part.Obscure = part.Obscure || isObscure(source, redirect.Word)
		}
		if writes(source, redirect) {
			part.Writes, part.Targets = true, append(part.Targets, file)
		}
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		for _, assign := range command.Assigns {
			part.Assigns = append(part.Assigns, written(source, assign))
		}
		for _, argument := range command.Args {
			part.add(readWord(source, argument))
			part.Obscure = part.Obscure || isObscure(source, argument)
		}
	case *syntax.DeclClause:
		part.add(word{text: command.Variant.Value, masked: command.Variant.Value})
		for _, assign := range command.Args {
			part.add(word{text: written(source, assign), masked: unknownText})
		}
	case *syntax.TestClause:
		part.add(word{text: "[[", masked: "[["})
		part.add(word{text: written(source, command.X), masked: unknownText})
		part.add(word{text: "]]", masked: "]]"})
	}
	return part
}

func (p *Part) add(w word) {
	p.Words = append(p.Words, w.text)
	p.masked = append(p.masked, w.masked)
	p.Dynamic = p.Dynamic || w.dynamic()
	p.Globs = p.Globs || w.globs
}

type word struct {
	text, masked string
	globs        bool
}

func (w word) dynamic() bool { return strings.Contains(w.masked, unknownText) }

func readWord(source string, node *syntax.Word) (w word) {
	w.read(source, node.Parts, false)
	return w
}

func (w *word) read(source string, pieces []syntax.WordPart, quoted bool) {
	for _, piece := range pieces {
		literal := ""
		switch piece := piece.(type) {
		case *syntax.Lit:
			literal = unescape(piece.Value, quoted)
			w.globs = w.globs || !quoted && strings.ContainsAny(piece.Value, "*?[{") && piece.Value != "["
		case *syntax.SglQuoted:
			literal = piece.Value
			if piece.Dollar {
				// A constant needs no environment, so this cannot fail.
				literal, _ = expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{piece}})
			}
		case *syntax.DblQuoted:
			w.read(source, piece.Parts, true)
		default:
			w.text += written(source, piece)
			w.masked += unknownText
		}
		w.text += literal
		w.masked += literal
	}
}

// isObscure is false for a word that is plain, starts with "~/", or has "*" and "?" below a fixed folder.
func isObscure(source string, node *syntax.Word) bool {
	w := readWord(source, node)
	if first, unquoted := node.Parts[0].(*syntax.Lit); unquoted && strings.HasPrefix(first.Value, "~") && !strings.HasPrefix(w.text+"/", "~/") {
		return true
	}
	if !w.globs {
		return false
	}
	split := *node // SplitBraces changes what it is given
	syntax.SplitBraces(&split)
	for _, piece := range split.Parts {
		literal, unquoted := piece.(*syntax.Lit)
		if _, isList := piece.(*syntax.BraceExp); isList || unquoted && strings.Contains(literal.Value, "[") {
			return true
		}
	}
	// Before version 5.2, ".*" also matches "..".
	folders := strings.Split(w.text, "/")
	return slices.ContainsFunc(folders[:len(folders)-1], func(folder string) bool {
		return strings.HasPrefix(folder, ".") && strings.ContainsAny(folder, "*?")
	})
}

func unescape(text string, quoted bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func written(source string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(source))
	return source[min(int(node.Pos().Offset()), end):end]
}

func writes(source string, redirect *syntax.Redirect) bool {
	target := readWord(source, redirect.Word).masked
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.DplIn:
		return false
	case syntax.RdrIn:
		return strings.HasPrefix(target, "/dev/tcp/") || strings.HasPrefix(target, "/dev/udp/")
	case syntax.DplOut:
		if strings.Trim(target, "0123456789-") == "" {
			return false
		}
	}
	return target != "/dev/null" && target != "/dev/stdout" && target != "/dev/stderr"
}

// isOpaque finds what assigns or evaluates. Bash runs the substitutions in a
// variable's value wherever it reads that variable as a number.
func isOpaque(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ForClause, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CoprocClause, *syntax.FuncDecl:
		return true
	case *syntax.ArithmExp:
		return !isConstant(node.X)
	case *syntax.Redirect:
		return node.N != nil && strings.HasPrefix(node.N.Value, "{")
	case *syntax.ParamExp:
		assigns := node.Exp != nil && slices.Contains([]syntax.ParExpOperator{syntax.AssignUnset, syntax.AssignUnsetOrNull, syntax.OtherParamOps}, node.Exp.Op)
		slicesByName := node.Slice != nil && (!isConstant(node.Slice.Offset) || !isConstant(node.Slice.Length))
		return node.Excl || assigns || slicesByName || !isConstant(node.Index)
	}
	return false
}

func isConstant(expression syntax.ArithmExpr) bool {
	switch expression := expression.(type) {
	case nil:
		return true
	case *syntax.Word:
		return expression.Lit() != "" && strings.Trim(expression.Lit(), "0123456789@*") == ""
	case *syntax.BinaryArithm:
		return isConstant(expression.X) && isConstant(expression.Y)
	case *syntax.UnaryArithm:
		return isConstant(expression.X)
	case *syntax.ParenArithm:
		return isConstant(expression.X)
	}
	return false
}
