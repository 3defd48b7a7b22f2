// Package harness runs the real c4o binary and the real OpenCode hosts under a
// scripted model, in a throw-away home with an emptied environment.
//
// Starting a host is slow, so tests take turns on one process per host. Each
// gets an empty c4o installation and a project of its own:
//
//	harness.OnBoth(t, func(t *testing.T, w *harness.World) {
//		w.Install("p", harness.Files{"commands/hi.md": "Greet $ARGUMENTS."})
//		turn := w.Session().Type("/p:hi Ada", harness.Bash("echo hello"))
//		harness.Contains(t, turn.First().Text(), "Greet Ada.")
//		harness.Contains(t, turn.Result(0), "hello")
//	})
package harness

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// Patience bounds every wait. It is generous because it is only spent on a failure.
const Patience = 60 * time.Second

// scratch holds all that outlives a single test.
var scratch string

// Main is the TestMain of a package that uses the harness.
func Main(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == mcpArgument {
		os.Exit(serveMCPOnStdio(os.Args[2:]))
	}
	var err error
	if scratch, err = tempDir("", "c4o-e2e-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	for _, host := range Hosts {
		if host.shared != nil {
			host.shared.close()
		}
	}
	removeAll(scratch)
	os.Exit(code)
}

// OnBoth runs the scenario as the parallel subtests "v2" and "v1".
func OnBoth(t *testing.T, scenario func(*testing.T, *World)) {
	for _, host := range Hosts {
		On(t, host, scenario)
	}
}

// On runs the scenario as a subtest named after the host.
func On(t *testing.T, host *Host, scenario func(*testing.T, *World)) {
	t.Run(host.Name, func(t *testing.T) {
		t.Parallel()
		scenario(t, Shared(t, host))
	})
}

// OnBothAlone is OnBoth with a home and a host process that nothing else uses,
// for scenarios that set the host's environment or global config, or stop it.
func OnBothAlone(t *testing.T, scenario func(*testing.T, *World)) {
	for _, host := range Hosts {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			scenario(t, Alone(t, host))
		})
	}
}

// Eventually waits for a condition and fails the test if it never holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !within(Patience/2, holds) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func within(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Contains reports each part that is missing from the text.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, shorten(text, 1500))
		}
	}
}

// Lacks reports each part that is in the text.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("do not want %q in:\n%s", part, text[max(0, at-200):min(len(text), at+len(part)+200)])
		}
	}
}

// Missing skips a test that lacks a program or a download, except in CI, where a skip would go unseen.
func Missing(t testing.TB, err error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	t.Skip(err)
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:limit/3] + " [...] " + text[len(text)-limit*2/3:]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
