package e2e

import (
	"path/filepath"
	"runtime"
	"testing"

	. "c4o/e2e/harness"
)

// cloneOfThisTree clones a repository of the working tree, so that uncommitted work is tested too.
func cloneOfThisTree(t *testing.T, w *World) *World {
	w.ShareGoCaches()
	origin := w.NewProject()
	origin.Exec("git", "--work-tree", Checkout(t), "add", "-A")
	origin.Sh("git commit -qm c4o")
	clone := w.In(filepath.Join(w.Dir, "clone"))
	w.Exec("git", "clone", "-q", "file://"+origin.Project, clone.Project)
	return clone
}

// worksWithoutTheCheckout deletes the clone, then installs the example from git with the given c4o.
func worksWithoutTheCheckout(t *testing.T, w, clone *World, c4o string) {
	market := w.NewProject()
	market.Exec("cp", "-R", clone.Path("docs/example")+"/.", ".")
	market.Sh("git add -A && git commit -qm example")
	w.Exec("rm", "-rf", clone.Project)

	w.Exec(c4o, "install", "file://"+market.Project, "--yes")
	root := installed(t, w, c4o)["git-kit"].Root
	w.Exec("rm", "-rf", market.Project, c4o)
	useExample(t, w, root)
}

func TestInstalledFromAReleaseArchive(t *testing.T) {
	w := Alone(t, V2)
	clone := cloneOfThisTree(t, w)
	dist := w.In(filepath.Join(w.Dir, "dist"))
	clone.Exec("go", "run", "./cmd/internal/release", "-version", "1.2.3", "-targets", runtime.GOOS+"/"+runtime.GOARCH, "-out", dist.Project)
	c4o := dist.Path(dist.Sh(`tar -xzf *.tar.gz && printf %s "$(find . -type f -name c4o -perm -u+x)"`))
	Contains(t, w.Exec(c4o, "--version"), "1.2.3")
	worksWithoutTheCheckout(t, w, clone, c4o)
}

func TestInstalledFromAClone(t *testing.T) {
	w := Alone(t, V1)
	clone := cloneOfThisTree(t, w)
	w.Setenv("GOBIN", filepath.Join(w.Dir, "bin"))
	clone.Exec("go", "install", "-buildvcs=true", "./cmd/c4o") // the default, unless GOFLAGS says otherwise
	c4o := filepath.Join(w.Dir, "bin", "c4o")
	Contains(t, w.Exec(c4o, "--version"), clone.Sh("git rev-parse HEAD")[:12])
	worksWithoutTheCheckout(t, w, clone, c4o)
}
