// Package longrun carries out what the operator, the model and the hooks ask of a run.
// Package core decides; this one brings it the clock, the source and the journal.
package longrun

import (
	"context"
	"fmt"
	"os"
	"time"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/executor"
	"c4o/cmd/internal/longrun/fingerprint"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/runs"
)

// The actors that need no session.
var (
	Operator = core.Actor{Role: core.Operator}
	Runner   = core.Actor{Role: core.Runner}
)

// Workspace is a project as longrun knows it.
type Workspace struct {
	Home    string // paths.Paths.Longrun()
	Project runs.Project
	Clock   func() time.Time // nil is the system's
}

// Locate finds the project that a folder is in.
func Locate(home, folder string) (Workspace, error) {
	project, err := runs.Find(home, folder)
	return Workspace{Home: home, Project: project}, err
}

func (w Workspace) now() time.Time {
	clock := w.Clock
	if clock == nil {
		clock = time.Now
	}
	return clock().UTC().Truncate(time.Millisecond)
}

// Controller acts on one run. It holds no state, so any number may be in use, in any processes.
type Controller struct {
	Workspace
	Run runs.Run

	// A worker holds the checks lock itself, so it knows its own attempt by number.
	isWorker   bool
	ownAttempt int
}

// Open returns the controller of a run, or of the latest for "".
func (w Workspace) Open(runID string) (*Controller, error) {
	run, err := w.Project.Run(runID)
	if err != nil {
		return nil, err
	}
	return &Controller{Workspace: w, Run: run}, nil
}

// State returns the run as it stands now, first recording an expiry, a clock step or a worker's death.
func (c *Controller) State() (*core.State, error) { return c.settled(c.Run.Cached()) }

// Glance is State at a cost that never grows, for a caller that does not need the evidence.
func (c *Controller) Glance() (*core.State, error) { return c.settled(c.Run.Peek()) }

func (c *Controller) settled(cached *core.State) (*core.State, error) {
	if cached != nil && cached.Tick(c.now()) == nil && !c.workerDied(cached) {
		return cached, nil
	}
	return c.update(nil)
}

// decision is asked under the writer lock. Its events are recorded even if it also refuses.
type decision func(state *core.State, now time.Time) ([]core.Event, error)

func (c *Controller) update(decide decision) (*core.State, error) { return c.transact(false, decide) }

// updateFromJournal is update for a decision that must not rest on the snapshot.
func (c *Controller) updateFromJournal(decide decision) (*core.State, error) {
	return c.transact(true, decide)
}

func (c *Controller) transact(distrust bool, decide decision) (*core.State, error) {
	unlock, err := c.Project.LockWriter()
	if err != nil {
		return nil, err
	}
	defer unlock()
	writer, now, err := c.edit(distrust)
	if err != nil {
		return nil, err
	}
	if decide == nil {
		return writer.State, nil
	}
	events, refused := decide(writer.State, now)
	if err := writer.Append(now, events...); err != nil {
		return nil, err
	}
	return writer.State, refused
}

// edit loads the run and records what happened to it while nobody was writing. The caller holds the writer lock.
func (c *Controller) edit(distrust bool) (*runs.Writer, time.Time, error) {
	writer, err := c.Run.Edit(distrust)
	now := c.now()
	for err == nil {
		events := writer.State.Tick(now)
		if events == nil && c.workerDied(writer.State) {
			events = c.bury(writer.State)
		}
		if events == nil {
			break
		}
		err = writer.Append(now, events...)
	}
	return writer, now, err
}

func (c *Controller) workerDied(state *core.State) bool {
	switch {
	case state.Attempt == nil || state.Fault != nil:
		return false
	case c.isWorker:
		return state.Attempt.Attempt != c.ownAttempt
	}
	return !c.Project.Checks().Held()
}

// bury closes the attempt of a dead worker, and charges it up to its last heartbeat.
func (c *Controller) bury(state *core.State) []core.Event {
	heartbeat := executor.LastHeartbeat(c.Run.Heartbeat(), state.Attempt.Attempt)
	heartbeat.Check.KillIfSame()
	return state.Finish(core.Receipt{
		Launched: *state.Attempt, Status: core.Interrupted, Reason: core.WorkerDied,
		ExitCode: -1, Termination: executor.ByInterrupt, DurationMs: heartbeat.ElapsedMs,
	})
}

// tree is the run's source, read through the hash cache.
func (c *Controller) tree(state *core.State) fingerprint.Tree { return c.treeOf(&state.Started) }

func (w Workspace) treeOf(started *core.Started) fingerprint.Tree {
	return fingerprint.Tree{
		Root: w.Project.Root, Source: started.Source, Memory: started.Memory, Cache: w.Project.HashCache(),
		Include: started.Contract.Include, Outputs: started.Contract.Outputs,
	}
}

// readAfresh fingerprints the source without the cache, for a decision that a person relies on.
func (c *Controller) readAfresh(ctx context.Context, state *core.State) (*fingerprint.Manifest, error) {
	tree := c.tree(state)
	tree.Cache = ""
	return tree.Take(ctx)
}

func (c *Controller) startingSource(state *core.State) (*fingerprint.Manifest, error) {
	data, err := os.ReadFile(c.Run.Manifest())
	var start *fingerprint.Manifest
	if err == nil {
		start, err = fingerprint.Decode(data)
	}
	if err == nil && start.Fingerprint != state.Fingerprint {
		err = fmt.Errorf("its hash is not %s", digest.Short(state.Fingerprint))
	}
	if err != nil {
		return nil, refusal.New("RECORD_DAMAGED", "the list of starting files, %s, cannot be used: %v", c.Run.Manifest(), err).
			Do("Restore it, or run `c4o longrun cancel` and start again.")
	}
	return start, nil
}

// protectedChanges lists the protected paths that differ from the start.
func (c *Controller) protectedChanges(state *core.State, current *fingerprint.Manifest) ([]string, error) {
	protects := len(state.Contract.Protected) > 0
	for _, check := range state.Contract.Checks {
		protects = protects || len(check.Protected) > 0
	}
	if !protects || current.Fingerprint == state.Fingerprint {
		return nil, nil
	}
	start, err := c.startingSource(state)
	if err != nil {
		return nil, err
	}
	return start.Changed(current, state.Contract.IsProtected), nil
}
