// Package watch tells when the plugins that apply in a folder have changed.
//
// File events only say when to look. Whether anything has changed is decided by
// loading again and comparing, so c4o's own writes, and an editor's, cause no loop.
package watch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/store"
)

const (
	quiet       = 40 * time.Millisecond  // after an event, for the rest of the save
	longestWait = 200 * time.Millisecond // for quiet, while events keep coming
	poll        = 300 * time.Millisecond // between looks, when the system has no watches left
)

// recheck is the time between looks otherwise. It finds what sends no event:
// a network disk, the target of a link, a renamed folder further up.
var recheck = 15 * time.Second

// Run calls changed after each change to what first was loaded from, until ctx
// ends. A change of the settings counts, and so does a component's text. After
// an error the caller keeps what it has; the same error is not reported twice.
func Run(ctx context.Context, p paths.Paths, directory string, first *generate.Active, changed func(*generate.Active, error)) error {
	return Follow(ctx, p, directory, first, func() (*generate.Active, error) { return generate.Load(p, directory) }, changed)
}

// Follow is Run with another way to load.
func Follow(ctx context.Context, p paths.Paths, directory string, first *generate.Active, load func() (*generate.Active, error), changed func(*generate.Active, error)) error {
	watched := newFolders(p, directory)
	defer watched.close()
	active, last := first, fingerprint(p, first)
	for {
		// What changed between reading a folder and watching it has sent no event.
		wait := recheck
		if added := watched.follow(active); added {
			wait = quiet
		} else if watched.blind {
			wait = poll
		}
		if !watched.await(ctx, wait) {
			return context.Cause(ctx)
		}
		loaded, err := load()
		now := fmt.Sprint(err)
		if err == nil {
			active, now = loaded, fingerprint(p, loaded)
		}
		if now != last && ctx.Err() == nil {
			changed(loaded, err)
		}
		last = now
	}
}

// fingerprint covers all that a caller might have made from active.
func fingerprint(p paths.Paths, active *generate.Active) string {
	sum := sha256.New()
	shown := *active
	shown.Watch, shown.Plugins = nil, nil
	var buffer []byte
	encode := func(value any) {
		buffer, _ = fastjson.Append(buffer[:0], value, fastjson.SortMapKeys) // it was JSON a moment ago
		sum.Write(buffer)
	}
	encode(&shown)
	stamp(sum, p.Settings())
	stamp(sum, p.Secrets())
	for i := range active.Plugins {
		plugin := &active.Plugins[i]
		if encode(plugin); store.Open(p).Holds(plugin.Root) {
			continue
		}
		for _, agent := range plugin.Agents {
			stamp(sum, filepath.Join(plugin.Root, agent.File))
		}
		for _, skill := range plugin.Skills {
			stamp(sum, filepath.Join(plugin.Root, skill.File))
		}
		stamp(sum, filepath.Join(plugin.Root, plugin.OutputStyle))
	}
	return string(sum.Sum(nil))
}

func stamp(sum io.Writer, file string) {
	if info, err := os.Stat(file); err == nil && !info.IsDir() {
		fmt.Fprintln(sum, file, info.Size(), info.ModTime().UnixNano())
	}
}
