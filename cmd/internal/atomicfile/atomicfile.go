// Package atomicfile replaces a file so that a crash leaves the old content or the new.
package atomicfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces path with data, durably, creating the folders that it needs.
func Write(path string, data []byte, mode fs.FileMode) error {
	return replace(path, bytes.NewReader(data), mode, true)
}

// WriteDerived is Write without the wait for the disk, for a file that c4o can make again.
func WriteDerived(path string, content io.Reader, mode fs.FileMode) error {
	return replace(path, content, mode, false)
}

func replace(path string, content io.Reader, mode fs.FileMode, durable bool) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The suffix keeps OpenCode from loading a half-written shim as a plugin.
	file, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	if err = fill(file, content, mode, durable); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

func fill(file *os.File, content io.Reader, mode fs.FileMode, durable bool) error {
	_, err := io.Copy(file, content)
	if err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Chmod(mode), file.Close())
}
