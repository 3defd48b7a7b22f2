package fingerprint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/gitcmd"
	"c4o/cmd/internal/longrun/memory"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/stamp"
)

// Tree is a folder and the rules for what in it is source.
type Tree struct {
	Root     string
	Source   core.Source
	Include  contract.Globs
	Outputs  contract.Globs
	Memory   []string // hashes of the managed blocks to leave out
	Cache    string   // the hash cache's file; "" reads every file
	Original string   // for a copy, the project whose repository supplies the tracked names
}

// Freeze reads the rules that live outside the working tree.
func Freeze(ctx context.Context, root string) (core.Source, error) {
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil {
		return core.Source{}, nil
	}
	if _, err := exec.LookPath("git"); err != nil {
		return core.Source{}, nil
	}
	local, _, err := gitcmd.Output(ctx, root, nil, "rev-parse", "--git-path", "info/exclude")
	if err != nil {
		return core.Source{}, unreadable(err)
	}
	home, _ := os.UserHomeDir()
	global := cmp.Or(gitcmd.Line(ctx, root, "config", "--path", "core.excludesFile"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore"))
	source := core.Source{Git: true}
	for _, file := range []string{global, strings.TrimRight(local, "\r\n")} {
		if !filepath.IsAbs(file) {
			file = filepath.Join(root, file)
		}
		rules, _ := os.ReadFile(file) // as for git, a file that cannot be read has no rules
		for line := range strings.Lines(strings.TrimPrefix(string(rules), "\ufeff")) {
			if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
				source.Excludes += strings.ToValidUTF8(line, "?") + "\n"
			}
		}
	}
	return source, nil
}

func unreadable(err error) error {
	return refusal.New(core.SourceUnreadable, "the source cannot be read: %v", err).Either("Make that readable, or remove it, then try again.")
}

// Take fingerprints the tree.
func (t Tree) Take(ctx context.Context) (*Manifest, error) {
	began := time.Now()
	cached := make(chan cache, 1)
	go func() { cached <- readCache(t.Cache) }()
	files, err := t.list(ctx, "", t.Source.Git, false)
	if err != nil {
		return nil, unreadable(err)
	}
	extra, err := t.included()
	if err != nil {
		return nil, unreadable(err)
	}
	files = merge(files, extra)
	unknown := (<-cached).fill(files)
	err = inParallel(unknown, 16, func(share []*File) error {
		buffer := make([]byte, 32<<10)
		for _, file := range share {
			if err := errors.Join(ctx.Err(), t.hash(file, buffer)); err != nil {
				return err
			}
			file.cached = !file.dropped && settled(file.stamp, began) && !memory.IsFile(file.Path)
		}
		return nil
	})
	if err != nil {
		return nil, unreadable(err)
	}
	if slices.ContainsFunc(unknown, func(file *File) bool { return file.cached }) {
		writeCache(t.Cache, files)
	}
	return newManifest(merge(files, nil)), nil
}

// hash reads a file until it holds still.
func (t Tree) hash(file *File, buffer []byte) error {
	name := filepath.Join(t.Root, file.Path)
	for try := range 5 {
		readErr := t.read(file, name, buffer)
		after, err := stamp.Of(name)
		if err == nil && after == file.stamp {
			return readErr
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
		if file.setStamp(after, err == nil); file.dropped {
			return nil
		}
		time.Sleep(time.Duration(try) * 10 * time.Millisecond)
	}
	return fmt.Errorf("%s keeps changing while it is read", file.Path)
}

func (t Tree) read(file *File, name string, buffer []byte) error {
	if file.Link {
		target, err := os.Readlink(name)
		file.Hash = sha256.Sum256([]byte(target))
		return err
	}
	opened, err := stamp.OpenFile(name)
	if err != nil {
		return err
	}
	defer opened.Close()
	if memory.IsFile(file.Path) {
		content, err := io.ReadAll(opened)
		content = memory.Without(content, t.Memory)
		file.Hash, file.dropped = sha256.Sum256(content), len(content) == 0
		return err
	}
	hash := sha256.New()
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{opened}, buffer) // the wrapper makes it use the buffer
	hash.Sum(file.Hash[:0])
	return err
}

// Content reads a file of the tree as the fingerprint sees it.
func (t Tree) Content(file File) ([]byte, error) {
	name := filepath.Join(t.Root, file.Path)
	if file.Link {
		target, err := os.Readlink(name)
		return []byte(target), err
	}
	content, err := os.ReadFile(name)
	if memory.IsFile(file.Path) {
		content = memory.Without(content, t.Memory)
	}
	return content, err
}
