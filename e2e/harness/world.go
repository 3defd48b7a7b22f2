package harness

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// World is what one test sees: a home, a git project, a host and its model.
// The host opens the project on first use, so install and configure before that.
type World struct {
	Host    *Host
	Model   *Model
	Home    string
	Project string
	Dir     string // a scratch folder outside both

	t       testing.TB
	machine *machine
}

// Shared waits for its turn on the host's long-lived process.
func Shared(t testing.TB, host *Host) *World {
	host.turn.Lock()
	t.Cleanup(host.turn.Unlock)
	if host.shared == nil {
		host.shared = newMachine(t, host)
	}
	m := host.shared
	t.Cleanup(func() {
		// A failed test may leave the host in any state, which must not fail the next.
		if t.Failed() || (m.server != nil && !m.server.closeProjects()) {
			m.stopServer()
		}
		for _, process := range processesOf(m.home) {
			if m.server == nil || process.PID != m.server.cmd.Process.Pid {
				process.Kill()
			}
		}
		m.forgetC4O()
		m.model.reset()
	})
	return newWorld(t, m)
}

// Alone makes a world with a home and a host process of its own.
func Alone(t testing.TB, host *Host) *World {
	m := newMachine(t, host)
	t.Cleanup(m.close)
	return newWorld(t, m)
}

func newWorld(t testing.TB, m *machine) *World {
	dir, err := tempDir(m.root, "t")
	must(t, err)
	w := &World{Host: m.host, Model: m.model, Home: m.home, Dir: dir, t: t, machine: m}
	t.Cleanup(w.explainFailure)
	w.Project = w.NewProject().Project
	return w
}

// NewProject returns the same world seen from another new git repository.
func (w *World) NewProject() *World {
	dir, err := tempDir(w.Dir, "project")
	must(w.t, err)
	other := w.In(dir)
	// The hosts tell projects apart by their first commit.
	other.Sh(`git init -q && git commit -q --allow-empty -m "Start the project" -m "$PWD"`)
	return other
}

// In returns the same world seen from another folder.
func (w *World) In(dir string) *World {
	other := *w
	other.Project = dir
	return &other
}

// With returns the same world reporting to a subtest.
func (w *World) With(t testing.TB) *World {
	other := *w
	other.t = t
	return &other
}

// Setenv sets a variable for all later processes. It needs a world made by Alone.
func (w *World) Setenv(name, value string) {
	if w.machine == w.Host.shared {
		w.t.Fatal("Setenv would outlast this test: use OnBothAlone")
	}
	w.machine.env[name] = value
}

// ShareGoCaches lets the go command work offline in a world made by Alone.
func (w *World) ShareGoCaches() {
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		w.Setenv(name, goEnv(w.t, name))
	}
	w.Setenv("GOPROXY", "off")
	w.Setenv("CGO_ENABLED", "0")
}

// Getenv returns a variable of the world's environment.
func (w *World) Getenv(name string) string { return w.machine.env[name] }

// Command prepares a program to run in the project, with the world's environment.
func (w *World) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 5*Patience)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = w.Project, append(w.machine.environ(), "PWD="+w.Project)
	cmd.SysProcAttr, cmd.WaitDelay = diesWithTests(), 5*time.Second
	return cmd
}

// Exec runs a program that must succeed, and returns its standard output.
func (w *World) Exec(program string, args ...string) string {
	w.t.Helper()
	out, err := w.Command(program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		w.t.Fatalf("%s %s: %v\n%s%s", filepath.Base(program), strings.Join(args, " "), err, out, exit.Stderr)
	}
	must(w.t, err)
	return string(out)
}

// Sh runs a shell script that must succeed.
func (w *World) Sh(script string) string {
	w.t.Helper()
	return w.Exec("sh", "-ec", script)
}

// C4O runs a c4o command that must succeed.
func (w *World) C4O(args ...string) string {
	w.t.Helper()
	return w.Exec(Binary(w.t), args...)
}

// ForgetC4O takes the home back to before c4o was first run.
func (w *World) ForgetC4O() { w.machine.forgetC4O() }

// Plugin writes a plugin folder, with a manifest unless files has one, and returns its path.
func (w *World) Plugin(name string, files Files) string {
	root := filepath.Join(w.Dir, "plugins", name)
	Files{".claude-plugin/plugin.json": JSON(Object{"name": name, "version": "1.0.0"})}.Write(w.t, root)
	files.Write(w.t, root)
	return root
}

// Install writes a plugin folder, installs it for the user and returns its path.
func (w *World) Install(name string, files Files) string {
	w.t.Helper()
	root := w.Plugin(name, files)
	w.C4O("install", root, "--yes")
	return root
}

// Rule is a permission rule of the user's. Tool is named as for Call, or as the host names the action.
type Rule struct{ Tool, Pattern, Effect string }

// Permit writes the user's rules into the project's opencode.json. The last match wins.
func (w *World) Permit(rules ...Rule) {
	w.Write(Files{"opencode.json": w.Host.Permissions(rules...)})
}

// Permissions returns a config file that holds the rules in the host's dialect.
func (h *Host) Permissions(rules ...Rule) string { return h.dialect.permissions(rules) }

// Write puts files in the project.
func (w *World) Write(files Files) {
	w.t.Helper()
	files.Write(w.t, w.Project)
}

// Path makes a path in the project absolute.
func (w *World) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Project, name)
}

// File returns a file's content, or "" if there is none.
func (w *World) File(name string) string {
	content, _ := os.ReadFile(w.Path(name))
	return string(content)
}

// Exists reports whether there is such a file.
func (w *World) Exists(name string) bool {
	_, err := os.Lstat(w.Path(name))
	return err == nil
}

// Processes lists the world's living processes whose command line contains the text.
func (w *World) Processes(text string) []Process {
	if _, err := os.Stat("/proc/self/environ"); err != nil {
		w.t.Skip("listing processes needs /proc")
	}
	return slices.DeleteFunc(processesOf(w.Home), func(p Process) bool { return !strings.Contains(p.Command, text) })
}

func (w *World) explainFailure() {
	if !w.t.Failed() {
		return
	}
	requests := w.Model.Requests()
	for i := max(0, len(requests)-12); i < len(requests); i++ {
		w.t.Logf("request %d: %s", i, requests[i])
	}
	if s := w.machine.server; s != nil {
		w.t.Logf("shown to the user: %q\nhost log:\n%s", s.shownSince(0), shorten(s.log.String(), 4000))
	}
	if log := w.File(filepath.Join(w.Home, ".local/state/c4o/hooks.log")); log != "" {
		w.t.Logf("hook log:\n%s", shorten(log, 2000))
	}
}
