package generate

import (
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"c4o/cmd/internal/beneath"
	"c4o/spec"
	"c4o/translate"
)

// Folder is a marketplace, or a lone plugin, on disk. Nothing read through it
// leads out of it (S-4). It is safe for concurrent use.
type Folder struct {
	// Marketplace reads its marketplace.json, once.
	Marketplace func() (*spec.Marketplace, error)

	dir     string
	root    *beneath.Folder
	opened  time.Time
	catalog uint64
}

// OpenFolder opens a folder, which the caller closes.
func OpenFolder(dir string) (*Folder, error) {
	root, err := beneath.Open(dir)
	if err != nil {
		return nil, err
	}
	folder := &Folder{dir: dir, root: root, opened: time.Now()}
	folder.catalog = catalogStamp(dir, folder.opened)
	folder.Marketplace = sync.OnceValues(func() (*spec.Marketplace, error) { return spec.LoadMarketplace(root) })
	return folder, nil
}

func catalogStamp(dir string, now time.Time) uint64 {
	found, ok := markOf(dir + "/" + spec.MarketplaceFile)
	if ok && !found.settledBy(now) {
		return 0
	}
	return checksum(found.appendTo(nil))
}

// Close releases the folder.
func (f *Folder) Close() { _ = f.root.Close() }

// FS is the folder's content.
func (f *Folder) FS() fs.FS { return f.root }

// Load reads the plugin at dir in place.
func (f *Folder) Load(dir string, entry *spec.Entry, id translate.Identity, settings translate.Settings) (*Loaded, error) {
	if info, err := f.root.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: syscall.ENOTDIR}
	}
	sub, err := fs.Sub(f.root, dir)
	if err != nil {
		return nil, err
	}
	files := record(sub, f.opened)
	loaded := Translate(files, entry, filepath.Base(id.Root), id, settings)
	loaded.inputs, loaded.catalog = files.inputs(id.Root), f.catalog
	return loaded, nil
}
