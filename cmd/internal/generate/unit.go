package generate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/cmd/internal/version"
	"c4o/spec"
	"c4o/translate"
)

// maker brings the units of one scope up to date.
type maker struct {
	paths    paths.Paths
	scope    *state.Scope
	settings translate.Settings
	salt     []byte             // what every unit depends on
	sources  map[string]*source // by marketplace; folders only
}

// source is a folder marketplace, opened only if one of its plugins has moved.
type source struct {
	catalog uint64
	open    func() (*Folder, error)
	opened  *Folder
}

func newMaker(p paths.Paths, scope *state.Scope, settings translate.Settings) *maker {
	m := &maker{paths: p, scope: scope, settings: settings, sources: map[string]*source{}}
	m.salt = fmt.Append(nil, version.Build(), p.Data, settings.Models, settings.MCPAllow)
	for _, marketplace := range scope.Marketplaces {
		if marketplace.Origin.Kind != state.Folder {
			continue
		}
		folder := &source{catalog: catalogStamp(marketplace.Origin.Location, time.Now())}
		folder.open = sync.OnceValues(func() (_ *Folder, err error) {
			folder.opened, err = OpenFolder(marketplace.Origin.Location)
			return folder.opened, err
		})
		m.sources[marketplace.Name] = folder
	}
	return m
}

func (m *maker) close() {
	for _, folder := range m.sources {
		if folder.opened != nil {
			folder.opened.Close()
		}
	}
}

// Parallel calls work for each number below count, on every core.
func Parallel(count int, work func(i int)) {
	var next atomic.Int64
	drain := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		workers.Go(drain)
	}
	drain()
	workers.Wait()
}

// units returns a unit for each enabled plugin: the last one where it still holds.
// fresh has plugins that the user has just seen and accepted as they are.
func (m *maker) units(last []*unit, fresh map[string]*Loaded) []*unit {
	before := make(map[string]*unit, len(last))
	for _, old := range last {
		before[old.ID] = old
	}
	units := make([]*unit, len(m.scope.Plugins))
	Parallel(len(units), func(i int) {
		plugin := &m.scope.Plugins[i]
		old, loaded := before[plugin.ID()], fresh[plugin.ID()]
		switch {
		case !plugin.Enabled:
		case loaded != nil && plugin.InPlace():
			units[i] = m.unitOf(plugin, loaded)
		case old != nil && m.holds(old, plugin):
			units[i] = old
		default:
			units[i] = m.load(plugin, old)
		}
	})
	return slices.DeleteFunc(units, func(made *unit) bool { return made == nil })
}

func (m *maker) key(plugin *state.Plugin) uint64 {
	var entry bytes.Buffer
	if !plugin.InPlace() {
		_ = json.Compact(&entry, plugin.Entry) // a lone plugin has none
	}
	location := m.scope.Marketplace(plugin.Marketplace).Origin.Location
	return checksum(m.salt, entry.Bytes(), []byte(plugin.Hash+"\x00"+plugin.Version+"\x00"+plugin.Source.Path+"\x00"+location))
}

// watched returns the folder that a unit's inputs are relative to, or "" if only the store matters.
func (m *maker) watched(plugin *state.Plugin) string {
	switch {
	case plugin.InPlace():
		return m.scope.Folder(plugin)
	case m.sources[plugin.Marketplace] != nil && plugin.Source.Kind == spec.SourceRelative && plugin.Commit == "":
		return m.scope.Marketplace(plugin.Marketplace).Origin.Location
	}
	return ""
}

func (m *maker) holds(old *unit, plugin *state.Plugin) bool {
	if old.plugin == nil || old.Key != m.key(plugin) {
		return false
	}
	// What a stored plugin writes into its own folder is no change to it.
	if !plugin.InPlace() {
		if _, stored := markOf(old.plugin.Root); !stored {
			return false
		}
	}
	folder := m.watched(plugin)
	return folder == "" ||
		old.Inputs != nil && old.Catalog != 0 && old.Catalog == m.sources[plugin.Marketplace].catalog && old.Inputs.hold(folder)
}

