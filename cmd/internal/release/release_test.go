package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestNativeArchive(t *testing.T) {
	if testing.Short() {
		t.Skip("builds c4o")
	}
	out, unpacked := t.TempDir(), t.TempDir()
	if err := (release{source: "../../..", out: out, version: "v1.2.3"}).run([]string{runtime.GOOS + "/" + runtime.GOARCH}); err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprintf("c4o_1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	read := func(path ...string) []byte { return must(os.ReadFile(filepath.Join(path...))) }
	if got, want := string(read(out, "checksums.txt")), fmt.Sprintf("%x  %s\n", sha256.Sum256(read(out, name)), name); got != want {
		t.Errorf("checksums.txt is %q, want %q", got, want)
	}
	must(exec.Command("tar", "-xzf", filepath.Join(out, name), "-C", unpacked).Output())
	program := filepath.Join(unpacked, "c4o")
	if got := string(must(exec.Command(program, "--version").Output())); got != "c4o version 1.2.3\n" {
		t.Errorf("--version prints %q", got)
	}
	if info := must(buildinfo.ReadFile(program)).String(); !strings.Contains(info, "CGO_ENABLED=0") || strings.Contains(info, "md2man") {
		t.Errorf("the program is not static, or holds the man page library:\n%s", info)
	}
	for name, want := range map[string]string{
		"LICENSE": "MIT", "README.md": "c4o", "man/man1/c4o.1": "c4o 1.2.3", "man/man1/c4o-config-set.1": "dry-run",
		"completions/c4o.bash": "__start_c4o", "completions/_c4o": "#compdef c4o", "completions/c4o.fish": "complete -c c4o", "completions/c4o.ps1": "Register-ArgumentCompleter",
	} {
		if !bytes.Contains(read(unpacked, name), []byte(want)) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}

func TestZipHoldsItsFiles(t *testing.T) {
	data := must(zipped([]file{{"c4o.exe", 0o755, []byte("program")}, {"man/page", 0o644, []byte("text")}}, time.Unix(zipEpoch, 0)))
	if got := must(fs.ReadFile(must(zip.NewReader(bytes.NewReader(data), int64(len(data)))), "man/page")); string(got) != "text" {
		t.Errorf("got %q", got)
	}
}

func TestVersionComesFromGit(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	r := release{source: t.TempDir()}
	commit := func() {
		r.git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--allow-empty", "-m", "change")
	}
	expect := func(prefix string) {
		t.Helper()
		if got := r.versionFromGit() + "$"; !strings.HasPrefix(got, prefix) {
			t.Errorf("got %s, want %s", got, prefix)
		}
	}
	r.git("init")
	expect("0.0.0-devel$")
	commit()
	expect("0.0.0-" + r.git("rev-parse", "HEAD")[:12] + "$")
	r.git("tag", "v1.2.0")
	expect("v1.2.0$")
	commit()
	expect("v1.2.0-1-g")
}
