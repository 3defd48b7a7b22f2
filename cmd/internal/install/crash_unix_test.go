//go:build unix

package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"c4o/cmd/internal/state"
)

const childVariable = "C4O_TEST_CHILD"

func TestMain(m *testing.M) {
	os.Setenv("C4O_KEYRING", "off")
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	if err := runChild(os.Args[1], os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runChild runs one verb in a process of its own, with a fault: "kill=N" dies
// before write N, and "space=N" can write no file past N bytes.
func runChild(dir, scope, fault string, words []string) error {
	in := installerAt(dir)
	in.Scope = scope
	kind, text, _ := strings.Cut(fault, "=")
	limit, _ := strconv.ParseUint(text, 10, 64)
	var steps atomic.Uint64
	in.beforeStep = func() error {
		switch step := steps.Add(1); {
		case kind == "kill" && step == limit:
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		case kind == "space": // set here, so that git can still write its temporary files
			return unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: limit, Max: limit})
		}
		return nil
	}
	return in.do(context.Background(), words)
}

func (in *Installer) do(ctx context.Context, words []string) (err error) {
	switch words[0] {
	case "install":
		_, err = in.Install(ctx, Request{Source: words[1], Plugins: words[2:]})
	case "update":
		_, err = in.Update(ctx, nil)
	case "uninstall":
		_, err = in.Uninstall(ctx, words[1:], false)
	}
	return err
}

func (in *Installer) child(t *testing.T, fault string, words []string) (killed bool, err error) {
	command := exec.CommandContext(t.Context(), os.Args[0], append([]string{filepath.Dir(in.Directory), in.Scope, fault}, words...)...)
	command.Env = append(os.Environ(), childVariable+"=1")
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, output)
	}
	return command.ProcessState.ExitCode() == -1, err
}

// scenario is one change from a known installation.
type scenario struct {
	name, scope string
	installed   bool // p0 and p1, in their first edition
	words       []string
	old, new    string
}

func eachScenario(t *testing.T, test func(t *testing.T, s scenario, fresh func() *Installer)) {
	market := newMarket(t, 2)
	url := commitAll(t, market)
	const first, second = "p0=first p1=first", "p0=second p1=second"
	for _, s := range []scenario{
		{"first install", state.UserScope, false, []string{"install", url, "p0", "p1"}, "", first},
		{"project install", state.ProjectScope, false, []string{"install", url, "p0", "p1"}, "", first},
		{"update", state.UserScope, true, []string{"update"}, first, second},
		{"project update", state.ProjectScope, true, []string{"update"}, first, second},
		{"last uninstall", state.UserScope, true, []string{"uninstall", "p0", "p1"}, first, ""},
	} {
		t.Run(s.name, func(t *testing.T) {
			test(t, s, func() *Installer {
				in := newInstaller(t)
				in.Scope = s.scope
				if !s.installed {
					return in
				}
				own := newMarket(t, 2)
				in.mustInstall(t, commitAll(t, own))
				write(t, filepath.Join(own, "p0/commands/go.md"), "---\ndescription: second\n---\n")
				write(t, filepath.Join(own, "p1/commands/go.md"), "---\ndescription: second\n---\n")
				commitAll(t, own)
				return in
			})
		})
	}
}

// mustRecover runs the verb again, which must end where an undisturbed run does.
func (s scenario) mustRecover(t *testing.T, in *Installer, fault string) {
	t.Helper()
	err := in.do(t.Context(), s.words)
	if _, done := errors.AsType[notInstalledError](err); !done {
		must(t, err)
	}
	if got := in.running(t); got != s.new || len(in.active(t).Notices) > 0 {
		t.Fatalf("%s, then again: %q with %q, want %q", fault, got, in.active(t).Notices, s.new)
	}
	if _, err := os.Stat(in.Paths.Host); s.new == "" && err == nil {
		t.Fatalf("%s, then again: OpenCode's config folder is still there", fault)
	}
}

func TestS5_AKillAtEveryWriteLeavesTheOldOrTheNew(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario, fresh func() *Installer) {
		seen := map[string]bool{}
		for step := 1; ; step++ {
			in, fault := fresh(), fmt.Sprint("kill=", step)
			killed, err := in.child(t, fault, s.words)
			if !killed {
				must(t, err)
				break
			}
			got := in.running(t)
			if seen[got] = true; got != s.old && got != s.new {
				t.Fatalf("%s left %q", fault, got)
			}
			s.mustRecover(t, in, fault)
			_ = os.Remove(in.Paths.Binary()) // the copies add up
		}
		if len(seen) != 2 {
			t.Errorf("the kills should fall on both sides of the change, and left only %v", seen)
		}
	})
}

func TestS5_AFullDiskLeavesTheOldOrTheNew(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario, fresh func() *Installer) {
		failures := 0
		for _, space := range []int{0, 200, 700, 1500, 20_000, 1 << 20} {
			in, fault := fresh(), fmt.Sprint("space=", space)
			want := s.new
			if _, err := in.child(t, fault, s.words); err != nil {
				if failures++; !strings.Contains(err.Error(), "file too large") || !strings.Contains(err.Error(), "unchanged") {
					t.Errorf("%s: %v", fault, err)
				}
				want = s.old
			}
			if got := in.running(t); got != want {
				t.Fatalf("%s left %q, want %q", fault, got, want)
			}
			if left, _ := os.ReadDir(in.Directory); want == "" && len(left) > 0 {
				t.Errorf("%s left %v in the project", fault, left)
			}
			s.mustRecover(t, in, fault)
			_ = os.Remove(in.Paths.Binary())
		}
		if failures == 0 {
			t.Error("no run met the full disk")
		}
	})
}

func TestS5_SixteenConcurrentRunsAllTakeEffect(t *testing.T) {
	url := commitAll(t, newMarket(t, 16))
	for _, scope := range []string{state.UserScope, state.ProjectScope} {
		in := newInstaller(t)
		in.Scope = scope
		failures := make([]error, 16)
		var runs sync.WaitGroup
		for i := range failures {
			runs.Go(func() { _, failures[i] = in.child(t, "none", []string{"install", url, fmt.Sprint("p", i)}) })
		}
		runs.Wait()
		must(t, errors.Join(failures...))
		if got := in.running(t); strings.Count(got, "=first") != 16 || len(in.active(t).Notices) > 0 {
			t.Errorf("%s scope has %q with %q", scope, got, in.active(t).Notices)
		}
		if scope == state.ProjectScope {
			_, err := in.Sync(t.Context(), true)
			must(t, err)
		}
	}
}
