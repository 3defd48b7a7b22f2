package store

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
)

// Damage is a file of a stored tree that is not as it was put.
type Damage struct {
	Path  string `json:"path"`
	State State  `json:"state"`
}

// State says how a file differs.
type State string

// The ways in which a file can differ.
const (
	Missing       State = "missing"
	Edited        State = "edited"
	NotExecutable State = "no longer executable"
)

// Verify compares what Put placed with its hash. Files that a plugin has added
// to its own folder are no damage. The error wraps fs.ErrNotExist if the tree is gone.
func (s Store) Verify(hash string) ([]Damage, error) {
	return s.VerifyRoot(s.Root(hash))
}

// VerifyRoot is Verify for a tree known by its folder.
func (s Store) VerifyRoot(root string) ([]Damage, error) {
	if _, err := os.Stat(root); err != nil {
		return nil, err
	}
	index, _, err := readManifest(root + manifestSuffix)
	if err != nil {
		return nil, err
	}
	if s.Root(index.hash()) != root {
		return nil, fmt.Errorf("%s is damaged: it lists another tree", root+manifestSuffix)
	}
	return index.compare(root), nil
}

// compare lists a folder that has been replaced as edited, before its files as missing.
func (m manifest) compare(root string) (damage []Damage) {
	sound := map[string]bool{".": true}
	var isSound func(dir string) bool
	isSound = func(dir string) bool {
		if _, known := sound[dir]; !known && isSound(path.Dir(dir)) {
			info, err := os.Lstat(filepath.Join(root, dir))
			if sound[dir] = err == nil && info.IsDir(); err == nil && !info.IsDir() {
				damage = append(damage, Damage{dir, Edited})
			}
		}
		return sound[dir]
	}
	for _, listed := range m.Files {
		state := Missing
		if isSound(path.Dir(listed.Path)) {
			state = inspect(root, listed)
		}
		if state != "" {
			damage = append(damage, Damage{listed.Path, state})
		}
	}
	return damage
}

// Holds reports whether root is the place of a stored tree, and not a folder read in place.
func (s Store) Holds(root string) bool { return filepath.Dir(root) == s.paths.Store() }

// inspect returns "" for a file that is as listed. One that a plugin has made executable is.
func inspect(root string, listed entry) State {
	name := filepath.Join(root, listed.Path)
	info, err := os.Lstat(name)
	if err != nil {
		return Missing
	}
	isWindows := runtime.GOOS == "windows" // where links may be copies, and there are no modes
	var data []byte
	switch {
	case listed.Kind == Link && info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(name)
		data = []byte(filepath.ToSlash(target))
	case listed.Kind == Link && isWindows:
		return ""
	case listed.Kind != Link && info.Mode().IsRegular() && info.Size() == int64(listed.Size):
		data, _ = os.ReadFile(name)
	default:
		return Edited
	}
	switch {
	case digest(data) != listed.SHA256:
		return Edited
	case listed.Kind == Executable && KindOf(info.Mode()) != Executable && !isWindows:
		return NotExecutable
	}
	return ""
}
