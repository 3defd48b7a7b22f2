package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/longrun/audit"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/terminal"
)

func init() { longrunVerbs = append(longrunVerbs, newLongrunAudit) }

func newLongrunAudit(l *longrunApp) *cobra.Command {
	var options audit.Options
	command := &cobra.Command{
		Use:   "audit [BUNDLE]",
		Short: "Check a bundle, or this project's run, against the checkout",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			// An unset variable in CI must not switch the comparison off.
			if command.Flags().Changed("contract-hash") && options.ContractHash == "" {
				return usagef("--contract-hash is empty; give the contractHash of `c4o longrun status --json`")
			}
			workspace, err := l.workspace()
			if err != nil {
				return err
			}
			var record fs.FS
			if len(args) == 0 {
				run, err := workspace.Project.Run(l.run)
				if err != nil {
					return err
				}
				record = os.DirFS(run.Dir)
			} else {
				bundle, err := audit.OpenBundle(args[0])
				if err != nil {
					return refusal.New("BAD_BUNDLE", "%v", err).Do("Name the zip file that `c4o longrun export` wrote.")
				}
				defer bundle.Close()
				record, options.RunID = bundle, l.run
			}
			options.Checkout = workspace.Project.Root
			options.Starting = func(id string, words []string) {
				l.Errorf("Running %s: %s\n", terminal.Line(id), terminal.Line(contract.CommandLine(words)))
			}
			report, err := audit.Run(command.Context(), record, options)
			if err != nil {
				return err
			}
			return l.showAudit(report)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.Rerun, "rerun", false, "also run every check of the contract in the checkout")
	flags.BoolVar(&options.RequireComplete, "require-complete", false, "fail unless the run is COMPLETE")
	flags.StringVar(&options.ContractHash, "contract-hash", "", "fail unless the run's contract has this hash")
	return command
}

func (l *longrunApp) showAudit(report *audit.Report) (err error) {
	if l.json {
		err = l.JSON(report)
	} else {
		l.Printf("%s", auditText(report))
	}
	if err == nil && !report.OK {
		return errReported
	}
	return err
}

func auditText(report *audit.Report) string {
	var text strings.Builder
	// A bundle may come from anyone, so nothing in it may start a line of its own.
	line := func(indent, format string, args ...any) {
		text.WriteString(indent + strings.NewReplacer("\n", " ").Replace(fmt.Sprintf(format, args...)) + "\n")
	}
	switch {
	case !report.OK:
		line("", "Audit FAILED for %s: %d finding(s).", cmp.Or(report.RunID, "this record"), len(report.Findings))
	case report.Outcome == audit.Complete:
		line("", "Audit passed: %s is COMPLETE on this source.", report.RunID)
	default:
		line("", "Audit passed: the record of %s is sound, but the run is %s, not COMPLETE.", report.RunID, report.Outcome)
	}
	for _, finding := range report.Findings {
		if finding.Entry > 0 {
			line("  ", "%s at entry %d: %s", finding.Code, finding.Entry, finding.Message)
		} else {
			line("  ", "%s: %s", finding.Code, finding.Message)
		}
	}
	if len(report.Checks) > 0 {
		line("\n", "Contract %s", report.ContractHash)
	}
	for _, check := range report.Checks {
		status := "recorded " + check.Status
		if check.Rerun != nil {
			status += ", rerun " + check.Rerun.Status
		}
		line("  ", "%s: %s (%s)", check.ID, status, contract.CommandLine(check.Command))
		if check.Rerun != nil {
			for output := range strings.Lines(check.Rerun.Tail) {
				line("    | ", "%s", strings.TrimRight(output, "\n"))
			}
		}
	}
	for _, note := range report.Notes {
		line("", "Note: %s", note)
	}
	return text.String()
}
