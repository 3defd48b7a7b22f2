package store

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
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
func (s Store) Verify(hash string) ([]Damage, error) { return s.verify(s.Root(hash)) }

func (s Store) verify(root string) ([]Damage, error) {
	index, err := s.manifestOf(root)
	_, damage := index.compare(root)
	return damage, err
}

// Get reads back a tree that Put placed, without the files that its plugin has added since.
func (s Store) Get(hash string) (*Tree, error) {
	root := s.Root(hash)
	index, err := s.manifestOf(root)
	if err != nil {
		return nil, err
	}
	files, damage := index.compare(root)
	isCopiedLink := func(file File) bool { return file.Kind == Link && file.Data == nil } // on Windows; its target is lost
	if len(damage) > 0 || index.hash() != hash || slices.ContainsFunc(files, isCopiedLink) {
		return nil, fmt.Errorf("%s is damaged; run 'c4o install'", root)
	}
	return &Tree{Warnings: index.Warnings, files: files, index: index, nodes: link(files)}, nil
}

func (s Store) manifestOf(root string) (manifest, error) {
	if _, err := os.Stat(root); err != nil {
		return manifest{}, err
	}
	index, _, err := readManifest(root + manifestSuffix)
	if err == nil && s.Root(index.hash()) != root {
		err = fmt.Errorf("%s is damaged: it lists another tree", root+manifestSuffix)
	}
	if err != nil {
		return manifest{}, err
	}
	return index, nil
}

// compare reads the listed files. A folder that has been replaced is edited, and its files are missing.
func (m manifest) compare(root string) (files []File, damage []Damage) {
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
		file, state := File{Path: listed.Path, Kind: listed.Kind}, Missing
		if isSound(path.Dir(listed.Path)) {
			file.Data, state = inspect(root, listed)
		}
		files = append(files, file)
		if state != "" {
			damage = append(damage, Damage{listed.Path, state})
		}
	}
	return files, damage
}

// Holds reports whether root is the place of a stored tree, and not a folder read in place.
func (s Store) Holds(root string) bool { return filepath.Dir(root) == s.paths.Store() }

// inspect gives the state "" to a file that is as listed. One that a plugin has made executable is.
func inspect(root string, listed entry) (data []byte, _ State) {
	name := filepath.Join(root, listed.Path)
	info, err := os.Lstat(name)
	if err != nil {
		return nil, Missing
	}
	isWindows := runtime.GOOS == "windows" // where links may be copies, and there are no modes
	switch {
	case listed.Kind == Link && info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(name)
		data = []byte(filepath.ToSlash(target))
	case listed.Kind == Link && isWindows:
		return nil, ""
	case listed.Kind != Link && info.Mode().IsRegular() && info.Size() == int64(listed.Size):
		data, _ = os.ReadFile(name)
	default:
		return nil, Edited
	}
	switch {
	case digest(data) != listed.SHA256:
		return nil, Edited
	case listed.Kind == Executable && KindOf(info.Mode()) != Executable && !isWindows:
		return nil, NotExecutable
	}
	return data, ""
}
