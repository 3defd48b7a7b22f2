package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"c4o/cmd/internal/atomicfile"
)

const (
	formatVersion = 1
	hashPrefix    = "sha256:"
)

// ErrNewer marks a stored tree that only a newer c4o can read.
var ErrNewer = errors.New("written by a newer c4o; upgrade c4o")

// manifest lists a tree's files. It is one line of JSON: the whole of the file
// beside a stored folder, and the start of a pack, where the contents follow.
type manifest struct {
	Version  int       `json:"version"`
	Files    []entry   `json:"files"`
	Warnings []Warning `json:"warnings,omitempty"`
}

type entry struct {
	Path   string `json:"path"`
	Kind   Kind   `json:"kind"`
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
}

func writeManifest(file string, index manifest, contents []File) error {
	line, err := json.Marshal(index)
	if err != nil {
		return err
	}
	size := len(line) + 1
	for _, content := range contents {
		size += len(content.Data)
	}
	data := append(append(make([]byte, 0, size), line...), '\n')
	for _, content := range contents {
		data = append(data, content.Data...)
	}
	return atomicfile.WriteDerived(file, bytes.NewReader(data), 0o600)
}

// readManifest also returns what follows the manifest in its file.
func readManifest(file string) (index manifest, contents []byte, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return index, nil, err
	}
	line, contents, _ := bytes.Cut(data, []byte("\n"))
	err = json.Unmarshal(line, &index)
	if index.Version > formatVersion {
		return index, nil, fmt.Errorf("%s was %w", file, ErrNewer)
	}
	if err != nil {
		return index, nil, fmt.Errorf("%s is damaged: %w", file, err)
	}
	return index, contents, nil
}

// Pack keeps a tree as a single file, for Unpack. That is many times faster than
// Put, and suits a marketplace, from which nothing is ever run.
func (s Store) Pack(tree *Tree) error {
	base := s.Root(tree.Hash())
	_ = os.Remove(base + unusedSuffix)
	if _, err := s.Unpack(tree.Hash()); err == nil || errors.Is(err, ErrNewer) {
		return err
	}
	return writeManifest(base+packSuffix, tree.index, tree.files)
}

// Unpack reads a packed tree and checks it against its hash. The error wraps
// fs.ErrNotExist if there is none.
func (s Store) Unpack(hash string) (*Tree, error) {
	file := s.Root(hash) + packSuffix
	index, contents, err := readManifest(file)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(index.Files))
	for i, listed := range index.Files {
		if listed.Size < 0 || listed.Size > len(contents) || !fs.ValidPath(listed.Path) {
			return nil, fmt.Errorf("%s is damaged: %w", file, io.ErrUnexpectedEOF)
		}
		files[i], contents = File{listed.Path, listed.Kind, contents[:listed.Size]}, contents[listed.Size:]
	}
	tree := seal(files, index.Warnings)
	if tree.Hash() != hash {
		return nil, fmt.Errorf("%s is damaged: its content has another hash", file)
	}
	return tree, nil
}
