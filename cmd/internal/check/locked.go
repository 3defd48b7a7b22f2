package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
	"c4o/translate"
)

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
	tree, err := l.content(origin)
	switch {
	case err != nil:
		l.report(translate.CodeFetchFailed, project.LockName, "%s cannot be read: %v", l.id, err)
		return
	case tree == nil:
		l.Status = Unchecked
		return
	case tree.Hash() != l.pin.Hash:
		l.report(translate.CodeContentChanged, project.LockName, "the files of %s now have the hash %.19s, not the locked one%s", l.id, tree.Hash(), l.changedFiles(tree))
	}
	loaded, err := generate.LoadCopy(tree, &l.receipt, entry, translate.Identity{}, translate.Settings{})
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

// folder is nil unless the plugin's own files are in a folder marketplace. Any
// other plugin is fixed by the lock alone, whatever its marketplace says today.
func (l *locked) folder() *generate.Folder {
	if l.pin.Source.Kind != spec.SourceRelative || l.pin.Commit != "" {
		return nil
	}
	return l.folders[l.receipt.Marketplace]
}

// currentEntry returns the entry that a folder marketplace has now; nil stands for the locked one.
func (l *locked) currentEntry() (entry *spec.Entry, listed bool) {
	folder := l.folder()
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
	if i < 0 || marketplace.Entries[i].Source.Kind != spec.SourceRelative {
		l.report(translate.CodeContentChanged, project.LockName, "%s is no longer a folder of its marketplace", l.id)
		return nil, false
	}
	entry = &marketplace.Entries[i]
	keys := changedKeys(l.pin.Entry, generate.Essence(entry))
	if entry.Source != l.pin.Source {
		keys = append(keys, `"source"`)
	}
	if len(keys) > 0 {
		l.report(translate.CodeContentChanged, project.LockName, "the marketplace's entry for %s has changed in %s", l.id, strings.Join(keys, ", "))
	}
	l.receipt.Source = entry.Source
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

// content returns a plugin's files, or nil if they would have to be fetched and may not be.
func (l *locked) content(origin state.Origin) (*store.Tree, error) {
	held := l.verifyStored()
	if folder := l.folder(); folder != nil {
		return folder.Snapshot(l.receipt.Source.Path)
	}
	if held {
		if tree, err := l.store.Get(l.pin.Hash); err == nil {
			return tree, nil
		}
	}
	if !l.Fetch {
		return nil, nil
	}
	return install.FetchPinned(l.fetch, origin, &l.receipt)
}

// verifyStored reports damage to the copy that runs here, and tells whether that
// copy is whole and is known to be what the lock's source gives.
func (l *locked) verifyStored() bool {
	receipt := l.receipts[l.id]
	if receipt == nil {
		return false
	}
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
	old, err := l.store.Get(l.pin.Hash)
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
