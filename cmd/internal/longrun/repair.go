package longrun

import (
	"os"
	"path/filepath"
	"time"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/runs"
)

// Repair clears BLOCKED: it keeps the journal's intact start, voids the evidence and pauses the run.
// It reports false when nothing was intact, and the run was set aside whole.
func (c *Controller) Repair() (kept bool, err error) {
	unlock, err := c.Project.LockWriter()
	if err != nil {
		return false, err
	}
	defer unlock()
	writer, now, err := c.edit(true)
	if err != nil {
		return false, err
	}
	state := writer.State
	switch {
	case state.Fault == nil:
		return false, refusal.New("NOT_BLOCKED", "the journal of run %s is intact", state.RunID).Do("Run `c4o longrun status`.")
	case state.Fault.Newer:
		return false, state.Obstacle()
	}
	var event core.Event = &core.Repaired{Fault: state.Fault.Message, Usage: state.Usage}
	if state.Ended != "" {
		event = &core.Noted{Kind: "repair", Text: state.Fault.Message}
	}
	if now.Before(state.Head.At) {
		now = state.Head.At // the next writer logs the step
	}
	return state.Contract != nil, writer.Repair(now, event)
}

// Rebind gives this project the runs that it had at its old place.
func (w Workspace) Rebind(oldRoot string) (*Controller, error) {
	oldRoot, err := filepath.Abs(oldRoot)
	if err != nil {
		return nil, err
	}
	if parent, err := filepath.EvalSymlinks(filepath.Dir(oldRoot)); err == nil {
		oldRoot = filepath.Join(parent, filepath.Base(oldRoot))
	}
	if err := w.takeOver(runs.At(w.Home, oldRoot)); err != nil {
		return nil, err
	}
	controller, err := w.Open("")
	if err != nil {
		return nil, err
	}
	_, err = controller.update(func(state *core.State, _ time.Time) ([]core.Event, error) {
		return []core.Event{&core.Rebound{Root: w.Project.Root}}, w.bind(state.Owner, state.RunID)
	})
	return controller, err
}

func (w Workspace) takeOver(old runs.Project) error {
	if _, err := old.Run(""); err != nil {
		return refusal.New(runs.NoRun, "no run is recorded for %s", old.Root).Do("Give the project's old path, with links resolved, as --from.")
	}
	if _, err := w.Project.Run(""); !refusal.Is(err, runs.NoRun) {
		return refusal.New("ALREADY_BOUND", "%s has runs of its own", w.Project.Root).Do("Move the project to a path that has none, and rebind there.")
	}
	if old.Checks().Held() {
		return refusal.New("CHECK_RUNNING", "a check is still running for %s", old.Root).Do("Wait for it to end.")
	}
	// With no run, the folder holds only locks, a cache and runs that a repair set aside.
	entries, _ := os.ReadDir(w.Project.Dir)
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(w.Project.Dir, entry.Name()), filepath.Join(old.Dir, entry.Name())); err != nil {
			return err
		}
	}
	_ = os.Remove(w.Project.Dir) // the rename reports one that is still there
	return os.Rename(old.Dir, w.Project.Dir)
}
