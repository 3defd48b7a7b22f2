package project

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"

	"c4o/cmd/internal/state"
)

// Files is a project's c4o.json and c4o.lock, open for change.
type Files struct {
	Marketplaces map[string]string // as in Manifest
	Plugins      map[string]bool   // likewise
	Pins         map[string]Pin    // as in Lock

	root     string
	manifest *Manifest
	lock     *Lock
}

// Open reads the files at root, which need not exist yet.
func Open(root string) (*Files, error) {
	manifest, err := ReadManifest(root)
	if err != nil {
		return nil, err
	}
	lock, err := ReadLock(root)
	if err != nil {
		return nil, err
	}
	return &Files{
		Marketplaces: maps.Clone(manifest.Marketplaces), Plugins: maps.Clone(manifest.Plugins), Pins: maps.Clone(lock.Plugins),
		root: root, manifest: manifest, lock: lock,
	}, nil
}

// Locked tells whether there was a c4o.lock.
func (f *Files) Locked() bool { return f.lock.text != nil }

// Current tells whether the files are still as Open found them.
func (f *Files) Current() bool {
	manifest, manifestErr := state.ReadOptional(filepath.Join(f.root, ManifestName))
	lock, lockErr := state.ReadOptional(filepath.Join(f.root, LockName))
	return manifestErr == nil && lockErr == nil && bytes.Equal(manifest, f.manifest.text) && bytes.Equal(lock, f.lock.text)
}

// Changed returns the new text of each file whose meaning has changed, and nil for the other.
func (f *Files) Changed() (manifest, lock []byte, err error) {
	if !maps.Equal(f.Marketplaces, f.manifest.Marketplaces) || !maps.Equal(f.Plugins, f.manifest.Plugins) {
		if manifest, err = f.manifest.Edited(f.Marketplaces, f.Plugins); err != nil {
			return nil, nil, err
		}
	}
	lock, err = state.Encode(Lock{Version: LockVersion, Plugins: f.Pins})
	before, _ := state.Encode(Lock{Version: LockVersion, Plugins: f.lock.Plugins}) // it was decoded from JSON
	if SameJSON(lock, before) {
		lock = nil
	}
	return manifest, lock, err
}

// Needed returns the ids that c4o.json names, and all that the lock says they depend on.
func (f *Files) Needed() map[string]bool {
	needed := map[string]bool{}
	for queue := slices.Collect(maps.Keys(f.Plugins)); len(queue) > 0; queue = queue[1:] {
		if needed[queue[0]] {
			continue
		}
		needed[queue[0]] = true
		for _, dependency := range f.Pins[queue[0]].Dependencies {
			queue = append(queue, dependency.Name+"@"+dependency.Marketplace)
		}
	}
	return needed
}
