package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
	"c4o/spec"
)

// No test may pass by the periodic look.
func init() { recheck = time.Hour }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func write(name, text string) {
	check(os.MkdirAll(filepath.Dir(name), 0o700))
	check(os.WriteFile(name, []byte(text), 0o600))
}

const guard = `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}`

// world is a user with folder plugins p0, p1, ... who works in a project.
type world struct {
	t                     testing.TB
	paths                 paths.Paths
	market, root, project string // root is p0's
	changes               chan string
	loads                 atomic.Int64
}

func newWorld(t testing.TB) *world {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	w := &world{t: t, market: dir + "/my plugins", root: dir + "/my plugins/p0", project: dir + "/project", changes: make(chan string, 1000)}
	w.paths = paths.Paths{Config: dir + "/config/c4o", State: dir + "/state/c4o", Data: dir + "/data/c4o", Host: dir + "/config/opencode"}
	check(os.MkdirAll(w.project+"/.git", 0o700))
	return w
}

func (w *world) install(count int) *world {
	user := &state.Scope{Marketplaces: []state.Marketplace{{Name: "m", Origin: state.Origin{Kind: state.Folder, Location: w.market}}}}
	for i := range count {
		name := fmt.Sprint("p", i)
		write(w.market+"/"+name+"/commands/a.md", "A")
		write(w.market+"/"+name+"/hooks/hooks.json", guard)
		user.Plugins = append(user.Plugins, state.Plugin{Name: name, EntryName: name, Marketplace: "m", Enabled: true, Source: spec.Source{Kind: spec.SourceRelative, Path: name}})
	}
	write(w.paths.Installed()+".new", string(must(state.Encode(state.State{Version: state.Version, User: user}))))
	check(os.Rename(w.paths.Installed()+".new", w.paths.Installed()))
	return w
}

func describe(active *generate.Active, err error) string {
	if err != nil {
		return err.Error()
	}
	words := slices.Clone(active.Notices)
	for _, plugin := range active.Plugins {
		for _, skill := range plugin.Skills {
			words = append(words, skill.Name)
		}
		words = append(words, fmt.Sprint("hooks=", len(plugin.Hooks)))
	}
	return "[" + strings.Join(words, " ") + "]"
}

func (w *world) start() *world {
	first := must(generate.Load(w.paths, w.project))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	load := func() (*generate.Active, error) {
		defer w.loads.Add(1)
		return generate.Load(w.paths, w.project)
	}
	go func() {
		ended <- Follow(ctx, w.paths, w.project, first, load, func(active *generate.Active, err error) { w.changes <- describe(active, err) })
	}()
	w.t.Cleanup(func() {
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			w.t.Errorf("it ended with %v", err)
		}
	})
	for w.loads.Load() == 0 { // after the first look, only an event can bring another
		time.Sleep(time.Millisecond)
	}
	return w
}

func (w *world) expect(want string) {
	w.t.Helper()
	for last, timeout := "", time.After(time.Minute); !strings.Contains(last, want); {
		select {
		case last = <-w.changes:
		case <-timeout:
			w.t.Fatalf("the last change was %q, want %q", last, want)
		}
	}
}

func TestEditsAreSeenHoweverTheyAreSaved(t *testing.T) {
	w := newWorld(t).install(1).start()
	write(w.root+"/commands/.b.md.tmp", "B")
	check(os.Rename(w.root+"/commands/.b.md.tmp", w.root+"/commands/b.md"))
	w.expect("p0:b")
	check(os.Remove(w.root + "/commands/a.md"))
	w.expect("[p0:b hooks=1]")

	write(w.root+"/commands/new/deep/c.md", "C")
	w.expect("p0:new:deep:c")
	write(w.root+"/commands/new/deep/d.md", "D")
	w.expect("p0:new:deep:d")

	// A checkout replaces whole folders.
	check(os.Rename(w.root, w.root+".old"))
	write(w.root+"/commands/new/deep/e.md", "E")
	w.expect("[p0:new:deep:e ")
	write(w.root+"/commands/new/deep/f.md", "F")
	w.expect("p0:new:deep:f")
	check(os.RemoveAll(w.market))
	w.expect("is not loaded")
	write(w.root+"/commands/g.md", "G")
	w.expect("[p0:g ")
}

func TestABodyAloneIsAChange(t *testing.T) {
	w := newWorld(t).install(1)
	write(w.root+"/agents/x.md", "---\nname: x\ndescription: X\n---\nold")
	w.start()
	write(w.root+"/agents/x.md", "---\nname: x\ndescription: X\n---\nnewer")
	w.expect("p0:a")
}

