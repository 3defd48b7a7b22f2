package install

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"c4o/cmd/internal/generate"
	longrun "c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
)

// catalog is an opened marketplace. A lone plugin is a marketplace of one entry.
type catalog struct {
	*spec.Marketplace
	record  state.Marketplace
	folder  *generate.Folder // one of folder and tree is set
	tree    *store.Tree
	fetched bool // just now, so not yet in the store
	index   map[string]*spec.Entry
}

// memo does each piece of work once, however many goroutines or plans want it.
type memo[K comparable, V any] struct{ results sync.Map }

func (m *memo[K, V]) get(key K, work func() (V, error)) (V, error) {
	result, _ := m.results.LoadOrStore(key, sync.OnceValues(work))
	return result.(func() (V, error))()
}

// open reads a marketplace from its origin.
func (r *run) open(origin state.Origin) (*catalog, error) {
	return r.catalogs.get(origin, func() (opened *catalog, err error) {
		opened = &catalog{record: state.Marketplace{Origin: origin}, fetched: origin.Kind == state.Git || origin.Kind == state.URL}
		switch origin.Kind {
		case state.Folder:
			if opened.folder, err = generate.OpenFolder(origin.Location); err != nil {
				return nil, fmt.Errorf("cannot read the folder: %w", err)
			}
			r.cleanup(opened.folder.Close)
		case state.Builtin:
			opened.tree, err = generate.Builtin()
		case state.URL:
			opened.tree, err = r.download(origin)
		default:
			fetched, fetchErr := r.fetch(spec.Source{Kind: spec.SourceGit, URL: origin.Location, Ref: origin.Ref})
			opened.tree, opened.record.Commit, err = fetched.Tree, fetched.Pinned.SHA, fetchErr
		}
		if err != nil && mayBeAFile(origin) {
			if file, fileErr := r.open(state.Origin{Kind: state.URL, Location: origin.Location}); fileErr == nil {
				return file, nil
			}
		}
		if err != nil {
			return nil, err
		}
		if opened.fetched {
			opened.record.Hash = opened.tree.Hash()
		}
		return opened, opened.read()
	})
}

// mayBeAFile tells whether an address that was taken for a repository could serve a marketplace.json.
func mayBeAFile(origin state.Origin) bool {
	return origin.Kind == state.Git && origin.Ref == "" && strings.HasPrefix(origin.Location, "http") &&
		!strings.HasSuffix(origin.Location, ".git") && !strings.HasPrefix(origin.Location, github)
}

func (r *run) download(origin state.Origin) (*store.Tree, error) {
	switch {
	case !origin.Local():
		defer r.progress("Fetching " + origin.String())()
		return bareMarketplace(r.Fetcher.Marketplace(r.ctx, origin.Location))
	case !strings.EqualFold(filepath.Ext(origin.Location), ".json"):
		return nil, fmt.Errorf("%s is a file; name the folder of a plugin or marketplace, or a marketplace.json", origin)
	}
	return bareMarketplace(os.ReadFile(origin.Location))
}

// bareMarketplace makes a marketplace of only its JSON file, if that could be read.
func bareMarketplace(data []byte, err error) (*store.Tree, error) {
	if err != nil {
		return nil, err
	}
	return store.New([]store.File{{Path: spec.MarketplaceFile, Kind: store.Regular, Data: data}})
}

// kept reads the copy that was kept of a known marketplace, and needs no network.
func (r *run) kept(known state.Marketplace) (*catalog, error) {
	if known.Origin.Kind == state.Folder || known.Origin.Kind == state.Builtin {
		return r.open(known.Origin)
	}
	return r.copies.get(known, func() (*catalog, error) {
		if known.Hash == "" {
			return nil, errNoCopy
		}
		tree, err := r.store.Unpack(known.Hash)
		if err != nil {
			return nil, errNoCopy
		}
		opened := &catalog{record: known, tree: tree}
		return opened, opened.read()
	})
}

var errNoCopy = errors.New("c4o has no copy of it; run 'c4o marketplace update'")

func (c *catalog) files() fs.FS {
	if c.folder != nil {
		return c.folder.FS()
	}
	return c.tree
}

func (c *catalog) read() (err error) {
	if c.folder != nil {
		c.Marketplace, err = c.folder.Marketplace()
	} else {
		c.Marketplace, err = spec.LoadMarketplace(c.tree)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = c.readLone()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.record.Origin, err)
	}
	c.record.Name = c.Name
	c.index = make(map[string]*spec.Entry, len(c.Entries))
	for i := range c.Entries {
		c.index[c.Entries[i].Name] = &c.Entries[i]
	}
	return nil
}

var pluginSigns = []string{spec.ManifestFile, "commands", "agents", "skills", "SKILL.md", "hooks/hooks.json", ".mcp.json", ".lsp.json"}

func (c *catalog) readLone() error {
	has := func(name string) bool { _, err := fs.Stat(c.files(), name); return err == nil }
	if !slices.ContainsFunc(pluginSigns, has) {
		if has("HEAD") && has("objects") {
			return fmt.Errorf("it is a bare git repository; name it as file://%s", filepath.ToSlash(c.record.Origin.Location))
		}
		return fmt.Errorf("it is neither a marketplace nor a plugin: it has no %s, no %s, and no commands, agents or skills; name the folder that holds .claude-plugin",
			spec.MarketplaceFile, spec.ManifestFile)
	}
	folder := strings.TrimSuffix(path.Base(filepath.ToSlash(c.record.Origin.Location)), ".git")
	plugin := spec.LoadPlugin(c.files(), nil, folder)
	entry := spec.Entry{Name: plugin.Name, Description: plugin.Description, Version: plugin.Version, Source: spec.Source{Kind: spec.SourceRelative, Path: "."}}
	c.Marketplace, c.record.Lone = &spec.Marketplace{Name: plugin.Name, Entries: []spec.Entry{entry}}, true
	if c.record.Origin.Kind == state.Builtin {
		c.Name, c.Entries[0].Name = builtinName, longrun.Name
	}
	return nil
}

// entry finds a plugin, or says what the user may have meant.
func (c *catalog) entry(name string) (*spec.Entry, error) {
	if entry := c.index[name]; entry != nil {
		return entry, nil
	}
	if successor, renamed := c.successor(name); renamed && successor == "" {
		return nil, fmt.Errorf("%s has withdrawn the plugin %q", c.Name, name)
	} else if renamed {
		return nil, fmt.Errorf("%s has renamed the plugin %q to %q; install that", c.Name, name, successor)
	}
	otherwise := "'c4o search TEXT' finds plugins"
	switch {
	case len(c.Entries) > 0 && len(c.Entries) <= 5:
		otherwise = "it has " + generate.Few(c.names())
	case !c.fetched && c.folder == nil:
		otherwise = "if it is new, run 'c4o marketplace update'"
	}
	return nil, fmt.Errorf("%s has no plugin %q%s", c.Name, name, project.Suggest(name, c.names(), otherwise))
}

func (c *catalog) names() []string { return slices.Sorted(maps.Keys(c.index)) }

// successor follows the renames of a plugin that is no longer listed; "" means withdrawn.
func (c *catalog) successor(name string) (successor string, renamed bool) {
	for range len(c.Renames) { // a cycle ends here
		next, known := c.Renames[name]
		if !known {
			break
		}
		if name = next; name == "" || c.index[name] != nil {
			return name, true
		}
	}
	return "", false
}
