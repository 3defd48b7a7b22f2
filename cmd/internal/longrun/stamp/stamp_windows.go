package stamp

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Of stamps a file without following a link.
func Of(path string) (Stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Stamp{}, err
	}
	return Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Mode: info.Mode()}, nil
}

// Tree stamps many files under one root.
type Tree struct{ Root string }

// Of stamps a slash-separated path under the root.
func (t *Tree) Of(path string) (Stamp, error) { return Of(filepath.Join(t.Root, path)) }

// Close does nothing here.
func (t *Tree) Close() {}

// OpenFile opens what was stamped as a file.
func OpenFile(path string) (*os.File, error) { return os.Open(path) }

// Links cannot count a file's names here, and says one.
func Links(fs.FileInfo) (inode, names uint64) { return 0, 1 }
