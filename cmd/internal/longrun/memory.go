package longrun

import (
	"context"
	"slices"
	"time"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/memory"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/runs"
)

// MemoryStatus says which memory files are current, stale or missing.
func (w Workspace) MemoryStatus(ctx context.Context) ([]memory.File, error) {
	_, files, err := w.planMemory(ctx, true)
	return files, err
}

// WriteMemory rebuilds the managed blocks. With grow it also gives a file to each folder that should have one.
func (w Workspace) WriteMemory(ctx context.Context, actor core.Actor, grow bool) ([]memory.File, error) {
	open, files, err := w.planMemory(ctx, grow)
	if err != nil {
		return nil, err
	}
	if open != nil {
		_, err = open.update(func(state *core.State, _ time.Time) ([]core.Event, error) {
			if err := state.Allows(actor); err != nil {
				return nil, err
			}
			if obstacle := state.Obstacle(); obstacle != nil {
				return nil, obstacle
			}
			unknown := slices.DeleteFunc(memory.Hashes(files), func(hash string) bool { return slices.Contains(state.Memory, hash) })
			if len(unknown) == 0 {
				return nil, nil
			}
			return []core.Event{&core.MemoryWritten{Blocks: unknown}}, nil
		})
	}
	if err != nil {
		return nil, err
	}
	return files, memory.Write(w.Project.Root, files)
}

// planMemory works with or without a run. It returns the controller of an open one.
func (w Workspace) planMemory(ctx context.Context, grow bool) (open *Controller, files []memory.File, err error) {
	open, err = w.Open("")
	var state *core.State
	if err == nil {
		state, err = open.Glance()
	}
	project := memory.Project{Root: w.Project.Root}
	switch {
	case refusal.Is(err, runs.NoRun) || err == nil && state.Lifecycle().Terminal():
		open = nil
		project.Paths, err = w.Source(ctx, &contract.Contract{})
	case err != nil:
	case state.Fault != nil:
		err = state.Obstacle()
	default:
		source, err := open.tree(state).Take(ctx)
		if err != nil {
			return nil, nil, err
		}
		project.Paths, project.Protected = source.Paths(), state.Contract.IsProtected
		for _, id := range state.Contract.CheckIDs() {
			project.Commands = append(project.Commands, contract.CommandLine(state.Contract.Checks[id].Command))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	files, err = memory.Plan(project, grow)
	return open, files, err
}
