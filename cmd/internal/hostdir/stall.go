package hostdir

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/paths"
)

// OpenCode 1 installs its plugin library into each config folder, and waits for
// that once any plugin file exists: about 70 s when it is offline. The shim does
// not use the library. An empty node_modules and this lock file make the host skip it.
const (
	library  = "@opencode-ai/plugin"
	lockName = "package-lock.json"
	modules  = "node_modules"
	seed     = `{
  "comment": "Written by c4o so that OpenCode 1 starts at once offline. c4o removes it when you add plugins or tools of your own.",
  "packages": {"": {"dependencies": {"` + library + `": "*"}}}
}
`
)

func seeded(dir string) bool {
	data, _ := os.ReadFile(filepath.Join(dir, lockName))
	return string(data) == seed
}

// preventStall plants the seed, unless something of the user's may need the real library.
func preventStall(p paths.Paths) error {
	if hasOwnCode(p) {
		return withdrawSeed(p.Host)
	}
	if !seeded(p.Host) {
		if exists(filepath.Join(p.Host, lockName)) || exists(filepath.Join(p.Host, modules)) {
			return nil
		}
		if err := replace(filepath.Join(p.Host, lockName), []byte(seed)); err != nil {
			return err
		}
	}
	return os.MkdirAll(filepath.Join(p.Host, modules), 0o755)
}

// MakeWay withdraws what keeps OpenCode 1 from installing its plugin library, if
// the user has since added code that may import it.
func MakeWay(p paths.Paths) error {
	if seeded(p.Host) && hasOwnCode(p) {
		return withdrawSeed(p.Host)
	}
	return nil
}

func withdrawSeed(dir string) error {
	if !seeded(dir) {
		return nil
	}
	removeIfEmpty(filepath.Join(dir, modules))
	return os.Remove(filepath.Join(dir, lockName))
}

func hasOwnCode(p paths.Paths) bool {
	for _, folder := range []string{"plugin", "plugins", "tool", "tools"} {
		entries, _ := os.ReadDir(filepath.Join(p.Host, folder))
		if slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			return !strings.HasPrefix(entry.Name(), ".") && filepath.Join(p.Host, folder, entry.Name()) != p.Shim()
		}) {
			return true
		}
	}
	for _, config := range []string{"opencode.json", "opencode.jsonc"} {
		if data, _ := os.ReadFile(filepath.Join(p.Host, config)); bytes.Contains(data, []byte(`"plugin"`)) {
			return true
		}
	}
	return exists(filepath.Join(p.Host, "package.json"))
}

// Stall names the wait and its cure if OpenCode 1 has yet to install its
// library into that config folder, and is "" otherwise.
func Stall(dir string) string {
	lock, _ := os.ReadFile(filepath.Join(dir, lockName))
	if !exists(dir) || exists(filepath.Join(dir, modules)) && bytes.Contains(lock, []byte(library)) {
		return ""
	}
	return fmt.Sprintf("OpenCode 1 installs %s into %s when it starts, and waits about 70 s for that when offline; start it once while online", library, dir)
}

func replace(file string, data []byte) error {
	staged, err := atomicfile.Stage(file, bytes.NewReader(data), 0o644, true)
	if err != nil {
		return err
	}
	defer staged.Discard()
	return staged.Commit()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func removeIfEmpty(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		_ = os.Remove(dir) // fails unless it is empty
	}
}
