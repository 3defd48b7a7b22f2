package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/check"
	"c4o/cmd/internal/project"
	"c4o/translate"
)

func init() { verbs = append(verbs, newCheck) }

type checkFlags struct {
	format, host, baseline       string
	strict, all, asJSON, rewrite bool
	fetch, fetchGiven            bool
}

var checkFormats = []string{"text", "json", "sarif", "github"}

func newCheck(application *app) *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use:   "check [PATH]",
		Short: "Report what will not work on OpenCode, or what has moved since it was reviewed",
		Long: `With the folder of a plugin or a marketplace, report what is broken (error), lost or
changed in meaning (warning), or harmlessly different (note).

In a project, compare c4o.json, c4o.lock and the plugins' content. Anywhere else,
check your own installation. No plugin code is run. Errors exit with 1.`,
		Example: "  c4o check ./my-plugin\n  c4o check . --strict --format github --baseline c4o-baseline.json\n  c4o check",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			flags.fetchGiven = command.Flags().Changed("fetch")
			return runCheck(command.Context(), application, flags, args)
		},
	}
	set := command.Flags()
	set.StringVar(&flags.format, "format", "text", "one of "+strings.Join(checkFormats, ", "))
	set.BoolVar(&flags.asJSON, "json", false, "the same as --format json")
	set.StringVar(&flags.host, "host", "both", "report for OpenCode 1, 2 or both")
	set.BoolVar(&flags.strict, "strict", false, "fail on warnings too")
	set.BoolVar(&flags.all, "all", false, "show each repeat of a finding in full")
	set.BoolVar(&flags.fetch, "fetch", false, "download and check remote plugins (in a project, unless --fetch=false)")
	set.StringVar(&flags.baseline, "baseline", "", "accept the findings listed in `FILE`")
	set.BoolVar(&flags.rewrite, "update-baseline", false, "make the baseline accept today's findings")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(checkFormats, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (flags checkFlags) options() (check.Options, error) {
	host, known := map[string]translate.Host{"both": 0, "1": translate.V1, "2": translate.V2}[strings.TrimPrefix(strings.ToLower(flags.host), "v")]
	switch {
	case !known:
		return check.Options{}, usagef("--host is 1, 2 or both, not %q", flags.host)
	case !slices.Contains(checkFormats, flags.format):
		return check.Options{}, usagef("--format is one of %s, not %q", strings.Join(checkFormats, ", "), flags.format)
	case flags.asJSON && flags.format != "text" && flags.format != "json":
		return check.Options{}, usagef("--json and --format %s ask for different things; give one", flags.format)
	case flags.rewrite && flags.baseline == "":
		return check.Options{}, usagef("--update-baseline needs --baseline FILE")
	}
	return check.Options{Host: host, Fetch: flags.fetch}, nil
}

func runCheck(ctx context.Context, application *app, flags checkFlags, args []string) error {
	debug.SetGCPercent(400) // a check ends in milliseconds; collecting on the way would be a sixth of its work
	report, err := findings(ctx, application, flags, args)
	if err == nil && flags.rewrite {
		err = report.WriteBaseline(flags.baseline)
	}
	if err == nil && flags.baseline != "" {
		err = report.Accept(flags.baseline)
	}
	if err == nil {
		err = writeReport(application, report, flags)
	}
	if err == nil && report.Fails(flags.strict) {
		return errReported
	}
	return err
}

func findings(ctx context.Context, application *app, flags checkFlags, args []string) (*check.Report, error) {
	options, err := flags.options()
	if err != nil {
		return nil, err
	}
	// A fresh checkout has none of a project's remote plugins, and passing it unseen would be no gate.
	inProject := check.Options{Host: options.Host, Fetch: flags.fetch || !flags.fetchGiven}
	if len(args) == 0 {
		if place, found := project.Around(".").Nearest(); found {
			return check.Project(ctx, application.paths, place, inProject)
		}
		if _, err := os.Stat(".claude-plugin"); err == nil {
			application.Errorf("Checking your installation. To check the plugin or marketplace in this folder, run 'c4o check .'\n")
		}
		return check.Installation(application.paths, options)
	}
	dir, err := check.Root(args[0])
	if err != nil {
		return nil, err
	}
	report, err := check.Folder(ctx, dir, options)
	if errors.Is(err, check.ErrNoPlugin) {
		if place := project.Around(dir)[0]; place.Manifest {
			return check.Project(ctx, application.paths, place, inProject)
		}
	}
	return report, err
}

func writeReport(application *app, report *check.Report, flags checkFlags) error {
	here, _ := os.Getwd() // without it, paths are shown whole
	// GitHub places a finding by its path from the top of the checkout.
	fromCheckout := check.View{Base: cmp.Or(os.Getenv("GITHUB_WORKSPACE"), here)}
	switch {
	case flags.asJSON || flags.format == "json":
		return application.JSON(report)
	case flags.format == "sarif":
		return application.JSON(report.SARIF(fromCheckout))
	case flags.format == "github":
		return report.WriteGitHub(application.Out, fromCheckout)
	default:
		return report.WriteText(application.Out, check.View{Base: here, All: flags.all})
	}
}
