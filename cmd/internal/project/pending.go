package project

import (
	"slices"

	"c4o/cmd/internal/state"
)

// Pending names the plugins for which the files at a project's root ask for
// something other than what the user accepted, sorted.
func Pending(accepted *state.Scope) ([]string, error) {
	manifest, err := ReadManifest(accepted.Root)
	if err != nil || manifest.text == nil && accepted.Inherited {
		return nil, err
	}
	lock, err := ReadLock(accepted.Root)
	if err != nil {
		return nil, err
	}
	var pending []string
	installed := map[string]bool{}
	for i := range accepted.Plugins {
		plugin := &accepted.Plugins[i]
		installed[plugin.ID()] = true
		marketplace := accepted.Marketplace(plugin.Marketplace)
		enabled, named := manifest.Plugins[plugin.ID()]
		pin, pinned := lock.Plugins[plugin.ID()]
		if !named && !plugin.Auto || named && enabled != plugin.Enabled ||
			manifest.Marketplaces[plugin.Marketplace] != marketplace.Declared ||
			pinned && !pin.SameContent(NewPin(marketplace, plugin)) {
			pending = append(pending, plugin.EntryName)
		}
	}
	for id := range manifest.Plugins {
		if name, _ := SplitID(id); !installed[id] {
			pending = append(pending, name)
		}
	}
	slices.Sort(pending)
	return slices.Compact(pending), nil
}
