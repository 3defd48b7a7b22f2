// Package gitcmd runs the user's git on a project, for answers that change nothing in it.
package gitcmd

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Output runs git in a folder and returns what it printed on each stream.
func Output(ctx context.Context, dir string, stdin []byte, args ...string) (stdout, stderr string, err error) {
	// A file system monitor is a program that the repository's config names, and it would decide what git sees.
	command := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "--no-optional-locks"}, args...)...)
	// Inside a git hook these point at another index or tree.
	redirects := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirects, name)
	}), "LC_ALL=C")
	var out, errOut strings.Builder
	command.Dir, command.Stdout, command.Stderr = dir, &out, &errOut
	if stdin != nil {
		command.Stdin = bytes.NewReader(stdin)
	}
	if err := command.Run(); err != nil {
		return "", "", fmt.Errorf("git failed in %s: %w: %s", dir, err, strings.TrimSpace(errOut.String()))
	}
	return out.String(), errOut.String(), nil
}

// Line is git's one-line answer, or "" when it has none.
func Line(ctx context.Context, dir string, args ...string) string {
	out, _, _ := Output(ctx, dir, nil, args...)
	return strings.TrimRight(out, "\r\n")
}

// Names splits the output of a command that was given -z.
func Names(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}
