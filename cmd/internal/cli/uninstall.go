package cli

import (
	"github.com/spf13/cobra"

	"c4o/cmd/internal/install"
)

func init() { verbs = append(verbs, newUninstall) }

func newUninstall(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:               "uninstall PLUGIN...",
		Aliases:           []string{"remove"},
		Short:             "Remove plugins, and keep their data",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeInstalled(app),
	}
	flags := addChangeFlags(command)
	deleteData := command.Flags().Bool("delete-data", false, "also delete each plugin's data folder and options")
	command.RunE = func(command *cobra.Command, args []string) error {
		return app.change(command, flags, func(installer *install.Installer) (*install.Plan, error) {
			return installer.Uninstall(command.Context(), args, *deleteData)
		})
	}
	return command
}
