// Package process runs other people's commands so that none can wedge the
// caller or outlive it, even when the caller is killed.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const defaultMaxOutput = 1 << 20

// NotStarted is the exit code of a command that never ran.
const NotStarted = -1

// ErrFlood is returned when a command was stopped for passing its FloodLimit.
var ErrFlood = errors.New("it flooded its output")

// Command describes one run. The command has no terminal.
type Command struct {
	Path  string   // a file, or a name to find on Env's PATH
	Args  []string // without the program's name
	Dir   string
	Env   []string // nil inherits; the last of two equal names wins
	Stdin []byte

	MergeOutput bool  // stderr goes into Result.Stdout, in order
	MaxOutput   int   // bytes kept of each stream; 1 MiB if zero
	KeepTail    bool  // keep the end of a longer stream, not its start
	FloodLimit  int64 // stop the command once a stream has carried this much; zero is no limit

	// FirstLine is called, on another goroutine, when stdout has a whole line.
	FirstLine func(line []byte)
	// Family adopts what the command leaves running. With none, that is killed.
	Family *Family
}

// Result is what a command left.
type Result struct {
	Stdout, Stderr []byte
	ExitCode       int // 128+n after signal n, as in a shell
	Truncated      bool
}

// Run runs a command to its end. An exit code is no error; a failed start, a
// flood and the context's end are, and the last two come with the output so far.
func Run(ctx context.Context, command Command) (Result, error) {
	if ctx.Err() != nil {
		return Result{ExitCode: NotStarted}, context.Cause(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	child, err := Start(command)
	if err != nil {
		return Result{ExitCode: NotStarted}, err
	}
	go func() {
		// A command need not read its input. Release ends a write that still waits.
		_, _ = child.Stdin.Write(command.Stdin)
		child.Stdin.Close()
	}()

	limits := captureLimits{keep: cmp.Or(command.MaxOutput, defaultMaxOutput), tail: command.KeepTail, flood: command.FloodLimit}
	flooded := func() { cancel(ErrFlood) }
	stdout := startCapture(child.Stdout, limits, flooded, command.FirstLine)
	stderr := startCapture(child.Stderr, limits, flooded, nil)

	stopped := make(chan struct{})
	keepRunning := context.AfterFunc(ctx, func() { child.Stop(); close(stopped) })
	result := Result{ExitCode: child.Wait()}
	if !keepRunning() {
		<-stopped
		err = context.Cause(ctx)
	}
	deadline := time.Now().Add(pipeGrace)
	result.Stdout, result.Stderr = stdout.finish(deadline), stderr.finish(deadline)
	result.Truncated = stdout.truncated() || stderr.truncated()
	child.Release()
	return result, err
}

// LookPath finds a program as a shell with that environment would, except that
// relative folders on the PATH are passed over.
func LookPath(name string, env []string) (string, error) {
	if env == nil {
		env = os.Environ()
	}
	if filepath.Base(name) != name {
		return name, nil
	}
	for _, folder := range filepath.SplitList(Getenv(env, "PATH")) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
}

// Getenv reads a variable from a list in which the last of two equal names wins.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); sameVariable(key, name) {
			return value
		}
	}
	return ""
}
