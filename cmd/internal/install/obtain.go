package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
)

// want is a plugin that a verb asks for.
type want struct {
	name, marketplace string
	neededBy          string    // the plugin that depends on it, unless the user named it
	ranges            []string  // its version must be in all of them
	refresh           bool      // look at its source, and not at a copy
	pinned            bool      // take what the project's lock says, if it says anything
	enabled           *bool     // nil leaves it to the plugin
	replaces          string    // the id that it had before a rename
	updating          bool      // the user did not name it to install it
	adopted           *Adoption // what another program has of it

	catalog *catalog // nil if the lock is enough
}

func (w *want) id() string { return w.name + "@" + w.marketplace }

// candidate is a plugin that has been read and could be installed.
type candidate struct {
	want
	receipt state.Plugin
	loaded  *generate.Loaded
	tree    *store.Tree // nil if it is read in place, or is in the store already
	stored  *store.Tree // what the store has, if it is needed and intact
	warning string
}

// obtain reads a wanted plugin. It changes nothing in the draft, so many can run at once.
func (s *scope) obtain(w want) (*candidate, error) {
	if w.catalog == nil {
		return s.obtainPinned(w)
	}
	entry, err := w.catalog.entry(w.name)
	if err != nil {
		return nil, err
	}
	found, err := s.obtainEntry(w, w.catalog, entry)
	if err == nil && !satisfies(found.receipt.Version, w.ranges) {
		found, err = s.obtainRelease(w, entry, found.receipt.Version)
	}
	return found, err
}

func newCandidate(w want, entry *spec.Entry) *candidate {
	return &candidate{want: w, receipt: state.Plugin{EntryName: w.name, Marketplace: w.marketplace, Source: entry.Source, Entry: generate.Essence(entry)}}
}

func (s *scope) obtainEntry(w want, from *catalog, entry *spec.Entry) (found *candidate, err error) {
	found = newCandidate(w, entry)
	relative := entry.Source.Kind == spec.SourceRelative
	switch {
	case entry.Source.Kind == "":
		return nil, unusableSource(entry)
	case relative && from.record.Origin.Kind == state.URL:
		return nil, fmt.Errorf("its source is the path %q, but only the marketplace's JSON file is at %s; add the marketplace by its git URL or its folder",
			entry.Source.Path, from.record.Origin)
	case relative && from.folder != nil && s.files == nil:
		return s.readInPlace(found, from, entry)
	case relative && from.folder != nil:
		found.tree, err = from.folder.Snapshot(entry.Source.Path)
	case relative:
		found.receipt.Commit = from.record.Commit
		found.tree, err = store.Read(from.tree, entry.Source.Path)
	default:
		return s.obtainRemote(found, entry)
	}
	if err != nil {
		return nil, unreadableFolder(entry, err)
	}
	return s.readCopy(found, entry)
}

func unusableSource(entry *spec.Entry) error {
	if len(entry.Problems) == 0 {
		return errors.New("its entry has no usable source; ask the marketplace's author")
	}
	problem := entry.Problems[len(entry.Problems)-1]
	return fmt.Errorf("%s:%d: %s. %s", problem.File, problem.Line, problem.Message,
		cmp.Or(problem.Fix, "Ask the marketplace's author for another source, or install the plugin from a folder."))
}

func unreadableFolder(entry *spec.Entry, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the marketplace has no folder %q; correct the entry's source at %s:%d", entry.Source.Path, spec.MarketplaceFile, entry.At.Line)
	}
	return fmt.Errorf("cannot read its folder %q inside the marketplace: %w", entry.Source.Path, err)
}

// listed is nil for the entry that stands in for a lone plugin.
func listed(entry *spec.Entry) *spec.Entry {
	if entry == nil || entry.Raw == nil {
		return nil
	}
	return entry
}

func (s *scope) readInPlace(found *candidate, from *catalog, entry *spec.Entry) (_ *candidate, err error) {
	id := generate.Identify(s.Paths, s.Scope, &found.receipt)
	if found.loaded, err = from.folder.Load(entry.Source.Path, listed(entry), id, s.settings.Translation()); err != nil {
		return nil, unreadableFolder(entry, err)
	}
	return found.described(), nil
}

// readCopy loads a candidate that is not read in place.
func (s *scope) readCopy(found *candidate, entry *spec.Entry) (_ *candidate, err error) {
	files := cmp.Or(found.tree, found.stored)
	found.receipt.Hash = files.Hash()
	revision := cmp.Or(found.receipt.Commit, found.receipt.Source.SHA256)
	found.receipt.Version = cmp.Or(found.receipt.Version, found.receipt.Source.Version, revision[:min(len(revision), 12)])
	found.loaded, err = generate.LoadCopy(files, &found.receipt, listed(entry), generate.Identify(s.Paths, s.Scope, &found.receipt), s.settings.Translation())
	if err != nil {
		return nil, err
	}
	return found.described(), nil
}

// described fills in what only reading the plugin could tell.
func (c *candidate) described() *candidate {
	plugin := c.loaded.Spec
	c.receipt.Name, c.receipt.Version = plugin.Name, c.loaded.Plugin.Version
	c.receipt.Dependencies = slices.Clone(plugin.Dependencies)
	for i := range c.receipt.Dependencies {
		c.receipt.Dependencies[i].Marketplace = cmp.Or(c.receipt.Dependencies[i].Marketplace, c.marketplace)
	}
	return c
}
