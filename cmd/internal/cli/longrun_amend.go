package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/view"
)

func init() { longrunVerbs = append(longrunVerbs, newLongrunAmend) }

func newLongrunAmend(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "amend", Short: "Grant a paused run more candidates, attempts, check time or a later deadline", Args: cobra.NoArgs}
	var grant core.Granted
	flags := command.Flags()
	flags.IntVar(&grant.Candidates, "additional-candidates", 0, "1 to 1000")
	flags.IntVar(&grant.Attempts, "additional-attempts", 0, "launches of a check")
	hours := flags.Float64("additional-hours", 0, "hours of check time")
	deadline := flags.String("new-deadline", "", "2030-01-31T18:00:00Z, local \"2030-01-31 18:00\", or +4h from now")
	flags.StringVar(&grant.ID, "amendment-id", "", "a name for this grant, so that repeating it is harmless")
	flags.StringVar(&grant.Basis, "expected-basis", "", "the amendmentBasis that status gave")
	flags.IntVar(&grant.Revision, "expected-revision", 0, "the controlRevision that status gave")
	readAuthorization := l.textFlags(command, "authorization", "who allowed it")
	readReason := l.textFlags(command, "reason", "why the run needs it")
	command.RunE = func(command *cobra.Command, _ []string) error {
		controller, err := l.operate()
		if err != nil {
			return err
		}
		missing := missingFlags(command, "amendment-id", "expected-basis", "expected-revision", "authorization-file", "reason-file")
		if len(missing) > 0 && !l.canAsk() {
			return usagef("with no terminal to ask on, a grant needs %s", strings.Join(missing, ", "))
		}
		if err := readAmounts(command, &grant, *hours, *deadline); err != nil {
			return err
		}
		if grant.Authorization, err = readAuthorization(); err != nil {
			return err
		}
		if grant.Reason, err = readReason(); err == nil && len(missing) > 0 {
			err = l.askGrant(command.Context(), controller, &grant, flags.Changed("expected-revision"))
		}
		if err != nil {
			return err
		}
		applied, err := controller.Amend(command.Context(), grant)
		if err != nil {
			return err
		}
		return l.recorded(command.Context(), controller, applied, "Granted "+view.Grant(grant)+".")
	}
	return command
}

func readAmounts(command *cobra.Command, grant *core.Granted, hours float64, deadline string) (err error) {
	invalid := func(format string, args ...any) error {
		return refusal.New("INVALID_AMENDMENT", format, args...).Do("Correct that and amend again.")
	}
	for _, name := range []string{"additional-candidates", "additional-attempts", "additional-hours"} {
		if flag := command.Flags().Lookup(name); flag.Changed && flag.Value.String() == "0" {
			return invalid("--%s is 0; give more, or leave it out", name)
		}
	}
	if inRange := hours >= 0 && hours < 1e6; !inRange {
		return invalid("--additional-hours is out of range")
	} else if hours > 0 {
		grant.CheckTimeMs = contract.Milliseconds(hours)
	}
	if deadline = strings.TrimSpace(deadline); deadline == "" {
		return nil
	}
	if wait, err := time.ParseDuration(deadline); err == nil {
		grant.Deadline = time.Now().Add(wait).Truncate(time.Second)
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if grant.Deadline, err = time.ParseInLocation(layout, deadline, time.Local); err == nil && grant.Deadline.Year() > 1 && grant.Deadline.UTC().Year() <= 9999 {
			return nil
		}
	}
	return invalid("%q is not a deadline; write 2030-01-31T18:00:00Z, \"2030-01-31 18:00\" or +4h", deadline)
}

// askGrant shows what is being decided, and fills in what a script would have given.
func (l *longrunApp) askGrant(ctx context.Context, controller *longrun.Controller, grant *core.Granted, hasRevision bool) error {
	state, err := controller.State()
	if err == nil {
		err = state.Amendable(*grant, time.Now())
	}
	if err != nil {
		return err
	}
	status, err := controller.Status(ctx)
	if err != nil {
		return err
	}
	l.Printf("%s\n", view.Status(status))
	if err := l.confirm(ctx, "Grant "+view.Grant(*grant)+"? That voids any acceptance."); err != nil {
		return err
	}
	if grant.Reason == "" {
		grant.Reason = l.ask(ctx, "Why does the run need it?")
	}
	if !hasRevision {
		grant.Revision = status.ControlRevision
	}
	grant.ID, grant.Basis = cmp.Or(grant.ID, "grant-"+digest.Random(8)), cmp.Or(grant.Basis, status.AmendmentBasis)
	grant.Authorization = cmp.Or(grant.Authorization, "Confirmed by the operator at the terminal.")
	return ctx.Err()
}