func (m *maker) unitOf(plugin *state.Plugin, loaded *Loaded) *unit {
	made := &unit{
		ID: plugin.ID(), Key: m.key(plugin), Inputs: loaded.inputs, Catalog: loaded.catalog, Diagnostics: loaded.Diagnostics,
		plugin: new(loaded.Plugin), // a copy, so that the bodies in loaded.Spec can be freed
	}
	if usesData(loaded.Spec) {
		_ = os.MkdirAll(loaded.Plugin.Data, 0o700) // whatever needs it will say so
	}
	for _, problem := range loaded.Spec.Damaged() {
		made.Damaged = append(made.Damaged, problem.File)
	}
	return made
}

func (m *maker) load(plugin *state.Plugin, old *unit) *unit {
	loaded, err := m.read(plugin)
	if err != nil {
		return &unit{ID: plugin.ID(), Notice: fmt.Sprintf("%s is not loaded: %v", plugin.Name, err)}
	}
	made := m.unitOf(plugin, loaded)
	switch {
	case !plugin.InPlace() && m.watched(plugin) != "":
		m.compareWithSource(plugin, made)
	case plugin.InPlace() && old != nil && old.plugin != nil && old.plugin.Root == made.plugin.Root:
		keepLastGood(made, old, loaded)
	}
	return made
}

func (m *maker) read(plugin *state.Plugin) (*Loaded, error) {
	if plugin.InPlace() {
		loaded, err := m.readInPlace(plugin)
		if err != nil {
			return nil, fmt.Errorf("%w; bring its folder back, or run 'c4o uninstall %s'", err, plugin.Name)
		}
		return loaded, nil
	}
	if m.scope.Marketplace(plugin.Marketplace).Origin.Kind == state.Builtin {
		return m.readBuiltin(*plugin)
	}
	id := Identify(m.paths, m.scope, plugin)
	root, err := os.OpenRoot(id.Root)
	if err != nil {
		return nil, fmt.Errorf("its copy is gone from %s; run 'c4o install'", filepath.Dir(id.Root))
	}
	defer root.Close()
	return LoadCopy(root.FS(), plugin, nil, id, m.settings)
}

// readBuiltin loads this build's copy, whichever build installed the plugin.
func (m *maker) readBuiltin(plugin state.Plugin) (*Loaded, error) {
	tree, err := Builtin()
	if err != nil {
		return nil, err
	}
	plugin.Hash = tree.Hash()
	if trees := store.Open(m.paths); !trees.Has(plugin.Hash) {
		if _, err := trees.Put(tree); err != nil {
			return nil, err
		}
	}
	return LoadCopy(tree, &plugin, nil, Identify(m.paths, m.scope, &plugin), m.settings)
}

func (m *maker) readInPlace(plugin *state.Plugin) (*Loaded, error) {
	folder, err := m.sources[plugin.Marketplace].open()
	if err != nil {
		return nil, err
	}
	entry, err := entryOf(plugin)
	if err != nil {
		return nil, err
	}
	var catalogErr error
	if entry != nil {
		var marketplace *spec.Marketplace
		if marketplace, catalogErr = folder.Marketplace(); catalogErr == nil {
			if listed := findEntry(marketplace, plugin.EntryName); listed != nil && listed.Source == plugin.Source {
				entry = listed
			}
		}
	}
	loaded, err := folder.Load(cmp.Or(plugin.Source.Path, "."), entry, Identify(m.paths, m.scope, plugin), m.settings)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", m.scope.Folder(plugin), err)
	}
	loaded.catalogDamaged = catalogErr != nil
	return loaded, nil
}

// compareWithSource notes whether a project's folder plugin has changed since it was accepted.
func (m *maker) compareWithSource(plugin *state.Plugin, made *unit) {
	folder, err := m.sources[plugin.Marketplace].open()
	if err != nil {
		return
	}
	files := folder.shared(plugin.Source.Path)
	tree, err := store.Read(files, plugin.Source.Path)
	made.Inputs, made.Catalog = files.inputs(folder.dir), folder.catalog
	made.Moved = err != nil || tree.Hash() != plugin.Hash
	if marketplace, err := folder.Marketplace(); err == nil && len(plugin.Entry) > 0 {
		made.Moved = made.Moved || !project.SameJSON(Essence(findEntry(marketplace, plugin.EntryName)), plugin.Entry)
	}
}
