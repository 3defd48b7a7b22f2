package store

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/paths"
)

// A tree's key is the start of its hash. Plugin roots are shown to the model,
// which has to type them back, so the key is no longer than safety needs.
const keyLength = 32

// What the store holds for a key, besides the folder of that name.
const (
	manifestSuffix = ".json"
	packSuffix     = ".pack"
	unusedSuffix   = ".unused" // its time says when Prune first found no use for the key
)

// TempPattern names unfinished work inside the store, for os.MkdirTemp. Prune
// removes what a killed run left.
const TempPattern = ".*.tmp"

// Store is the folder of trees. It needs no lock: a tree appears by one rename,
// whole, and two runs that put the same tree write the same bytes.
type Store struct{ paths paths.Paths }

// Open returns the user's store. It touches no file.
func Open(p paths.Paths) Store { return Store{p} }

// ValidHash reports whether text has the form of a tree's hash.
func ValidHash(text string) bool {
	digits, found := strings.CutPrefix(text, hashPrefix)
	sum, err := hex.DecodeString(digits)
	return found && err == nil && len(sum) == 32 && digits == strings.ToLower(digits)
}

// Root is the folder where Put places the tree with that hash.
func (s Store) Root(hash string) string {
	if !ValidHash(hash) {
		// A hash may come from a lock file, and must never steer a path (S-4).
		return filepath.Join(s.paths.Store(), "invalid")
	}
	return filepath.Join(s.paths.Store(), hash[len(hashPrefix):][:keyLength])
}

// Has reports whether Put has placed that tree.
func (s Store) Has(hash string) bool {
	info, err := os.Stat(s.Root(hash))
	return err == nil && info.IsDir()
}

// Put makes Root(tree.Hash()) hold the tree. If it is there already, files that
// differ are restored; a notice says where each edited one has been kept.
func (s Store) Put(tree *Tree) (notices []string, err error) {
	root := s.Root(tree.Hash())
	_ = os.Remove(root + unusedSuffix)
	index, _, err := readManifest(root + manifestSuffix)
	if errors.Is(err, ErrNewer) {
		return nil, err
	}
	if err != nil || index.hash() != tree.Hash() {
		if err := writeManifest(root+manifestSuffix, tree.index, nil); err != nil {
			return nil, err
		}
	}
	if s.Has(tree.Hash()) {
		return s.restore(root, tree)
	}
	staging, err := os.MkdirTemp(s.paths.Store(), TempPattern)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(staging)
	if err := writeTree(staging, tree); err != nil {
		return nil, err
	}
	if err := os.Rename(staging, root); err != nil && !s.Has(tree.Hash()) {
		return nil, err
	}
	return nil, nil
}

// writeTree fills an empty folder. Links come last, so nothing is written through one.
func writeTree(root string, tree *Tree) error {
	err := inParallel(len(tree.files), func(i int) error { return writeFile(root, tree.files[i]) })
	for _, file := range tree.files {
		if err == nil && file.Kind == Link {
			err = writeLink(root, tree, file)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("two of the plugin's files have names that this disk cannot tell apart; its author must rename one: %w", err)
	}
	return err
}

// writeFile makes a file's folder and, unless it is a link, the file.
func writeFile(root string, file File) error {
	local, err := filepath.Localize(file.Path)
	if err != nil {
		return fmt.Errorf("%s is not a file name that this system allows; the plugin's author must rename it", file.Path)
	}
	name := filepath.Join(root, local)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil || file.Kind == Link {
		return err
	}
	out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, file.Kind.mode())
	if err != nil {
		return err
	}
	_, err = out.Write(file.Data)
	return errors.Join(err, out.Close())
}

func writeLink(root string, tree *Tree, file File) error {
	name := filepath.Join(root, file.Path)
	err := os.Symlink(filepath.FromSlash(string(file.Data)), name)
	if err == nil || runtime.GOOS != "windows" {
		return err
	}
	// Windows allows links only in developer mode; a copy does as well.
	if data, err := fs.ReadFile(tree, file.Path); err == nil {
		return os.WriteFile(name, data, 0o644)
	}
	folder, err := Read(tree, file.Path)
	if err != nil {
		return err
	}
	return inParallel(len(folder.files), func(i int) error { return writeFile(name, folder.files[i]) })
}

func (s Store) restore(root string, tree *Tree) (notices []string, err error) {
	_, damages := tree.index.compare(root)
	for _, damage := range damages {
		name := filepath.Join(root, damage.Path)
		if damage.State == Edited {
			kept, err := s.keepEdited(root, damage.Path)
			if err != nil {
				return notices, err
			}
			notices = append(notices, fmt.Sprintf("%s had been edited and is restored; the edited file is kept as %s", name, kept))
		}
		found := tree.nodes[damage.Path]
		if found.IsDir() {
			continue
		}
		file := File{damage.Path, KindOf(found.mode), found.data}
		if file.Kind == Link {
			err = errors.Join(writeFile(root, file), writeLink(root, tree, file))
		} else {
			err = atomicfile.WriteDerived(name, bytes.NewReader(file.Data), file.Kind.mode())
		}
		if err != nil {
			return notices, err
		}
	}
	return notices, nil
}

// keepEdited moves a file out of a stored tree to a place that is never pruned.
func (s Store) keepEdited(root, name string) (string, error) {
	if err := os.MkdirAll(s.paths.Edited(), 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(s.paths.Edited(), "")
	if err != nil {
		return "", err
	}
	kept := filepath.Join(folder, filepath.Base(name))
	return kept, os.Rename(filepath.Join(root, name), kept)
}
