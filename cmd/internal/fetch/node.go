package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"c4o/cmd/internal/store"
	"c4o/hooks/process"
	"c4o/spec"
)

// dependencyTime is how long a plugin's Node dependencies may take, as in Claude Code.
var dependencyTime = time.Minute

// installer installs exactly what one kind of lock file lists, and runs no script.
type installer struct {
	lock string
	argv []string
}

var (
	npmCI      = []string{"npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"}
	bunInstall = []string{"bun", "install", "--frozen-lockfile", "--ignore-scripts"}
	installers = []installer{{"bun.lock", bunInstall}, {"bun.lockb", bunInstall}, {"npm-shrinkwrap.json", npmCI}, {"package-lock.json", npmCI}}
)

// NodeDependencies gives the stored plugin at root its node_modules, if it has a
// package.json and a lock file and none yet. The folder appears whole or not at
// all. An error is worded as a warning: the plugin can still be installed.
func NodeDependencies(ctx context.Context, root string) error {
	tool, needed := chooseInstaller(root)
	if !needed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, dependencyTime)
	defer cancel()
	err := tool.install(ctx, root)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("%s took longer than the limit of %v", tool.argv[0], dependencyTime)
	}
	if err != nil {
		return fmt.Errorf("its Node dependencies are not installed: %w. Install the plugin again to retry", err)
	}
	return nil
}

// PendingInstaller returns the command that would give a plugin the Node dependencies that it lacks, or "".
func PendingInstaller(root string) string {
	tool, _ := chooseInstaller(root)
	return strings.Join(tool.argv, " ")
}

func exists(root, name string) bool {
	_, err := os.Stat(filepath.Join(root, name))
	return err == nil
}

// chooseInstaller prefers a lock file whose program the user has.
func chooseInstaller(root string) (chosen installer, needed bool) {
	if !exists(root, "package.json") || exists(root, "node_modules") {
		return chosen, false
	}
	for _, candidate := range installers {
		if exists(root, candidate.lock) {
			chosen, needed = candidate, true
			if _, err := process.LookPath(candidate.argv[0], nil); err == nil {
				break
			}
		}
	}
	return chosen, needed
}

// npm builds a dependency from git or from a folder by running its scripts, even when told to run none.
var builtFromSource = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(git|github:|gitlab:|bitbucket:|gist:|ssh:|file:|link:|[./~]|[\w.-]+/)|\.git(#.*)?$|#`)
})

// install works on a copy of two files, because the plugin's own .npmrc or
// bunfig.toml could name a program to run (S-3).
func (i installer) install(ctx context.Context, root string) error {
	staging, err := os.MkdirTemp(filepath.Dir(root), store.TempPattern)
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for _, name := range []string{"package.json", i.lock} {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err == nil && name == i.lock && i.argv[0] == "npm" {
			err = checkLock(data)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(staging, name), data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	// A package can bring a lock of its own, which checkLock has not seen. These
	// reach any npm that this one starts for it, as a flag would not.
	env := append(os.Environ(), "npm_config_ignore_scripts=true", "npm_config_git="+os.DevNull)
	if _, _, err := run(ctx, process.Command{Path: i.argv[0], Args: i.argv[1:], Dir: staging, Env: env}); err != nil {
		return err
	}
	modules := filepath.Join(staging, "node_modules")
	if err := os.Mkdir(modules, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := os.Rename(modules, filepath.Join(root, "node_modules")); err != nil && !exists(root, "node_modules") {
		return err
	}
	return nil
}

// lockedPackage is an entry of npm's lock file, in any of its versions.
type lockedPackage struct {
	Version, Resolved string
	Link              bool
}

func checkLock(data []byte) error {
	var lock struct {
		Packages     map[string]lockedPackage
		Dependencies map[string]nestedPackage
	}
	if err := json.Unmarshal(spec.StandardJSON(data), &lock); err != nil {
		return fmt.Errorf("its lock file cannot be read: %w", err)
	}
	for name, locked := range lock.Packages {
		if err := locked.check(name); err != nil {
			return err
		}
	}
	return checkNested(lock.Dependencies)
}

type nestedPackage struct {
	lockedPackage
	Dependencies map[string]nestedPackage
}

func checkNested(packages map[string]nestedPackage) error {
	for name, locked := range packages {
		if err := cmp.Or(locked.check(name), checkNested(locked.Dependencies)); err != nil {
			return err
		}
	}
	return nil
}

func (p lockedPackage) check(name string) error {
	if p.Link || builtFromSource().MatchString(p.Resolved) || builtFromSource().MatchString(p.Version) {
		return fmt.Errorf("%s comes from git or a folder, and building it would run its scripts", name)
	}
	return nil
}
