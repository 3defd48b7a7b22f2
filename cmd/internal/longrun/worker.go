package longrun

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/executor"
	"c4o/cmd/internal/longrun/fingerprint"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/runs"
)

const (
	watchInterval  = 100 * time.Millisecond
	pathsInReceipt = 20
)

// work does a verification in this process, holding the checks lock throughout.
func (c Controller) work(ctx context.Context, request Verification) ([]core.Receipt, error) {
	// Others take the lock for an instant to see whether it is free.
	unlock, err := c.Project.Checks().Take(time.Second)
	if refusal.Is(err, runs.Busy) {
		return nil, refusal.New("CHECK_RUNNING", "another check is running in this worktree").Either("Wait for it to end, then verify again.")
	} else if err != nil {
		return nil, err
	}
	defer unlock()
	c.isWorker = true
	state, source, err := c.lookAround(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case request.isControl():
		return c.runControl(ctx, request, state, source)
	case request.CheckID != core.AllChecks:
		return c.attempt(ctx, plan{request, core.Normal, c.Project.Root, source, nil})
	}
	var receipts []core.Receipt
	for i, id := range state.Missing(source.Fingerprint) {
		if request.CheckID = id; i > 0 {
			if _, source, err = c.lookAround(ctx, request); err != nil {
				return receipts, nil // a pause or a stall ends the list, and the status says which
			}
		}
		done, err := c.attempt(ctx, plan{request, core.Normal, c.Project.Root, source, nil})
		if receipts = append(receipts, done...); err != nil || done[0].Status == core.Interrupted || done[0].Reason == core.SourceChanged {
			return receipts, err
		}
	}
	return receipts, nil
}

func (c *Controller) lookAround(ctx context.Context, request Verification) (*core.State, *fingerprint.Manifest, error) {
	state, err := c.State()
	if err == nil {
		err = state.Admissible(request.Actor, request.CheckID)
	}
	if err != nil {
		return nil, nil, err
	}
	source, err := c.tree(state).Take(ctx)
	return state, source, err
}

// plan is one attempt to make.
type plan struct {
	Verification
	mode   core.Mode
	dir    string
	source *fingerprint.Manifest // the project's, wherever the check runs
	judge  func(receipt *core.Receipt, log []byte) *core.Control
}

// attempt journals a launch, runs the check and journals the receipt, which it returns as a list of one.
func (c *Controller) attempt(ctx context.Context, p plan) ([]core.Receipt, error) {
	state, err := c.update(func(state *core.State, now time.Time) ([]core.Event, error) {
		if err := state.Open(); err != nil {
			return nil, err
		}
		protected, err := c.protectedChanges(state, p.source)
		if err != nil {
			return nil, err
		}
		return state.Admit(core.Launch{Actor: p.Actor, CheckID: p.CheckID, Mode: p.mode, Class: p.Class, Fingerprint: p.source.Fingerprint, Protected: protected}, now)
	})
	if err != nil {
		return nil, err
	}
	c.ownAttempt = state.Attempt.Attempt
	receipt, log := c.execute(ctx, state, p.dir)
	after, unreadable := c.tree(state).Take(context.WithoutCancel(ctx))
	if unreadable == nil {
		receipt.FingerprintAfter = after.Fingerprint
		receipt.Changed, receipt.Touched = some(p.source.Changed(after, nil)), some(p.source.Touched(after))
	}
	if p.judge != nil {
		receipt.Control = p.judge(&receipt, log)
	}
	switch {
	case receipt.Status == core.Interrupted:
	case unreadable != nil:
		receipt.Status, receipt.Reason, receipt.Tail = core.Invalid, core.SourceUnreadable, refusal.From(unreadable).Message
	case receipt.FingerprintAfter != receipt.Fingerprint:
		receipt.Status, receipt.Reason = core.Invalid, core.SourceChanged
	}
	receipt.Signature = executor.Signature(&receipt, os.TempDir())
	if receipt.Log, err = c.Run.StoreLog(log); err != nil {
		return nil, err
	}
	return c.finish(receipt)
}

func (c *Controller) finish(receipt core.Receipt) (recorded []core.Receipt, err error) {
	_, err = c.update(func(state *core.State, _ time.Time) ([]core.Event, error) {
		events := state.Finish(receipt)
		if events == nil {
			return nil, refusal.New("ATTEMPT_LOST", "the journal changed under attempt %d, so its result was not recorded", receipt.Attempt).Either("Look at the run's status.")
		}
		recorded = append(recorded, *events[0].(*core.Receipt))
		return events, nil
	})
	if err != nil {
		return nil, err
	}
	return recorded, nil
}

func some(paths []string) []string { return slices.Clip(paths[:min(len(paths), pathsInReceipt)]) }

// execute runs the open attempt while watching the run and beating its heart.
func (c *Controller) execute(ctx context.Context, state *core.State, dir string) (core.Receipt, []byte) {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began := time.Now()
	return executor.Run(ctx, executor.Job{
		Launch: *state.Attempt, Check: state.Contract.Checks[state.Attempt.CheckID], Dir: dir,
		Env: append(os.Environ(), CheckMarker+"="+state.RunID),
		Started: func(pid int) {
			heartbeat := executor.Heartbeat{Attempt: c.ownAttempt, Check: executor.Identify(pid)}
			heartbeat.Write(c.Run.Heartbeat())
			watcher.Go(func() { stop(c.watch(ctx, heartbeat, began)) })
		},
	})
}

// watch returns why the check must stop. It asks the wall clock too, because a timer does not count sleep.
func (c *Controller) watch(ctx context.Context, heartbeat executor.Heartbeat, began time.Time) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for tick := 1; ; tick++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if tick%3 == 1 {
			heartbeat.ElapsedMs = time.Since(began).Milliseconds()
			heartbeat.Write(c.Run.Heartbeat())
		}
		switch state, err := c.Glance(); {
		case err != nil: // the check's own timeout still bounds it
		case state.Pause != nil && state.Pause.Limit == core.DeadlinePassed:
			return context.DeadlineExceeded
		case state.Open() != nil || state.Pause != nil || state.Attempt == nil:
			return context.Canceled
		}
	}
}
