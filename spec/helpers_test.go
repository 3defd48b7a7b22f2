package spec

import (
	"fmt"
	"reflect"
	"testing"
	"testing/fstest"
)

// tree is a plugin's files by name.
type tree map[string]string

func (files tree) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func (files tree) load() *Plugin { return LoadPlugin(files.fs(), nil, "p") }

func (files tree) loadWith(t *testing.T, entryJSON string) *Plugin {
	t.Helper()
	entry, err := ParseEntry([]byte(entryJSON))
	if err != nil {
		t.Fatal(err)
	}
	return LoadPlugin(files.fs(), &entry, "folder")
}

const described = "---\ndescription: d\n---\nBody\n"

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func collect[T any](items []T, text func(T) string) []string {
	var texts []string
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return texts
}

func skillNames(p *Plugin) []string { return collect(p.Skills, func(s Skill) string { return s.Name }) }
func agentNames(p *Plugin) []string { return collect(p.Agents, func(a Agent) string { return a.Name }) }
func toolNames(l ToolList) []string { return collect(l.Entries, func(w Word) string { return w.Text }) }

func hookLines(hooks []Hook) []string {
	return collect(hooks, func(h Hook) string { return h.Event + "/" + h.Matcher + "/" + h.Command })
}

// wantProblems compares problems written as "code file:line".
func wantProblems(t *testing.T, problems []Problem, want ...string) {
	t.Helper()
	got := collect(problems, func(p Problem) string { return fmt.Sprintf("%s %s:%d", p.Code, p.File, p.Line) })
	if !reflect.DeepEqual(got, want) {
		t.Errorf("problems:\n got %q\nwant %q\n%v", got, want, problems)
	}
}
