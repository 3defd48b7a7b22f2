package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/install"
)

func init() { verbs = append(verbs, newInstall) }

func newInstall(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "install [SOURCE [PLUGIN...]]",
		Short: "Install plugins, or what this project's c4o.json names",
		Long: `Install plugins, after showing what they will run and what will not carry over.

SOURCE is owner/repo[@ref], a git URL[#ref], the URL of a marketplace.json, the folder
of a marketplace or plugin, plugin@marketplace, or a name that a known marketplace has.

With no SOURCE, install what this project's c4o.json and c4o.lock name, and put back
any file of c4o's that is missing.`,
		Example: `  c4o install anthropics/claude-plugins-official commit-commands
  c4o install ./my-plugin
  c4o install review@team-tools --scope project
  c4o install --frozen --yes`,
		ValidArgsFunction: completeOffered(app),
	}
	flags := addChangeFlags(command)
	all := command.Flags().Bool("all", false, "install every plugin of the marketplace")
	frozen := command.Flags().Bool("frozen", false, "install exactly what c4o.lock says, or fail")
	options := command.Flags().StringArray("config", nil, "set a plugin's option, as KEY=VALUE")
	command.RunE = func(command *cobra.Command, args []string) error {
		request := install.Request{All: *all, Options: map[string]string{}}
		for _, option := range *options {
			key, value, ok := strings.Cut(option, "=")
			if !ok {
				return usagef("--config takes KEY=VALUE")
			}
			request.Options[strings.TrimSpace(key)] = value
		}
		switch {
		case len(args) == 0 && (*all || len(*options) > 0):
			return usagef("--all and --config need a SOURCE")
		case len(args) > 0 && strings.TrimSpace(args[0]) == "":
			return usagef("SOURCE is empty")
		case len(args) > 0 && *frozen:
			return usagef("--frozen installs what c4o.lock names, and takes no SOURCE")
		case len(args) > 1 && *all:
			return usagef("name plugins or pass --all, not both")
		}
		return app.change(command, flags, func(installer *install.Installer) (*install.Plan, error) {
			if len(args) == 0 {
				return installer.Sync(command.Context(), *frozen)
			}
			request.Source, request.Plugins = args[0], args[1:]
			return installer.Install(command.Context(), request)
		})
	}
	return command
}
