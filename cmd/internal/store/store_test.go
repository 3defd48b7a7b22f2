package store

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"c4o/cmd/internal/live"
	"c4o/cmd/internal/paths"
	"c4o/translate"
)

func newStore(t testing.TB) Store { return Open(paths.Paths{Data: t.TempDir(), State: t.TempDir()}) }

func put(s Store, tree *Tree) (root string) {
	must(s.Put(tree))
	return s.Root(tree.Hash())
}

func write(root, name, content string) {
	check(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
	check(os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
}

func backdate(name string, by time.Duration) {
	check(os.Chtimes(name, time.Time{}, time.Now().Add(-by)))
}

func TestS5_ConcurrentPutsLeaveOneWholeTree(t *testing.T) {
	s, tree := newStore(t), sample.tree(t)
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			if got := must(ReadFolder(put(s, tree), "")).Hash(); got != sampleHash {
				t.Errorf("the stored folder hashes to %s", got)
			}
		})
	}
	group.Wait()
	if entries := must(os.ReadDir(s.paths.Store())); len(entries) != 2 {
		t.Errorf("the store holds %v", entries)
	}
}

func TestS5_WhatAKilledPutLeavesIsHarmless(t *testing.T) {
	s, tree := newStore(t), sample.tree(t)
	write(s.paths.Store(), ".1.tmp/commands/go.md", "g")
	write(s.paths.Store(), ".2.tmp/commands/go.md", "g")
	write(s.Root(sampleHash)+manifestSuffix, "", `{"version":1,"fi`)
	if s.Has(sampleHash) {
		t.Fatal("half a tree counts as stored")
	}
	put(s, tree)
	if damage := must(s.Verify(sampleHash)); damage != nil {
		t.Fatal(damage)
	}
	backdate(filepath.Join(s.paths.Store(), ".1.tmp"), 2*abandonedAfter)
	must(s.Prune([]string{sampleHash}, 0))
	if left := must(fs.Glob(os.DirFS(s.paths.Store()), ".*")); !slices.Equal(left, []string{".2.tmp"}) {
		t.Errorf("left %v, want only the folder that may still be in use", left)
	}
}

func TestS5_FailedPutStoresNothing(t *testing.T) {
	s, tree := newStore(t), files{"a": "a", strings.Repeat("n", 300): "too long a name"}.tree(t)
	if _, err := s.Put(tree); err == nil || s.Has(tree.Hash()) {
		t.Errorf("error %v, stored %v", err, s.Has(tree.Hash()))
	}
}

func TestFilesThatAPluginAddsAreNotDrift(t *testing.T) {
	s, tree := newStore(t), sample.tree(t)
	root := put(s, tree)
	write(root, "bin/__pycache__/x.pyc", "cache")
	check(os.Chmod(filepath.Join(root, "commands/go.md"), 0o755))
	if damage, notices := must(s.Verify(sampleHash)), must(s.Put(tree)); damage != nil || notices != nil {
		t.Errorf("damage %v, notices %v", damage, notices)
	}
	must(os.Stat(filepath.Join(root, "bin/__pycache__/x.pyc")))
}

func keptFile(notices []string) string {
	_, name, _ := strings.Cut(strings.Join(notices, "\n"), "kept as ")
	return string(must(os.ReadFile(name)))
}

func TestPutRestoresDamageAndKeepsTheEdit(t *testing.T) {
	s, tree := newStore(t), sample.tree(t)
	root := put(s, tree)
	write(root, "commands/go.md", "GO")
	check(errors.Join(os.RemoveAll(filepath.Join(root, "skills")), os.Remove(filepath.Join(root, "docs")), os.Chmod(filepath.Join(root, "bin/tool"), 0o644)))
	want := []Damage{{"bin/tool", NotExecutable}, {"commands/go.md", Edited}, {"docs", Missing}, {"skills/a b/SKILL.md", Missing}}
	if got := must(s.Verify(sampleHash)); !slices.Equal(got, want) {
		t.Errorf("damage is %v", got)
	}
	if kept := keptFile(must(s.Put(tree))); kept != "GO" {
		t.Errorf("kept %q", kept)
	}
	if got := must(ReadFolder(root, "")).Hash(); got != sampleHash {
		t.Errorf("restored to %s", got)
	}
}

func TestS4_RestoringNeverWritesThroughALink(t *testing.T) {
	s, tree := newStore(t), sample.tree(t)
	root, outside := put(s, tree), files{"go.md": "the user's own"}.folder(t)
	check(errors.Join(os.RemoveAll(filepath.Join(root, "commands")), os.Symlink(outside, filepath.Join(root, "commands"))))
	must(s.Put(tree))
	if got := contents(must(ReadFolder(outside, ""))); got["go.md"] != "the user's own" {
		t.Errorf("the linked folder now holds %v", got)
	}
	if got := must(ReadFolder(root, "")).Hash(); got != sampleHash {
		t.Errorf("restored to %s", got)
	}
}

