package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/prompt"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/terminal"
)

// changeFlags are the flags of every verb that changes the installation.
type changeFlags struct {
	scope               string
	yes, dryRun, asJSON bool
}

func addChangeFlags(command *cobra.Command) *changeFlags {
	flags := &changeFlags{}
	command.Flags().StringVarP(&flags.scope, "scope", "s", "", "user or project")
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "accept without being asked")
	command.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show what would change, and change nothing")
	command.Flags().BoolVar(&flags.asJSON, "json", false, "print JSON")
	_ = command.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions([]string{state.UserScope, state.ProjectScope}, cobra.ShellCompDirectiveNoFileComp))
	return flags
}

func (a *app) installer(command *cobra.Command, flags *changeFlags) (*install.Installer, error) {
	if flags.scope != "" && flags.scope != state.UserScope && flags.scope != state.ProjectScope {
		return nil, usagef("--scope takes user or project, not %q", flags.scope)
	}
	directory, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot find the working folder: %w; change to one that exists", err)
	}
	return &install.Installer{
		Paths: a.paths, Directory: directory, Scope: flags.scope, DryRun: flags.dryRun,
		Fetcher: fetch.Fetcher{Interactive: a.Interactive}, User: &dialogue{app: a, ctx: command.Context(), flags: flags, warned: map[string]bool{}},
	}, nil
}

// browser is an installer for verbs that only look.
func (a *app) browser() *install.Installer { return &install.Installer{Paths: a.paths, Directory: "."} }

// change runs one verb of the installer and reports its outcome.
func (a *app) change(command *cobra.Command, flags *changeFlags, verb func(*install.Installer) (*install.Plan, error)) error {
	installer, err := a.installer(command, flags)
	if err != nil {
		return err
	}
	plan, err := verb(installer)
	if err != nil && command.Context().Err() != nil {
		err = prompt.ErrCancelled
	}
	if flags.asJSON && plan != nil {
		err = errors.Join(err, a.JSON(plan))
	}
	if err != nil {
		return err
	}
	if !flags.asJSON {
		a.Printf("%s", outcomeText(plan))
	}
	installer.User.(*dialogue).warn(plan)
	for _, failure := range plan.Failures {
		a.Errorf("c4o: %s: %s\n", terminal.Line(failure.ID), terminal.Line(failure.Error))
	}
	if len(plan.Failures) > 0 {
		return errReported
	}
	return nil
}
