// Package stamp reads the metadata that shows whether a file has changed.
package stamp

import "io/fs"

// Stamp is a file's metadata. A program can set a modification time, but not a change time.
type Stamp struct {
	Size     int64       `json:"size"`
	Modified int64       `json:"modified"` // nanoseconds
	Changed  int64       `json:"changed"`  // zero where the system does not give it
	Inode    uint64      `json:"inode"`
	Mode     fs.FileMode `json:"mode"`
}
