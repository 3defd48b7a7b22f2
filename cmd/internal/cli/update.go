package cli

import (
	"github.com/spf13/cobra"

	"c4o/cmd/internal/install"
)

func init() { verbs = append(verbs, newUpdate) }

func newUpdate(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:               "update [PLUGIN...]",
		Short:             "Update plugins to what their sources hold now",
		Long:              "Update plugins to what their sources hold now, whatever their versions say.\nIt shows what changed, and asks if a plugin would run something new.",
		ValidArgsFunction: completeInstalled(app),
	}
	flags := addChangeFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return app.change(command, flags, func(installer *install.Installer) (*install.Plan, error) {
			return installer.Update(command.Context(), args)
		})
	}
	return command
}
