package install

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
)

// Sync installs what the project's c4o.json and c4o.lock name, and restores
// whatever of c4o's own is missing. With frozen it gives the locked bytes or fails.
func (in *Installer) Sync(ctx context.Context, frozen bool) (*Plan, error) {
	return in.change(ctx, func(d *draft) error {
		place, found := d.places.Nearest()
		if accepted := d.places.Accepted(d.before); accepted != nil && !accepted.Inherited && !frozen && len(accepted.Root) > len(place.Root) {
			place, found = d.places.At(accepted.Root), true // its c4o.json is gone, and so asks for nothing
		}
		if found && in.Scope != state.UserScope {
			s, err := d.openProject(place)
			if err != nil {
				return err
			}
			if err := s.sync(frozen); err != nil || frozen {
				return err
			}
		} else if frozen || in.Scope == state.ProjectScope || !d.before.HasPlugins() {
			return fmt.Errorf("there is no %s in %s or above it; to install a plugin, run 'c4o install SOURCE [PLUGIN...]'", project.ManifestName, d.Directory)
		}
		d.user.repair()
		return nil
	})
}

func (s *scope) sync(frozen bool) error {
	s.frozen = frozen
	if frozen && !s.files.Locked() && len(s.files.Plugins) > 0 {
		return fmt.Errorf("there is no %s in %s; run 'c4o install' without --frozen to make it", project.LockName, s.Root)
	}
	needed := s.files.Needed()
	for _, plugin := range s.sorted() {
		if !needed[plugin.ID()] {
			s.remove(plugin, "no longer in "+project.ManifestName).asks = true
		}
	}
	var wants []want
	for _, id := range slices.Sorted(maps.Keys(s.files.Plugins)) {
		name, marketplace := project.SplitID(id)
		wants = append(wants, want{name: name, marketplace: marketplace, pinned: true, enabled: new(s.files.Plugins[id])})
	}
	if err := s.admit(wants, false, true); err != nil {
		return err
	}
	s.keepCatalogs()
	s.removeOrphans()
	for _, id := range slices.Sorted(maps.Keys(s.files.Pins)) {
		if s.plugins[id] == nil && frozen {
			return fmt.Errorf("%s has %s, which %s does not ask for; run 'c4o install' without --frozen", project.LockName, id, project.ManifestName)
		} else if s.plugins[id] == nil {
			delete(s.files.Pins, id)
		}
	}
	s.Marketplaces = slices.DeleteFunc(s.Marketplaces, func(known state.Marketplace) bool { return s.files.Marketplaces[known.Name] == "" })
	return nil
}

// keepCatalogs keeps each marketplace that was fetched for a pinned plugin, so that it can be searched.
func (s *scope) keepCatalogs() {
	for _, found := range s.admitted {
		known := s.Marketplace(found.marketplace)
		if known.Hash != "" || known.Origin.Kind != state.Git || found.tree == nil || found.receipt.Source.Kind != spec.SourceRelative {
			continue
		}
		if fetched, err := s.fetch(spec.Source{Kind: spec.SourceGit, URL: known.Origin.Location, SHA: found.receipt.Commit}); err == nil {
			known.Commit, known.Hash, s.packs[fetched.Tree] = found.receipt.Commit, fetched.Tree.Hash(), true
		}
	}
}

// pinHolds tells whether the lock is enough to get a plugin, without its marketplace.
func (s *scope) pinHolds(w *want) (bool, error) {
	known, err := s.lookup(w.marketplace)
	if err != nil {
		return false, err
	}
	known.Declared = s.files.Marketplaces[w.marketplace]
	pin, locked := s.files.Pins[w.id()]
	locked = locked && known.Declared != "" && pin.From == project.NewPin(&known, &state.Plugin{}).From
	if !locked && s.frozen {
		return false, fmt.Errorf("%s does not lock it as %s gives it; run 'c4o install' without --frozen", project.LockName, project.ManifestName)
	}
	inFolder := known.Origin.Kind == state.Folder && pin.Source.Kind == spec.SourceRelative && pin.Commit == ""
	if !locked || inFolder || known.Origin.Kind == state.Builtin {
		return false, nil
	}
	known.Lone = known.Lone || len(pin.Entry) == 0
	if err := s.refuseSecondSource(known); err != nil {
		return false, err
	}
	s.record(known)
	return true, nil
}

