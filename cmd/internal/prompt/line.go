// Package prompt asks a person at the terminal. It uses no form library: those
// search PATH as the program starts, which every hook and bridge would pay for.
package prompt

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/term"

	"c4o/cmd/internal/terminal"
)

// ErrCancelled is Ctrl-C, Escape or the end of input.
var ErrCancelled = errors.New("cancelled; nothing was changed")

// raw runs ask with the terminal in raw mode, and restores it even if ctx ends first.
func raw[T any](ctx context.Context, streams terminal.Streams, ask func() (T, error)) (answer T, err error) {
	if file, ok := streams.In.(*os.File); ok {
		before, err := term.MakeRaw(int(file.Fd()))
		if err != nil {
			return answer, err
		}
		defer func() { _ = term.Restore(int(file.Fd()), before) }()
	}
	type outcome struct {
		answer T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		answer, err := ask()
		done <- outcome{answer, err}
	}()
	select {
	case result := <-done:
		if errors.Is(result.err, io.EOF) {
			_, _ = io.WriteString(streams.Err, "\r\n")
			return answer, ErrCancelled
		}
		return result.answer, result.err
	case <-ctx.Done():
		return answer, ErrCancelled
	}
}

func size(streams terminal.Streams) (width, height int) {
	if file, ok := streams.Err.(*os.File); ok {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
	}
	return 80, 24
}

// unbuffered reads a byte at a time, so that what is typed ahead reaches the next question.
type unbuffered struct {
	in io.Reader
	io.Writer
}

func (u unbuffered) Read(buffer []byte) (int, error) { return u.in.Read(buffer[:1]) }

// Line asks for one line. A secret one is not echoed.
func Line(ctx context.Context, streams terminal.Streams, question string, secret bool) (string, error) {
	question = terminal.Line(question) + " "
	return raw(ctx, streams, func() (string, error) {
		editor := term.NewTerminal(unbuffered{streams.In, streams.Err}, question)
		if err := editor.SetSize(size(streams)); err != nil {
			return "", err
		}
		if secret {
			return editor.ReadPassword(question)
		}
		return editor.ReadLine()
	})
}
