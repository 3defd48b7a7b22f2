package generate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	longrun "c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
	"c4o/translate"
)

// Builtin is the plugin inside this binary.
var Builtin = sync.OnceValues(func() (*store.Tree, error) { return store.Read(longrun.FS, ".") })

// Identify says which copy a receipt stands for. Its ID is the key of the plugin's options.
func Identify(p paths.Paths, scope *state.Scope, plugin *state.Plugin) translate.Identity {
	key := scope.Key(plugin.ID())
	id := translate.Identity{ID: key, Marketplace: plugin.Marketplace, Version: plugin.Version, Scope: scope.Name(), Data: DataFolder(p, key)}
	if plugin.InPlace() {
		id.Root, id.Version = scope.Folder(plugin), ""
	} else {
		id.Root = store.Open(p).Root(plugin.Hash)
	}
	return id
}

// DataFolder is a plugin's CLAUDE_PLUGIN_DATA. Plugins leave it unquoted, so its name is kept plain.
func DataFolder(p paths.Paths, id string) string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("@._-", r) {
			return r
		}
		return '-'
	}, id)
	if name != id {
		name = fmt.Sprintf("%s-%08x", name, uint32(checksum([]byte(id))))
	}
	return filepath.Join(p.PluginData(), name)
}

// usesData tells whether a server or the model may write to the data folder.
// Hooks and snippets make it when they run, and most plugins never need it.
func usesData(plugin *spec.Plugin) bool {
	const variable = "${CLAUDE_PLUGIN_DATA}"
	return len(plugin.MCPServers)+len(plugin.LSPServers) > 0 ||
		slices.ContainsFunc(plugin.Skills, func(skill spec.Skill) bool { return strings.Contains(skill.Body, variable) }) ||
		slices.ContainsFunc(plugin.Agents, func(agent spec.Agent) bool { return strings.Contains(agent.Body, variable) })
}

// LoadCopy reads a plugin from a copy of its files. A nil entry means the receipt's.
func LoadCopy(files fs.FS, plugin *state.Plugin, entry *spec.Entry, id translate.Identity, settings translate.Settings) (_ *Loaded, err error) {
	if entry == nil {
		if entry, err = entryOf(plugin); err != nil {
			return nil, err
		}
	}
	return Translate(files, entry, folderName(plugin), id, settings), nil
}

// folderName stands in for the name that the plugin's folder had before it was stored.
func folderName(plugin *state.Plugin) string {
	if name := path.Base(plugin.Source.Path); name != "." {
		return name
	}
	return plugin.EntryName
}

func entryOf(plugin *state.Plugin) (*spec.Entry, error) {
	if len(plugin.Entry) == 0 {
		return nil, nil
	}
	entry, err := spec.ParseEntry(plugin.Entry)
	if err != nil {
		return nil, fmt.Errorf("the recorded entry of %s: %w", plugin.ID(), err)
	}
	entry.Source, entry.Problems = plugin.Source, nil // the recorded entry lacks its source on purpose
	return &entry, nil
}

// Essence reduces an entry to what bears on loading, so that a lock neither
// holds nor changes with authors, links and keywords. The receipt has the source.
func Essence(entry *spec.Entry) json.RawMessage {
	var fields map[string]json.RawMessage
	if entry == nil || json.Unmarshal(entry.Raw, &fields) != nil {
		return nil
	}
	for _, key := range []string{"author", "category", "homepage", "keywords", "license", "relevance", "repository", "source", "tags"} {
		delete(fields, key)
	}
	var essence bytes.Buffer
	encoder := json.NewEncoder(&essence)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // every value was just decoded
	return bytes.TrimSpace(essence.Bytes())
}

func findEntry(marketplace *spec.Marketplace, name string) *spec.Entry {
	for i := range marketplace.Entries {
		if marketplace.Entries[i].Name == name {
			return &marketplace.Entries[i]
		}
	}
	return nil
}
