package longrun

import (
	"context"
	"time"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/runs"
)

// Pause stops the run, and waits briefly for a check in flight to be killed.
func (c *Controller) Pause(ctx context.Context, actor core.Actor, reason string) (*core.State, error) {
	return c.halt(ctx, func(state *core.State, _ time.Time) ([]core.Event, error) { return state.PauseBy(actor, reason) })
}

// Cancel ends the run without completing it.
func (c *Controller) Cancel(ctx context.Context, actor core.Actor, reason string) (*core.State, error) {
	return c.halt(ctx, func(state *core.State, _ time.Time) ([]core.Event, error) { return state.Cancel(actor, reason) })
}

func (c *Controller) halt(ctx context.Context, decide decision) (*core.State, error) {
	state, err := c.update(decide)
	if err != nil || state.Attempt == nil {
		return state, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = c.awaitWorker(ctx) // the pause is recorded either way
	return c.State()
}

// awaitWorker returns when no worker runs checks in this project.
func (c *Controller) awaitWorker(ctx context.Context) error {
	for c.Project.Checks().Held() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// Resume lifts a pause that the actor may lift. A model needs the token from Next, and takes the run over.
func (c *Controller) Resume(ctx context.Context, actor core.Actor, token string) (*core.State, error) {
	state, err := c.Glance()
	if err != nil {
		return nil, err
	}
	var current string
	if state.Open() == nil && state.Pause != nil && state.Pause.Limit == core.CandidatesSpent {
		source, err := c.tree(state).Take(ctx)
		if err != nil {
			return nil, err
		}
		current = source.Fingerprint
	}
	return c.update(func(state *core.State, _ time.Time) ([]core.Event, error) {
		events, err := state.Resume(actor, token, current)
		if err == nil {
			err = c.bind(actor.Session, state.RunID)
		}
		if err != nil {
			return nil, err
		}
		return events, nil
	})
}

// Checkpoint keeps notes and a plan for the recovery packet.
func (c *Controller) Checkpoint(actor core.Actor, notes, plan string) (*core.State, error) {
	return c.update(func(state *core.State, _ time.Time) ([]core.Event, error) {
		return state.Checkpoint(actor, notes, plan)
	})
}

// Compacting records that a session is about to lose its context. Saying it twice changes nothing.
func (c *Controller) Compacting(session string) (*core.State, error) {
	return c.update(func(state *core.State, _ time.Time) ([]core.Event, error) { return state.Compact(session), nil })
}

// Continue spends one of the turns that the Stop hook may add, and reports whether one was left.
func (c *Controller) Continue(session string) (granted bool, err error) {
	_, err = c.update(func(state *core.State, _ time.Time) ([]core.Event, error) {
		events := state.Continue(session)
		granted = events != nil
		return events, nil
	})
	return granted && err == nil, err
}

// Note records a fact for the review, such as the outcome of the dispatch runner's model check.
func (c *Controller) Note(kind, text string) error {
	_, err := c.update(func(*core.State, time.Time) ([]core.Event, error) {
		return []core.Event{&core.Noted{Kind: kind, Text: text}}, nil
	})
	return err
}

// Reconcile reads the whole journal again, and closes an attempt whose worker is dead.
func (c *Controller) Reconcile() (*core.State, error) { return c.updateFromJournal(nil) }

// HoldDispatch marks the project as driven by the dispatch runner, under which a model cannot start a run.
func (w Workspace) HoldDispatch() (release func(), err error) {
	release, err = w.Project.Dispatch().Take(time.Second)
	if refusal.Is(err, runs.Busy) {
		return nil, refusal.New("DISPATCH_RUNNING", "another dispatch runner drives %s", w.Project.Root).Do("Wait for it to end, or stop it.")
	}
	return release, err
}
