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
)

// command prepares a program that ends with ctx, along with its children.
// Unless it may prompt it is cut off from the terminal, which ssh would open by itself.
func command(ctx context.Context, mayPrompt bool, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second // an ssh master connection keeps the pipes open
	if !mayPrompt {
		detach(cmd)
	}
	return cmd
}

// output runs cmd. Its error is worded from what the program said.
func output(cmd *exec.Cmd) (stdout, stderr string, err error) {
	var out, said bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &said
	err = cmd.Run()
	return out.String(), said.String(), explain(cmd, err, said.String())
}

func explain(cmd *exec.Cmd, err error, stderr string) error {
	const mostLines = 4
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s is not on PATH; install it", cmd.Args[0])
	}
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		for _, prefix := range []string{"fatal:", "error:", "npm error", "npm ERR!"} {
			line = strings.TrimSpace(strings.TrimPrefix(line, prefix))
		}
		if line != "" && !strings.HasPrefix(line, "warning:") && !strings.HasPrefix(line, "Please make sure") && !strings.HasPrefix(line, "and the repository") {
			lines = append(lines, strings.TrimSuffix(line, "."))
		}
	}
	if len(lines) == 0 {
		return fmt.Errorf("%s failed: %w", cmd.Args[0], err)
	}
	return fmt.Errorf("%s said: %s", cmd.Args[0], strings.Join(lines[:min(len(lines), mostLines)], "; "))
}

func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}
