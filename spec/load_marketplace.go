package spec

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"
)

// Where a marketplace and a plugin keep their manifests.
const (
	MarketplaceFile = ".claude-plugin/marketplace.json"
	ManifestFile    = ".claude-plugin/plugin.json"
)

var marketplaceKeys = []string{
	"$schema", "name", "owner", "plugins", "description", "version", "metadata", "renames",
	"allowCrossMarketplaceDependenciesOn", "displayName",
}

var entryKeys = slices.Concat(manifestKeys, []string{"source", "strict", "relevance"})

var marketplaceAt = Position{File: MarketplaceFile, InMarketplace: true}

// FormatError is a marketplace or entry that cannot be used at all.
type FormatError struct{ Problem }

func (e *FormatError) Error() string {
	place := e.File
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d:%d", e.File, e.Line, max(e.Column, 1))
	}
	return fmt.Sprintf("%s: %s. %s", place, e.Message, cmp.Or(e.Fix, "Correct the file and try again."))
}

// failure returns the last problem, which is the one that ended the reading.
func (r *reader) failure() error { return &FormatError{r.problems[len(r.problems)-1]} }

// LoadMarketplace reads the marketplace of the folder that holds .claude-plugin/.
// The error wraps fs.ErrNotExist if there is none, and is a *FormatError otherwise.
func LoadMarketplace(fsys fs.FS) (*Marketplace, error) {
	f := newFiles(fsys)
	f.inMarketplace = true
	if f.typeOf(MarketplaceFile) == missing {
		return nil, fmt.Errorf("%s: %w", MarketplaceFile, fs.ErrNotExist)
	}
	return f.marketplace(f.readJSON(MarketplaceFile))
}

// ParseEntry reads an Entry.Raw that was stored earlier. Its positions count from
// the start of raw.
func ParseEntry(raw []byte) (Entry, error) {
	var r reader
	object := r.parseJSON(string(raw), marketplaceAt)
	if object == nil {
		return Entry{}, r.failure()
	}
	return readEntry(object, ""), nil
}

func (r *reader) marketplace(root *node) (*Marketplace, error) {
	if root == nil {
		return nil, r.failure()
	}
	name, plugins := r.name(root, "marketplace"), root.get("plugins")
	if name == "" {
		return nil, r.failure()
	}
	if !plugins.is(kindList) {
		r.report(CodeInvalidDefinition, cmp.Or(plugins, root).at, `the marketplace has no "plugins" list`).Fix = `Add "plugins": [{"name": ..., "source": ...}].`
		return nil, r.failure()
	}
	if !root.get("owner").is(kindMap) {
		r.report(CodeLenientFormat, cmp.Or(root.get("owner"), root).at, `Claude Code refuses a marketplace with no "owner" object; c4o reads it`).Fix = `Add "owner": {"name": ...}.`
	}
	r.unknownKeys(root, "marketplace", marketplaceKeys)
	metadata := r.object(root, "metadata")
	return &Marketplace{
		Name:             name,
		Description:      cmp.Or(r.text(root, "description"), r.text(metadata, "description")),
		Entries:          r.entries(plugins, r.word(metadata, "pluginRoot")),
		Renames:          r.textMap(root, "renames"),
		AllowedElsewhere: r.texts(root, "allowCrossMarketplaceDependenciesOn"),
		Problems:         r.problems,
	}, nil
}

func (r *reader) entries(plugins *node, pluginRoot string) []Entry {
	entries := make([]Entry, 0, len(plugins.items))
	taken := make(map[string]bool, len(plugins.items))
	for _, object := range plugins.items {
		entry := readEntry(object, pluginRoot)
		switch {
		case entry.Name == "":
			r.problems = append(r.problems, entry.Problems...)
		case taken[entry.Name]:
			r.report(CodeDuplicateName, object.get("name").at, "an earlier entry is also named %q, so this one is left out", entry.Name)
		default:
			taken[entry.Name] = true
			entries = append(entries, entry)
		}
	}
	return entries
}

func readEntry(object *node, pluginRoot string) Entry {
	var r reader
	entry := Entry{Name: r.name(object, "entry"), At: object.at}
	if entry.Name != "" {
		r.unknownKeys(object, "entry", entryKeys)
		entry.Description = r.text(object, "description")
		entry.Version = r.word(object, "version")
		entry.Keywords = slices.Concat(r.texts(object, "keywords"), r.texts(object, "category"), r.texts(object, "tags"))
		entry.Source = r.source(object, pluginRoot)
		entry.Raw = standalone(object, entry.Source, pluginRoot)
	}
	entry.Problems = r.problems
	return entry
}

// standalone returns an entry's JSON with a source that needs no pluginRoot.
func standalone(object *node, source Source, pluginRoot string) []byte {
	if pluginRoot == "" || source.Kind != SourceRelative {
		return []byte(object.raw)
	}
	written := object.get("source")
	offset := written.at.Column - object.at.Column
	if lines := written.at.Line - object.at.Line; lines > 0 {
		offset = len(object.raw) - len(strings.SplitAfterN(object.raw, "\n", lines+1)[lines]) + written.at.Column - 1
	}
	resolved := node{kind: kindString, text: "./" + source.Path}
	return []byte(object.raw[:offset] + string(resolved.json()) + object.raw[offset+len(written.raw):])
}

// name returns an object's name, or "" after reporting why it has none that can be used.
func (r *reader) name(object *node, what string) string {
	value := object.get("name")
	if !value.isScalar() {
		r.report(CodeInvalidName, cmp.Or(value, object).at, "the %s has no name", what).Fix = `Add "name": "my-name".`
		return ""
	}
	name := strings.TrimSpace(value.text)
	if !ValidName(name) {
		r.report(CodeInvalidName, value.at, "%q cannot be the name of a plugin or marketplace", name).
			Fix = fmt.Sprintf("Use letters, digits, hyphens, underscores and dots, as in %q.", NameFrom(name))
		return ""
	}
	return name
}

const maxNameLength = 128

// ValidName reports whether a plugin or marketplace may have this name. Names
// become parts of paths, ids and command lines, so none can hold a separator.
func ValidName(name string) bool {
	return name != "" && len(name) <= maxNameLength && name[0] != '-' && strings.Trim(name, ".") != "" && !strings.ContainsFunc(name, unfitForName)
}

func unfitForName(char rune) bool {
	return !unicode.IsGraphic(char) || unicode.IsSpace(char) || strings.ContainsRune(`/\:@<>"|?*`, char)
}

// NameFrom makes a valid name out of any text, such as a folder's name.
func NameFrom(text string) string {
	name := strings.TrimLeft(strings.Join(strings.FieldsFunc(text, unfitForName), "-"), "-.")
	return cmp.Or(strings.ToValidUTF8(name[:min(len(name), maxNameLength)], ""), "plugin")
}
