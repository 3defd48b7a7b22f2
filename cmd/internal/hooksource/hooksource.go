// Package hooksource turns the active plugins into what the hook engine runs.
package hooksource

import (
	"c4o/cmd/internal/settings"
	"c4o/hooks"
	"c4o/translate"
)

// Sources returns a Source for every plugin, in order. One without hooks is
// included, because the hooks of its skills take their options from it.
func Sources(plugins []translate.Plugin, user *settings.Settings, project string) []hooks.Source {
	sources := make([]hooks.Source, len(plugins))
	for i := range plugins {
		plugin := &plugins[i]
		sources[i] = hooks.Source{Plugin: plugin.Name, Scope: user.Scope(plugin, project), Hooks: plugin.Hooks}
	}
	return sources
}
