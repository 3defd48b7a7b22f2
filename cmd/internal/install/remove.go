package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/state"
	"c4o/spec"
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
		for _, s := range d.opened() {
			s.removeOrphans()
		}
		if err := refuseIfNeeded(found, false); err != nil {
			return err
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

// eraseData marks the data of each removed plugin, unless another scope still has that plugin.
func (d *draft) eraseData() {
	inUse := map[string]bool{}
	for _, other := range d.after().Scopes() {
		for i := range other.Plugins {
			inUse[other.Key(other.Plugins[i].ID())] = true
		}
	}
	for i := range d.plan.Plugins {
		change := &d.plan.Plugins[i]
		if inUse[change.key] {
			d.warn("the data of %s stays, because it is also installed at another scope", change.ID)
			continue
		}
		change.DeletesData, change.asks = generate.DataFolder(d.Paths, change.key), true
		d.erased = append(d.erased, change.key)
	}
}

// remove returns the planned change, which is valid until the next one is planned.
func (s *scope) remove(plugin *state.Plugin, reason string) *Change {
	change := s.describe(Uninstall, plugin)
	change.Reason, change.Enabled = reason, false
	s.plan.Plugins = append(s.plan.Plugins, change)
	s.forget(plugin)
	if plugin.Source.Kind != spec.SourceRelative && !slices.Contains(s.before.Former, plugin.Copy()) {
		s.former = append(s.former, plugin.Copy())
	}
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

// refuseIfNeeded fails if a plugin that is left depends on one of these.
func refuseIfNeeded(plugins []installedPlugin, onlyEnabled bool) error {
	dependents := map[*scope]map[string][]string{}
	for _, one := range plugins {
		if dependents[one.scope] == nil {
			dependents[one.scope] = one.scope.dependents(onlyEnabled)
		}
		if names := dependents[one.scope][one.plugin.ID()]; len(names) > 0 {
			slices.Sort(names)
			return fmt.Errorf("%s is needed by %s; name them together, or deal with those first", one.plugin.Name, generate.Few(names))
		}
	}
	return nil
}

// dependents gives, by id, the names of the other plugins that need it.
func (s *scope) dependents(onlyEnabled bool) map[string][]string {
	names := map[string][]string{}
	for id, plugin := range s.plugins {
		for _, dependency := range plugin.Dependencies {
			if needed := dependencyID(dependency); needed != id && (plugin.Enabled || !onlyEnabled) {
				names[needed] = append(names[needed], plugin.Name)
			}
		}
	}
	return names
}
