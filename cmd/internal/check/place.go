package check

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"c4o/cmd/internal/terminal"
	"c4o/spec"
	"c4o/translate"
)

// place is a folder that positions are relative to.
type place struct {
	files  fs.FS
	dir    string   // on disk; "" for files in memory
	prefix string   // its path from the checked folder
	texts  sync.Map // file name to its lines
}

// finding anchors a diagnostic in this place.
func (p *place) finding(d translate.Diagnostic) Finding {
	found := Finding{
		Code: d.Code, Severity: d.Severity, Plugin: d.Plugin, Host: d.Host,
		File: path.Join(p.prefix, d.File), Line: max(d.Line, 1), Column: d.Column, Length: d.Length,
		Message: oneLine(d.Message), Fix: oneLine(d.Fix),
	}
	if p.dir != "" {
		found.path = filepath.Join(p.dir, filepath.FromSlash(d.File))
	}
	if d.Line > 0 {
		if lines := p.lines(d.File); d.Line <= len(lines) {
			found.source = strings.TrimSuffix(lines[d.Line-1], "\r")
		}
	}
	return found
}

// report is finding for a problem that check itself has found.
func (p *place) report(plugin string, code spec.Code, at spec.Position, format string, args ...any) Finding {
	return p.finding(translate.Diagnose(plugin, spec.Problem{Code: code, Position: at, Message: fmt.Sprintf(format, args...)}))
}

// lines is asked only for files that have been read once, and so are safe to open.
func (p *place) lines(file string) []string {
	if known, ok := p.texts.Load(file); ok {
		return known.([]string)
	}
	data, _ := fs.ReadFile(p.files, file) // without it, a finding only lacks its source line
	lines := strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n")
	p.texts.Store(file, lines)
	return lines
}

// locate returns where text first stands in a file, on or after a line.
func (p *place) locate(file string, from int, text string) spec.Position {
	return spec.Locate(file, strings.Join(p.lines(file), "\n"), from, text)
}

var lineBreaks = strings.NewReplacer("\r\n", `\n`, "\n", `\n`, "\u2028", `\n`, "\u2029", `\n`, "\t", " ")

// oneLine keeps a plugin's text from starting a line of its own or steering a terminal (S-4).
func oneLine(text string) string {
	if !strings.ContainsFunc(text, func(char rune) bool { return char < ' ' || char >= 0x7f }) {
		return text
	}
	return terminal.Plain(lineBreaks.Replace(text))
}
