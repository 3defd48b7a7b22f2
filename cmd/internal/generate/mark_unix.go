//go:build unix

package generate

import "golang.org/x/sys/unix"

func markOf(path string) (mark, bool) {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return mark{}, false
	}
	return mark{
		inode: int64(info.Ino), size: info.Size, modified: info.Mtim.Nano(), changed: info.Ctim.Nano(),
		folder: info.Mode&unix.S_IFMT == unix.S_IFDIR,
	}, true
}
