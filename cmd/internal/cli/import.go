package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/claudeimport"
	"c4o/cmd/internal/install"
)

func init() { verbs = append(verbs, newImport) }

func newImport(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "import",
		Short: "Install the plugins that Claude Code has enabled, for you and for this project",
		Long: `Install the plugins that Claude Code has enabled, for you and for this project.

Claude Code's files are only read, and its credentials not at all: sensitive options are asked for again.`,
		Args: cobra.NoArgs,
	}
	flags := addChangeFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return app.change(command, flags, func(installer *install.Installer) (*install.Plan, error) {
			folder, err := claudeimport.Folder()
			if err != nil {
				return nil, err
			}
			found, err := claudeimport.Read(folder, installer.Directory)
			if err != nil {
				return nil, err
			}
			if len(found.Plugins) > 0 {
				return installer.Adopt(command.Context(), found.Plugins, found.Project, found.Notes)
			}
			nothing := fmt.Sprintf("there is nothing to import from %s; if Claude Code keeps its files elsewhere, set CLAUDE_CONFIG_DIR", folder)
			return &install.Plan{Plugins: []install.Change{}, Warnings: append(found.Notes, nothing)}, nil
		})
	}
	return command
}