func TestHalfSavedFileKeepsTheGuard(t *testing.T) {
	w := newWorld(t).install(1).start()
	for _, half := range []string{"", guard[:20]} {
		write(w.root+"/hooks/hooks.json", half)
		w.expect("says why p0:a hooks=1]")
		write(w.root+"/hooks/hooks.json", guard)
		w.expect("[p0:a hooks=1]")
	}
}

func TestInstallationAndSettingsAreFollowed(t *testing.T) {
	w := newWorld(t).start() // none of c4o's folders exists yet
	w.install(1).expect("[p0:a hooks=1]")
	write(w.paths.OffSwitch(), "")
	w.expect("[]")
	check(os.Remove(w.paths.OffSwitch()))
	w.expect("p0:a")
	write(w.paths.Secrets(), `{"version": 1}`)
	w.expect("p0:a")

	dotfile := filepath.Join(t.TempDir(), "settings")
	write(dotfile, "{")
	check(os.Symlink(dotfile, w.paths.Settings()))
	w.expect("not valid JSON")
	write(dotfile, "{}")
	w.expect("[p0:a hooks=1]")

	write(w.paths.Installed(), `{"version": 99}`)
	w.expect("newer")
	w.install(1).expect("[p0:a hooks=1]")
}

func TestS3_ANewProjectFileOnlyBringsANotice(t *testing.T) {
	w := newWorld(t).install(1).start()
	write(w.project+"/q/hooks/hooks.json", guard)
	write(w.project+"/c4o.json", `{"version": 1, "marketplaces": {"q": "./q"}, "plugins": {"q@q": true}}`)
	w.expect("to review them. p0:a hooks=1]")
}

func TestItPollsWhereItCannotWatch(t *testing.T) {
	newNotifier = func() (*fsnotify.Watcher, error) { return nil, errors.New("too many open files") }
	t.Cleanup(func() { newNotifier = fsnotify.NewWatcher })
	w := newWorld(t).install(1).start()
	write(w.root+"/commands/b.md", "B")
	w.expect("p0:b")
}

func TestOnlyWhatMattersIsWatched(t *testing.T) {
	w := newWorld(t).install(1)
	active := must(generate.Load(w.paths, w.project))
	for _, bulk := range []string{"node_modules", "node_modules/x", ".git"} {
		write(w.root+"/"+bulk+"/f", "")
		active.Watch = append(active.Watch, w.root+"/"+bulk)
	}
	watched := newFolders(w.paths, w.project)
	defer watched.close()
	if !watched.follow(active) || watched.follow(active) {
		t.Error("the watches do not settle")
	}
	if list := strings.Join(watched.notifier.WatchList(), "\n"); strings.Contains(list, "node_modules") || strings.Contains(list, ".git") {
		t.Errorf("it watches\n%s", list)
	}
	for name, want := range map[string]bool{
		w.paths.HookLog(): false, w.paths.Generated(): false, w.paths.Live(): false, w.project + "/build.log": false,
		w.root + "/node_modules": false, w.root + "/commands/.a.md.swp": false,
		w.paths.Installed(): true, w.project + "/c4o.lock": true, w.root + "/.mcp.json": true,
	} {
		if got := watched.matters(fsnotify.Event{Name: name, Op: fsnotify.Write}); got != want {
			t.Errorf("%s matters: %v", name, got)
		}
	}
}

// A loop would look every few milliseconds. A busy machine can only make it look less.
func TestItsOwnWritesMakeNoLoop(t *testing.T) {
	w := newWorld(t).install(1).start()
	write(w.root+"/commands/b.md", "B")
	w.expect("p0:b")
	before := w.loads.Load()
	time.Sleep(15 * quiet)
	if looks := w.loads.Load() - before; looks > 2 {
		t.Errorf("it looked %d times with nothing changed", looks)
	}
}

func BenchmarkEdit(b *testing.B) {
	w := newWorld(b).install(91).start()
	for i := 0; b.Loop(); i++ {
		write(w.root+"/commands/a.md", strings.Repeat("x", i+2))
		w.expect("p0:a")
	}
}

func BenchmarkLookWithNothingChanged(b *testing.B) {
	w := newWorld(b).install(91)
	watched := newFolders(w.paths, w.project)
	defer watched.close()
	for b.Loop() {
		active := must(generate.Load(w.paths, w.project))
		watched.follow(active)
		fingerprint(w.paths, active)
	}
}
