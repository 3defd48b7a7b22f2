package longrun

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"c4o/cmd/internal/longrun/changes"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/fingerprint"
)

// Dossier is what a person reads before a verdict, with what should worry them first.
type Dossier struct {
	*core.Assessment
	Inputs    []changes.File     `json:"changedInputs"` // tests and config
	Concerns  []Concern          `json:"concerns"`
	Changes   []changes.File     `json:"changes"` // the rest of the diff since the start
	Contract  *contract.Contract `json:"contract"`
	Agreement string             `json:"agreement"`
	Grants    []core.Grant       `json:"grants,omitempty"`
	Reviews   []core.Reviewed    `json:"reviews,omitempty"`
	Facts     map[string]string  `json:"facts,omitempty"`
}

// Concern is a way in which green checks could mislead.
type Concern struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Dossier prepares the review from the journal and the files themselves.
func (c *Controller) Dossier(ctx context.Context) (*Dossier, error) {
	state, source, err := c.readEverything(ctx)
	if err != nil {
		return nil, err
	}
	start, err := c.startingSource(state)
	if err != nil {
		return nil, err
	}
	d := &Dossier{
		Inputs: []changes.File{}, Concerns: []Concern{}, Changes: []changes.File{},
		Contract: state.Contract, Agreement: state.Agreement, Grants: state.Grants, Reviews: state.Reviews, Facts: state.Facts,
	}
	if d.Assessment, err = c.assessOn(state, source); err != nil {
		return nil, err
	}
	original, done := changes.Originals(ctx, c.Run.Originals(), c.Project.Root, state.Commit)
	defer done()
	for _, change := range start.Changes(source) {
		file := changes.Describe(change, original, c.tree(state).Content)
		if state.Contract.HasInput(c.Project.Root, change.Path) {
			d.Inputs = append(d.Inputs, file)
		} else {
			d.Changes = append(d.Changes, file)
		}
	}
	d.weighTests(state)
	d.weighChecks(state)
	d.weighRun(state)
	return d, c.weighHidden(ctx, d, state, source)
}

func (d *Dossier) worry(code, format string, args ...any) {
	d.Concerns = append(d.Concerns, Concern{code, fmt.Sprintf(format, args...)})
}

var skipMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\+.*(\.(skip|only|todo|Skip|Skipf|SkipNow|skipTest|skipIf|skipif|xfail)\b|\bx(it|test|describe)\(|\b(skip|todo|only): *(true|['"])|@(Disabled|Ignore|skip)|#\[ignore|# (SKIP|TODO)\b|//go:build ignore)`)
})

// weighTests looks for tests that went away or stopped running.
func (d *Dossier) weighTests(state *core.State) {
	for _, id := range state.Contract.CheckIDs() {
		history, now := state.Histories[id], d.Checks[id].Tests
		if now != nil && now.Total < history.MostTests {
			d.worry("test_count_fell", "check %s has %d tests, down from %d", id, now.Total, history.MostTests)
		}
		if now != nil && history.FirstTests != nil && now.Skipped > history.FirstTests.Skipped {
			d.worry("new_skips", "check %s skips %d tests, up from %d", id, now.Skipped, history.FirstTests.Skipped)
		}
	}
	for _, file := range d.Inputs {
		if file.Kind == "removed" && contract.IsTest(file.Path) {
			d.worry("test_removed", "%s was deleted", file.Path)
		}
		if added := len(skipMarker().FindAllString(file.Diff, -1)); added > 0 && contract.IsTest(file.Path) {
			d.worry("new_skips", "%s gains what looks like a skip, on %d line(s)", file.Path, added)
		}
	}
}

func (d *Dossier) weighChecks(state *core.State) {
	for _, id := range slices.Sorted(maps.Keys(state.Histories)) {
		history, check := state.Histories[id], d.Checks[id]
		if history.Flaky {
			d.worry("flaky", "check %s is flaky: it failed, then passed on the same source", id)
		}
		if history.Asserted != "" {
			d.worry("asserted_class", "check %s was asserted to be %s; the contract does not say so", id, history.Asserted)
		}
		if check.Control != nil && !*check.Control {
			d.worry("control_not_ok", "the last negative control of check %s did not show that it can fail", id)
		}
		if history.Last != nil && len(history.Last.Touched) > 0 {
			d.worry("touched", "while check %s ran, these were rewritten and ended with the same bytes: %s", id, core.List(history.Last.Touched))
		}
	}
	for _, criterion := range d.Criteria {
		if criterion.GreenFirst {
			d.worry("green_at_start", "criterion %s was green before any work", criterion.ID)
		}
	}
	for _, finding := range state.Contract.Vacuous() {
		d.worry(finding.Code, "%s", finding.Message)
	}
}

func (d *Dossier) weighRun(state *core.State) {
	if state.Predecessor != nil {
		d.worry("restarted", "this run follows the cancelled run %s; together they used %d candidates and %d attempts",
			state.Predecessor.RunID, d.CombinedUsage.Candidates, d.CombinedUsage.Attempts)
	}
	if state.Repairs > 0 {
		d.worry("repaired", "the journal was damaged and repaired, so some history is missing")
	}
	if state.SteppedBackMs >= 1000 {
		d.worry("clock_stepped", "the clock went back by %d s during the run", state.SteppedBackMs/1000)
	}
}

// weighHidden finds folders that were hidden from the fingerprint by a .gitignore that hides itself, and so shows in no diff.
func (c *Controller) weighHidden(ctx context.Context, d *Dossier, state *core.State, source *fingerprint.Manifest) error {
	folders, err := c.tree(state).SelfHidden(ctx)
	folders = slices.DeleteFunc(folders, func(folder string) bool {
		return slices.Contains(state.Hidden, folder) || state.Contract.Outputs.Cover(folder) || source.Find(path.Join(folder, ".gitignore")) != nil
	})
	if len(folders) > 0 {
		d.worry("newly_hidden", "new .gitignore files hide themselves, and what is beside them is not evidence: %s/", strings.Join(folders, "/, "))
	}
	return err
}
