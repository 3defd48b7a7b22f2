// Package beneath reads a folder that no path or link can lead out of (S-4).
//
// It gives the answers of an os.Root. That opens every folder on the way to a
// file, which is half the cost of loading a marketplace, so on Linux the kernel
// is asked to confine the whole path in one call.
package beneath

import (
	"errors"
	"io/fs"
	"os"
)

// Folder is an fs.FS that is safe for concurrent use.
type Folder struct {
	root *os.Root
	top  *os.File
}

// Open opens a folder, which the caller closes.
func Open(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	top, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &Folder{root, top}, nil
}

// Close releases the folder.
func (f *Folder) Close() error { return errors.Join(f.top.Close(), f.root.Close()) }

// settled reports whether a direct call has the answer. For any other error, such as
// a link that leads out or a kernel without the call, os.Root has the last word.
func settled(err error) bool { return err == nil || errors.Is(err, fs.ErrNotExist) }

// Open implements fs.FS.
func (f *Folder) Open(name string) (fs.File, error) {
	file, err := f.openDirect(name, forReading)
	switch {
	case !settled(err):
		return f.root.FS().Open(name)
	case err != nil:
		return nil, err
	}
	return file, nil
}

// Stat implements fs.StatFS.
func (f *Folder) Stat(name string) (fs.FileInfo, error) { return f.stat(name, forStat, fs.Stat) }

// Lstat implements fs.ReadLinkFS.
func (f *Folder) Lstat(name string) (fs.FileInfo, error) { return f.stat(name, forLstat, fs.Lstat) }

// ReadLink implements fs.ReadLinkFS.
func (f *Folder) ReadLink(name string) (string, error) { return fs.ReadLink(f.root.FS(), name) }

func (f *Folder) stat(name string, flags uint64, portable func(fs.FS, string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	file, err := f.openDirect(name, flags)
	switch {
	case !settled(err):
		return portable(f.root.FS(), name)
	case err != nil:
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}
