// Package cli is the command line: a thin file per verb, which parses, calls the
// package that does the work, and prints.
package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/terminal"
	"c4o/cmd/internal/version"
	"c4o/hooks/process"
)

// app is what every verb is given.
type app struct {
	terminal.Streams
	paths paths.Paths // set before a verb runs
}

// verbs holds a constructor per top-level verb; each verb's file adds its own.
var verbs []func(*app) *cobra.Command

// errReported fails a verb whose output already says why.
var errReported = errors.New("already reported")

// usageError is a wrong command line that only the verb itself can detect.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run executes one command line and returns its exit code.
func Run(ctx context.Context, streams terminal.Streams, args []string) int {
	defer process.Dismiss()
	application := &app{Streams: streams}
	parsed := false
	root := newRoot(application, &parsed)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return 1
	case !parsed || errors.As(err, new(usageError)):
		streams.Errorf("c4o: %v\nUsage: %s\nRun '%s --help' for more.\n", err, command.UseLine(), command.CommandPath())
		return 2
	default:
		streams.Errorf("c4o: %v\n", err)
		return 1
	}
}

// Commands returns the tree of verbs, from which man pages and completions are made.
func Commands() *cobra.Command { return newRoot(new(app), new(bool)) }

func newRoot(application *app, parsed *bool) *cobra.Command {
	var hostDir string
	root := &cobra.Command{
		Use:           "c4o",
		Short:         "Install Claude Code plugins and run them on OpenCode",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) (err error) {
			// Cobra checks these after this hook, too late to count them as wrong usage.
			if err = errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
				return err
			}
			*parsed = true
			application.paths, err = paths.FromEnvironment(hostDir)
			return err
		},
	}
	root.SetIn(application.In)
	root.SetOut(application.Out)
	root.SetErr(application.Err)
	root.PersistentFlags().StringVar(&hostDir, "config-dir", "", "OpenCode's config folder (default $OPENCODE_CONFIG_DIR, else ~/.config/opencode)")
	for _, verb := range verbs {
		root.AddCommand(verb(application))
	}
	return root
}

// group makes a verb that only holds other verbs, and refuses an unknown one.
func group(use, short string, members ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(members...)
	return command
}
