//go:build unix

package fingerprint

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"c4o/cmd/internal/longrun/stamp"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.DevNull} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

const commit = "git -c user.name=test -c user.email=test@example.invalid commit -q -m change"

func sh(t *testing.T, dir, script string) {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func frozen(t *testing.T, root string) Tree {
	t.Helper()
	source, err := Freeze(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	return Tree{Root: root, Source: source, Cache: filepath.Join(t.TempDir(), "hashes")}
}

func take(t *testing.T, tree Tree) *Manifest {
	t.Helper()
	manifest, err := tree.Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return manifest
}

func TestWhatCountsAsAChange(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	sh(t, root, `git init -q; mkdir out sub; echo a > a; echo o > out/tracked; ln -s a link; printf '*.log\n.env\n' > .gitignore; echo early >> .git/info/exclude
		(cd sub; git init -q; echo s > s; echo junk > .gitignore; git add -A; `+commit+`); git add -A 2>/dev/null; `+commit)
	tree := frozen(t, root)
	tree.Include, tree.Outputs = []string{".env"}, []string{"out"}
	before := take(t, tree)
	for _, step := range [][2]string{
		{"echo b > a", "a"},
		{"git add -A; " + commit + "; touch a", ""},
		{"git update-index --assume-unchanged a; echo c > a", "a"},
		{"chmod +x a", "a"},
		{"ln -sf missing link", "link"},
		{"touch x.log early out/new sub/junk; mkfifo pipe; mkdir empty", ""},
		{"echo late >> .git/info/exclude; touch late", "late"},
		{"touch .env", ".env"},
		{"echo p > out/tracked", "out/tracked"},
		{"echo t > sub/s; touch sub/new", "sub/new sub/s"},
		{"touch 'é\n-'", "é\n-"},
		{"rm a; mkdir a; touch a/b", "a a/b"},
		{"rm -r a; mkfifo a", "a/b"},
	} {
		sh(t, root, step[0])
		after := take(t, tree)
		if got := strings.Join(before.Changed(after, nil), " "); got != step[1] || (got == "") != (before.Fingerprint == after.Fingerprint) {
			t.Errorf("%s: changed %q, want %q", step[0], got, step[1])
		}
		before = after
	}
}

func TestOneSourceHasOneFingerprintWithOrWithoutGit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const files = "mkdir a; echo 1 > a/b; echo 2 > a.b; echo 3 > a0"
	sh(t, dir, "mkdir plain repo; (cd plain; "+files+"); cd repo; git init -q; "+files+"; git add -A; "+commit+"; git worktree add -q ../linked")
	// The value is part of the stored format.
	const want = "b9017e4b0f4259eb5f949ab0415e32548d311d80f1183956f9489667a9931e25"
	for _, name := range []string{"plain", "repo", "linked"} {
		if got := take(t, frozen(t, filepath.Join(dir, name))).Fingerprint; got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestTheCacheServesOnlyAnUnchangedStamp(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	sh(t, root, "echo a > a; touch -t 200101010000 a")
	tree := frozen(t, root)
	fresh := take(t, tree)
	// A hash that no content has shows where an answer came from.
	planted := []File{fresh.Files[0]}
	planted[0].cached, planted[0].Hash = true, [32]byte{1}
	writeCache(tree.Cache, planted)
	if take(t, tree).Files[0].Hash != planted[0].Hash {
		t.Fatal("the cache was not used")
	}
	for now := planted[0].stamp; now.Changed == planted[0].stamp.Changed; now, _ = stamp.Of(filepath.Join(root, "a")) {
		sh(t, root, "echo b > a; touch -t 200101010000 a")
	}
	if hash := take(t, tree).Files[0].Hash; hash == planted[0].Hash || hash == fresh.Files[0].Hash {
		t.Error("a same-size edit with its time restored went unseen")
	}
}

func TestARecentOrFutureFileIsNeverCached(t *testing.T) {
	now := time.Now()
	ago := func(age time.Duration) int64 { return now.Add(-age).UnixNano() }
	for given, want := range map[stamp.Stamp]bool{
		{Modified: ago(time.Hour), Changed: ago(4 * time.Second)}: true,
		{Modified: ago(time.Hour), Changed: ago(2 * time.Second)}: false,
		{Modified: ago(-time.Hour), Changed: ago(time.Hour)}:      false,
		{Modified: ago(time.Hour)}:                                false,
	} {
		if settled(given, now) != want {
			t.Errorf("%+v: want %t", given, want)
		}
	}
}

func TestAnUnreadableFileIsAnError(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	root := t.TempDir()
	sh(t, root, "touch secret; chmod 0 secret")
	if _, err := frozen(t, root).Take(t.Context()); err == nil || !strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	var seed bytes.Buffer
	_ = (&Manifest{Files: []File{{Path: "a", Executable: true}, {Path: "b", Link: true}}}).Encode(&seed)
	f.Add(seed.Bytes())
	f.Add(bytes.Replace(seed.Bytes(), []byte("bl"), []byte("bx"), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		if decoded, err := Decode(data); err == nil && newManifest(decoded.Files).Fingerprint != decoded.Fingerprint {
			t.Errorf("%q is not what its files encode to", data)
		}
	})
}
