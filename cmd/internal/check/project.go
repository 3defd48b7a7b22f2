package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/settings"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/translate"
)

// projectCheck compares a project's c4o.json, its c4o.lock and the plugins behind them.
type projectCheck struct {
	Options
	ctx      context.Context
	store    store.Store
	top      *place
	files    *project.Files
	accepted *state.Scope             // empty on a fresh checkout
	receipts map[string]*state.Plugin // the accepted plugins by id
	folders  map[string]*generate.Folder
	fetches  sync.Map // a source, to the one fetch of it
}

// Project reports what has moved since a project's lock was written. It needs
// nothing installed, and says nothing of the plugins' own faults: those were shown
// to whoever accepted them.
func Project(ctx context.Context, p paths.Paths, at project.Place, options Options) (*Report, error) {
	top := &place{files: os.DirFS(at.Root), dir: at.Root}
	files, err := project.Open(at.Root)
	if err != nil {
		return nil, err
	}
	installed, err := state.Read(p)
	if err != nil {
		return nil, err
	}
	accepted := at.Accepted(installed)
	c := &projectCheck{
		Options: options, ctx: ctx, store: store.Open(p), top: top, files: files,
		accepted: cmp.Or(accepted, &state.Scope{}), folders: map[string]*generate.Folder{},
	}
	c.receipts = make(map[string]*state.Plugin, len(c.accepted.Plugins))
	for i := range c.accepted.Plugins {
		c.receipts[c.accepted.Plugins[i].ID()] = &c.accepted.Plugins[i]
	}
	defer c.closeFolders()
	if err := c.openFolders(); err != nil {
		return nil, err
	}
	needed := files.Needed()
	ids := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(needed)), maps.Keys(files.Pins)))))
	results := make([]result, len(ids))
	var plugins errgroup.Group
	plugins.SetLimit(parallelFetches)
	for i, id := range ids {
		plugins.Go(func() error {
			results[i] = c.plugin(id, needed[id])
			return nil
		})
	}
	_ = plugins.Wait() // a failure is a finding
	var general []Finding
	if accepted != nil {
		if general, err = c.machine(p, results); err != nil {
			return nil, err
		}
	}
	return newReport(general, results, options.Host), ctx.Err()
}

// openFolders opens each folder marketplace once, for all of its plugins.
func (c *projectCheck) openFolders() error {
	for name, declared := range c.files.Marketplaces {
		if origin, err := install.DeclaredOrigin(declared, c.top.dir); err == nil && origin.Kind == state.Folder {
			folder, err := generate.OpenFolder(origin.Location)
			if err != nil {
				return fmt.Errorf("cannot read the marketplace %q: %w", name, err)
			}
			c.folders[name] = folder
		}
	}
	return nil
}

func (c *projectCheck) closeFolders() {
	for _, folder := range c.folders {
		folder.Close()
	}
}

// machine reports how this machine's copy of the project differs from the project's files.
func (c *projectCheck) machine(p paths.Paths, results []result) ([]Finding, error) {
	chosen, err := settings.Load(p)
	if err != nil {
		return nil, err
	}
	general, err := generated(p, c.accepted, chosen.Translation())
	if err != nil {
		return nil, err
	}
	pending, err := project.Pending(c.accepted)
	for i := range results {
		if slices.Contains(pending, results[i].Name) && len(results[i].findings) == 0 {
			results[i].findings = append(results[i].findings, c.top.report(results[i].Name, translate.CodeNotAccepted,
				c.top.locate(project.ManifestName, 0, `"`+results[i].Name+"@"), "%s has not been installed here as the project now asks", results[i].Name))
		}
	}
	return general, err
}
