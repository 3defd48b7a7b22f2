package generate

import "os"

func markOf(path string) (mark, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return mark{}, false
	}
	modified := info.ModTime().UnixNano()
	return mark{size: info.Size(), modified: modified, changed: modified, folder: info.IsDir()}, true
}
