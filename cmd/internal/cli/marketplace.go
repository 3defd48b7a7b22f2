package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/install"
)

func init() { verbs = append(verbs, newMarketplace) }

func newMarketplace(app *app) *cobra.Command {
	changing := func(command *cobra.Command, verb func(*install.Installer, []string) (*install.Plan, error)) *cobra.Command {
		flags := addChangeFlags(command)
		command.RunE = func(command *cobra.Command, args []string) error {
			return app.change(command, flags, func(installer *install.Installer) (*install.Plan, error) { return verb(installer, args) })
		}
		return command
	}
	add := &cobra.Command{Use: "add SOURCE", Short: "Make a marketplace known, and install nothing", Args: cobra.ExactArgs(1)}
	update := &cobra.Command{Use: "update [NAME...]", Short: "Fetch marketplaces again; installed plugins stay as they are"}
	remove := &cobra.Command{Use: "remove NAME", Aliases: []string{"rm"}, Short: "Forget a marketplace and uninstall its plugins", Args: cobra.ExactArgs(1)}
	update.ValidArgsFunction, remove.ValidArgsFunction = completeMarketplaces(app), completeMarketplaces(app)
	return group("marketplace", "Add, list, update and remove marketplaces",
		changing(add, func(installer *install.Installer, args []string) (*install.Plan, error) {
			return installer.AddMarketplace(add.Context(), args[0])
		}),
		newMarketplaceList(app),
		changing(update, func(installer *install.Installer, args []string) (*install.Plan, error) {
			return installer.UpdateMarketplaces(update.Context(), args)
		}),
		changing(remove, func(installer *install.Installer, args []string) (*install.Plan, error) {
			return installer.RemoveMarketplace(remove.Context(), args[0])
		}))
}

func newMarketplaceList(app *app) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the known marketplaces", Args: cobra.NoArgs}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(command *cobra.Command, _ []string) error {
		listings, err := app.browser().Marketplaces(command.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return app.JSON(listings)
		case len(listings) == 0:
			app.Printf("No marketplace is known. Add one with 'c4o marketplace add owner/repo'.\n")
			return nil
		}
		rows := [][]string{{"NAME", "SCOPE", "SOURCE", "COMMIT", "PLUGINS"}}
		for _, listing := range listings {
			rows = append(rows, []string{
				listing.Name, listing.Scope, listing.Source, shortCommit(listing.Commit),
				cmp.Or(listing.Error, fmt.Sprintf("%d (%d installed)", listing.Plugins, listing.Installed)),
			})
		}
		app.Printf("%s", table(rows))
		return nil
	}
	return command
}
