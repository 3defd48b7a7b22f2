package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Staged is new content that waits beside its file. Staging every file of a
// change before committing any means that a full disk changes none of them.
type Staged struct{ path string }

// Stage writes content beside path. The caller must hold a lock that covers
// path: the temporary name is fixed, so that what a killed run left is reused.
func Stage(path string, content io.Reader, mode fs.FileMode, durable bool) (Staged, error) {
	staged := Staged{path}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return Staged{}, err
	}
	staged.Discard()
	file, err := os.OpenFile(staged.Name(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Staged{}, err
	}
	if err := fill(file, content, mode, durable); err != nil {
		return Staged{}, errors.Join(err, os.Remove(staged.Name()))
	}
	return staged, nil
}

// Name is where the content waits.
func (s Staged) Name() string {
	return filepath.Join(filepath.Dir(s.path), "."+filepath.Base(s.path)+".tmp")
}

// Commit puts the content in place.
func (s Staged) Commit() error { return os.Rename(s.Name(), s.path) }

// Discard drops content that was not committed.
func (s Staged) Discard() { _ = os.Remove(s.Name()) }
