package store

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"
)

// files reads "-> target" as a link and a leading "#!" as an executable.
type files map[string]string

func (f files) list() (list []File) {
	for name, content := range f {
		file := File{name, Regular, []byte(content)}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			file = File{name, Link, []byte(target)}
		} else if strings.HasPrefix(content, "#!") {
			file.Kind = Executable
		}
		list = append(list, file)
	}
	return list
}

func (f files) tree(t testing.TB) *Tree {
	t.Helper()
	return must(New(f.list()))
}

func (f files) folder(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	check(writeTree(dir, &Tree{files: f.list()}))
	return dir
}

func contents(tree *Tree) files {
	found := files{}
	for _, file := range tree.Files() {
		found[file.Path] = map[bool]string{true: "-> "}[file.Kind == Link] + string(file.Data)
	}
	return found
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

var sample = files{"commands/go.md": "go", "bin/tool": "#!/bin/sh", "skills/a b/SKILL.md": "é\r\n", "docs": "-> skills", "README": "-> commands/go.md"}

// Lock files hold such hashes, so this value must never change.
const sampleHash = "sha256:6720f005b0ff443adfbcb7509d43bc8e734e10d864ea7a3b98e1d6a76e98b1a5"

func TestHashIsTheSameFromEverySource(t *testing.T) {
	noisy := maps.Clone(sample)
	noisy[".git/HEAD"], noisy["skills/.GIT"], noisy["bin/.DS_Store"] = "x", "x", "x"
	noisy["bin/__pycache__/tool.pyc"] = "x"
	dir := noisy.folder(t)
	check(os.Chmod(filepath.Join(dir, "commands/go.md"), 0o400))
	check(os.Mkdir(filepath.Join(dir, "empty"), 0o700))
	for source, tree := range map[string]*Tree{"list": noisy.tree(t), "folder": must(ReadFolder(dir, "")), "fs": must(Read(os.DirFS(dir), "./"))} {
		if tree.Hash() != sampleHash || len(tree.Warnings) > 0 {
			t.Errorf("from a %s: %s, %v", source, tree.Hash(), tree.Warnings)
		}
	}
}

func TestHashSeesEveryDifference(t *testing.T) {
	seen := map[string]bool{}
	for _, list := range [][]File{
		{}, {{"a", Regular, nil}}, {{"b", Regular, nil}}, {{"a", Executable, nil}}, {{"a", Regular, []byte("b")}}, {{"a", Regular, []byte("b\r")}},
		{{"a", Regular, []byte("b")}, {"b", Regular, nil}}, {{"a", Link, []byte("b")}, {"b", Regular, nil}},
	} {
		if hash := must(New(list)).Hash(); seen[hash] {
			t.Errorf("%v has the hash of another tree", list)
		} else {
			seen[hash] = true
		}
	}
}

func TestTreeIsAFileSystem(t *testing.T) {
	tree := sample.tree(t)
	if err := fstest.TestFS(tree, "commands/go.md", "README"); err != nil {
		t.Fatal(err)
	}
	if got := string(must(fs.ReadFile(tree, "docs/a b/SKILL.md"))); got != "é\r\n" {
		t.Errorf("through a link: %q", got)
	}
}

func TestS4_LinksAreKeptReplacedOrLeftOut(t *testing.T) {
	outside := files{"secret": "secret"}.folder(t)
	marketplace := files{
		"common/a.md": "a", "common/back": "-> ../p/own.md", "common/out": "-> ../../secret", "common/again": "-> ../common",
		"p/own.md": "own", "p/in": "-> own.md", "p/sub/roundabout": "-> ../../p/in", "p/file": "-> ../common/a.md", "p/dir": "-> ../common",
		"p/up": "-> ../../" + filepath.Base(outside) + "/secret", "p/absolute": "-> " + outside + "/secret",
		"p/git": "-> ../.git/config", ".git/config": "token", "p/dangling": "-> nothing", "p/loop": "-> loop",
		"p/here": "-> .", "p/climb": "-> here/../..",
	}
	want := files{
		"own.md": "own", "in": "-> own.md", "sub/roundabout": "-> ../own.md", "file": "a", "dir/a.md": "a", "dir/back": "-> ../own.md", "here": "-> .",
	}
	for source, tree := range map[string]*Tree{"folder": must(ReadFolder(marketplace.folder(t), "p")), "tree": must(Read(marketplace.tree(t), "p"))} {
		if got := contents(tree); !maps.Equal(got, want) {
			t.Errorf("from a %s: %v", source, got)
		}
		for _, name := range []string{"up", "absolute", "git", "dangling", "loop", "climb", "dir/again"} {
			if !strings.Contains(fmt.Sprint(tree.Warnings), name+" is left out") {
				t.Errorf("from a %s: no warning for %s in %v", source, name, tree.Warnings)
			}
		}
	}
}

func TestS4_PluginFolderCannotBeOutside(t *testing.T) {
	outside := files{"secret": "secret"}.folder(t)
	dir := files{"link": "-> " + outside, "file": "x", ".git/config": "x"}.folder(t)
	for _, name := range []string{"..", "../" + filepath.Base(outside), outside, "link", "file", ".git", "absent"} {
		if tree, err := ReadFolder(dir, name); err == nil {
			t.Errorf("%s gave %v", name, contents(tree))
		}
	}
}

// Whatever a list of files holds, everything stored from it resolves to a place inside its root.
func TestS4_NoListOfFilesLeadsOut(t *testing.T) {
	part := rapid.SampledFrom([]string{"a", "b", "c", "..", ".", "", ".git"})
	path := rapid.Map(rapid.SliceOfN(part, 1, 3), func(parts []string) string { return strings.Join(parts, "/") })
	content := rapid.OneOf(rapid.Just("text"), rapid.Map(path, func(target string) string { return "-> " + target }))
	s := newStore(t)
	rapid.Check(t, func(t *rapid.T) {
		tree := must(New(files(rapid.MapOf(path, content).Draw(t, "files")).list()))
		must(s.Put(tree))
		root := must(filepath.EvalSymlinks(s.Root(tree.Hash())))
		for _, file := range tree.Files() {
			target, err := filepath.EvalSymlinks(filepath.Join(root, file.Path))
			if _, inside := within(root, target); err == nil && !inside {
				t.Fatalf("%s leads to %s", file.Path, target)
			}
		}
		if damage := must(s.Verify(tree.Hash())); len(damage) > 0 {
			t.Fatalf("stored as %v", damage)
		}
	})
}

func TestLimitsAreNamed(t *testing.T) {
	dir := files{"big": ""}.folder(t)
	check(os.Truncate(filepath.Join(dir, "big"), MaxFileSize+1))
	_, tooBig := ReadFolder(dir, "")
	_, tooDeep := New(files{strings.Repeat("d/", MaxDepth+1) + "f": ""}.list())
	for want, err := range map[string]error{
		"256 MiB for one file": tooBig, "64 folders": tooDeep,
		"limit of 200000": (&Budget{files: MaxFiles}).Spend("f", 0), "1024 MiB in all": (&Budget{bytes: MaxTreeSize}).Spend("f", 1),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
