package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/view"
)

func init() { longrunVerbs = append(longrunVerbs, newLongrunReview) }

func newLongrunReview(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "review", Short: "Read the evidence, and accept or reject it", Args: cobra.NoArgs}
	command.Long = command.Short + ".\n\nOn a terminal it shows the review and asks. Without one it prints the review, or records\na verdict given with --verdict, --expected-basis, --review-id and --reason-file."
	var verdict longrun.Verdict
	command.Flags().StringVar(&verdict.Verdict, "verdict", "", "accept or reject")
	command.Flags().StringVar(&verdict.Basis, "expected-basis", "", "the reviewBasis of the evidence that was read")
	command.Flags().StringVar(&verdict.ID, "review-id", "", "a name for this verdict, so that repeating it is harmless")
	command.Flags().BoolVar(&verdict.AcknowledgeInputs, "acknowledge-inputs", false, "accept although tests or config changed")
	readReason := l.textFlags(command, "reason", "why; a rejection's reason reaches the model")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, missing := command.Context(), missingFlags(command, "verdict", "expected-basis", "review-id", "reason-file")
		deciding := len(missing) < 4
		if err := longrun.RequireOperator(); err != nil && deciding {
			return err
		}
		switch {
		case verdict.Verdict != "" && verdict.Verdict != core.Accept && verdict.Verdict != core.Reject:
			return usagef("--verdict takes accept or reject, not %q", verdict.Verdict)
		case deciding && len(missing) > 0 && !l.canAsk():
			return usagef("with no terminal to ask on, a verdict needs %s", strings.Join(missing, ", "))
		}
		controller, err := l.open()
		if err != nil {
			return err
		}
		if verdict.Reason, err = readReason(); err != nil {
			return err
		}
		if len(missing) > 0 {
			if decided, err := l.readAndDecide(ctx, controller, &verdict); !decided {
				return err
			}
		}
		applied, err := controller.Review(ctx, verdict)
		if err != nil {
			return err
		}
		return l.recorded(ctx, controller, applied, "Recorded the verdict: "+verdict.Verdict+".")
	}
	return command
}

// readAndDecide shows the review and, if a person is there, fills in their verdict.
func (l *longrunApp) readAndDecide(ctx context.Context, controller *longrun.Controller, verdict *longrun.Verdict) (decided bool, err error) {
	dossier, err := controller.Dossier(ctx)
	if err == nil {
		err = l.show(dossier, view.Review(dossier))
	}
	if err != nil || l.json || dossier.State.Terminal() {
		return false, err
	}
	if !l.canAsk() || longrun.RequireOperator() != nil {
		l.Printf("To decide, run `c4o longrun review` in a terminal, or add --verdict, --expected-basis, --review-id and --reason-file.\n")
		return false, nil
	}
	// The diff may have pushed the top of the review off the screen.
	l.Errorf("\n%d changed test or config file(s) and %d other warning(s) are listed at the top.\n", len(dossier.Inputs), len(dossier.Concerns))
	if err := l.askVerdict(ctx, dossier, verdict); err != nil || verdict.Verdict == "" {
		return false, err
	}
	if verdict.Reason == "" && verdict.Verdict == core.Reject {
		verdict.Reason = l.ask(ctx, "What must change? The model will read this:")
	} else if verdict.Reason == "" {
		verdict.Reason = cmp.Or(l.ask(ctx, "A note for the record (optional):"), "Accepted at the terminal.")
	}
	verdict.Basis, verdict.ID = cmp.Or(verdict.Basis, dossier.ReviewBasis), cmp.Or(verdict.ID, "review-"+digest.Random(8))
	return ctx.Err() == nil, ctx.Err()
}

func (l *longrunApp) askVerdict(ctx context.Context, dossier *longrun.Dossier, verdict *longrun.Verdict) error {
	if verdict.Verdict != "" {
		if err := l.confirm(ctx, "Record the verdict "+verdict.Verdict+"?"); err != nil {
			return err
		}
	} else {
		question := "Type accept or reject, or press Enter to decide later:"
		if !dossier.Ready {
			question = "The checks are not ready, so it cannot be accepted. Type reject, or press Enter to decide later:"
		}
		switch answer := strings.ToLower(l.ask(ctx, question)); answer {
		case "":
			l.Errorf("Nothing was recorded.\n")
		case "a", core.Accept:
			verdict.Verdict = core.Accept
		case "r", core.Reject:
			verdict.Verdict = core.Reject
		default:
			return refusal.New("DECLINED", "%q is neither accept nor reject, so nothing was recorded", answer).Do("Run it again when you have decided.")
		}
	}
	if verdict.Verdict != core.Accept || len(dossier.Inputs) == 0 || verdict.AcknowledgeInputs {
		return nil
	}
	var paths []string
	for _, file := range dossier.Inputs {
		paths = append(paths, file.Path)
	}
	verdict.AcknowledgeInputs = true
	return l.confirm(ctx, fmt.Sprintf("Do the checks still test what they should, after the changes to %s?", core.List(paths)))
}

// recorded reports a verdict or a grant, either of which may have been a repeat.
func (l *longrunApp) recorded(ctx context.Context, controller *longrun.Controller, applied bool, news string) error {
	status, err := controller.Outcome(ctx)
	if err != nil {
		return err
	}
	if !applied {
		news = "That was recorded before, so nothing changed (alreadyApplied)."
	}
	return l.show(struct {
		AlreadyApplied bool `json:"alreadyApplied"`
		*core.Assessment
	}{!applied, status}, news+"\n"+view.Headline(status))
}
