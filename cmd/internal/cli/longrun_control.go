package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/view"
)

func init() {
	longrunVerbs = append(longrunVerbs, newLongrunVerify, newLongrunPause, newLongrunResume, newLongrunComplete,
		newLongrunCancel, newLongrunReconcile, newLongrunRepair, newLongrunRebind)
}

func newLongrunVerify(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "verify", Short: "Run a declared check, or all that lack a pass", Args: cobra.NoArgs}
	request := longrun.Verification{Actor: longrun.Operator}
	command.Flags().StringVar(&request.CheckID, "check", core.AllChecks, "a check's id")
	command.Flags().StringVar(&request.Fixture, "fixture", "", "run a negative control in this copy of the project, which holds a defect")
	patch := command.Flags().String("patch", "", "run a negative control in a copy with this patch applied")
	class := command.Flags().String("evidence-class", "", "assert a class other than the contract's")
	mode := command.Flags().String("mode", "", "normal or negative (default negative with --fixture or --patch)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		controller, err := l.operate()
		if err != nil {
			return err
		}
		if request.Class, err = contract.ParseClass(*class); err != nil {
			return usageError{err}
		}
		if request.Fixture != "" {
			request.Fixture, err = filepath.Abs(request.Fixture)
		}
		if *patch != "" {
			// An empty patch must not turn the control into a normal check.
			if request.Patch, err = l.readText(*patch); strings.TrimSpace(request.Patch) == "" {
				request.Patch = "\n"
			}
		}
		if err == nil {
			err = request.InMode(*mode)
		}
		if err != nil {
			return err
		}
		return l.verify(command.Context(), controller, request)
	}
	return command
}

func (l *longrunApp) verify(ctx context.Context, controller *longrun.Controller, request longrun.Verification) error {
	receipts, err := controller.Verify(ctx, request)
	if ctx.Err() != nil {
		return refusal.New("STILL_RUNNING", "the check goes on in its worker").Do("Run this again to wait for it, or `c4o longrun pause` to stop it.")
	} else if err != nil {
		return longrun.WithResults(err, receipts)
	}
	status, err := controller.Outcome(ctx)
	if err != nil {
		return err
	}
	result := struct {
		Status   core.Status    `json:"status"`
		Control  *core.Control  `json:"control,omitempty"`
		Receipts []core.Receipt `json:"receipts"`
		*core.Assessment
	}{longrun.Overall(receipts, status), nil, append([]core.Receipt{}, receipts...), status}
	for _, receipt := range receipts {
		result.Control = receipt.Control
	}
	return l.show(result, view.Verified(receipts, status))
}

func (l *longrunApp) halting(use, short string, halt func(*longrun.Controller, context.Context, core.Actor, string) (*core.State, error)) *cobra.Command {
	var readReason func() (string, error)
	command := l.changing(use, short, func(ctx context.Context, controller *longrun.Controller) error {
		reason, err := readReason()
		if err == nil {
			_, err = halt(controller, ctx, longrun.Operator, reason)
		}
		return err
	})
	readReason = l.textFlags(command, "reason", "why; the model is told")
	return command
}

func newLongrunPause(l *longrunApp) *cobra.Command {
	return l.halting("pause", "Stop the model's edits and any check in flight", (*longrun.Controller).Pause)
}

func newLongrunCancel(l *longrunApp) *cobra.Command {
	return l.halting("cancel", "End the run without completing it; its records stay", (*longrun.Controller).Cancel)
}

func newLongrunResume(l *longrunApp) *cobra.Command {
	return l.changing("resume", "Lift a pause, a rejection or a stall", func(ctx context.Context, controller *longrun.Controller) error {
		_, err := controller.Resume(ctx, longrun.Operator, "")
		return err
	})
}

func newLongrunComplete(l *longrunApp) *cobra.Command {
	return l.changing("complete", "End the run on evidence that has been accepted", func(ctx context.Context, controller *longrun.Controller) error {
		_, err := controller.Complete(ctx, longrun.Operator)
		return err
	})
}

func newLongrunReconcile(l *longrunApp) *cobra.Command {
	return l.changing("reconcile", "Read the whole journal again, and close a check whose worker died", func(_ context.Context, controller *longrun.Controller) error {
		_, err := controller.Reconcile()
		return err
	})
}

func newLongrunRepair(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "repair", Short: "Clear BLOCKED: keep what is intact of a damaged journal, and void its evidence", Args: cobra.NoArgs}
	command.RunE = func(command *cobra.Command, _ []string) error {
		controller, err := l.operate()
		if err != nil {
			return err
		}
		kept, err := controller.Repair()
		if err != nil {
			return err
		} else if kept {
			return l.outcome(command.Context(), controller)
		}
		aside := controller.Run.Dir + ".damaged"
		return l.show(map[string]string{"runId": controller.Run.ID, "setAside": aside},
			"Nothing of the journal was intact, so the run was moved to "+aside+".\nNext: Run `c4o longrun start`.\n")
	}
	return command
}

func newLongrunRebind(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "rebind --from OLD", Short: "Give a project that was moved the runs that it had", Args: cobra.NoArgs}
	from := command.Flags().String("from", "", "the project's old path")
	_ = command.MarkFlagRequired("from")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := longrun.RequireOperator(); err != nil {
			return err
		}
		workspace, err := l.workspace()
		if err != nil {
			return err
		}
		controller, err := workspace.Rebind(*from)
		if err != nil {
			return err
		}
		return l.outcome(command.Context(), controller)
	}
	return command
}
