package beneath

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// O_PATH names a file without opening it, so it is safe on a FIFO or a device.
const (
	forReading = unix.O_RDONLY | unix.O_NOCTTY
	forStat    = unix.O_PATH
	forLstat   = unix.O_PATH | unix.O_NOFOLLOW
)

func (f *Folder) openDirect(name string, flags uint64) (*os.File, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	how := unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_MAGICLINKS}
	descriptor, err := unix.Openat2(int(f.top.Fd()), name, &how)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(descriptor), f.root.Name()+"/"+name), nil
}
