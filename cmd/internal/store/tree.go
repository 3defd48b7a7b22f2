// Package store keeps whole file trees by content hash.
//
// A Tree is read into memory once, so what is shown to the user, what is hashed
// and what is written are the same bytes. It holds files, their executable bit,
// and links that stay inside it. It never holds .git, empty folders, owners or
// times, so its hash is the same on every machine.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Kind is all that a tree records of a file's mode.
type Kind string

// The kinds of File.
const (
	Regular    Kind = "file"
	Executable Kind = "exec"
	Link       Kind = "link"
)

// KindOf reduces the mode of a file or link to its Kind.
func KindOf(mode fs.FileMode) Kind {
	switch {
	case mode&fs.ModeSymlink != 0:
		return Link
	case mode&0o100 != 0:
		return Executable
	default:
		return Regular
	}
}

// File is one file or link of a tree.
type File struct {
	Path string // slash-separated
	Kind Kind
	Data []byte // a link's target
}

// Warning says why a path of the source is not in the tree as it was.
type Warning struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (w Warning) String() string { return w.Path + " " + w.Reason }

// Tree is an immutable set of files. It is an fs.FS that nothing leads out of.
type Tree struct {
	Warnings []Warning
	files    []File // sorted by path
	index    manifest
	nodes    map[string]*node
}

// New makes a tree of files from an untrusted list, such as an archive's. Of two
// files with one path the later wins. What would lead out is left out (S-4).
func New(files []File, warnings ...Warning) (*Tree, error) {
	byPath := make(map[string]File, len(files))
	for _, file := range files {
		switch {
		case !fs.ValidPath(file.Path) || file.Path == "." || strings.ContainsRune(file.Path, 0):
			warnings = append(warnings, Warning{file.Path, "is left out: it is not a UTF-8 path inside the folder"})
		case !isIgnored(file.Path):
			byPath[file.Path] = file
		}
	}
	var kept []File
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		if hasFileAbove(byPath, name) {
			warnings = append(warnings, Warning{name, "is left out: it lies under a link or a file"})
		} else {
			kept = append(kept, byPath[name])
		}
	}
	return Read(&Tree{Warnings: warnings, nodes: link(kept)}, ".")
}

func hasFileAbove(byPath map[string]File, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, found := byPath[dir]; found {
			return true
		}
	}
	return false
}

// isIgnored reports a path that is never part of a tree. What Finder and Python
// leave behind is among them: it would give a teammate's checkout another hash.
func isIgnored(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.EqualFold(part, ".git") || part == ".DS_Store" || part == "__pycache__" {
			return true
		}
	}
	return false
}

// seal makes a tree of files whose paths and links are already checked.
func seal(files []File, warnings []Warning) *Tree {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	index := manifest{Version: formatVersion, Files: make([]entry, len(files)), Warnings: warnings}
	_ = inParallel(len(files), func(i int) error {
		index.Files[i] = entry{files[i].Path, files[i].Kind, len(files[i].Data), digest(files[i].Data)}
		return nil
	})
	return &Tree{Warnings: warnings, files: files, index: index, nodes: link(files)}
}

// Hash names the tree's content: "sha256:" and 64 hex digits.
func (t *Tree) Hash() string { return t.index.hash() }

// Files lists the tree's files and links by path. The caller must not change them.
func (t *Tree) Files() []File { return t.files }

func (m manifest) hash() string {
	sum := sha256.New()
	for _, file := range m.Files {
		fmt.Fprintf(sum, "%s %s %s\x00", file.Kind, file.SHA256, file.Path)
	}
	return hashPrefix + hex.EncodeToString(sum.Sum(nil))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// inParallel calls do for 0 to count-1. Each core takes one run of neighbours,
// so that two cores seldom wait for the same folder.
func inParallel(count int, do func(int) error) error {
	const leastPerCore = 32
	cores := max(1, min(runtime.GOMAXPROCS(0), count/leastPerCore))
	var group errgroup.Group
	for core := range cores {
		group.Go(func() error {
			for i := count * core / cores; i < count*(core+1)/cores; i++ {
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
