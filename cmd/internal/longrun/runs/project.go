// Package runs keeps a project's runs on disk: their journals, snapshots and locks.
package runs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/paths"
)

// Project is a worktree and the folder that holds its runs.
type Project struct {
	Root string
	Dir  string
}

// At is the project whose resolved root is known. home is longrun's state folder.
func At(home, root string) Project {
	return Project{Root: root, Dir: filepath.Join(home, paths.ProjectKey(root))}
}

// Find returns the project that a folder is in: the nearest worktree, else the
// nearest folder that has runs, else the folder itself.
func Find(home, folder string) (Project, error) {
	start, err := filepath.Abs(folder)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if info, statErr := os.Stat(start); err != nil || statErr != nil || !info.IsDir() {
		return Project{}, refusal.New("NO_PROJECT", "%s is not a folder", folder).Do("Run this inside the project, or give --project.")
	}
	if isTop(start) {
		return Project{}, refusal.New("NO_PROJECT", "%s is never a project", start).Do("Run this inside the project, or give --project.")
	}
	for dir := start; !isTop(dir); dir = filepath.Dir(dir) {
		if project := At(home, dir); exists(filepath.Join(dir, ".git")) || exists(project.latestFile()) {
			return project, nil
		}
	}
	return At(home, start), nil
}

func isTop(dir string) bool { return filepath.Dir(dir) == dir }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (p Project) latestFile() string { return filepath.Join(p.Dir, "latest") }

// HashCache is the fingerprint's cache.
func (p Project) HashCache() string { return filepath.Join(p.Dir, "hashes") }

// ValidID reports whether text has the form of a run id.
func ValidID(text string) bool {
	digits, ok := strings.CutPrefix(text, "lr-")
	return ok && len(digits) == 12 && strings.Trim(digits, "0123456789abcdef") == ""
}

// NoRun is the code for a project that has never had a run.
const NoRun = "NO_RUN"

// Run returns the run with this id, or the latest for "".
func (p Project) Run(id string) (Run, error) {
	if id != "" {
		if run := p.run(id); ValidID(id) && exists(run.Dir) {
			return run, nil
		}
		return Run{}, refusal.New("UNKNOWN_RUN", "%s has no run %q", p.Root, id).Either("Leave the run id out to use the latest run.")
	}
	if named, _ := os.ReadFile(p.latestFile()); ValidID(string(named)) && exists(p.run(string(named)).Dir) {
		return p.run(string(named)), nil
	}
	// A lost pointer must not look like a project with no run, which would reset the budgets.
	entries, err := os.ReadDir(p.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Run{}, err
	}
	var latest Run
	var written time.Time
	for _, entry := range entries {
		if !ValidID(entry.Name()) {
			continue
		}
		// The journal's time, because merely reading an old run can rewrite the caches in its folder.
		info, err := os.Stat(p.run(entry.Name()).Journal())
		if err != nil {
			info, err = entry.Info()
		}
		if err == nil && info.ModTime().After(written) {
			latest, written = p.run(entry.Name()), info.ModTime()
		}
	}
	if latest.ID == "" {
		return Run{}, refusal.New(NoRun, "%s has no run", p.Root).
			Do("Run `c4o longrun init` to draft a contract. If the project was moved, run `c4o longrun rebind --from OLD`.").
			Model("Call longrun with action start, if the user asked for a run.")
	}
	return latest, nil
}

func (p Project) run(id string) Run { return Run{Project: p, ID: id, Dir: filepath.Join(p.Dir, id)} }

// Create makes a run appear whole: fill writes its files in a folder that is then renamed. The caller holds the writer lock.
func (p Project) Create(id string, fill func(Run) error) (Run, error) {
	run, draft := p.run(id), Run{Project: p, ID: id, Dir: filepath.Join(p.Dir, "draft")}
	err := errors.Join(os.RemoveAll(draft.Dir), os.MkdirAll(draft.Dir, 0o700))
	if err == nil {
		err = fill(draft)
	}
	if err == nil {
		err = atomicfile.Write(p.latestFile(), []byte(id), 0o600)
	}
	if err == nil {
		err = os.Rename(draft.Dir, run.Dir)
	}
	if err != nil {
		return Run{}, errors.Join(err, os.RemoveAll(draft.Dir))
	}
	if folder, err := os.Open(p.Dir); err == nil {
		_ = folder.Sync() // not every system can sync a folder
		folder.Close()
	}
	return run, nil
}

// Lock is a kernel file lock, which the system drops when its holder dies.
type Lock struct{ path string }

// Writer covers one read, decide and append.
func (p Project) Writer() Lock { return Lock{filepath.Join(p.Dir, "writer.lock")} }

// Checks is held by a worker for as long as it runs checks.
func (p Project) Checks() Lock { return Lock{filepath.Join(p.Dir, "checks.lock")} }

// Dispatch is held by the dispatch runner.
func (p Project) Dispatch() Lock { return Lock{filepath.Join(p.Dir, "dispatch.lock")} }

// Busy is the code for a lock that another process kept.
const Busy = "BUSY"

const writerPatience = 20 * time.Second

// Take waits for the lock, up to a limit.
func (l Lock) Take(patience time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(l.path)
	if taken, err := lock.TryLockContext(ctx, 2*time.Millisecond); !taken {
		if ctx.Err() == nil {
			return nil, err
		}
		return nil, refusal.New(Busy, "another process holds %s", l.path).Either("Try again in a moment.")
	}
	return func() { _ = lock.Unlock() }, nil
}

// Held reports whether some process holds the lock. When unsure it says yes.
func (l Lock) Held() bool {
	if !exists(l.path) {
		return false
	}
	lock := flock.New(l.path)
	taken, _ := lock.TryRLock()
	_ = lock.Unlock()
	return !taken
}

// LockWriter takes the writer lock.
func (p Project) LockWriter() (unlock func(), err error) { return p.Writer().Take(writerPatience) }
