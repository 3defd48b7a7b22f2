package main

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestRenderOnRecordedCases installs one plugin with a command for each case
// that was recorded on Claude Code.
func TestRenderOnRecordedCases(t *testing.T) {
	home, project, plugin := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "p")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	c4o := func(args ...string) (string, error) {
		command := exec.Command("c4o", args...)
		command.Dir, command.Env = project, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "C4O_KEYRING=off"}
		output, err := command.CombinedOutput()
		return string(output), err
	}
	var cases []struct{ Name, File, Args, Expected, C4O string }
	recorded, err := os.ReadFile("../internal/render/testdata/render-cases.json")
	must(err)
	must(json.Unmarshal(recorded, &cases))
	must(os.MkdirAll(filepath.Join(plugin, "commands"), 0o700))
	for _, c := range cases {
		must(os.WriteFile(filepath.Join(plugin, "commands", c.Name+".md"), []byte(c.File), 0o600))
	}
	if output, err := c4o("install", plugin, "--yes"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, c := range cases {
		if got, err := c4o("render", "--", "p:"+c.Name, c.Args); got != cmp.Or(c.C4O, c.Expected) || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.Name, got, err, cmp.Or(c.C4O, c.Expected))
		}
	}
}
