//go:build unix

package stamp

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Of stamps a file without following a link.
func Of(path string) (Stamp, error) { return at(unix.AT_FDCWD, path) }

// Tree stamps many files under one root. It keeps the last folder open, which
// spares the kernel a walk of the whole path for each file in it.
type Tree struct {
	Root   string
	name   string
	folder *os.File
	fd     int
}

// Of stamps a slash-separated path under the root.
func (t *Tree) Of(path string) (Stamp, error) {
	cut := strings.LastIndexByte(path, '/') + 1
	if t.folder == nil || t.name != path[:cut] {
		t.Close()
		fd, err := unix.Open(t.Root+"/"+path[:cut], unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return Of(t.Root + "/" + path)
		}
		t.name, t.fd, t.folder = path[:cut], fd, os.NewFile(uintptr(fd), "")
	}
	return at(t.fd, path[cut:])
}

// Close releases the open folder.
func (t *Tree) Close() {
	if t.folder != nil {
		t.folder.Close()
		t.folder = nil
	}
}

func at(folder int, name string) (Stamp, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	if errors.Is(err, unix.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Stamp{}, err
	}
	mode := fs.FileMode(stat.Mode & 0o777)
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return Stamp{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino, mode}, nil
}

// OpenFile opens what was stamped as a file. Should it have become a pipe or a link, that neither waits nor follows.
func OpenFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
}

// Links gives a file's identity on its device, and how many names it has.
func Links(info fs.FileInfo) (inode, names uint64) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino, uint64(stat.Nlink) //nolint:unconvert // narrower on some systems
	}
	return 0, 1
}
