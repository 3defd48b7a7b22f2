package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"c4o/cmd/internal/live"
)

// Grace is how long an unused tree is usually kept. A session that is resumed
// the next day still finds the files that its history names.
const Grace = 7 * 24 * time.Hour

// abandonedAfter is far longer than any run spends on a temporary folder.
const abandonedAfter = time.Hour

// Prune removes the trees and packs that have been out of keep, a list of hashes,
// for at least grace. It spares whatever a running host has loaded. Each notice
// names an edited file that was saved from a removed tree.
func (s Store) Prune(keep []string, grace time.Duration) (notices []string, err error) {
	entries, err := os.ReadDir(s.paths.Store())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	used, err := live.Roots(s.paths)
	if err != nil {
		return nil, err
	}
	for _, hash := range keep {
		used[s.Root(hash)] = true
	}
	seen := map[string]bool{}
	for _, item := range entries {
		name := filepath.Join(s.paths.Store(), item.Name())
		key, _, _ := strings.Cut(item.Name(), ".")
		root := filepath.Join(s.paths.Store(), key)
		switch {
		case key == "" && strings.HasSuffix(name, ".tmp") && age(name) > abandonedAfter:
			err = errors.Join(err, os.RemoveAll(name))
		case len(key) != keyLength || seen[key]:
		case used[root] && strings.HasSuffix(name, unusedSuffix):
			_ = os.Remove(name)
		case !used[root]:
			seen[key] = true
			saved, retireErr := s.retire(root, grace)
			notices, err = append(notices, saved...), errors.Join(err, retireErr)
		}
	}
	return notices, err
}

// age is negative for a file that does not exist.
func age(name string) time.Duration {
	info, err := os.Lstat(name)
	if err != nil {
		return -1
	}
	return max(0, time.Since(info.ModTime()))
}

func (s Store) retire(root string, grace time.Duration) (notices []string, err error) {
	switch unused := age(root + unusedSuffix); {
	case grace > 0 && unused < 0:
		return nil, os.WriteFile(root+unusedSuffix, nil, 0o600)
	case grace > 0 && unused < grace:
		return nil, nil
	}
	damage, err := s.verify(root)
	if errors.Is(err, ErrNewer) {
		return nil, nil
	}
	for _, file := range damage {
		if file.State == Edited {
			kept, err := s.keepEdited(root, file.Path)
			if err != nil {
				return notices, err
			}
			notices = append(notices, fmt.Sprintf("%s had been edited in a plugin copy that is no longer used; it is kept as %s", file.Path, kept))
		}
	}
	// Moving it away first means that a kill never leaves half a tree under its name.
	trash, err := os.MkdirTemp(s.paths.Store(), TempPattern)
	if err != nil {
		return notices, err
	}
	for _, name := range []string{root, root + manifestSuffix, root + packSuffix, root + unusedSuffix} {
		if err := os.Rename(name, filepath.Join(trash, filepath.Base(name))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return notices, err
		}
	}
	return notices, os.RemoveAll(trash)
}
