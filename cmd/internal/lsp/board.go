package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// Servers publish in rounds, so a report waits for a pause. An empty round
	// without a version is often only the syntax pass, and gets the longer one.
	shortPause = 100 * time.Millisecond
	longPause  = 750 * time.Millisecond
	// A server that sends such rounds may say nothing of a file that stays clean.
	silence = 1500 * time.Millisecond

	maxPerFile = 10
	maxFiles   = 5
	maxMessage = 500

	severityError   = 1
	severityWarning = 2
)

type diagnostic struct {
	Range    struct{ Start struct{ Line, Character int } }
	Severity int
	Code     json.RawMessage
	Source   string
	Message  string
}

// key leaves the position out: a problem that only moved is not new.
func (d diagnostic) key() string { return fmt.Sprint(d.Severity, d.Source, string(d.Code), d.Message) }

type publication struct {
	URI         string
	Version     int
	Diagnostics []diagnostic
}

// A server may use both ways, each for a part of its diagnostics.
const (
	pushed = iota
	pulled
)

// board holds a server's latest diagnostics, and which of them the model has had.
type board struct {
	mutex   sync.Mutex
	files   map[string]*fileState
	changed chan struct{} // closed and replaced at each publication
}

type fileState struct {
	lists    [2][]diagnostic
	reported map[string]int
	version  int  // as last sent; zero if the file is not open
	waiting  bool // nothing has been published for that version
	pause    time.Duration
}

func newBoard() *board { return &board{files: map[string]*fileState{}, changed: make(chan struct{})} }

func (b *board) file(path string) *fileState {
	if b.files[path] == nil {
		b.files[path] = &fileState{}
	}
	return b.files[path]
}

func (b *board) expect(path string, version int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	file := b.file(path)
	file.version, file.waiting = version, true
}

func (b *board) release(path string) { b.expect(path, 0) }

func (b *board) publish(p publication, way int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	file := b.file(filePath(p.URI))
	if p.Version > 0 && p.Version < file.version {
		return
	}
	file.waiting, file.pause = false, shortPause
	if p.Version == 0 && len(p.Diagnostics) == 0 {
		file.pause = longPause
	}
	file.lists[way] = slices.DeleteFunc(p.Diagnostics, func(d diagnostic) bool { return d.Severity > severityWarning })
	close(b.changed)
	b.changed = make(chan struct{})
}

// await returns once the file's diagnostics have come and the server has paused.
func (b *board) await(ctx context.Context, path string) {
	for {
		var paused <-chan time.Time
		b.mutex.Lock()
		changed := b.changed
		if file := b.file(path); !file.waiting {
			paused = time.After(file.pause)
		} else if file.pause == longPause {
			paused = time.After(silence)
		}
		b.mutex.Unlock()
		select {
		case <-changed:
		case <-paused:
			return
		case <-ctx.Done():
			return
		}
	}
}

// takeNew returns the diagnostics that were not there at the last call.
func (f *fileState) takeNew() (fresh []diagnostic) {
	if f.waiting {
		return nil // the lists are about an older text
	}
	present := map[string]int{}
	for _, d := range slices.Concat(f.lists[pushed], f.lists[pulled]) {
		if present[d.key()]++; present[d.key()] > f.reported[d.key()] {
			fresh = append(fresh, d)
		}
	}
	f.reported = present
	return fresh
}

// report words what is new: errors and warnings in the files that were edited,
// and errors in the project's others, which an edit can break.
func (b *board) report(edited, project string) string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(b.files)), func(path string) bool { return path == edited })
	var sections []string
	for _, path := range append([]string{edited}, others...) {
		file := b.file(path)
		fresh := file.takeNew()
		if file.version == 0 {
			fresh = slices.DeleteFunc(fresh, func(d diagnostic) bool { return d.Severity > severityError || !isInside(project, path) })
		}
		if len(fresh) > 0 {
			sections = append(sections, describe(path, project, fresh))
		}
	}
	if len(sections) == 0 {
		return ""
	}
	if len(sections) > maxFiles {
		sections = append(sections[:maxFiles], fmt.Sprintf("... and %d more files", len(sections)-maxFiles))
	}
	return "<new-diagnostics>The following new diagnostic issues were detected:\n\n" + strings.Join(sections, "\n\n") + "\n</new-diagnostics>"
}

func describe(path, project string, diagnostics []diagnostic) string {
	if isInside(project, path) {
		path, _ = filepath.Rel(project, path)
	}
	slices.SortStableFunc(diagnostics, func(a, b diagnostic) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Range.Start.Line, b.Range.Start.Line))
	})
	lines := []string{path + ":"}
	for _, d := range diagnostics[:min(len(diagnostics), maxPerFile)] {
		kind := "error"
		if d.Severity == severityWarning {
			kind = "warning"
		}
		line := fmt.Sprintf("  %s [Line %d:%d] %.*s", kind, d.Range.Start.Line+1, d.Range.Start.Character+1, maxMessage, strings.Join(strings.Fields(d.Message), " "))
		if d.Source != "" {
			line += " (" + d.Source + ")"
		}
		lines = append(lines, line)
	}
	if more := len(diagnostics) - maxPerFile; more > 0 {
		lines = append(lines, fmt.Sprintf("  ... and %d more", more))
	}
	return strings.Join(lines, "\n")
}
