package longrun

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"c4o/cmd/internal/longrun/changes"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/fingerprint"
	"c4o/cmd/internal/longrun/fixture"
	"c4o/cmd/internal/longrun/refusal"
)

// runControl runs a check on a fixture, or on a copy that it makes and patches itself.
func (c *Controller) runControl(ctx context.Context, request Verification, state *core.State, source *fingerprint.Manifest) ([]core.Receipt, error) {
	if request.Fixture != "" {
		dir, err := fixture.Isolate(request.Fixture, c.Project.Root, os.Getenv("CLAUDE_PROJECT_DIR"))
		if err != nil {
			return nil, err
		}
		control, err := c.planControl(ctx, request, state, source, dir)
		if err != nil {
			return nil, err
		}
		return c.attempt(ctx, control)
	}
	// The checks lock makes this folder ours, and whatever is in it was left by a worker that died.
	scratch := filepath.Join(c.Project.Dir, "control")
	if err := os.RemoveAll(scratch); err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// Two copies, so that nothing built from the clean source can hide the defect. Some tools care for the folder's name.
	name := filepath.Base(c.Project.Root)
	clean, patched := filepath.Join(scratch, "clean", name), filepath.Join(scratch, "patched", name)
	if err := fixture.Copy(c.Project.Root, patched); err != nil {
		return nil, err
	}
	if err := fixture.Apply(ctx, patched, []byte(request.Patch)); err != nil {
		return nil, err
	}
	control, err := c.planControl(ctx, request, state, source, patched)
	if err == nil {
		err = fixture.Copy(c.Project.Root, clean)
	}
	if err != nil {
		return nil, err
	}
	before, err := c.attempt(ctx, plan{request, core.Clean, clean, source, nil})
	if err != nil {
		return before, err
	}
	if before[0].Status != core.Pass {
		return before, refusal.New("COPY_DOES_NOT_PASS", "the check is %s on the copy before the patch, so a failure after it would prove nothing", before[0].Status).
			Either("Make the check pass, also in a copy that has no .git, then try the control again.")
	}
	after, err := c.attempt(ctx, control)
	return append(before, after...), err
}

// planControl compares a fixture with the source, and records how they differ.
func (c *Controller) planControl(ctx context.Context, request Verification, state *core.State, source *fingerprint.Manifest, dir string) (plan, error) {
	project, copied := c.tree(state), c.tree(state)
	copied.Root, copied.Original, copied.Cache = dir, project.Root, ""
	planted, err := copied.Take(ctx)
	if err != nil {
		return plan{}, err
	}
	check := state.Contract.Checks[request.CheckID]
	differing := source.Changed(planted, nil)
	if len(differing) == 0 {
		return plan{}, fixture.Invalid("the fixture does not differ from the current source").Either("Plant one defect in it.")
	}
	if inputs := source.Changed(planted, func(path string) bool { return check.HasInput(project.Root, path) }); inputs != nil {
		return plan{}, fixture.Invalid("the fixture differs in the check's own inputs: %s", core.List(inputs)).
			Either("Plant the defect in the code under test, and leave tests and config as they are in the project.")
	}
	var diff strings.Builder
	for _, change := range source.Changes(planted) {
		if diff.Len() < 1<<20 {
			diff.WriteString(changes.Describe(change, project.Content, copied.Content).Diff)
		}
	}
	stored, err := c.Run.StoreLog([]byte(diff.String()))
	exercises := state.Contract.DerivedClass(request.CheckID) != "STATIC"
	return plan{request, core.Negative, dir, source, func(receipt *core.Receipt, log []byte) *core.Control {
		control := fixture.Judge(receipt, log, exercises)
		control.Files, control.Diff = some(differing), stored
		return control
	}}, err
}
