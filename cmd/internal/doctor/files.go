package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/hostdir"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/cmd/internal/version"
)

const repair = "Run 'c4o install'."

// Shim checks the file that OpenCode loads.
func Shim(p paths.Paths) []Finding {
	found := findings{check: "shim"}
	switch shim, err := hostdir.Shim(p); {
	case err != nil:
		found.add(Unknown, "Make it readable.", "%v", err)
	case shim == hostdir.ShimMissing:
		found.add(Problem, repair, "%s is missing, so OpenCode loads no plugin", p.Shim())
	case shim == hostdir.ShimStale:
		found.add(Warning, repair, "%s was written by another c4o", p.Shim())
	case shim == hostdir.ShimEdited:
		found.add(Warning, "Move it out of that folder, then run 'c4o install'.", "%s has been edited, so c4o no longer updates it", p.Shim())
	}
	return found.orOK("%s is current", p.Shim())
}

// Binary checks the private copy of c4o that the shim starts.
func Binary(p paths.Paths) []Finding {
	found := findings{check: "binary"}
	if _, err := exec.LookPath(p.Binary()); err != nil {
		found.add(Problem, repair, "%s is missing or cannot be run, so OpenCode loads no plugin", p.Binary())
	} else if !generate.BinaryCurrent(p) {
		found.add(Warning, repair, "%s is not this build of c4o (%s)", p.Binary(), version.String())
	}
	return found.orOK("%s is c4o %s", p.Binary(), version.String())
}

// Store checks the files of every installed plugin and marketplace, in every project.
func Store(p paths.Paths, installed *state.State) []Finding {
	found := findings{check: "store"}
	for _, scope := range installed.Scopes() {
		results := make([][]Finding, len(scope.Plugins))
		generate.Parallel(len(results), func(i int) { results[i] = Copy(p, scope, &scope.Plugins[i]) })
		found.list = append(found.list, slices.Concat(results...)...)
		for _, marketplace := range scope.Marketplaces {
			if marketplace.Hash == "" || marketplace.Origin.Kind == state.Builtin {
				continue
			}
			if _, err := store.Open(p).Unpack(marketplace.Hash); err != nil {
				found.add(Warning, fmt.Sprintf("Run 'c4o marketplace update %s'%s.", marketplace.Name, where(scope)),
					"the copy of the marketplace %s cannot be read: %v", marketplace.Name, err)
			}
		}
	}
	return found.orOK("every stored file is as it was installed")
}

func where(scope *state.Scope) string {
	if scope.Root == "" {
		return ""
	}
	return " in " + scope.Root
}

// Copy names the missing and edited files of one installed plugin. It finds nothing if all is well.
func Copy(p paths.Paths, scope *state.Scope, plugin *state.Plugin) []Finding {
	found := findings{check: "store", plugin: plugin.Name}
	if plugin.InPlace() {
		if _, err := os.Stat(scope.Folder(plugin)); err != nil {
			found.add(Problem, fmt.Sprintf("Bring the folder back, or run 'c4o uninstall %s'.", plugin.Name), "its folder %s is gone", scope.Folder(plugin))
		}
		return found.list
	}
	root, fix := store.Open(p).Root(plugin.Hash), fmt.Sprintf("Run 'c4o install'%s.", where(scope))
	damage, err := store.Open(p).Verify(plugin.Hash)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !store.Open(p).Has(plugin.Hash):
		found.add(Problem, fix, "its copy %s is gone", root)
	case err != nil:
		found.add(Unknown, fix, "its copy cannot be verified: %v", err)
	}
	files := map[store.State][]string{}
	for _, file := range damage {
		files[file.State] = append(files[file.State], file.Path)
	}
	for _, how := range slices.Sorted(maps.Keys(files)) {
		found.add(Problem, fix+map[store.State]string{store.Edited: " It keeps your edit apart."}[how], "%s in %s: %s", how, root, generate.Few(files[how]))
	}
	return found.list
}
