package generate

import (
	"encoding/binary"
	"hash/fnv"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// inputs is what loading a folder depended on. While its stamp holds, loading
// again would give the same result.
type inputs struct {
	Names []string `json:"names"` // relative to the folder; a folder's name ends in "/"
	Stamp uint64   `json:"stamp"` // 0 never holds
}

// mark is what the file system changes whenever a file changes.
type mark struct {
	inode, size, modified, changed int64
	folder                         bool
}

// File times tick coarsely, so a second write in the same tick leaves the same
// mark. One this close to the read proves nothing.
const (
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second // where times are whole seconds
)

func (m mark) settledBy(start time.Time) bool {
	tick := fineTick
	if m.changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	return m.changed < start.Add(-tick).UnixNano()
}

func (m mark) appendTo(digest []byte) []byte {
	for _, number := range [...]int64{m.inode, m.size, m.modified, m.changed} {
		digest = binary.LittleEndian.AppendUint64(digest, uint64(number))
	}
	return digest
}

func checksum(parts ...[]byte) uint64 {
	sum := fnv.New64a()
	for _, part := range parts {
		sum.Write(part)
	}
	return sum.Sum64()
}

func (in *inputs) hold(folder string) bool {
	digest := make([]byte, 0, 1024)
	for _, name := range in.Names {
		found, ok := markOf(folder + "/" + name)
		if !ok {
			return false
		}
		digest = found.appendTo(digest)
	}
	return in.Stamp != 0 && in.Stamp == checksum(digest)
}

// recorder is a folder that notes which names were looked at.
type recorder struct {
	fsys  fs.FS
	start time.Time

	mutex sync.Mutex
	names map[string]bool
}

func record(fsys fs.FS, start time.Time) *recorder {
	return &recorder{fsys: fsys, start: start, names: map[string]bool{".": true}}
}

func (r *recorder) note(name string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	// The folders above it tell when a name appears or goes, and are what a watcher watches.
	for above := name; fs.ValidPath(above) && !r.names[above]; above = path.Dir(above) {
		r.names[above] = true
	}
	return name
}

func (r *recorder) Open(name string) (fs.File, error) { return r.fsys.Open(r.note(name)) }

func (r *recorder) ReadFile(name string) ([]byte, error) { return fs.ReadFile(r.fsys, r.note(name)) }

func (r *recorder) ReadDir(name string) ([]fs.DirEntry, error) {
	return fs.ReadDir(r.fsys, r.note(name))
}

func (r *recorder) Stat(name string) (fs.FileInfo, error) { return fs.Stat(r.fsys, r.note(name)) }

func (r *recorder) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(r.fsys, r.note(name)) }

func (r *recorder) ReadLink(name string) (string, error) { return fs.ReadLink(r.fsys, r.note(name)) }

// inputs stamps the names that were looked at, which lie under folder.
func (r *recorder) inputs(folder string) *inputs {
	var in inputs
	var digest []byte
	settled := true
	for _, name := range slices.Sorted(maps.Keys(r.names)) {
		found, ok := markOf(folder + "/" + name)
		if !ok {
			continue
		}
		if found.folder {
			name += "/"
		}
		in.Names = append(in.Names, name)
		digest = found.appendTo(digest)
		settled = settled && found.settledBy(r.start)
	}
	if settled && len(in.Names) > 0 {
		in.Stamp = checksum(digest)
	}
	return &in
}

func (in *inputs) appendFolders(list []string, folder string) []string {
	for _, name := range in.Names {
		if strings.HasSuffix(name, "/") {
			list = append(list, filepath.Join(folder, name))
		}
	}
	return list
}
