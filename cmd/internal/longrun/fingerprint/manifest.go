// Package fingerprint identifies a project's source by the content of its working tree.
package fingerprint

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"

	"c4o/cmd/internal/longrun/stamp"
)

const header = "longrun-source-1\n"

// File is one file or symbolic link of the source.
type File struct {
	Path       string
	Link       bool
	Executable bool
	Hash       [sha256.Size]byte

	stamp   stamp.Stamp
	dropped bool
	cached  bool // Hash came from the cache, or may go into it
}

// Size is the file's length when it was hashed. A decoded manifest has none.
func (f File) Size() int64 { return f.stamp.Size }

func (f File) sameAs(other File) bool {
	return f.Hash == other.Hash && f.Link == other.Link && f.Executable == other.Executable
}

// Manifest is the source at one moment.
type Manifest struct {
	Fingerprint string
	Files       []File // sorted by path
}

func newManifest(files []File) *Manifest {
	manifest := &Manifest{Files: files}
	hash := sha256.New()
	_ = manifest.Encode(hash) // a hash takes every write
	manifest.Fingerprint = hex.EncodeToString(hash.Sum(nil))
	return manifest
}

// Encode writes the bytes whose hash is the fingerprint.
func (m *Manifest) Encode(to io.Writer) error {
	const batch = 64 << 10
	buffer := append(make([]byte, 0, batch+4096), header...)
	for i := range m.Files {
		file := &m.Files[i]
		kind, executable := byte('f'), byte(0)
		if file.Link {
			kind = 'l'
		}
		if file.Executable {
			executable = 1
		}
		buffer = append(append(appendPath(buffer, file.Path), kind, executable), file.Hash[:]...)
		if len(buffer) >= batch {
			if _, err := to.Write(buffer); err != nil {
				return err
			}
			buffer = buffer[:0]
		}
	}
	_, err := to.Write(buffer)
	return err
}

func appendPath(buffer []byte, path string) []byte {
	return append(binary.BigEndian.AppendUint32(buffer, uint32(len(path))), path...)
}

// cutRecord splits off a length-prefixed path and the fixed number of bytes after it.
func cutRecord(data []byte, fixed int) (path, fields, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, nil, false
	}
	end := 4 + int64(binary.BigEndian.Uint32(data))
	if end+int64(fixed) > int64(len(data)) {
		return nil, nil, nil, false
	}
	return data[4:end], data[end : end+int64(fixed)], data[end+int64(fixed):], true
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Manifest, error) {
	if !strings.HasPrefix(string(data[:min(len(data), len(header))]), header) {
		return nil, errors.New("it is not a manifest of this version")
	}
	files := make([]File, 0, len(data)/64)
	for rest := data[len(header):]; len(rest) > 0; {
		path, fields, next, ok := cutRecord(rest, 2+sha256.Size)
		if !ok || fields[0] != 'f' && fields[0] != 'l' || fields[1] > 1 {
			return nil, errors.New("it is cut short or damaged")
		}
		files = append(files, File{Path: string(path), Link: fields[0] == 'l', Executable: fields[1] == 1, Hash: [sha256.Size]byte(fields[2:])})
		rest = next
	}
	sum := sha256.Sum256(data)
	return &Manifest{Fingerprint: hex.EncodeToString(sum[:]), Files: files}, nil
}

// Paths lists the files' paths.
func (m *Manifest) Paths() []string {
	paths := make([]string, len(m.Files))
	for i := range m.Files {
		paths[i] = m.Files[i].Path
	}
	return paths
}

// Find returns the file with this path, or nil.
func (m *Manifest) Find(path string) *File {
	if i, found := slices.BinarySearchFunc(m.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) }); found {
		return &m.Files[i]
	}
	return nil
}

// Change is a path that differs between two manifests. Old or New is nil where it is absent.
type Change struct {
	Path     string
	Old, New *File
}

// Changes lists what differs in later, by path.
func (m *Manifest) Changes(later *Manifest) (changes []Change) {
	pair(m.Files, later.Files, func(change Change) {
		if change.Old == nil || change.New == nil || !change.Old.sameAs(*change.New) {
			changes = append(changes, change)
		}
	})
	return changes
}

// Changed lists the paths that differ in later and that wanted selects. A nil wanted selects all.
func (m *Manifest) Changed(later *Manifest, wanted func(path string) bool) (paths []string) {
	for _, change := range m.Changes(later) {
		if wanted == nil || wanted(change.Path) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// Touched lists the files that were written in between, and hold the same bytes again.
func (m *Manifest) Touched(later *Manifest) (paths []string) {
	pair(m.Files, later.Files, func(change Change) {
		if change.Old != nil && change.New != nil && change.Old.sameAs(*change.New) && change.Old.stamp != change.New.stamp {
			paths = append(paths, change.Path)
		}
	})
	return paths
}

// pair visits each path of two sorted lists once, in order.
func pair(a, b []File, visit func(Change)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(a) > 0 && len(b) > 0 && a[0].Path == b[0].Path:
			visit(Change{a[0].Path, &a[0], &b[0]})
			a, b = a[1:], b[1:]
		case len(b) == 0 || len(a) > 0 && a[0].Path < b[0].Path:
			visit(Change{a[0].Path, &a[0], nil})
			a = a[1:]
		default:
			visit(Change{b[0].Path, nil, &b[0]})
			b = b[1:]
		}
	}
}
