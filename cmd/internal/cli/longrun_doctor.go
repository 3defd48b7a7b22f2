package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/longrun/health"
)

func init() { longrunVerbs = append(longrunVerbs, newLongrunDoctor) }

func newLongrunDoctor(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Find what keeps longrun from working", Args: cobra.NoArgs}
	live := command.Flags().Bool("live", false, "also prove that a running host has loaded its tools and runs its hooks")
	command.RunE = func(command *cobra.Command, _ []string) error {
		directory, err := filepath.Abs(l.project)
		if err != nil {
			return err
		}
		report := health.Examine(command.Context(), l.paths, directory, *live)
		if l.json {
			return l.JSON(report)
		}
		printFindings(l.app, report.Findings)
		return nil
	}
	return command
}
