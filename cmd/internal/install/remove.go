package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/state"
)

// Uninstall removes plugins, and the dependencies that only they needed. Their
// data and options stay unless eraseData is set.
func (in *Installer) Uninstall(ctx context.Context, names []string, eraseData bool) (*Plan, error) {
	plan, err := in.change(ctx, func(d *draft) error {
		found, err := d.findAll(names)
		if err != nil {
			return err
		}
		for _, one := range found {
			one.scope.remove(one.plugin, "")
		}
		for _, one := range found {
			one.scope.removeOrphans()
			if err := one.scope.refuseIfNeeded(one.plugin, false); err != nil {
				return err
			}
		}
		if eraseData {
			d.eraseData()
		}
		return nil
	})
	if _, absent := errors.AsType[notInstalledError](err); absent && !in.DryRun {
		// The last uninstall may have been killed before it removed the shim.
		if installed, readErr := state.Read(in.Paths); readErr == nil && !installed.HasPlugins() {
			_, _ = Refresh(in.Paths)
		}
	}
	return plan, err
}

type installedPlugin struct {
	scope  *scope
	plugin *state.Plugin
}

func (d *draft) findAll(names []string) ([]installedPlugin, error) {
	var found []installedPlugin
	for _, name := range names {
		s, plugin, err := d.find(name)
		if err != nil {
			return nil, err
		}
		if one := (installedPlugin{s, plugin}); !slices.Contains(found, one) {
			found = append(found, one)
		}
	}
	return found, nil
}

// eraseData marks the data of each removed plugin, unless another scope still has that plugin.
func (d *draft) eraseData() {
	after := d.after()
	for i := range d.plan.Plugins {
		change := &d.plan.Plugins[i]
		if slices.ContainsFunc(after.Scopes(), func(other *state.Scope) bool {
			return slices.ContainsFunc(other.Plugins, func(plugin state.Plugin) bool { return plugin.ID() == change.ID })
		}) {
			d.warn("the data of %s stays, because it is also installed at another scope", change.ID)
			continue
		}
		change.DeletesData, change.asks = generate.DataFolder(d.Paths, change.ID), true
		d.erased = append(d.erased, change.ID)
	}
}

// remove returns the planned change, which is valid until the next one is planned.
func (s *scope) remove(plugin *state.Plugin, reason string) *Change {
	change := s.describe(Uninstall, plugin)
	change.Reason, change.Enabled = reason, false
	s.plan.Plugins = append(s.plan.Plugins, change)
	s.forget(plugin)
	return &s.plan.Plugins[len(s.plan.Plugins)-1]
}

func (s *scope) forget(plugin *state.Plugin) {
	delete(s.plugins, plugin.ID())
	if s.files == nil || s.frozen {
		return
	}
	_, named := s.files.Plugins[plugin.ID()]
	delete(s.files.Plugins, plugin.ID())
	delete(s.files.Pins, plugin.ID())
	if known := s.Marketplace(plugin.Marketplace); named && known.Lone {
		delete(s.files.Marketplaces, known.Name)
	}
}

// removeOrphans removes the plugins that came as dependencies and are no longer needed.
func (s *scope) removeOrphans() {
	needed := map[string]bool{}
	var keep func(*state.Plugin)
	keep = func(plugin *state.Plugin) {
		if plugin == nil || needed[plugin.ID()] {
			return
		}
		needed[plugin.ID()] = true
		for _, dependency := range plugin.Dependencies {
			keep(s.plugins[dependencyID(dependency)])
		}
	}
	for _, plugin := range s.plugins {
		if !plugin.Auto {
			keep(plugin)
		}
	}
	for _, plugin := range s.sorted() {
		if !needed[plugin.ID()] {
			s.remove(plugin, "no longer needed")
		}
	}
}

func (s *scope) refuseIfNeeded(plugin *state.Plugin, onlyEnabled bool) error {
	var dependents []string
	for _, other := range s.plugins {
		if other != plugin && other.Needs(plugin) && (other.Enabled || !onlyEnabled) {
			dependents = append(dependents, other.Name)
		}
	}
	if len(dependents) == 0 {
		return nil
	}
	slices.Sort(dependents)
	return fmt.Errorf("%s is needed by %s; name them together, or deal with those first", plugin.Name, generate.Few(dependents))
}
