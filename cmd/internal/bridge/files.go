package bridge

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// maxHookFile bounds the file text that goes into a hook's payload.
const maxHookFile = 8 << 20

// readText returns nil for anything but a regular file of a size that a hook can use.
func readText(path string) *string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxHookFile {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return new(string(data))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// maxLinks ends a loop of dangling links.
const maxLinks = 40

// realPath follows links as a write to path would, though the file may not exist yet.
func realPath(path string) string {
	rest := ""
	for links := 0; ; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, rest)
		}
		parent := filepath.Dir(path)
		if target, err := os.Readlink(path); err == nil && links < maxLinks {
			links++
			if path = target; !filepath.IsAbs(target) {
				path = filepath.Join(realPath(parent), target)
			}
			continue
		}
		if parent == path {
			return filepath.Join(path, rest)
		}
		path, rest = parent, filepath.Join(filepath.Base(path), rest)
	}
}

// within reports whether path is folder or lies under it.
func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// tail returns the last whole lines of a file, at most limit bytes of them.
func tail(path string, limit int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, err = file.Seek(-limit, io.SeekEnd) // fails on a shorter file, which is then read whole
	data, _ := io.ReadAll(file)
	if _, whole, cut := strings.Cut(string(data), "\n"); err == nil && cut && whole != "" {
		return whole
	}
	return string(data)
}
