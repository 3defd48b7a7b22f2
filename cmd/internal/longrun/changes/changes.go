// Package changes shows what has happened to the source since a run started.
package changes

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"c4o/cmd/internal/longrun/fingerprint"
	"c4o/cmd/internal/longrun/gitcmd"
	"c4o/cmd/internal/longrun/memory"
)

// What is larger than this is named in a diff, but not shown.
const (
	maxFileBytes  = 1 << 20
	maxSavedBytes = 256 << 20
)

// Save keeps the starting contents that the commit cannot give back, and those of the
// checks' inputs, whose diff must not depend on what later happens to the repository.
func Save(ctx context.Context, path string, tree fingerprint.Tree, start *fingerprint.Manifest, commit string, isInput func(string) bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	committed := unchangedSince(ctx, tree.Root, commit)
	var inputs, others []fingerprint.File
	for _, source := range start.Files {
		if isInput(source.Path) {
			inputs = append(inputs, source)
		} else if !committed[source.Path] || memory.IsFile(source.Path) {
			others = append(others, source)
		}
	}
	room := int64(maxSavedBytes)
	for _, source := range append(inputs, others...) {
		if err == nil && source.Size() <= min(room, maxFileBytes) {
			room -= source.Size()
			err = save(archive, tree, source)
		}
	}
	return errors.Join(err, archive.Close(), file.Close())
}

func save(archive *zip.Writer, tree fingerprint.Tree, source fingerprint.File) error {
	content, err := tree.Content(source)
	if err != nil {
		return err
	}
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: source.Path, Method: zip.Store})
	if err == nil {
		_, err = entry.Write(content)
	}
	return err
}

func unchangedSince(ctx context.Context, root, commit string) map[string]bool {
	if commit == "" {
		return nil
	}
	// Tags other than H mark files that git has been told not to look at.
	listed, _, listErr := gitcmd.Output(ctx, root, nil, "ls-files", "-z", "-v")
	changed, _, diffErr := gitcmd.Output(ctx, root, nil, "diff-index", "-z", "--name-only", commit, "--")
	if listErr != nil || diffErr != nil {
		return nil
	}
	unchanged := map[string]bool{}
	for _, line := range gitcmd.Names(listed) {
		if name, watched := strings.CutPrefix(line, "H "); watched {
			unchanged[name] = true
		}
	}
	for _, name := range gitcmd.Names(changed) {
		delete(unchanged, name)
	}
	return unchanged
}

// Reader gives a file's content. What it returns is checked against the manifest's hash.
type Reader func(fingerprint.File) ([]byte, error)

// Originals reads starting contents from what Save kept, else from the commit.
func Originals(ctx context.Context, path, root, commit string) (read Reader, done func()) {
	saved := map[string]*zip.File{}
	done = func() {}
	if archive, err := zip.OpenReader(path); err == nil {
		done = func() { archive.Close() }
		for _, file := range archive.File {
			saved[file.Name] = file
		}
	}
	return func(source fingerprint.File) ([]byte, error) {
		if file := saved[source.Path]; file != nil {
			content, err := file.Open()
			if err != nil {
				return nil, err
			}
			defer content.Close()
			return io.ReadAll(content)
		}
		content, _, err := gitcmd.Output(ctx, root, nil, "cat-file", "--filters", commit+":"+source.Path)
		return []byte(content), err
	}, done
}

// File is one changed path with its diff.
type File struct {
	Path string `json:"path"`
	Kind string `json:"change"` // added, removed or changed
	Diff string `json:"diff"`
}

// Describe makes the unified diff of a change.
func Describe(change fingerprint.Change, before, after Reader) File {
	file := File{Path: change.Path, Kind: "changed"}
	oldName, newName := "a/"+change.Path, "b/"+change.Path
	var notes string
	switch {
	case change.Old == nil:
		file.Kind, oldName = "added", os.DevNull
	case change.New == nil:
		file.Kind, newName = "removed", os.DevNull
	case change.Old.Link != change.New.Link:
		notes = fmt.Sprintf("(a symlink: %t before, %t now)\n", change.Old.Link, change.New.Link)
	case change.Old.Executable != change.New.Executable:
		notes = fmt.Sprintf("(executable: %t before, %t now)\n", change.Old.Executable, change.New.Executable)
	}
	oldText, oldErr := text(change.Old, before)
	newText, newErr := text(change.New, after)
	if oldErr == nil && newErr == nil {
		file.Diff = udiff.Unified(oldName, newName, oldText, newText)
	} else {
		notes += "(not shown: it is binary, over 1 MiB, or its content could not be recovered)\n"
	}
	if file.Diff == "" {
		file.Diff = "--- " + oldName + "\n+++ " + newName + "\n"
	}
	file.Diff += notes
	return file
}

func text(file *fingerprint.File, read Reader) (string, error) {
	if file == nil {
		return "", nil
	}
	unfit := errors.New("not text that can be shown")
	if file.Size() > maxFileBytes {
		return "", unfit
	}
	content, err := read(*file)
	if err != nil || len(content) > maxFileBytes || sha256.Sum256(content) != file.Hash || bytes.IndexByte(content, 0) >= 0 {
		return "", unfit
	}
	return string(content), nil
}
