package install

import (
	"cmp"
	"fmt"
	"slices"

	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
)

// obtainRemote reads an entry whose files lie outside its marketplace.
func (s *scope) obtainRemote(found *candidate, entry *spec.Entry) (*candidate, error) {
	asked := entry.Source
	asked.URL, asked.Registry = fetch.PublicURL(asked.URL), fetch.PublicURL(asked.Registry)
	var pinned spec.Source
	if !found.refresh || asked.SHA != "" || asked.SHA256 != "" {
		pinned, found.stored = s.copyOf(asked, copies(s.plugins[found.id()], s.user.plugins[found.id()]))
	}
	if found.stored == nil {
		pinned, found.tree = s.adoptedCopy(found, asked)
	}
	if found.stored == nil && found.tree == nil {
		fetched, err := s.fetch(entry.Source)
		pinned, found.tree = fetched.Pinned, fetched.Tree
		if err != nil {
			if pinned, found.stored = s.copyOf(asked, s.everyCopy()); found.stored == nil || found.updating {
				return nil, err
			}
			found.warning = fmt.Sprintf("using the copy that was fetched earlier: %v", err)
		}
	}
	found.receipt.Source, found.receipt.Commit = pinned, pinned.SHA
	return s.readCopy(found, entry)
}

func copies(plugins ...*state.Plugin) (held []state.Copy) {
	for _, plugin := range plugins {
		if plugin != nil {
			held = append(held, plugin.Copy())
		}
	}
	return held
}

// everyCopy lists the copies in use, and then those of uninstalled plugins, the latest first.
func (d *draft) everyCopy() []state.Copy {
	held := slices.Clone(d.before.Former)
	for _, s := range d.before.Scopes() {
		for i := range s.Plugins {
			held = append(held, s.Plugins[i].Copy())
		}
	}
	slices.Reverse(held)
	return held
}

// copyOf returns the first intact copy that a fetch of asked could have given, or none.
func (r *run) copyOf(asked spec.Source, copies []state.Copy) (spec.Source, *store.Tree) {
	for _, held := range copies {
		pinned := asked
		pinned.SHA, pinned.SHA256 = cmp.Or(asked.SHA, held.Source.SHA), cmp.Or(asked.SHA256, held.Source.SHA256)
		if asked.Version == "" || satisfies(held.Source.Version, []string{asked.Version}) {
			pinned.Version = held.Source.Version
		}
		if pinned != held.Source {
			continue
		}
		if tree, err := r.store.Get(held.Hash); err == nil {
			return pinned, tree
		}
	}
	return asked, nil
}

// adoptedCopy reads the files that another program has installed. A project fetches
// instead, since its lock must hold a hash that a teammate can reproduce.
func (s *scope) adoptedCopy(found *candidate, asked spec.Source) (spec.Source, *store.Tree) {
	if found.adopted == nil || found.adopted.Copy == "" || s.files != nil || len(found.ranges) > 0 {
		return asked, nil
	}
	tree, err := store.ReadFolder(found.adopted.Copy, ".")
	if err != nil || len(tree.Files()) == 0 {
		return asked, nil
	}
	// The entry may have been pinned to something newer since.
	if asked.SHA, asked.SHA256 = "", ""; asked.Kind == spec.SourceGit {
		asked.SHA = found.adopted.Commit
	}
	return asked, tree
}
