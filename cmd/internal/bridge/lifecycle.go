package bridge

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/live"
	"c4o/cmd/internal/lsp"
	"c4o/cmd/internal/watch"
	"c4o/hooks"
	"c4o/translate"
)

// endWait bounds the wait for the last hooks; OpenCode 2 gives a plugin about 3 s to close.
const endWait = 2 * time.Second

// start loads the plugins that apply in the host's folder and registers them.
func (b *bridge) start(ctx context.Context) error {
	b.lifecycle.Lock()
	defer b.lifecycle.Unlock()
	if err := b.adoptEnvironment(); err != nil {
		return err
	}
	active, err := generate.Load(b.Paths, b.Directory)
	if err != nil {
		return err
	}
	b.realDirectory = realPath(b.Directory)
	b.servers.Store(&b.Servers)
	b.lsp = lsp.New(b.Directory)
	b.engine = hooks.New(hooks.Config{
		Project: b.Directory, Environ: b.environ, SessionsDir: b.Paths.Sessions(), LogPath: b.Paths.HookLog(), Services: b.services(ctx),
	})
	if b.loadRecord, err = live.Start(b.Paths, live.Record{Host: b.Host, Directory: b.Directory, Plugins: active.Plugins}); err != nil {
		b.announce(fmt.Sprintf("c4o cannot write its load record, so \"c4o doctor --live\" will not see this OpenCode: %v", err))
	}
	if err := b.apply(ctx, active); err != nil {
		return err
	}
	b.ready.Store(true)
	go b.follow(ctx, active)
	return nil
}

// adoptEnvironment puts the private binary at the end of every child's PATH,
// and keeps the host's own password from them.
func (b *bridge) adoptEnvironment() error {
	if err := os.Setenv("PATH", extendPath(os.Getenv("PATH"), filepath.Dir(b.Paths.Binary()))); err != nil {
		return err
	}
	b.variables = map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "OPENCODE_PASSWORD" && name != "OPENCODE_SERVER_PASSWORD" {
			b.environ, b.variables[name] = append(b.environ, entry), value
		}
	}
	b.variables["PATH"] = os.Getenv("PATH") // Windows spells it otherwise
	return nil
}

// follow applies each change to the installation until the host goes.
func (b *bridge) follow(ctx context.Context, first *generate.Active) {
	// From here on there is little garbage and a long life, so memory counts for more than time.
	debug.SetGCPercent(50)
	debug.FreeOSMemory()
	err := watch.Run(ctx, b.Paths, b.Directory, first, func(active *generate.Active, err error) {
		b.lifecycle.Lock()
		defer b.lifecycle.Unlock()
		if !b.ready.Load() {
			return
		}
		if err == nil {
			err = b.apply(ctx, active)
		}
		if err != nil {
			b.announce(fmt.Sprintf("c4o keeps the plugins as they were: %v", err))
		}
		debug.FreeOSMemory()
	})
	if err != nil && ctx.Err() == nil {
		b.announce(fmt.Sprintf("c4o cannot watch for changes, so restart OpenCode after changing plugins: %v", err))
	}
}

// apply puts a set of plugins in force.
func (b *bridge) apply(ctx context.Context, active *generate.Active) error {
	plugins, err := b.catalogue(active)
	if err != nil {
		return err
	}
	b.engine.SetSources(plugins.hooks)
	// OpenCode 1 runs language servers itself, and is silent about a missing one. The pool then tells the user.
	b.lsp.SetServers(slices.DeleteFunc(slices.Clone(plugins.languageServers), b.runByHost))
	b.learnServers(slices.Collect(maps.Keys(plugins.servers)))
	b.plugins.Store(plugins)
	if b.loadRecord != nil {
		_ = b.loadRecord.Update(active.Plugins) // Start has reported a folder that cannot be written
	}
	if err := b.host.call(ctx, "guard", translate.NewConfig("", active.Plugins).Guards, nil); err != nil {
		return err
	}
	registration, err := b.registration(plugins)
	if err != nil {
		return err
	}
	return b.host.call(ctx, "register", registration, nil)
}

func (b *bridge) learnVersion(version string) {
	b.versionKnown.Do(func() {
		if b.loadRecord != nil {
			_ = b.loadRecord.SetHostVersion(version) // as for Update
		}
		if warning := b.Host.Untested(version); warning != "" && len(b.plugins.Load().plugins) > 0 {
			b.announce(warning)
		}
	})
}

// shutdown runs the SessionEnd hooks and ends every child.
func (b *bridge) shutdown(ctx context.Context) {
	b.lifecycle.Lock()
	defer b.lifecycle.Unlock()
	if !b.ready.Swap(false) {
		return
	}
	if b.loadRecord != nil {
		defer b.loadRecord.Close()
	}
	ctx, cancel := context.WithTimeout(ctx, endWait)
	defer cancel()
	var sessions []*session
	b.locked(func() { sessions = slices.Collect(maps.Values(b.sessions)) })
	for _, s := range sessions {
		b.observers.Go(func() { b.endSession(ctx, s, "other") })
	}
	go func() {
		b.observers.Wait()
		cancel()
	}()
	b.lsp.Close()
	b.strays.Close()
	<-ctx.Done()
	b.engine.Close()
}
