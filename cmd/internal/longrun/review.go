package longrun

import (
	"context"
	"time"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/fingerprint"
)

// Verdict is a person's decision on a basis.
type Verdict struct {
	ID, Verdict, Basis, Reason string
	AcknowledgeInputs          bool
}

// Review records a verdict. applied is false for an identical repeat.
func (c *Controller) Review(ctx context.Context, verdict Verdict) (applied bool, err error) {
	state, source, err := c.readEverything(ctx)
	if err != nil {
		return false, err
	}
	start, err := c.startingSource(state)
	if err != nil {
		return false, err
	}
	inputs := start.Changed(source, func(path string) bool { return state.Contract.HasInput(c.Project.Root, path) })
	review := core.Reviewed{ID: verdict.ID, Verdict: verdict.Verdict, Basis: verdict.Basis, Reason: verdict.Reason, Fingerprint: source.Fingerprint}
	_, err = c.updateFromJournal(func(state *core.State, _ time.Time) ([]core.Event, error) {
		events, err := state.Review(review, inputs, verdict.AcknowledgeInputs)
		applied = events != nil
		return events, err
	})
	return applied, err
}

// Amend records a grant. applied is false for an identical repeat.
func (c *Controller) Amend(ctx context.Context, grant core.Granted) (applied bool, err error) {
	_, source, err := c.readEverything(ctx)
	if err != nil {
		return false, err
	}
	_, err = c.update(func(state *core.State, now time.Time) ([]core.Event, error) {
		events, err := state.Amend(grant, source.Fingerprint, now)
		applied = events != nil
		return events, err
	})
	return applied, err
}

// Complete ends the run, if its checks pass on the source as it is now and an acceptance stands.
func (c *Controller) Complete(ctx context.Context, actor core.Actor) (*core.State, error) {
	_, source, err := c.readEverything(ctx)
	if err != nil {
		return nil, err
	}
	return c.updateFromJournal(func(state *core.State, _ time.Time) ([]core.Event, error) {
		return state.Complete(actor, source.Fingerprint)
	})
}

// readEverything reads the journal and every source file, past both caches.
func (c *Controller) readEverything(ctx context.Context) (*core.State, *fingerprint.Manifest, error) {
	state, err := c.Reconcile()
	if err != nil {
		return nil, nil, err
	}
	if state.Fault != nil {
		return nil, nil, state.Obstacle()
	}
	source, err := c.readAfresh(ctx, state)
	return state, source, err
}
