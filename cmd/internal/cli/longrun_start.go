package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/draft"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/view"
)

func init() { longrunVerbs = append(longrunVerbs, newLongrunInit, newLongrunLint, newLongrunStart) }

const contractFile = "longrun.json"

func newLongrunInit(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "init [REQUEST]", Short: "Draft a contract from the project's own test commands"}
	output := command.Flags().StringP("output", "o", "", "where to write it, or - (default "+contractFile+" in the project)")
	check := command.Flags().String("command", "", "the test command, if it is not one that longrun finds")
	command.RunE = func(command *cobra.Command, args []string) error {
		workspace, err := l.workspace()
		if err != nil {
			return err
		}
		source, err := workspace.Source(command.Context(), &contract.Contract{})
		if err != nil {
			return err
		}
		project := draft.Project{Root: workspace.Project.Root, Source: source}
		text, err := project.Contract(cmp.Or(strings.Join(args, " "), "Make the project's checks pass"), *check)
		if err != nil {
			return err
		}
		drafted, err := contract.Parse(text)
		if err != nil {
			return err
		}
		if *output == "-" {
			_, err = l.Out.Write(text)
			return err
		}
		path, next := *output, []string{"c4o", "longrun", "start", "--contract", *output}
		if path == "" {
			path, next = filepath.Join(project.Root, contractFile), next[:3]
		}
		if err := createFile(path, text); err != nil {
			return err
		}
		findings := project.Lint(command.Context(), drafted)
		return l.show(map[string]any{"path": path, "contract": drafted, "findings": findings},
			"Wrote "+path+"\n"+view.Contract(drafted)+view.Findings(findings)+"Next: Edit it if you like, then run `"+contract.CommandLine(next)+"`.\n")
	}
	return command
}

func createFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return refusal.New("FILE_EXISTS", "%s exists, and was left as it is", path).Do("Use it, or give another path with --output.")
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// proposal is a contract file, read and linted against its project.
type proposal struct {
	workspace longrun.Workspace
	contract  *contract.Contract
	findings  []contract.Finding
}

func (l *longrunApp) propose(ctx context.Context, path string) (p proposal, err error) {
	if p.workspace, err = l.workspace(); err != nil {
		return p, err
	}
	if path == "" {
		path = filepath.Join(p.workspace.Project.Root, contractFile)
		if _, err := os.Stat(path); err != nil {
			return p, refusal.New("NO_CONTRACT", "there is no %s", path).Do("Run `c4o longrun init`, or give --contract FILE.")
		}
	}
	text, err := l.readText(path)
	if err != nil {
		return p, err
	}
	if p.contract, err = contract.Parse([]byte(text)); err != nil {
		refusal.From(err).Message = path + ": " + refusal.From(err).Message
		return p, err
	}
	source, err := p.workspace.Source(ctx, p.contract)
	p.findings = draft.Project{Root: p.workspace.Project.Root, Source: source}.Lint(ctx, p.contract)
	return p, err
}

func contractFlag(command *cobra.Command) *string {
	return command.Flags().String("contract", "", "the contract's file, or - (default "+contractFile+" in the project)")
}

func newLongrunLint(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "lint [FILE]", Short: "Find a contract's vacuous checks and unignored outputs", Args: cobra.MaximumNArgs(1)}
	path := contractFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		proposed, err := l.propose(command.Context(), cmp.Or(append(args, *path)...))
		if err != nil {
			return err
		}
		return l.show(map[string]any{"findings": proposed.findings, "contract": proposed.contract}, cmp.Or(view.Findings(proposed.findings), "No findings.\n"))
	}
	return command
}

func newLongrunStart(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "start", Short: "Agree to a contract and open a run", Args: cobra.NoArgs}
	path := contractFlag(command)
	baseline := command.Flags().Bool("baseline", false, "run every check once before any work, as \"baseline\": true does")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		if err := longrun.RequireOperator(); err != nil {
			return err
		}
		proposed, err := l.propose(ctx, *path)
		if err == nil {
			err = proposed.workspace.CanStart(longrun.Operator)
		}
		if err != nil {
			return err
		}
		proposed.contract.Baseline = proposed.contract.Baseline || *baseline
		if !l.json {
			l.Printf("%s", view.Contract(proposed.contract))
		}
		l.Errorf("%s", view.Findings(proposed.findings))
		// The file may be a model's proposal, and this is the one time that a person sees its commands.
		if l.canAsk() && *path != "-" {
			if err := l.confirm(ctx, "Start a run that executes these commands?"); err != nil {
				return err
			}
		}
		controller, err := proposed.workspace.Start(ctx, longrun.Operator, proposed.contract)
		if err != nil {
			return err
		}
		return l.announce(ctx, controller, proposed.contract.Baseline)
	}
	return command
}

func (l *longrunApp) announce(ctx context.Context, controller *longrun.Controller, baseline bool) error {
	var receipts []core.Receipt
	if baseline {
		var err error
		if receipts, err = controller.Verify(ctx, longrun.Verification{Actor: longrun.Operator, CheckID: core.AllChecks}); err != nil {
			l.Errorf("warning: the run has started, but its baseline did not finish: %v\n", err)
		}
	}
	status, err := controller.Outcome(ctx)
	if err != nil {
		return err
	}
	return l.show(status, view.Started(receipts, status))
}
