// Package project finds the project that a folder is in, and reads and edits
// its c4o.json and c4o.lock. Nothing here grants consent: that is in package state.
package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/state"
)

// The files at a project's root.
const (
	ManifestName = "c4o.json"
	LockName     = "c4o.lock"
)

// Place is a folder that is, or could be, a project's root.
type Place struct {
	Root     string // resolved
	Family   string // the same for this folder in each worktree; "" outside git
	Manifest bool   // it has a c4o.json

	top, linked bool // of a git checkout; inside a linked worktree
}

// Places is a folder and each folder above it, nearest first.
type Places []Place

// Around returns the places of a folder.
func Around(directory string) Places {
	dir, err := filepath.Abs(directory)
	if err != nil { // the working folder is gone
		return Places{{Root: directory}}
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	var places Places
	for inner := 0; dir != ""; dir = parent(dir) {
		info, err := os.Stat(filepath.Join(dir, ManifestName))
		places = append(places, Place{Root: dir, Manifest: err == nil && info.Mode().IsRegular()})
		repository, linked := repositoryOf(dir)
		if repository == "" {
			continue
		}
		places[len(places)-1].top = true
		for ; inner < len(places); inner++ {
			places[inner].Family = repository + strings.TrimPrefix(places[inner].Root, dir)
			places[inner].linked = linked
		}
	}
	return places
}

func parent(dir string) string {
	if above := filepath.Dir(dir); above != dir {
		return above
	}
	return ""
}

// repositoryOf returns the git folder that all worktrees of a checkout share,
// or "" if dir is not the top of one. Reading git's files is cheaper than
// starting git, and runs none of the repository's configuration.
func repositoryOf(dir string) (common string, linked bool) {
	dotGit := filepath.Join(dir, ".git")
	info, err := os.Stat(dotGit)
	if err != nil {
		return "", false
	}
	if info.IsDir() {
		return dotGit, false
	}
	private := pointer(dotGit, "gitdir:")
	if private == "" {
		return "", false
	}
	// Without the pointer back, any folder could claim to be a worktree.
	if pointer(filepath.Join(private, "gitdir"), "") != dotGit {
		return dotGit, false
	}
	return pointer(filepath.Join(private, "commondir"), ""), true
}

// pointer resolves the path that one of git's small files holds.
func pointer(file, prefix string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(file)
	target := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	resolved, _ := filepath.EvalSymlinks(target)
	return resolved
}

// Nearest returns the nearest place that has a c4o.json.
func (places Places) Nearest() (Place, bool) {
	for _, place := range places {
		if place.Manifest {
			return place, true
		}
	}
	return Place{}, false
}

// At returns the place with that root, which must be one of them.
func (places Places) At(root string) Place {
	return places[slices.IndexFunc(places, func(place Place) bool { return place.Root == root })]
}

// Target is where a project-scope install goes: the nearest c4o.json in this
// checkout, else the checkout's top, else the folder itself.
func (places Places) Target() Place {
	for _, place := range places {
		if place.Manifest || place.top {
			return place
		}
	}
	return places[0]
}

// Accepted returns the nearest project in which the user has installed, or nil.
// A nearer c4o.json that nobody accepted hides nothing, so a pull cannot lift a guard.
func (places Places) Accepted(installed *state.State) *state.Scope {
	for _, place := range places {
		if scope := place.Accepted(installed); scope != nil {
			return scope
		}
	}
	return nil
}

// Accepted returns what the user accepted here, or else in another worktree of
// the same repository, or nil. It holds even while c4o.json is gone, so that a
// checkout or a "git stash -u" cannot lift a guard (S-7).
func (place Place) Accepted(installed *state.State) *state.Scope {
	var inherited *state.Scope
	for _, scope := range installed.Projects {
		switch {
		case scope.Root == place.Root:
			return scope
		case place.Family == "" || scope.Family != place.Family:
		case inherited == nil || inMainWorktree(scope):
			inherited = scope
		}
	}
	// A linked worktree lacks c4o.json until that file is committed.
	if inherited == nil || !place.Manifest && !place.linked {
		return nil
	}
	here := inherited.Clone()
	here.Root, here.Inherited = place.Root, true
	for i, marketplace := range here.Marketplaces {
		if marketplace.Origin.Kind == state.Folder && filepath.IsLocal(marketplace.Declared) && place.Manifest {
			here.Marketplaces[i].Origin.Location = filepath.Join(place.Root, marketplace.Declared)
		}
	}
	return here
}

func inMainWorktree(scope *state.Scope) bool {
	return strings.Replace(scope.Family, string(filepath.Separator)+".git", "", 1) == scope.Root
}
