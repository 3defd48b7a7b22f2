package watch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/project"
	"c4o/translate"
)

// folders keeps a watch on each folder that matters, none of them recursive.
type folders struct {
	paths     paths.Paths
	directory string
	notifier  *fsnotify.Watcher      // nil if the system gives none
	watching  map[string]fs.FileInfo // the folder that each watch is on
	whole     map[string]bool        // folders in which every name matters
	names     map[string]bool        // paths that matter in the other folders
	blind     bool                   // some folder cannot be watched
}

var newNotifier = fsnotify.NewWatcher

func newFolders(p paths.Paths, directory string) *folders {
	f := &folders{paths: p, directory: project.Around(directory)[0].Root, watching: map[string]fs.FileInfo{}}
	f.notifier, _ = newNotifier() // without one the caller polls
	return f
}

func (f *folders) close() {
	if f.notifier != nil {
		_ = f.notifier.Close()
	}
}

// follow moves the watches to what active was loaded from, and reports whether any is new.
func (f *folders) follow(active *generate.Active) (added bool) {
	if f.blind = f.notifier == nil; f.blind {
		return false
	}
	wanted := map[string]fs.FileInfo{}
	for _, folder := range f.choose(active) {
		// A folder that is not there yet will appear in the nearest one that is.
		info, err := os.Stat(folder)
		for ; err != nil && folder != filepath.Dir(folder); info, err = os.Stat(folder) {
			f.names[folder], folder = true, filepath.Dir(folder)
		}
		wanted[folder], f.names[folder] = info, true
	}
	for folder, info := range f.watching {
		if !os.SameFile(info, wanted[folder]) {
			f.drop(folder)
		}
	}
	for folder, info := range wanted {
		if f.watching[folder] != nil {
			continue
		}
		if err := f.notifier.Add(folder); err != nil {
			f.blind = true
		} else {
			f.watching[folder], added = info, true
		}
	}
	return added
}

func (f *folders) drop(folder string) {
	_ = f.notifier.Remove(folder) // the system may have dropped it first
	delete(f.watching, folder)
}

// choose sets which events matter, and returns the folders in which they occur.
func (f *folders) choose(active *generate.Active) (chosen []string) {
	f.whole, f.names = map[string]bool{}, map[string]bool{}
	named := func(files ...string) {
		for _, file := range files {
			f.names[file], chosen = true, append(chosen, filepath.Dir(file))
		}
	}
	named(f.paths.Installed(), f.paths.OffSwitch(), f.paths.Settings(), f.paths.Secrets())
	if target, err := filepath.EvalSymlinks(f.paths.Settings()); err == nil {
		named(target)
	}
	listed, skipped := map[string]bool{}, map[string]bool{}
	for _, folder := range active.Watch {
		listed[folder] = true
	}
	for _, folder := range slices.Sorted(slices.Values(active.Watch)) {
		parent := filepath.Dir(folder)
		switch {
		case folder == f.paths.State || folder == f.paths.Config:
		case skipped[parent] || listed[parent] && isBulk(filepath.Base(folder)):
			skipped[folder] = true
		case f.isOnlyAProject(folder, listed, active.Plugins):
			named(filepath.Join(folder, project.ManifestName), filepath.Join(folder, project.LockName))
		default:
			f.whole[folder], chosen = true, append(chosen, folder)
		}
	}
	return chosen
}

// isOnlyAProject reports a folder that the user works in and that is no part of a
// plugin. Builds and logs are written there all day.
func (f *folders) isOnlyAProject(folder string, listed map[string]bool, plugins []translate.Plugin) bool {
	return strings.HasPrefix(f.directory+string(filepath.Separator), folder+string(filepath.Separator)) &&
		!listed[filepath.Dir(folder)] && !listed[filepath.Join(folder, ".claude-plugin")] &&
		!slices.ContainsFunc(plugins, func(plugin translate.Plugin) bool { return plugin.Root == folder })
}

func isBulk(name string) bool { return name == "node_modules" || name == ".git" }

// isScratch reports what editors and interpreters write beside a file.
func isScratch(name string) bool {
	return strings.HasSuffix(name, "~") || name == "__pycache__" || name == ".DS_Store" || slices.Contains([]string{".swp", ".swx"}, filepath.Ext(name))
}

func (f *folders) matters(event fsnotify.Event) bool {
	name := filepath.Clean(event.Name)
	if f.watching[name] != nil && event.Has(fsnotify.Remove|fsnotify.Rename) {
		// A new folder of that name could be given the same inode.
		for folder := range f.watching {
			if folder == name || strings.HasPrefix(folder, name+string(filepath.Separator)) {
				f.drop(folder)
			}
		}
	}
	return f.names[name] || f.whole[filepath.Dir(name)] && !isBulk(filepath.Base(name)) && !isScratch(filepath.Base(name))
}

// await returns after wait, or sooner when a burst of events is over. It is false once ctx has ended.
func (f *folders) await(ctx context.Context, wait time.Duration) bool {
	var events <-chan fsnotify.Event
	var failures <-chan error
	if f.notifier != nil {
		events, failures = f.notifier.Events, f.notifier.Errors
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	var deadline time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case <-timer.C:
			return true
		case event := <-events:
			if !f.matters(event) {
				continue
			}
		case err := <-failures:
			if errors.Is(err, fsnotify.ErrEventOverflow) {
				clear(f.watching) // among the lost events may be a folder's removal
			}
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(longestWait)
		}
		timer.Reset(min(quiet, time.Until(deadline)))
	}
}
