// Package dispatch carries a run to its review by sending OpenCode one turn
// after another. It judges each turn by the run's record, never by what the
// model says. It starts no run, and never amends or reviews.
package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/refusal"
)

// Options bounds the runner and says how to reach the host.
type Options struct {
	Environ     []string // the host's environment, with the LONGRUN_ settings
	Model       string   // provider/model; "" for the one in the host's config
	Session     string   // the session to continue; "" starts one
	Fresh       bool     // a new session for every turn
	MaxTurns    int      // turns that count
	MaxResumes  int      // further tries after a turn that did not count
	TurnTimeout time.Duration
	Sockets     SocketTable
	Installed   func() error // says why the host would not load the plugin
	Progress    func(line string)
}

// The normal ends.
const (
	AwaitingReview = "AWAITING_REVIEW"
	Accepted       = "ACCEPTED"
)

// Result is how a dispatch ended.
type Result struct {
	// OK says that the run is over or waits for a person's verdict. Otherwise Code is a refusal's.
	OK bool `json:"ok"`
	*refusal.Refusal
	RunID string         `json:"runId"`
	State core.Lifecycle `json:"state"`
	Turns []Turn         `json:"turns"`
}

type runner struct {
	Options
	run        *longrun.Controller
	settings   Settings
	host       *host
	turns      []Turn
	counted    int
	idleInARow int
}

// Run drives a run until it needs a person.
func Run(ctx context.Context, run *longrun.Controller, options Options) Result {
	r := &runner{Options: options, run: run, turns: []Turn{}}
	end, err := r.drive(ctx)
	result := Result{OK: err == nil, Refusal: cmp.Or(refusal.From(err), end), RunID: run.Run.ID, Turns: r.turns}
	if state, err := run.Glance(); err == nil {
		result.State = state.Lifecycle()
	}
	return result
}

func (r *runner) drive(ctx context.Context) (end *refusal.Refusal, err error) {
	if r.settings, err = ReadSettings(r.Environ); err != nil {
		return nil, err
	}
	// The lock and the variable each keep the model from starting a run; the variable also holds in other projects.
	r.Environ = append(slices.Clone(r.Environ), longrun.DispatchMarker+"="+r.run.Run.ID)
	release, err := r.run.HoldDispatch()
	if err != nil {
		return nil, err
	}
	defer release()
	for end == nil && err == nil {
		end, err = r.step(ctx)
	}
	if ctx.Err() != nil {
		err = refusal.New("INTERRUPTED", "dispatch was interrupted").Do("Run `c4o longrun dispatch` to go on.")
	}
	if err != nil && len(r.turns) > 0 {
		// Nothing drives the run any more, and its status should say so.
		err = errors.Join(err, r.pause(context.WithoutCancel(ctx), refusal.From(err).Message))
	}
	return end, err
}

// step sends one turn, unless the run has come to a normal end or cannot go on.
func (r *runner) step(ctx context.Context) (end *refusal.Refusal, err error) {
	if err := r.awaitChecks(ctx); err != nil {
		return nil, err
	}
	state, err := r.run.State()
	if err != nil {
		return nil, err
	}
	if lifecycle := state.Lifecycle(); lifecycle.Terminal() {
		return refusal.New(string(lifecycle), "run %s is over", state.RunID).Do("`c4o longrun export` writes its evidence."), nil
	}
	before, err := r.run.Status(ctx)
	if err != nil {
		return nil, err
	}
	if end := needsVerdict(state, before); end != nil {
		return end, nil
	}
	if state.Fault != nil || (state.Pause != nil && state.Pause.Cause != core.ByRunner) {
		return nil, state.Obstacle()
	}
	if err := r.withinBounds(); err != nil {
		return nil, err
	}
	if err := r.Installed(); err != nil {
		return nil, err
	}
	model, err := r.confirmModel(ctx, state)
	if err != nil {
		return nil, err
	}
	// The core lets the runner lift only its own pause, also if another was made a moment ago.
	if _, err := r.run.Resume(ctx, longrun.Runner, ""); err != nil {
		return nil, err
	}
	return nil, r.takeTurn(ctx, model, before)
}

// needsVerdict is nil while the model has work, which includes answering a rejection.
func needsVerdict(state *core.State, status *core.Assessment) *refusal.Refusal {
	review := state.LastReview()
	rejected := review != nil && review.Verdict == core.Reject && review.Fingerprint == status.Fingerprint
	switch {
	case !status.Ready || state.Fault != nil:
		return nil
	case state.Accepted(status.Fingerprint):
		return refusal.New(Accepted, "the work is accepted").Do("Run `c4o longrun complete`.")
	case rejected && review.Basis == status.ReviewBasis:
		return nil
	case rejected:
		return refusal.New(AwaitingReview, "there is new evidence, but the source is the one that was rejected").Do("Run `c4o longrun review`.")
	}
	return refusal.New(AwaitingReview, "every declared check passes on the current source").Do("Run `c4o longrun review`.")
}

func (r *runner) withinBounds() error {
	switch {
	case r.idleInARow > r.MaxResumes:
		last := r.turns[len(r.turns)-1]
		return refusal.New("STUCK", "%d turn(s) in a row added no receipt and changed no source; %s", r.idleInARow, last.explain()).
			Do("Read the session in OpenCode, then run `c4o longrun dispatch --fresh`.")
	case r.counted >= r.MaxTurns:
		return refusal.New("TURN_LIMIT", "the checks do not all pass after %d turn(s)", r.counted).
			Do("Look at `c4o longrun status`, then run `c4o longrun dispatch` to go on.")
	}
	return nil
}

// confirmModel is asked before every turn, since a server can swap its model at any time.
func (r *runner) confirmModel(ctx context.Context, state *core.State) (model string, err error) {
	if r.host == nil {
		if r.host, err = findHost(ctx, r.settings, r.run.Project.Root, r.Environ); err != nil {
			return "", err
		}
	}
	selected, err := r.host.selected(ctx, r.Model)
	if err != nil {
		return "", err
	}
	record, err := checkModel(ctx, r.settings, selected, r.Sockets)
	if err != nil {
		return "", err
	}
	const kind = "model"
	if len(r.turns) == 0 || record != state.Facts[kind] {
		r.Progress(record)
		err = r.run.Note(kind, record)
	}
	return selected.model, err
}

// pause leaves alone a run that is over, blocked or paused already.
func (r *runner) pause(ctx context.Context, reason string) error {
	state, err := r.run.Glance()
	if err != nil || state.Open() != nil {
		return err
	}
	if _, err = r.run.Pause(ctx, longrun.Runner, reason); err != nil {
		return fmt.Errorf("pausing the run: %w", err)
	}
	return nil
}
