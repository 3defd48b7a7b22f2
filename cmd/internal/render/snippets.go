package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"
	"mvdan.cc/sh/v3/syntax"

	"c4o/hooks/process"
	"c4o/vars"
)

const (
	snippetTimeout     = 2 * time.Minute
	maxSnippetOutput   = 256 << 10
	maxErrorOutput     = 2000
	concurrentSnippets = 16
)

// run runs the snippets side by side and returns each piece's output.
func (r Request) run(ctx context.Context, pieces []vars.Piece) ([]string, error) {
	outputs, failures := make([]string, len(pieces)), make([]error, len(pieces))
	if len(pieces) > 1 && r.Scope.PluginData != "" {
		_ = os.MkdirAll(r.Scope.PluginData, 0o700) // a snippet that needs it will say so
	}
	var group errgroup.Group
	group.SetLimit(concurrentSnippets)
	for i, piece := range pieces {
		if piece.Snippet != nil {
			group.Go(func() error {
				outputs[i], failures[i] = r.runSnippet(ctx, piece.Snippet)
				return nil
			})
		}
	}
	_ = group.Wait() // the first failure in the text is wanted, not the first in time
	return outputs, cmp.Or(failures...)
}

func (r Request) runSnippet(ctx context.Context, snippet *vars.Snippet) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, snippetTimeout)
	defer cancel()
	result, err := process.Run(ctx, process.Command{
		Path:        "bash",
		Args:        []string{"-c", "--", snippet.Script},
		Dir:         r.Scope.ProjectDir,
		Env:         append(r.environ(), snippet.Env...),
		MergeOutput: true,
		MaxOutput:   maxSnippetOutput,
		FloodLimit:  256 * maxSnippetOutput,
		Family:      r.Family,
	})
	output := trimOutput(string(result.Stdout))
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("the snippet `%s` did not finish in time; run it by hand to see why", snippet.Source)
	case err != nil:
		return "", fmt.Errorf("the snippet `%s` could not run in bash: %w", snippet.Source, err)
	case result.ExitCode > 1 || result.ExitCode == 1 && !answersWithStatus(snippet.Script):
		return "", fmt.Errorf("the snippet `%s` failed with status %d\n%s", snippet.Source, result.ExitCode,
			strings.ToValidUTF8(output[max(0, len(output)-maxErrorOutput):], ""))
	case result.Truncated:
		return fmt.Sprintf("%s\n(output cut after %d KiB)", output, maxSnippetOutput>>10), nil
	}
	return cmp.Or(output, "(Bash completed with no output)"), nil
}

// environ is what a shell call of the same session would get.
func (r Request) environ() []string {
	environ := slices.Clone(r.Environ)
	if environ == nil {
		environ = os.Environ()
	}
	path, bin := process.Getenv(environ, "PATH"), filepath.Join(r.Plugin.Root, "bin")
	if len(r.Plugin.Executables) > 0 && !slices.Contains(filepath.SplitList(path), bin) {
		environ = append(environ, "PATH="+path+string(os.PathListSeparator)+bin)
	}
	return append(environ, "CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID="+r.Scope.SessionID)
}

// trimOutput drops blank lines before the output and white space after it.
func trimOutput(output string) string {
	output = strings.TrimRightFunc(strings.ToValidUTF8(output, "\uFFFD"), unicode.IsSpace)
	indent := len(output) - len(strings.TrimLeftFunc(output, unicode.IsSpace))
	return output[strings.LastIndexByte(output[:indent], '\n')+1:]
}

// answersWithStatus reports whether the script ends in a command for which status 1 is an answer, as "no match" is for grep.
func answersWithStatus(script string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	last := file.Stmts[len(file.Stmts)-1].Cmd
	for binary, ok := last.(*syntax.BinaryCmd); ok; binary, ok = last.(*syntax.BinaryCmd) {
		last = binary.Y.Cmd
	}
	call, ok := last.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && slices.Contains([]string{"grep", "egrep", "fgrep", "rg", "diff", "find", "test", "["}, call.Args[0].Lit())
}
