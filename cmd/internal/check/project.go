package check

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
	"c4o/translate"
)

// projectCheck compares a project's c4o.json, its c4o.lock and the plugins behind them.
type projectCheck struct {
	Options
	ctx      context.Context
	store    store.Store
	top      *place
	files    *project.Files
	accepted *state.Scope // empty on a fresh checkout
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
	general, err := generated(p, c.accepted)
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

// locked is one plugin of a project as it is being checked.
type locked struct {
	*projectCheck
	result
	id      string
	pin     project.Pin
	receipt state.Plugin
}

func (l *locked) report(code spec.Code, file, format string, args ...any) {
	l.findings = append(l.findings, l.top.report(l.receipt.EntryName, code, l.top.locate(file, 0, `"`+l.id+`"`), format, args...))
}

func (c *projectCheck) plugin(id string, needed bool) result {
	name, marketplace := project.SplitID(id)
	pin, pinned := c.files.Pins[id]
	l := &locked{
		projectCheck: c, id: id, pin: pin, result: result{Plugin: Plugin{Name: name, Version: pin.Version, Status: Unchanged}},
		receipt: state.Plugin{EntryName: name, Marketplace: marketplace, Source: pin.Source, Commit: pin.Commit, Hash: pin.Hash, Entry: pin.Entry},
	}
	declared := c.files.Marketplaces[marketplace]
	origin, err := install.DeclaredOrigin(declared, c.top.dir)
	from := project.NewPin(&state.Marketplace{Origin: origin, Declared: declared}, &state.Plugin{}).From
	switch {
	case !pinned && !c.files.Locked():
		l.report(translate.CodeLockMismatch, project.ManifestName, "%s is in %s, but there is no %s", id, project.ManifestName, project.LockName)
	case !pinned:
		l.report(translate.CodeLockMismatch, project.ManifestName, "the project needs %s, but %s does not have it", id, project.LockName)
	case !needed:
		l.report(translate.CodeLockMismatch, project.LockName, "%s has %s, which %s does not ask for", project.LockName, id, project.ManifestName)
	case declared == "":
		l.report(translate.CodeLockMismatch, project.LockName, "%s gives no source for the marketplace of %s", project.ManifestName, id)
	case err != nil:
		l.report(translate.CodeFetchFailed, project.ManifestName, "the marketplace of %s cannot be read: %v", id, err)
	case from != pin.From:
		l.report(translate.CodeLockMismatch, project.ManifestName, "%s takes %s from %s, but %s pins it from %s",
			project.ManifestName, id, fetch.PublicURL(declared), project.LockName, cmp.Or(pin.From, "a folder"))
	case origin.Kind != state.Builtin:
		l.compare(origin)
	}
	return l.result
}

func (l *locked) compare(origin state.Origin) {
	entry, listed := l.currentEntry()
	if !listed {
		return
	}
	tree, files, err := l.content(origin)
	switch {
	case err != nil:
		l.report(translate.CodeFetchFailed, project.LockName, "%s cannot be read: %v", l.id, err)
		return
	case files == nil:
		l.Status = Unchecked
		return
	case tree != nil && tree.Hash() != l.pin.Hash:
		l.report(translate.CodeContentChanged, project.LockName, "the files of %s now have the hash %.19s, not the locked one%s", l.id, tree.Hash(), l.changedFiles(tree))
	}
	loaded, err := generate.LoadCopy(files, &l.receipt, entry, translate.Identity{}, translate.Settings{})
	var reviewed translate.Summary
	if err == nil && len(l.pin.Summary) > 0 {
		err = json.Unmarshal(l.pin.Summary, &reviewed)
	}
	if err != nil {
		l.report(translate.CodeLockMismatch, project.LockName, "what %s holds for %s cannot be read: %v", project.LockName, l.id, err)
		return
	}
	l.compareSummaries(reviewed, translate.Summarize(loaded.Spec))
}

func (l *locked) compareSummaries(reviewed, current translate.Summary) {
	changes := translate.Changes(reviewed, current)
	for _, change := range changes {
		l.report(translate.CodeBehaviourChanged, project.LockName, "%s", change.Text)
	}
	before, _ := json.Marshal(reviewed) // a Summary holds only texts
	after, _ := json.Marshal(current)
	if len(changes) == 0 && !bytes.Equal(before, after) {
		l.report(translate.CodeBehaviourChanged, project.LockName, "the tools or hooks of %s are written otherwise than its summary says", l.id)
	}
}

// currentEntry returns the entry that a folder marketplace has now; nil stands for the locked one.
func (l *locked) currentEntry() (entry *spec.Entry, listed bool) {
	folder := l.folders[l.receipt.Marketplace]
	if folder == nil {
		return nil, true
	}
	marketplace, err := folder.Marketplace()
	if errors.Is(err, fs.ErrNotExist) && len(l.pin.Entry) == 0 {
		return nil, true
	}
	if err != nil {
		l.report(translate.CodeFetchFailed, project.ManifestName, "the marketplace of %s cannot be read: %v", l.id, err)
		return nil, false
	}
	i := slices.IndexFunc(marketplace.Entries, func(entry spec.Entry) bool { return entry.Name == l.receipt.EntryName })
	if i < 0 {
		l.report(translate.CodeContentChanged, project.LockName, "%s is no longer in its marketplace", l.id)
		return nil, false
	}
	entry = &marketplace.Entries[i]
	if keys := changedKeys(l.pin.Entry, generate.Essence(entry)); len(keys) > 0 {
		l.report(translate.CodeContentChanged, project.LockName, "the marketplace's entry for %s has changed in %s", l.id, strings.Join(keys, ", "))
	}
	if entry.Source.Kind == spec.SourceRelative && l.pin.Commit == "" {
		l.receipt.Source = entry.Source
	}
	return entry, true
}

func changedKeys(old, new []byte) (keys []string) {
	var before, after map[string]json.RawMessage
	_, _ = json.Unmarshal(old, &before), json.Unmarshal(new, &after) // what is no object has no keys
	for key := range before {
		if _, kept := after[key]; !kept {
			keys = append(keys, fmt.Sprintf("%q", key))
		}
	}
	for key, value := range after {
		if !project.SameJSON(before[key], value) {
			keys = append(keys, fmt.Sprintf("%q", key))
		}
	}
	slices.Sort(keys)
	return keys
}

// content returns a plugin's files, or none if they would have to be fetched and may not be.
// The tree is nil for an intact stored copy, whose hash is the locked one.
func (l *locked) content(origin state.Origin) (tree *store.Tree, files fs.FS, err error) {
	intact := l.verifyStored()
	switch folder := l.folders[l.receipt.Marketplace]; {
	case folder != nil && l.receipt.Source.Kind == spec.SourceRelative && l.pin.Commit == "":
		tree, err = folder.Snapshot(l.receipt.Source.Path)
	case intact:
		// Links were checked when the tree was stored, and Verify has found them unchanged.
		return nil, os.DirFS(l.store.Root(l.pin.Hash)), nil
	case l.Fetch:
		tree, err = install.FetchPinned(l.fetch, origin, &l.receipt)
	default:
		return nil, nil, nil
	}
	return tree, tree, err
}

// verifyStored reports damage to the copy that runs here, and tells whether that
// copy is whole and is known to be what the lock's source gives.
func (l *locked) verifyStored() bool {
	i := slices.IndexFunc(l.accepted.Plugins, func(plugin state.Plugin) bool { return plugin.ID() == l.id })
	if i < 0 || l.accepted.Marketplace(l.receipt.Marketplace).Origin.Kind == state.Builtin {
		return false
	}
	receipt := &l.accepted.Plugins[i]
	damage := storedDamage(l.store, receipt)
	l.findings = append(l.findings, damage...)
	held := project.NewPin(l.accepted.Marketplace(receipt.Marketplace), receipt)
	return len(damage) == 0 && held.Hash == l.pin.Hash && held.Commit == l.pin.Commit && held.Source == l.pin.Source && held.From == l.pin.From
}

func (c *projectCheck) fetch(source spec.Source) (fetch.Result, error) {
	once, _ := c.fetches.LoadOrStore(source, sync.OnceValues(func() (fetch.Result, error) { return fetch.Fetcher{}.Source(c.ctx, source) }))
	return once.(func() (fetch.Result, error))()
}

// changedFiles names what differs from the locked tree, where this machine has that.
func (l *locked) changedFiles(tree *store.Tree) string {
	if !l.store.Has(l.pin.Hash) {
		return ""
	}
	old, err := store.ReadFolder(l.store.Root(l.pin.Hash), ".")
	if err != nil {
		return ""
	}
	before := map[string]store.File{}
	for _, file := range old.Files() {
		before[file.Path] = file
	}
	var names []string
	for _, file := range tree.Files() {
		if was := before[file.Path]; was.Kind != file.Kind || !bytes.Equal(was.Data, file.Data) {
			names = append(names, file.Path)
		}
		delete(before, file.Path)
	}
	names = append(names, slices.Sorted(maps.Keys(before))...)
	return enclose("; changed: ", generate.Few(names), "")
}
