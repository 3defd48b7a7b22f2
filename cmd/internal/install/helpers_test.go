package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/paths"
	"c4o/spec"
)

// agreeable accepts every plan, and can act while a plan waits for its answer.
type agreeable struct{ onAccept func(*Plan) error }

func (agreeable) Pick(string, []spec.Entry, []string) ([]string, error) {
	return nil, errors.New("nobody to ask")
}
func (agreeable) Option(string, spec.Option) (string, error) { return "", nil }
func (agreeable) Progress(string)                            {}
func (a agreeable) Accept(plan *Plan) error {
	if a.onAccept == nil {
		return nil
	}
	return a.onAccept(plan)
}

// installerAt keeps everything under one folder, and works in its subfolder "project".
func installerAt(dir string) *Installer {
	in := func(name string) string { return filepath.Join(dir, name) }
	return &Installer{
		Paths:     paths.Paths{Config: in("config"), Data: in("data"), State: in("state"), Cache: in("cache"), Host: in("opencode")},
		Directory: in("project"), User: agreeable{},
	}
}

func newInstaller(t testing.TB) *Installer {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Mkdir(filepath.Join(dir, "project"), 0o700))
	return installerAt(dir)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, file, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(text), 0o600))
}

// newMarket makes the marketplace "m" of the plugins p0, p1, ..., each with a command, a skill and a restricted agent.
func newMarket(t testing.TB, count int) string {
	t.Helper()
	dir := t.TempDir()
	var entries []string
	for i := range count {
		name := fmt.Sprint("p", i)
		entries = append(entries, fmt.Sprintf(`{"name": %q, "source": "./%s"}`, name, name))
		write(t, filepath.Join(dir, name, "commands", "go.md"), "---\ndescription: first\n---\nGo.\n")
		write(t, filepath.Join(dir, name, "skills", "know", "SKILL.md"), "---\ndescription: Knows\n---\nKnow.\n")
		write(t, filepath.Join(dir, name, "agents", "look.md"), "---\nname: look\ndescription: Looks\ntools: Read\n---\nLook.\n")
	}
	write(t, filepath.Join(dir, spec.MarketplaceFile), `{"name": "m", "owner": {"name": "test"}, "plugins": [`+strings.Join(entries, ",\n")+`]}`)
	return dir
}

// commitAll commits a folder and returns its git URL.
func commitAll(t testing.TB, dir string) string {
	t.Helper()
	for _, command := range []string{"init -q", "add -A", "-c user.name=test -c user.email=test@example.invalid commit -qm change"} {
		git := exec.Command("git", strings.Fields(command)...)
		git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", command, err, output)
		}
	}
	return "file://" + filepath.ToSlash(dir)
}

func (in *Installer) mustInstall(t testing.TB, source string, plugins ...string) *Plan {
	t.Helper()
	plan, err := in.Install(t.Context(), Request{Source: source, Plugins: plugins, All: len(plugins) == 0})
	must(t, err)
	return plan
}

func (in *Installer) active(t testing.TB) *generate.Active {
	t.Helper()
	active, err := generate.Load(in.Paths, in.Directory)
	must(t, err)
	return active
}

// running describes what a host would load, as "p0=first p1=second", and checks that it could.
func (in *Installer) running(t testing.TB) string {
	t.Helper()
	var plugins []string
	for _, plugin := range in.active(t).Plugins {
		for _, file := range []string{filepath.Join(plugin.Root, plugin.Skills[0].File), in.Paths.Shim(), in.Paths.Binary()} {
			_, err := os.Stat(file)
			must(t, err)
		}
		plugins = append(plugins, plugin.Name+"="+plugin.Skills[0].Description)
	}
	return strings.Join(plugins, " ")
}
