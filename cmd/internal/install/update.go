package install

import (
	"context"
	"slices"
	"sync"

	"c4o/cmd/internal/state"
)

// Update moves plugins to what their sources hold now; with no names, every
// plugin that applies here. It follows content, whatever the version says.
func (in *Installer) Update(ctx context.Context, names []string) (*Plan, error) {
	return in.change(ctx, func(d *draft) error {
		scopes, err := d.visible()
		if err != nil {
			return err
		}
		if place, found := d.places.Nearest(); found && d.project == nil && in.Scope == "" {
			d.warn("this project's plugins are not installed, so they are not updated; run 'c4o install' in %s", place.Root)
		}
		found, err := d.findAll(names)
		if err != nil {
			return err
		}
		selected := map[*scope][]*state.Plugin{}
		for _, one := range found {
			selected[one.scope] = append(selected[one.scope], one.plugin)
		}
		for _, s := range scopes {
			if len(names) == 0 {
				selected[s] = s.sorted()
			}
			if err := s.update(selected[s], len(names) == 0); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *scope) update(plugins []*state.Plugin, carryOn bool) error {
	var marketplaces []string
	for _, plugin := range plugins {
		marketplaces = append(marketplaces, plugin.Marketplace)
	}
	slices.Sort(marketplaces)
	marketplaces = slices.Compact(marketplaces)
	// A pull may have pointed a marketplace elsewhere, and that is not yet accepted (S-3).
	repointed := s.files != nil && slices.ContainsFunc(marketplaces, func(name string) bool {
		return s.files.Marketplaces[name] != s.Marketplace(name).Declared
	})
	catalogs, err := s.refresh(marketplaces, carryOn)
	if err != nil {
		return err
	}
	var wants []want
	for _, plugin := range plugins {
		if opened := catalogs[plugin.Marketplace]; opened != nil {
			wants = append(wants, s.follow(plugin, opened)...)
		}
	}
	if err := s.admit(wants, carryOn, repointed); err != nil {
		return err
	}
	s.removeOrphans()
	return nil
}

// refresh fetches marketplaces at the same time, and makes the results known.
func (s *scope) refresh(names []string, carryOn bool) (map[string]*catalog, error) {
	opened, failures := make([]*catalog, len(names)), make([]error, len(names))
	var fetching sync.WaitGroup
	for i, name := range names {
		fetching.Go(func() { opened[i], failures[i] = s.catalog(name, true) })
	}
	fetching.Wait()
	catalogs := map[string]*catalog{}
	for i, name := range names {
		err := failures[i]
		if err == nil {
			err = s.know(name, opened[i])
		}
		switch {
		case err == nil:
			catalogs[name] = opened[i]
		case carryOn:
			s.leaveOut(name, err)
		default:
			return nil, err
		}
	}
	return catalogs, nil
}

// follow returns what an installed plugin has become in its marketplace, if anything.
func (s *scope) follow(plugin *state.Plugin, opened *catalog) []want {
	if s.files != nil && !plugin.Auto {
		if _, named := s.files.Plugins[plugin.ID()]; !named {
			s.warn("%s is no longer in the project's c4o.json; run 'c4o install'", plugin.ID())
			return nil
		}
	}
	w := want{name: plugin.EntryName, marketplace: plugin.Marketplace, catalog: opened, refresh: true, updating: true}
	if opened.index[w.name] != nil {
		return []want{w}
	}
	successor, renamed := opened.successor(w.name)
	if opened.record.Lone {
		successor, renamed = opened.Entries[0].Name, true
	}
	switch {
	case !renamed:
		s.warn("%s no longer lists %s, which stays as it is; 'c4o uninstall %s' removes it", plugin.Marketplace, plugin.EntryName, plugin.Name)
	case successor == "" && len(s.dependents(false)[plugin.ID()]) > 0:
		s.warn("%s has withdrawn %s, which stays because another plugin needs it", plugin.Marketplace, plugin.EntryName)
	case successor == "":
		s.remove(plugin, "withdrawn by "+plugin.Marketplace)
	case s.plugins[successor+"@"+plugin.Marketplace] != nil:
		s.remove(plugin, "renamed to "+successor)
	default:
		w.name, w.replaces = successor, plugin.ID()
		return []want{w}
	}
	return nil
}
