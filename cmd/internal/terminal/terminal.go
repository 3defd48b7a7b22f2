// Package terminal holds a command's streams and keeps plugin text from controlling them.
package terminal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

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
func (s Streams) JSON(value any) error { return s.writeJSON(value, "  ") }

// JSONLine is JSON on one line.
func (s Streams) JSONLine(value any) error { return s.writeJSON(value, "") }

func (s Streams) writeJSON(value any, indent string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON escapes only the controls below the space.
	out, rest := bufio.NewWriter(s.Out), encoded.Bytes()
	for at := bytes.IndexFunc(rest, steers); at >= 0; at = bytes.IndexFunc(rest, steers) {
		control, size := utf8.DecodeRune(rest[at:])
		fmt.Fprintf(out, `%s\u%04x`, rest[:at], control)
		rest = rest[at+size:]
	}
	_, _ = out.Write(rest) // Flush reports it
	return out.Flush()
}

// steers tells whether a character could steer a terminal. Newline and tab do not count.
func steers(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// Plain replaces every character that could steer a terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if steers(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Line is Plain for text that must stay on one line.
func Line(text string) string {
	return Plain(strings.Join(strings.Fields(text), " "))
}
