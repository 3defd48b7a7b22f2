package cli

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/longrun/dispatch"
	"c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/terminal"
	"c4o/translate"
)

func init() { longrunVerbs = append(longrunVerbs, newLongrunDispatch) }

func newLongrunDispatch(l *longrunApp) *cobra.Command {
	options := dispatch.Options{Sockets: dispatch.SystemSockets}
	command := &cobra.Command{
		Use:   "dispatch",
		Short: "Send OpenCode turn after turn, until the run needs a person",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if options.MaxTurns < 1 || options.MaxResumes < 0 || options.TurnTimeout <= 0 {
				return usagef("--max-turns and --turn-timeout must be above 0, and --max-resumes at least 0")
			}
			if options.Model != "" && !strings.Contains(options.Model, "/") {
				return usagef("--model takes PROVIDER/MODEL, not %q", options.Model)
			}
			run, err := l.operate()
			if err != nil {
				return err
			}
			options.Environ = os.Environ()
			if command.Flags().Changed("config-dir") {
				options.Environ = append(options.Environ, "OPENCODE_CONFIG_DIR="+l.paths.Host)
			}
			options.Installed = func() error { return l.requireLongrunPlugin(run.Project.Root) }
			options.Progress = func(line string) { l.Errorf("%s\n", terminal.Line(line)) }
			return l.showDispatch(dispatch.Run(command.Context(), run, options))
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Model, "model", "", "PROVIDER/MODEL to use (default: the one in OpenCode's config)")
	flags.StringVar(&options.Session, "session", "", "continue this OpenCode session (default: start one, and keep it)")
	flags.BoolVar(&options.Fresh, "fresh", false, "start a new session for every turn")
	flags.IntVar(&options.MaxTurns, "max-turns", 30, "stop after this many turns that did something")
	flags.IntVar(&options.MaxResumes, "max-resumes", 3, "try again this often after a turn that did nothing")
	flags.DurationVar(&options.TurnTimeout, "turn-timeout", 30*time.Minute, "stop a turn after this long")
	command.MarkFlagsMutuallyExclusive("session", "fresh")
	return command
}

// requireLongrunPlugin keeps a model from being sent to work with no tools and no guard.
func (l *longrunApp) requireLongrunPlugin(project string) error {
	active, err := generate.Load(l.paths, project)
	if err != nil || slices.ContainsFunc(active.Plugins, func(p translate.Plugin) bool { return p.Name == plugin.Name }) {
		return err
	}
	return refusal.New("PLUGIN_NOT_ACTIVE", "the longrun plugin is not installed here, or is disabled").
		Do("Run `c4o install longrun`, or `c4o enable longrun`.")
}

func (l *longrunApp) showDispatch(result dispatch.Result) (err error) {
	switch {
	case l.json:
		err = l.JSON(result)
	case result.OK:
		l.Printf("%s\n", result.Error())
	default:
		return result.Refusal
	}
	if err == nil && !result.OK {
		return errReported
	}
	return err
}