func TestPruneWaitsAndSparesRunningHosts(t *testing.T) {
	s := newStore(t)
	kept, running, unused, packed := files{"a": "1"}.tree(t), files{"a": "2"}.tree(t), files{"a": "3"}.tree(t), files{"a": "4"}.tree(t)
	put(s, kept)
	check(s.Pack(packed))
	write(put(s, unused), "a", "my edit")
	host := must(live.Start(s.paths, live.Record{Plugins: []translate.Plugin{{Identity: translate.Identity{Root: put(s, running)}}}}))
	check(host.Update(nil)) // its sessions may still name the old folder

	must(s.Prune([]string{kept.Hash()}, Grace))
	if _, err := s.Unpack(packed.Hash()); err != nil || !s.Has(unused.Hash()) {
		t.Fatal("pruned before the grace time", err)
	}
	backdate(s.Root(unused.Hash())+unusedSuffix, Grace+time.Hour)
	backdate(s.Root(packed.Hash())+unusedSuffix, Grace+time.Hour)
	if edit := keptFile(must(s.Prune([]string{kept.Hash()}, Grace))); edit != "my edit" || s.Has(unused.Hash()) {
		t.Errorf("kept %q; still stored: %v", edit, s.Has(unused.Hash()))
	}
	if must(s.Prune([]string{kept.Hash()}, 0)); !s.Has(running.Hash()) {
		t.Error("pruned under a running host")
	}
	check(host.Close())
	must(s.Prune([]string{kept.Hash()}, 0))
	if left := must(os.ReadDir(s.paths.Store())); len(left) != 2 || !s.Has(kept.Hash()) {
		t.Errorf("left %v", left)
	}
}

func TestPackMatchesItsFixture(t *testing.T) {
	s, source := newStore(t), maps.Clone(sample)
	source["out"] = "-> /etc"
	check(s.Pack(source.tree(t)))
	file, fixture := s.Root(sampleHash)+packSuffix, string(must(os.ReadFile("testdata/v1.pack")))
	if got := string(must(os.ReadFile(file))); got != fixture {
		t.Fatalf("packed as %q", got)
	}
	if tree := must(s.Unpack(sampleHash)); !maps.Equal(contents(tree), sample) || len(tree.Warnings) != 1 {
		t.Errorf("unpacked %v, %v", contents(tree), tree.Warnings)
	}
	for _, damaged := range []string{"", fixture[:len(fixture)-1], fixture[:len(fixture)-1] + "!"} {
		write(file, "", damaged)
		if _, err := s.Unpack(sampleHash); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("a damaged pack gave %v", err)
		}
		check(s.Pack(sample.tree(t)))
		must(s.Unpack(sampleHash))
	}
}

func TestNewerFormatIsRefusedNotOverwritten(t *testing.T) {
	const newer = `{"version":2,"files":"elsewhere"}`
	s, tree := newStore(t), sample.tree(t)
	root := put(s, tree)
	write(root+manifestSuffix, "", newer)
	write(root+packSuffix, "", newer)
	_, putErr := s.Put(tree)
	if packErr := s.Pack(tree); !errors.Is(putErr, ErrNewer) || !errors.Is(packErr, ErrNewer) {
		t.Errorf("Put: %v; Pack: %v", putErr, packErr)
	}
	must(s.Prune(nil, 0))
	if got := string(must(os.ReadFile(root + manifestSuffix))); got != newer {
		t.Errorf("it now holds %s", got)
	}
}

func TestS4_AHashCannotSteerAPath(t *testing.T) {
	s := newStore(t)
	for _, hash := range []string{"", "..", "sha256:" + strings.Repeat("../.", 16), "sha256:ab"} {
		if !s.Holds(s.Root(hash)) || s.Has(hash) {
			t.Errorf("%q names %s", hash, s.Root(hash))
		}
	}
}

func BenchmarkStore(b *testing.B) {
	source := files{}
	for i := range 1000 {
		source[fmt.Sprintf("plugins/%d/skills/%d/SKILL.md", i/10, i)] = strings.Repeat(fmt.Sprintln(i), 2000)
	}
	dir, tree := source.folder(b), source.tree(b)
	for name, step := range map[string]func(){
		"ReadFolder": func() { must(ReadFolder(dir, "")) },
		"Put":        func() { put(newStore(b), tree) },
		"Pack":       func() { check(newStore(b).Pack(tree)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step()
			}
		})
	}
}
