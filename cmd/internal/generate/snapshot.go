package generate

import (
	"io/fs"
	"slices"
	"strings"

	"c4o/cmd/internal/project"
	"c4o/cmd/internal/store"
)

// Snapshot copies the plugin at dir into memory, for a project to accept.
func (f *Folder) Snapshot(dir string) (*store.Tree, error) {
	return store.Read(f.shared(dir), dir)
}

func (f *Folder) shared(plugin string) sharedFiles {
	return sharedFiles{record(f.FS(), f.opened), plugin}
}

// sharedFiles hides what one person's tools leave in a plugin's folder, so that
// its hash is the same for a teammate.
type sharedFiles struct {
	*recorder
	plugin string
}

func (s sharedFiles) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := s.recorder.ReadDir(dir)
	hidden := []string{"Thumbs.db"} // besides what no tree holds
	if dir == s.plugin {
		// A plugin can be its project's root, and a lock cannot hold its own hash.
		hidden = append(hidden, project.ManifestName, project.LockName)
		if slices.ContainsFunc(entries, locksNodeModules) {
			hidden = append(hidden, "node_modules") // installed into the copy instead
		}
	}
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return slices.Contains(hidden, name) || strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".#") ||
			strings.HasPrefix(name, ".") && (strings.HasSuffix(name, ".swp") || strings.HasSuffix(name, ".tmp"))
	}), err
}

func locksNodeModules(entry fs.DirEntry) bool {
	return slices.Contains([]string{"package-lock.json", "npm-shrinkwrap.json", "bun.lock", "bun.lockb"}, entry.Name())
}
