// Package generate keeps the generated config of each scope in step with what is
// installed, and tells what applies in a folder.
package generate

import (
	"cmp"
	"io/fs"

	"c4o/cmd/internal/faults"
	"c4o/spec"
	"c4o/translate"
)

// Loaded is a plugin as read and as translated.
type Loaded struct {
	Spec        *spec.Plugin
	Plugin      translate.Plugin
	Diagnostics []translate.Diagnostic

	// Set for a plugin that is read in place.
	inputs         *inputs
	catalog        uint64
	catalogDamaged bool
}

// Translate is the one path from a plugin's files to its config. entry may be
// nil, and id.Version counts only if the plugin states no version.
func Translate(fsys fs.FS, entry *spec.Entry, folderName string, id translate.Identity, settings translate.Settings) *Loaded {
	loaded := &Loaded{Spec: spec.LoadPlugin(fsys, entry, folderName)}
	id.Version = cmp.Or(loaded.Spec.Version, id.Version, "unknown")
	loaded.Plugin, loaded.Diagnostics = translate.Translate(loaded.Spec, id, settings)
	loaded.Diagnostics = append(loaded.Diagnostics, faults.Find(fsys, loaded.Spec, loaded.Plugin.MCPServers)...)
	translate.SortDiagnostics(loaded.Diagnostics)
	return loaded
}
