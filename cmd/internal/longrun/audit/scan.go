package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"
)

// scanner reads a checkout whole. It keeps no cache and believes no timestamp.
type scanner struct {
	root     string
	excludes string // a file that holds the run's copy of the ignore rules
	outputs  globs
	memory   map[string]bool
	names    map[string]fs.FileMode
}

func (h *history) scan(ctx context.Context, root string) (manifest, error) {
	folder, err := os.MkdirTemp("", "c4o-audit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	s := scanner{root, filepath.Join(folder, "excludes"), h.contract.Outputs, h.memory, map[string]fs.FileMode{}}
	if err := os.WriteFile(s.excludes, []byte(h.start.Source.Excludes), 0o600); err != nil {
		return nil, err
	}
	if h.start.Source.Git {
		err = s.addRepository(ctx, ".", true)
	} else {
		err = s.addFolder(".", func(name string) bool { return !s.outputs.cover(name) })
	}
	for _, glob := range h.contract.Include {
		base, _ := doublestar.SplitPattern(glob)
		if fs.ValidPath(base) && !slices.Contains(strings.Split(base, "/"), ".git") {
			err = errors.Join(err, s.addFolder(base, globs{glob}.cover))
		}
	}
	if err != nil {
		return nil, err
	}
	return s.identifyAll()
}

func (s *scanner) onDisk(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

func (s *scanner) addRepository(ctx context.Context, folder string, tracked bool) error {
	cached, err := s.gitNames(ctx, folder, "--cached")
	if err != nil {
		return err
	}
	others, err := s.gitNames(ctx, folder, "--others", "--exclude-per-directory=.gitignore", "--exclude-from="+s.excludes)
	if err != nil {
		return err
	}
	for i, name := range append(cached, others...) {
		if err := s.addListed(ctx, name, tracked && i < len(cached)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) gitNames(ctx context.Context, folder string, flags ...string) ([]string, error) {
	git := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "ls-files", "-z"}, flags...)...)
	git.Dir = s.onDisk(folder)
	// Inside a git hook these would point at another repository or index.
	git.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	var complaint bytes.Buffer
	git.Stderr = &complaint
	out, err := git.Output()
	if err != nil {
		return nil, fmt.Errorf("the run was made in a git worktree, but git cannot list %s (%w): %s", git.Dir, err, bytes.TrimSpace(complaint.Bytes()))
	}
	var names []string
	for name := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }) {
		names = append(names, path.Join(folder, name))
	}
	return names, nil
}

func (s *scanner) addListed(ctx context.Context, name string, tracked bool) error {
	info, err := os.Lstat(s.onDisk(name))
	switch {
	case absent(err), !tracked && s.outputs.cover(name):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		s.names[name] = info.Mode()
		return nil
	}
	if _, err := os.Lstat(s.onDisk(name + "/.git")); err == nil {
		return s.addRepository(ctx, name, tracked)
	}
	return s.addFolder(name, func(name string) bool { return !s.outputs.cover(name) })
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

func (s *scanner) addFolder(folder string, wanted func(name string) bool) error {
	return filepath.WalkDir(s.onDisk(folder), func(file string, item fs.DirEntry, err error) error {
		switch {
		case absent(err):
			return nil
		case err != nil:
			return err
		case item.Name() == ".git" && item.IsDir():
			return fs.SkipDir
		case item.Name() == ".git" || item.IsDir():
			return nil
		}
		name, err := filepath.Rel(s.root, file)
		if name = filepath.ToSlash(name); err != nil || !wanted(name) {
			return err
		}
		info, err := item.Info()
		if err == nil {
			s.names[name] = info.Mode()
		}
		return err
	})
}

func (s *scanner) identifyAll() (manifest, error) {
	names := slices.Collect(maps.Keys(s.names))
	found := make([]identity, len(names))
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() (err error) {
			buffer := make([]byte, 64<<10)
			for i := worker; i < len(names) && err == nil; i += workers {
				found[i], err = s.identify(names[i], buffer)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	m := manifest{}
	for i, name := range names {
		if found[i] != (identity{}) {
			m[name] = found[i]
		}
	}
	return m, nil
}

// identify returns the zero identity for a name that does not count.
func (s *scanner) identify(name string, buffer []byte) (identity, error) {
	mode, file, sum := s.names[name], s.onDisk(name), sha256.New()
	kind := []byte{'f', 0}
	if mode&0o100 != 0 && runtime.GOOS != "windows" {
		kind[1] = 1
	}
	switch {
	case mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(file)
		sum.Write([]byte(target))
		return identity(sum.Sum([]byte{'l', 0})), err
	case !mode.IsRegular():
		return identity{}, nil
	case path.Base(name) == "AGENTS.md":
		content, err := os.ReadFile(file)
		if content = withoutMemory(content, s.memory); len(content) == 0 {
			return identity{}, err
		}
		sum.Write(content)
		return identity(sum.Sum(kind)), err
	}
	opened, err := os.Open(file)
	if err != nil {
		return identity{}, err
	}
	defer opened.Close()
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{opened}, buffer) // hides WriteTo, which would allocate a buffer per file
	return identity(sum.Sum(kind)), err
}

// withoutMemory cuts out a managed block that the journal vouches for.
func withoutMemory(content []byte, recorded map[string]bool) []byte {
	const begin, end = "<!-- longrun:memory:begin -->", "<!-- longrun:memory:end -->"
	before, inside, opened := bytes.Cut(content, []byte(begin))
	_, after, closed := bytes.Cut(inside, []byte(end))
	if !opened || !closed || !recorded[hashOf(content[len(before):len(content)-len(after)])] {
		return content
	}
	return slices.Concat(bytes.TrimSuffix(before, []byte("\n")), bytes.TrimPrefix(after, []byte("\n")))
}
