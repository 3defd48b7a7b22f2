package fingerprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"c4o/cmd/internal/longrun/gitcmd"
	"c4o/cmd/internal/longrun/stamp"
)

// list returns the stamped files under a folder ("" or ending in a slash). Git supplies
// names only: its own idea of what changed can be switched off, file by file.
func (t Tree) list(ctx context.Context, folder string, git, untracked bool) ([]File, error) {
	if !git {
		return t.walk(folder, func(name string) bool { return !t.Outputs.Cover(name) })
	}
	var tracked, others []File
	var group errgroup.Group
	group.Go(func() (err error) {
		tracked, err = t.listWithGit(ctx, folder, untracked, "--cached")
		return err
	})
	group.Go(func() error {
		return t.withExcludes(func(flags ...string) (err error) {
			others, err = t.listWithGit(ctx, folder, true, append(flags, "--others")...)
			return err
		})
	})
	err := group.Wait()
	return merge(tracked, others), err
}

// withExcludes gives the flags that make git apply .gitignore files and the frozen rules, and no others.
func (t Tree) withExcludes(use func(flags ...string) error) error {
	const perFolder = "--exclude-per-directory=.gitignore"
	if t.Source.Excludes == "" {
		return use(perFolder)
	}
	file, err := os.CreateTemp("", "longrun-excludes-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(t.Source.Excludes)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return use(perFolder, "--exclude-from="+file.Name())
}

func (t Tree) gitNames(ctx context.Context, folder string, flags ...string) ([]string, error) {
	dir := filepath.Join(t.Root, folder)
	// Naming the repository keeps git from falling back on one further up.
	repository := filepath.Join(cmp.Or(t.Original, t.Root), folder, ".git")
	out, warnings, err := gitcmd.Output(ctx, dir, nil, append([]string{"--git-dir=" + repository, "--work-tree=" + dir, "ls-files", "-z"}, flags...)...)
	for line := range strings.Lines(warnings) {
		if strings.Contains(line, "could not open directory") {
			return nil, errors.New(strings.TrimSpace(strings.TrimPrefix(line, "warning: ")))
		}
	}
	return gitcmd.Names(out), err
}

func (t Tree) listWithGit(ctx context.Context, folder string, untracked bool, flags ...string) ([]File, error) {
	names, err := t.gitNames(ctx, folder, flags...)
	if err != nil {
		return nil, err
	}
	files := make([]File, 0, len(names)+len(names)/8) // room to merge others into
	for _, name := range names {
		if name = folder + strings.TrimSuffix(name, "/"); !untracked || !t.Outputs.Cover(name) {
			files = append(files, File{Path: name})
		}
	}
	if err := t.stampAll(files); err != nil {
		return nil, err
	}
	var nested []File
	for i := range files {
		if name := files[i].Path; files[i].stamp.Mode.IsDir() {
			_, err := os.Lstat(filepath.Join(cmp.Or(t.Original, t.Root), name, ".git"))
			inside, err := t.list(ctx, name+"/", err == nil, untracked)
			if err != nil {
				return nil, err
			}
			nested = append(nested, inside...)
		}
	}
	return merge(files, nested), nil
}

// walk lists the files under a folder without git, going only where wanted says.
func (t Tree) walk(folder string, wanted func(name string) bool) ([]File, error) {
	var files []File
	var visit func(folder string) error
	visit = func(folder string) error {
		entries, err := os.ReadDir(filepath.Join(t.Root, folder))
		for _, entry := range entries {
			switch name := folder + entry.Name(); {
			case err != nil || entry.Name() == ".git" || !wanted(name):
			case entry.IsDir():
				err = visit(name + "/")
			default:
				files = append(files, File{Path: name})
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	if err := visit(folder); err != nil {
		return nil, err
	}
	return files, t.stampAll(files)
}

// included lists the files that the contract names, whether or not git ignores them.
func (t Tree) included() ([]File, error) {
	var files []File
	for _, pattern := range t.Include {
		err := doublestar.GlobWalk(os.DirFS(t.Root), pattern, func(name string, entry fs.DirEntry) error {
			if slices.Contains(strings.Split(name, "/"), ".git") {
				return nil
			}
			found := []File{{Path: name}}
			err := t.stampAll(found)
			if err == nil && found[0].stamp.Mode.IsDir() {
				if found, err = t.walk(strings.TrimPrefix(name+"/", "./"), func(string) bool { return true }); err == nil && entry.IsDir() {
					err = doublestar.SkipDir
				}
			}
			files = append(files, found...)
			return err
		}, doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// stampAll marks what is missing, or neither a file nor a link, as dropped.
func (t Tree) stampAll(files []File) error {
	return inParallel(files, 1024, func(share []File) error {
		tree := stamp.Tree{Root: t.Root}
		defer tree.Close()
		for i := range share {
			found, err := tree.Of(share[i].Path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s: %w", share[i].Path, err)
			}
			share[i].setStamp(found, err == nil)
		}
		return nil
	})
}

func (f *File) setStamp(found stamp.Stamp, exists bool) {
	f.stamp, f.Link = found, found.Mode&fs.ModeSymlink != 0
	f.Executable = found.Mode.IsRegular() && found.Mode&0o100 != 0
	f.dropped = !exists || !f.Link && !found.Mode.IsRegular()
}

func inParallel[T any](items []T, size int, work func(share []T) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for share := range slices.Chunk(items, size) {
		group.Go(func() error { return work(share) })
	}
	return group.Wait()
}

// merge joins two lists into a sorted one in which each path appears once. The first is usually large and sorted already.
func merge(a, b []File) []File {
	for _, files := range [][]File{a, b} {
		if !sorted(files) {
			slices.SortFunc(files, func(x, y File) int { return strings.Compare(x.Path, y.Path) })
		}
	}
	// From the back, in place: a second copy of a large list costs more than all the comparing.
	last := len(a) - 1
	a = append(a, b...)
	for end := len(a) - 1; len(b) > 0; end-- {
		if last >= 0 && a[last].Path > b[len(b)-1].Path {
			a[end], last = a[last], last-1
		} else {
			a[end], b = b[len(b)-1], b[:len(b)-1]
		}
	}
	kept := 0
	for i := range a {
		if !a[i].dropped && (kept == 0 || a[kept-1].Path != a[i].Path) {
			if kept != i {
				a[kept] = a[i]
			}
			kept++
		}
	}
	return a[:kept]
}

func sorted(files []File) bool {
	for i := 1; i < len(files); i++ {
		if files[i-1].Path > files[i].Path {
			return false
		}
	}
	return true
}

// SelfHidden lists the folders whose own .gitignore hides itself, and so perhaps everything beside it.
func (t Tree) SelfHidden(ctx context.Context) (folders []string, err error) {
	if !t.Source.Git {
		return nil, nil
	}
	err = t.withExcludes(func(flags ...string) error {
		ignored, err := t.gitNames(ctx, "", append(flags, "--others", "--ignored", "--directory")...)
		for _, name := range ignored {
			if path.Base(name) == ".gitignore" {
				folders = append(folders, path.Dir(name))
			}
		}
		return err
	})
	if err != nil {
		return nil, unreadable(err)
	}
	return folders, nil
}
