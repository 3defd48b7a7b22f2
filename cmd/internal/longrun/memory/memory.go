package memory

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/digest"
)

// The states of a memory file.
const (
	Current = "current"
	Stale   = "stale"
	Missing = "missing" // no file, or no managed block in it
	Skipped = "skipped"
	Written = "written"
)

// File is one memory file and what it should hold.
type File struct {
	Path   string `json:"path"`
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`

	block   []byte
	content []byte
	mode    fs.FileMode
}

// Project is what the blocks are built from.
type Project struct {
	Root      string
	Paths     []string // the source
	Commands  []string // the checks, for the root's block
	Protected func(path string) bool
}

// Plan compares each memory file with the block that it should have. With grow it
// includes the folders that have no block yet.
func Plan(project Project, grow bool) ([]File, error) {
	folders := survey(project.Paths)
	chosen := choose(folders)
	var files []File
	var members []string
	for _, folder := range sortedKeys(folders) {
		file, err := read(project, path.Join(folder, FileName))
		if err != nil {
			return nil, err
		}
		if BlockHash(file.content) != "" || grow && slices.Contains(chosen, folder) {
			if files = append(files, file); file.State != Skipped {
				members = append(members, folder)
			}
		}
	}
	for i := range files {
		file := &files[i]
		if file.State == Skipped {
			continue
		}
		file.block = describe(project, folders, members, path.Dir(file.Path))
		switch _, old, _ := split(file.content); {
		case old == nil:
			file.State = Missing
		case bytes.Equal(old, file.block):
			file.State = Current
		default:
			file.State = Stale
		}
	}
	return files, nil
}

func read(project Project, name string) (File, error) {
	file := File{Path: name, mode: 0o644}
	full := filepath.Join(project.Root, name)
	info, err := os.Lstat(full)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err != nil {
		return file, err
	}
	if !info.Mode().IsRegular() {
		file.State, file.Reason = Skipped, "it is a link or a folder, which longrun does not write through"
		return file, nil
	}
	if file.content, err = os.ReadFile(full); err != nil {
		return file, err
	}
	file.mode = info.Mode().Perm()
	begins, ends := bytes.Count(file.content, []byte(beginMarker)), bytes.Count(file.content, []byte(endMarker))
	switch {
	case begins != ends || begins > 1 || begins == 1 && BlockHash(file.content) == "":
		file.State, file.Reason = Skipped, "its markers do not form one block, so a person's text could be lost; fix or remove them"
	case bytes.IndexByte(file.content, 0) >= 0:
		file.State, file.Reason = Skipped, "it is not UTF-8 text; save it as UTF-8"
	case project.Protected != nil && project.Protected(name):
		file.State, file.Reason = Skipped, "the contract protects it"
	}
	return file, nil
}

// Hashes lists the hashes of the blocks that Write will leave.
func Hashes(files []File) (hashes []string) {
	for _, file := range files {
		if file.State != Skipped {
			hashes = append(hashes, digest.Bytes(file.block))
		}
	}
	return hashes
}

// Write rebuilds the blocks that are missing or stale.
func Write(root string, files []File) error {
	for i := range files {
		if file := &files[i]; file.State == Missing || file.State == Stale {
			if err := atomicfile.Write(filepath.Join(root, file.Path), with(file.content, file.block), file.mode); err != nil {
				return err
			}
			file.State = Written
		}
	}
	return nil
}
