package cli

import (
	"os"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/guard"
	"c4o/cmd/internal/longrun/server"
)

func init() { longrunVerbs = append(longrunVerbs, newLongrunMCP, newLongrunHook, newLongrunWorker) }

func plumbing(use, short string, run func(command *cobra.Command) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Hidden: true, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return run(command) }}
}

func newLongrunMCP(l *longrunApp) *cobra.Command {
	return plumbing("mcp", "Serve the model's two tools; the plugin starts this", func(command *cobra.Command) error {
		tools := &server.Server{Home: l.paths.Longrun(), Folder: longrun.HostFolder(), Patience: server.DefaultPatience}
		if command.Flags().Changed("project") {
			tools.Folder = l.project
		}
		return tools.Serve(command.Context(), l.In, l.Out)
	})
}

func newLongrunHook(l *longrunApp) *cobra.Command {
	return plumbing("hook", "Answer a hook's payload; the plugin starts this", func(command *cobra.Command) error {
		return guard.Serve(command.Context(), l.paths.Longrun(), l.In, l.Out)
	})
}

func newLongrunWorker(l *longrunApp) *cobra.Command {
	return plumbing("worker", "Run checks; verify starts this", func(command *cobra.Command) error {
		if err := longrun.RequireOperator(); err != nil {
			return err
		}
		return longrun.ServeWorker(command.Context(), l.In, os.Stdout)
	})
}
