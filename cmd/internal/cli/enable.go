package cli

import (
	"github.com/spf13/cobra"

	"c4o/cmd/internal/install"
)

func init() { verbs = append(verbs, newEnable, newDisable) }

func newEnable(app *app) *cobra.Command {
	return newToggle(app, true, "enable", "Switch plugins on", "undo 'c4o disable --all'")
}

func newDisable(app *app) *cobra.Command {
	return newToggle(app, false, "disable", "Switch plugins off, and keep them installed", "switch all of c4o off, even if it is broken")
}

func newToggle(app *app, on bool, verb, short, allUsage string) *cobra.Command {
	command := &cobra.Command{Use: verb + " PLUGIN... | --all", Short: short, ValidArgsFunction: completeInstalled(app)}
	flags := addChangeFlags(command)
	all := command.Flags().Bool("all", false, allUsage)
	command.MarkFlagsMutuallyExclusive("all", "scope")
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case *all == (len(args) > 0):
			return usagef("name plugins, or pass --all")
		case *all:
			return switchAll(app, command, flags, on)
		}
		return app.change(command, flags, func(installer *install.Installer) (*install.Plan, error) {
			return installer.SetEnabled(command.Context(), args, on)
		})
	}
	return command
}

func switchAll(app *app, command *cobra.Command, flags *changeFlags, on bool) error {
	installer, err := app.installer(command, flags)
	if err == nil {
		err = installer.Switch(on)
	}
	switch {
	case err != nil:
		return err
	case flags.asJSON:
		return app.JSON(map[string]bool{"applied": !flags.dryRun, "off": !on})
	case flags.dryRun:
		app.Printf("Would switch c4o %s.\nNothing was changed.\n", map[bool]string{true: "on", false: "off"}[on])
	case on:
		app.Printf("c4o is switched on: each enabled plugin runs.\n")
	default:
		app.Printf("c4o is switched off: no plugin runs, guards included, until 'c4o enable --all'.\n")
	}
	return nil
}
