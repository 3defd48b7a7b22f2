package longrun

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/changes"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/fingerprint"
	"c4o/cmd/internal/longrun/fixture"
	"c4o/cmd/internal/longrun/gitcmd"
	"c4o/cmd/internal/longrun/memory"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/runs"
)

// Start opens a run on a contract that a person has agreed to. A model's session attaches at once.
func (w Workspace) Start(ctx context.Context, actor core.Actor, agreed *contract.Contract) (*Controller, error) {
	if err := w.CanStart(actor); err != nil {
		return nil, err
	}
	started, source, err := w.survey(ctx, agreed)
	if err != nil {
		return nil, err
	}
	events := []core.Event{started}
	if actor.Role == core.Model {
		started.Agreement = core.AgreedAtPrompt
		events = append(events, &core.Resumed{By: core.Model, Session: actor.Session})
	}
	unlock, err := w.Project.LockWriter()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if started.Predecessor, err = w.predecessor(); err != nil {
		return nil, err
	}
	run, err := w.Project.Create(started.RunID, func(run runs.Run) error {
		var manifest bytes.Buffer
		_ = source.Encode(&manifest) // a buffer takes every write
		if err := atomicfile.Write(run.Manifest(), manifest.Bytes(), 0o600); err != nil {
			return err
		}
		isInput := func(path string) bool { return agreed.HasInput(w.Project.Root, path) }
		if err := changes.Save(ctx, run.Originals(), w.treeOf(started), source, started.Commit, isInput); err != nil {
			return err
		}
		if err := w.bind(actor.Session, started.RunID); err != nil {
			return err
		}
		return run.Begin().Append(w.now(), events...)
	})
	if err != nil {
		return nil, err
	}
	return &Controller{Workspace: w, Run: run}, nil
}

// CanStart says why Start would refuse any contract, so that nobody is asked to agree in vain.
func (w Workspace) CanStart(actor core.Actor) error {
	if fixture.Within(w.Home, w.Project.Root) {
		return refusal.New("STATE_INSIDE_PROJECT", "longrun's records, in %s, would be inside the project %s", w.Home, w.Project.Root).
			Do("Start in the project's own folder, or set XDG_STATE_HOME to a folder outside it.")
	}
	if actor.Role == core.Model && (os.Getenv(DispatchMarker) != "" || w.Project.Dispatch().Held()) {
		return refusal.New("START_NOT_ALLOWED", "nobody is there to agree to a contract while the dispatch runner drives this project").
			Either("Call longrun with action next, and work on the run that exists.")
	}
	unlock, err := w.Project.LockWriter()
	if err != nil {
		return err
	}
	defer unlock()
	_, err = w.predecessor()
	return err
}

// predecessor refuses while a run is open, and carries a cancelled run's spending forward. The caller holds the writer lock.
func (w Workspace) predecessor() (*core.Predecessor, error) {
	latest, err := w.Open("")
	if refusal.Is(err, runs.NoRun) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	writer, _, err := latest.edit(false)
	if err != nil {
		return nil, err
	}
	switch state := writer.State; state.Lifecycle() {
	case core.Complete:
		return nil, nil
	case core.Cancelled:
		spent := state.Usage
		if state.Predecessor != nil {
			spent = spent.Plus(state.Predecessor.Usage)
		}
		return &core.Predecessor{RunID: state.RunID, Usage: spent}, nil
	case core.Blocked:
		return nil, state.Obstacle()
	default:
		return nil, refusal.New("RUN_ALREADY_OPEN", "run %s is still open (%s), and a worktree has one open run", state.RunID, state.Lifecycle()).
			Do("Finish it, or run `c4o longrun cancel`.").Model("Call longrun with action next, and work on that run.")
	}
}

// survey freezes the rules for the source and takes its first fingerprint.
func (w Workspace) survey(ctx context.Context, agreed *contract.Contract) (*core.Started, *fingerprint.Manifest, error) {
	started := &core.Started{
		RunID: "lr-" + digest.Random(12), Root: w.Project.Root, Contract: agreed, ContractHash: agreed.Hash(), Agreement: core.AgreedByOperator,
	}
	var err error
	if started.Source, err = fingerprint.Freeze(ctx, w.Project.Root); err != nil {
		return nil, nil, err
	}
	if started.Source.Git {
		started.Commit = gitcmd.Line(ctx, w.Project.Root, "rev-parse", "--verify", "--quiet", "HEAD")
	}
	if started.Hidden, err = w.treeOf(started).SelfHidden(ctx); err != nil {
		return nil, nil, err
	}
	source, err := w.treeOf(started).Take(ctx)
	if err != nil {
		return nil, nil, err
	}
	// Blocks from before the run are recorded too, or the first refresh would change the source.
	for _, file := range source.Files {
		if memory.IsFile(file.Path) && !file.Link {
			content, _ := os.ReadFile(filepath.Join(w.Project.Root, file.Path))
			if hash := memory.BlockHash(content); hash != "" {
				started.Memory = append(started.Memory, hash)
			}
		}
	}
	if started.Memory != nil {
		if source, err = w.treeOf(started).Take(ctx); err != nil {
			return nil, nil, err
		}
	}
	started.Fingerprint = source.Fingerprint
	return started, source, nil
}

// Source lists the files that a run on this contract would count as source.
func (w Workspace) Source(ctx context.Context, proposed *contract.Contract) ([]string, error) {
	_, source, err := w.survey(ctx, proposed)
	if err != nil {
		return nil, err
	}
	return source.Paths(), nil
}
