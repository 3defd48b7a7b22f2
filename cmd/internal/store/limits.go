package store

import "fmt"

// The limits on one tree. The largest public marketplace has about 1,200 files.
const (
	MaxFiles    = 200_000   // files, links and folders
	MaxFileSize = 256 << 20 // bytes
	MaxTreeSize = 1 << 30   // bytes
	MaxDepth    = 64        // nested folders
)

// Budget counts a tree against the limits while it is being read.
type Budget struct {
	files int
	bytes int64
}

// Spend counts one file, before its content is read.
func (b *Budget) Spend(name string, size int64) error {
	b.files++
	b.bytes += size
	switch {
	case size < 0 || size > MaxFileSize:
		return fmt.Errorf("%s is over the limit of %d MiB for one file; keep it out of the plugin", name, MaxFileSize>>20)
	case b.bytes > MaxTreeSize:
		return fmt.Errorf("the files are over the limit of %d MiB in all (reached at %s); put the plugin in a smaller folder", MaxTreeSize>>20, name)
	case b.files > MaxFiles:
		return fmt.Errorf("there are more files than the limit of %d (reached at %s); put the plugin in a smaller folder", MaxFiles, name)
	}
	return nil
}
