package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"c4o/hooks/process"
)

// maxOutput has room for a listing of the largest tree that the store takes.
const maxOutput = 256 << 20

// run runs a program with no terminal, which ssh would otherwise open by itself.
// Its error is worded from what the program said.
func run(ctx context.Context, command process.Command) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, downloadTime, fmt.Errorf("%s took longer than the limit of %v", command.Path, downloadTime))
	defer cancel()
	command.MaxOutput, command.FloodLimit = maxOutput, maxOutput
	result, err := process.Run(ctx, command)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		err = fmt.Errorf("%s is not on PATH; install it", command.Path)
	case err == nil && result.ExitCode != 0:
		err = explain(command.Path, result.ExitCode, string(result.Stderr))
	}
	return string(result.Stdout), string(result.Stderr), err
}

// runOnTerminal is run for a program that may ask the user for a password.
func runOnTerminal(ctx context.Context, command process.Command) (stdout, stderr string, err error) {
	var out, said bytes.Buffer
	cmd := exec.CommandContext(ctx, command.Path, command.Args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = command.Env, bytes.NewReader(command.Stdin), &out, &said
	cmd.WaitDelay = time.Second // an ssh master connection keeps the pipes open
	if err = cmd.Run(); cmd.ProcessState != nil {
		if err = nil; !cmd.ProcessState.Success() {
			err = explain(command.Path, cmd.ProcessState.ExitCode(), said.String())
		}
	}
	return out.String(), said.String(), err
}

func explain(program string, exitCode int, stderr string) error {
	const mostLines = 4
	filler := []string{"warning:", "Please make sure", "and the repository", "A complete log"}
	var lines []string
	for line := range strings.Lines(stderr) {
		for _, prefix := range []string{"fatal:", "error:", "npm error", "npm ERR!"} {
			line = strings.TrimSpace(strings.TrimPrefix(line, prefix))
		}
		if line != "" && !slices.ContainsFunc(filler, func(start string) bool { return strings.HasPrefix(line, start) }) {
			lines = append(lines, strings.TrimSuffix(line, "."))
		}
	}
	if len(lines) == 0 {
		return fmt.Errorf("%s ended with status %d", program, exitCode)
	}
	return fmt.Errorf("%s said: %s", program, strings.Join(lines[:min(len(lines), mostLines)], "; "))
}

func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}
