// Package terminal holds a command's streams and keeps plugin text from controlling them.
package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Streams is a command's input and output.
type Streams struct {
	In          io.Reader
	Out, Err    io.Writer
	Interactive bool // a person can be asked
}

// System returns the process's own streams.
func System() Streams {
	interactive := term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
	return Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Interactive: interactive}
}

// Printf writes a result, with control codes made visible (S-4).
func (s Streams) Printf(format string, args ...any) {
	_, _ = io.WriteString(s.Out, Plain(fmt.Sprintf(format, args...)))
}

// Errorf is Printf for progress, warnings and errors.
func (s Streams) Errorf(format string, args ...any) {
	_, _ = io.WriteString(s.Err, Plain(fmt.Sprintf(format, args...)))
}

// JSON writes a result for scripts.
func (s Streams) JSON(value any) error {
	encoder := json.NewEncoder(s.Out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Plain replaces every character that could steer a terminal, other than newline and tab.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || (r >= ' ' && r < 0x7f) {
			return r
		}
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Line is Plain for text that must stay on one line.
func Line(text string) string {
	return Plain(strings.Join(strings.Fields(text), " "))
}
