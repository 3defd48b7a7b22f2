package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Host is one major version of OpenCode.
type Host struct {
	Name    string // "v1" or "v2"
	npmSpec string
	dialect dialect

	turn   sync.Mutex // held by the test that is using shared
	shared *machine
}

// The hosts under test.
var (
	V1    = &Host{Name: "v1", npmSpec: "opencode-ai@1.19.5", dialect: v1{}}
	V2    = &Host{Name: "v2", npmSpec: "@opencode/cli@2.2.5", dialect: v2{}}
	Hosts = []*Host{V2, V1}
)

// Claude returns the path of Claude Code, the benchmarks' peer.
func Claude(t testing.TB) string {
	return npmProgram(t, "@anthropic-ai/claude-code@2.1.358", "claude")
}

// Gopls returns the folder that holds a real gopls.
func Gopls(t testing.TB) string {
	const module = "golang.org/x/tools/gopls@v0.23.0"
	return cached(t, module, func(dir string) *exec.Cmd {
		cmd := exec.Command("go", "install", module)
		cmd.Env = append(os.Environ(), "GOBIN="+dir)
		return cmd
	})
}

func npmProgram(t testing.TB, spec, name string) string {
	dir := cached(t, spec, func(dir string) *exec.Cmd {
		return exec.Command("npm", "install", "--no-audit", "--no-fund", "--prefix", dir, spec)
	})
	return filepath.Join(dir, "node_modules", ".bin", name)
}

// cached returns a folder in the user's cache, which install fills on first use.
func cached(t testing.TB, spec string, install func(dir string) *exec.Cmd) string {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the hosts")
	}
	cache, err := os.UserCacheDir()
	must(t, err)
	name := strings.NewReplacer("/", "-", "@", "-").Replace(strings.TrimPrefix(spec, "@"))
	dir := filepath.Join(cache, "c4o-e2e", name)
	must(t, os.MkdirAll(filepath.Dir(dir), 0o755))
	lock := flock.New(dir + ".lock")
	must(t, lock.Lock())
	defer lock.Unlock() //nolint:errcheck // closing the process unlocks it too
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	partial := dir + ".partial"
	removeAll(partial)
	must(t, os.Mkdir(partial, 0o755))
	if out, err := install(partial).CombinedOutput(); err != nil {
		Missing(t, fmt.Errorf("cannot install %s: %w\n%s", spec, err, out))
	}
	must(t, os.Rename(partial, dir))
	return dir
}

var buildBinary = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(scratch, "bin", "c4o")
	build := exec.Command("go", "build", "-o", binary, "c4o/cmd/c4o")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build c4o: %w\n%s", err, out)
	}
	return binary, nil
})

// Binary returns the path of c4o, built once from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := buildBinary()
	must(t, err)
	return binary
}

// Checkout returns the root of the repository.
func Checkout(t testing.TB) string { return filepath.Dir(goEnv(t, "GOMOD")) }

func goEnv(t testing.TB, name string) string {
	out, err := exec.Command("go", "env", name).Output()
	must(t, err)
	return strings.TrimSpace(string(out))
}
