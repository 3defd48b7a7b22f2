package generate

import (
	"cmp"
	"slices"

	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
	"c4o/translate"
)

// Installed is one installed plugin, whether or not it is in use.
type Installed struct {
	translate.Plugin // only its names are set if it is Unreadable
	Receipt          *state.Plugin
	Unreadable       bool
	Shadowed         bool // the project has a plugin of the same name
	Diagnostics      []translate.Diagnostic
}

// List returns every plugin installed for a folder, by name, with Load's notices.
func List(p paths.Paths, directory string) ([]Installed, []string, error) {
	seen, err := look(p, directory)
	if err != nil {
		return nil, nil, err
	}
	defer seen.close()
	var all []Installed
	for _, scope := range seen.scopes {
		listed := make([]Installed, len(scope.Plugins))
		Parallel(len(listed), func(i int) { listed[i] = scope.describe(&scope.Plugins[i]) })
		all = append(all, listed...)
	}
	slices.SortStableFunc(all, func(a, b Installed) int { return cmp.Compare(a.Name, b.Name) })
	for i := 1; i < len(all); i++ {
		all[i].Shadowed = all[i].Name == all[i-1].Name
	}
	return all, seen.notices, nil
}

func (s scopeView) describe(plugin *state.Plugin) Installed {
	made := s.units[plugin.ID()]
	if made == nil {
		made = s.maker.load(plugin, nil)
	}
	installed := Installed{Receipt: plugin, Unreadable: made.plugin == nil, Diagnostics: made.Diagnostics}
	if made.plugin != nil {
		installed.Plugin = *made.plugin
	} else {
		installed.Identity, installed.Name, installed.Version = Identify(s.maker.paths, s.Scope, plugin), plugin.Name, plugin.Version
	}
	return installed
}

// Read loads one installed plugin afresh, as it is on disk.
func Read(p paths.Paths, scope *state.Scope, plugin *state.Plugin, settings translate.Settings) (*Loaded, error) {
	reader := newMaker(p, scope, settings)
	defer reader.close()
	return reader.read(plugin)
}

// ReadEach is Read for many plugins of one scope, on every core. Each marketplace is read once.
func ReadEach(p paths.Paths, scope *state.Scope, plugins []state.Plugin, settings translate.Settings, visit func(i int, loaded *Loaded, err error)) {
	reader := newMaker(p, scope, settings)
	defer reader.close()
	Parallel(len(plugins), func(i int) {
		loaded, err := reader.read(&plugins[i])
		visit(i, loaded, err)
	})
}