func (s *scope) obtainPinned(w want) (_ *candidate, err error) {
	pin := s.files.Pins[w.id()]
	if !store.ValidHash(pin.Hash) {
		return nil, fmt.Errorf("%s has no valid hash for it; remove it from that file and run 'c4o install'", project.LockName)
	}
	found := &candidate{want: w, receipt: state.Plugin{
		EntryName: w.name, Marketplace: w.marketplace, Version: pin.Version, Source: pin.Source, Commit: pin.Commit, Hash: pin.Hash, Entry: pin.Entry,
	}}
	if found.stored, err = s.store.Get(pin.Hash); err != nil {
		if found.tree, err = s.refetch(s.Marketplace(w.marketplace).Origin, &found.receipt); err != nil {
			return nil, err
		}
	}
	if found, err = s.readCopy(found, nil); err == nil {
		found.receipt.Version = pin.Version
	}
	return found, err
}

// repair plans to put back each stored copy that is missing or damaged.
func (s *scope) repair() {
	plugins := slices.DeleteFunc(s.sorted(), (*state.Plugin).InPlace)
	trees, failures := make([]*store.Tree, len(plugins)), make([]error, len(plugins))
	generate.Parallel(len(plugins), func(i int) {
		if origin := s.Marketplace(plugins[i].Marketplace).Origin; origin.Kind == state.Builtin {
			trees[i], failures[i] = generate.Builtin()
		} else if damage, err := s.store.Verify(plugins[i].Hash); err != nil || len(damage) > 0 {
			trees[i], failures[i] = s.recover(plugins[i])
		}
	})
	for i, plugin := range plugins {
		if failures[i] != nil {
			s.leaveOut(plugin.ID(), failures[i])
			continue
		}
		s.admitted = append(s.admitted, &candidate{receipt: *plugin, tree: trees[i]})
	}
}

// recover prefers the kept copy of the marketplace, which needs no network.
func (s *scope) recover(plugin *state.Plugin) (*store.Tree, error) {
	known := s.Marketplace(plugin.Marketplace)
	if opened, err := s.kept(*known); err == nil && opened.tree != nil {
		if tree, err := store.Read(opened.tree, plugin.Source.Path); err == nil && tree.Hash() == plugin.Hash {
			return tree, nil
		}
	}
	return s.refetch(known.Origin, plugin)
}

// AcceptFolders accepts the present content of those folder plugins of a project
// that the user has installed there. It is how "c4o watch" follows an author's edits (S-3).
func (in *Installer) AcceptFolders(ctx context.Context) (*Plan, error) {
	return in.change(ctx, func(d *draft) error {
		if d.places.Accepted(d.before) == nil {
			return nil
		}
		scopes, err := d.visible()
		if err != nil {
			return err
		}
		s := scopes[0]
		for _, plugin := range s.sorted() {
			known := s.Marketplace(plugin.Marketplace)
			if known.Origin.Kind != state.Folder || plugin.Source.Kind != spec.SourceRelative || plugin.Commit != "" {
				continue
			}
			if err := s.acceptFolder(known, plugin); err != nil {
				s.warn("%s keeps its last good version: %v", plugin.Name, err)
			}
		}
		return nil
	})
}

func (s *scope) acceptFolder(known *state.Marketplace, plugin *state.Plugin) error {
	opened, err := s.open(known.Origin)
	if err != nil {
		return err
	}
	if entry := opened.index[plugin.EntryName]; entry == nil || entry.Source.Kind != spec.SourceRelative {
		return fmt.Errorf("it is no longer a folder of %s; run 'c4o install'", known.Name)
	}
	found, err := s.obtain(want{name: plugin.EntryName, marketplace: known.Name, catalog: opened, updating: true})
	if err != nil || sameContent(plugin, &found.receipt) {
		return err
	}
	if before, err := generate.Read(s.Paths, s.Scope, plugin, s.settings.Translation()); err == nil {
		for _, damage := range found.loaded.Spec.Damaged() {
			if !slices.ContainsFunc(before.Spec.Damaged(), func(old spec.Problem) bool { return old.File == damage.File }) {
				return fmt.Errorf("%s: %s", damage.File, damage.Message)
			}
		}
	}
	change := s.compare(found, false)
	change.asks = false
	s.plan.Plugins = append(s.plan.Plugins, change)
	return s.put(found, change.Action)
}
