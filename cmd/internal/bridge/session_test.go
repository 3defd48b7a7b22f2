package bridge

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"c4o/spec/match"
)

func TestStoredMemoryOpensWhole(t *testing.T) {
	s := &session{dir: "testdata/v1"}
	s.recall()
	want := memory{
		Version: 1, Instance: "earlier", Denied: []match.Rule{match.ParseRule("Bash(rm *)")},
		Standing: []string{"after a compaction"}, Owed: []string{"house rules"}, Loan: loan{"fake/small", "fake/large"},
	}
	if !reflect.DeepEqual(s.memory, want) || !s.resumed || !slices.Equal(s.pending, want.Owed) {
		t.Errorf("got %+v, resumed %v, pending %q", s.memory, s.resumed, s.pending)
	}
}

func TestShellQueueAdmitsOneSessionAtATime(t *testing.T) {
	var queue shellQueue
	first, second := &session{}, &session{}
	queue.join(first)
	if !queue.tryJoin(first) || queue.tryJoin(second) {
		t.Fatal("only the session whose shell is starting may join")
	}
	if got := []*session{queue.take(), queue.take(), queue.take()}; !slices.Equal(got, []*session{first, first, nil}) {
		t.Errorf("the shells went to %v", got)
	}
	queue.join(second)
	queue.expires = time.Now().Add(-time.Second)
	if !queue.tryJoin(first) || queue.take() != first {
		t.Error("a shell that never started holds the queue")
	}
}

func TestPromptAsTypedUnderRun(t *testing.T) {
	b := &bridge{hello: hello{Headless: true}}
	for sent, want := range map[string]string{
		`"/p:c two words"`: `/p:c two words`,
		`"say \"hi\" now"`: `say "hi" now`,
		`"a b" "c d"`:      `"a b" "c d"`,
		`"`:                `"`,
	} {
		if got := b.asTyped(sent); got != want {
			t.Errorf("%s became %s", sent, got)
		}
	}
}

func TestUnusedStubsArePruned(t *testing.T) {
	parent := t.TempDir()
	write := func(stub string) string {
		folder, err := writeStubs(parent, []string{stub})
		if err != nil {
			t.Fatal(err)
		}
		return folder
	}
	unused, used := write("unused"), write("used")
	for _, folder := range []string{unused, used} {
		if err := os.Chtimes(folder, time.Time{}, time.Now().Add(-2*stubsMaxIdle)); err != nil {
			t.Fatal(err)
		}
	}
	write("used")
	fresh := write("fresh")
	if isFolder(unused) || !isFolder(used) || *readText(filepath.Join(fresh, "0/SKILL.md")) != "fresh" {
		t.Errorf("unused kept: %v, used kept: %v", isFolder(unused), isFolder(used))
	}
}
