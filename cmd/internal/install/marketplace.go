package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
)

// AddMarketplace makes a marketplace known, and installs nothing.
func (in *Installer) AddMarketplace(ctx context.Context, source string) (*Plan, error) {
	source = strings.TrimSpace(source)
	return in.change(ctx, func(d *draft) error {
		s, err := d.target()
		if err != nil {
			return err
		}
		origin, isSource, err := typedOrigin(source, d.Directory)
		if !isSource && err == nil {
			origin, err = localOrigin(source, d.Directory)
		}
		if err != nil {
			return err
		}
		opened, err := d.open(origin)
		if err != nil {
			return err
		}
		if opened.record.Lone {
			return fmt.Errorf("%s is a plugin, not a marketplace; run 'c4o install' on it", origin)
		}
		name := cmp.Or(s.nameOf(origin), opened.Name)
		before := slices.Clone(s.Marketplaces)
		if err := s.know(name, opened); err != nil {
			return err
		}
		s.report(before, name, opened)
		return nil
	})
}

func (s *scope) report(before []state.Marketplace, name string, opened *catalog) {
	now, action := s.Marketplace(name), Add
	if old := (&state.Scope{Marketplaces: before}).Marketplace(name); old != nil && *old == *now {
		action = Keep
	} else if old != nil {
		action = Update
	}
	s.plan.Marketplaces = append(s.plan.Marketplaces, MarketplaceChange{
		Action: action, Name: name, Scope: s.Name(), Source: now.Origin.String(), Commit: now.Commit, Plugins: len(opened.Entries),
	})
}

// holder returns the first of scopes that knows a marketplace.
func holder(scopes []*scope, name string) (*scope, error) {
	var known []string
	for _, s := range scopes {
		if s.Marketplace(name) != nil {
			return s, nil
		}
		for _, marketplace := range s.Marketplaces {
			known = append(known, marketplace.Name)
		}
	}
	return nil, fmt.Errorf("no marketplace is called %q%s", name, project.Suggest(name, known, "'c4o marketplace list' shows those that are known"))
}

// UpdateMarketplaces fetches the named marketplaces again, or all. Installed plugins stay as they are.
func (in *Installer) UpdateMarketplaces(ctx context.Context, names []string) (*Plan, error) {
	return in.change(ctx, func(d *draft) error {
		scopes, err := d.visible()
		for _, name := range names {
			if err == nil {
				_, err = holder(scopes, name)
			}
		}
		if err != nil {
			return err
		}
		for _, s := range scopes {
			before := slices.Clone(s.Marketplaces)
			var selected []string
			for _, known := range before {
				accepted := s.files == nil || s.files.Marketplaces[known.Name] == known.Declared
				if accepted && (slices.Contains(names, known.Name) || len(names) == 0 && !known.Lone) {
					selected = append(selected, known.Name)
				}
			}
			catalogs, err := s.refresh(selected, len(names) == 0)
			if err != nil {
				return err
			}
			for _, name := range slices.Sorted(maps.Keys(catalogs)) {
				s.report(before, name, catalogs[name])
			}
		}
		return nil
	})
}

// RemoveMarketplace forgets a marketplace, and uninstalls its plugins.
func (in *Installer) RemoveMarketplace(ctx context.Context, name string) (*Plan, error) {
	return in.change(ctx, func(d *draft) error {
		scopes, err := d.visible()
		if err != nil {
			return err
		}
		s, err := holder(scopes, name)
		if err != nil {
			return err
		}
		var removed []installedPlugin
		for _, plugin := range s.sorted() {
			if plugin.Marketplace == name {
				s.remove(plugin, "").asks = true
				removed = append(removed, installedPlugin{s, plugin})
			}
		}
		s.removeOrphans()
		if err := refuseIfNeeded(removed, false); err != nil {
			return err
		}
		d.plan.Marketplaces = []MarketplaceChange{{Action: Remove, Name: name, Scope: s.Name(), Source: s.Marketplace(name).Origin.String()}}
		s.Marketplaces = slices.DeleteFunc(s.Marketplaces, func(known state.Marketplace) bool { return known.Name == name })
		if s.files != nil {
			from := func(id string) bool { return strings.HasSuffix(id, "@"+name) }
			delete(s.files.Marketplaces, name)
			maps.DeleteFunc(s.files.Plugins, func(id string, _ bool) bool { return from(id) })
			maps.DeleteFunc(s.files.Pins, func(id string, _ project.Pin) bool { return from(id) })
		}
		return nil
	})
}
