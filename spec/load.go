package spec

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// componentKeys name components; an entry with "strict": false may not share them with a manifest.
var componentKeys = []string{"commands", "agents", "skills", "hooks", "mcpServers", "lspServers", "outputStyles"}

var manifestKeys = slices.Concat(componentKeys, []string{
	"name", "version", "description", "defaultEnabled", "dependencies", "userConfig", "settings",
	"workflows", "themes", "monitors", "channels", "experimental", "binaries",
	// Inert.
	"$schema", "displayName", "author", "homepage", "repository", "license", "keywords", "category", "tags", "metadata",
	"icon", "types", "network", "documentationUrl", "supportUrl", "privacyPolicyUrl", "termsOfServiceUrl",
})

// loader reads one plugin.
type loader struct {
	files
	plugin     *Plugin
	manifest   *node // nil without one
	entry      *node // likewise
	folderName string
	atRoot     bool              // the plugin is its marketplace's own folder
	loaded     map[string]bool   // by kind and file, so that naming a file twice is harmless
	owners     map[string]string // the file behind each component's name
}

// LoadPlugin reads a plugin's folder and merges it with its marketplace entry,
// which may be nil. It never fails: what is wrong, with the entry too, is in
// Problems. fsys must not let a symbolic link lead out, as an os.Root's does not.
func LoadPlugin(fsys fs.FS, entry *Entry, folderName string) *Plugin {
	l := &loader{files: newFiles(fsys), plugin: &Plugin{}, folderName: folderName, loaded: map[string]bool{}, owners: map[string]string{}}
	l.list(".")
	l.readManifest(entry)
	l.readDependencies()
	l.readOptions()
	l.readCommands()
	l.readSkills()
	l.readAgents()
	l.readHooks()
	l.readServers()
	l.readOutputStyles()
	l.readExecutables()
	l.readSettings()
	l.locateExtras()
	l.reportMisplaced()
	l.plugin.Problems = l.problems
	return l.plugin
}

func (l *loader) readManifest(entry *Entry) {
	if entry == nil {
		entry = &Entry{}
	}
	l.problems = append(l.problems, entry.Problems...)
	if len(entry.Raw) > 0 {
		l.entry = new(reader).parseJSON(string(entry.Raw), cmp.Or(entry.At, marketplaceAt))
	}
	l.atRoot = entry.Source.Kind == SourceRelative && entry.Source.Path == "."
	p := l.plugin
	if l.manifest = l.readJSON(ManifestFile); l.manifest != nil {
		p.Name = l.name(l.manifest, "manifest")
		l.unknownKeys(l.manifest, "manifest", manifestKeys)
		l.reportConflict()
	}
	p.Name = cmp.Or(p.Name, entry.Name, NameFrom(l.folderName))
	p.Version = cmp.Or(l.word(l.manifest, "version"), entry.Version)
	if version := l.manifest.get("version"); version.is(kindNumber) {
		l.report(CodeLenientFormat, version.at, "Claude Code refuses a version that is a number; c4o reads it as text").Fix = "Put it in quotes."
	}
	p.Description = cmp.Or(l.text(l.manifest, "description"), entry.Description)
	p.DefaultEnabled = l.flag(l.entry, "defaultEnabled", l.flag(l.manifest, "defaultEnabled", true))
}

func (l *loader) reportConflict() {
	if l.flag(l.entry, "strict", true) {
		if servers := l.entry.member("mcpServers"); servers != nil {
			l.report(CodeLenientFormat, servers.at, `Claude Code ignores an entry's "mcpServers" when the plugin has a manifest; c4o adds them`).
				Fix = "Move them to the plugin's .mcp.json."
		}
		return
	}
	if slices.ContainsFunc(componentKeys, func(key string) bool { return l.entry.get(key) != nil }) {
		l.report(CodeLenientFormat, l.entry.member("strict").at, `Claude Code refuses an entry that names components with "strict": false when the plugin has a manifest; c4o merges the two`).
			Fix = `Remove "strict": false, or the plugin's plugin.json.`
	}
}

// declared returns every item of a key, the manifest's first.
func (l *loader) declared(key string) []*node {
	return slices.Concat(l.manifest.get(key).each(), l.entry.get(key).each())
}

// resolve returns the file or folder that a manifest's value names, or "" after reporting why not.
func (l *loader) resolve(key string, value *node) string {
	if value.kind != kindString || strings.TrimSpace(value.text) == "" {
		l.wrongType(key, value, `a path such as "./folder", or a list of them`)
		return ""
	}
	name, ok := localPath(strings.TrimPrefix(strings.TrimSpace(value.text), "${CLAUDE_PLUGIN_ROOT}/"))
	if !ok {
		l.report(CodeEscapingPath, value.at, "%q in %q leads out of the plugin, so it is skipped", value.text, key)
		return ""
	}
	switch l.typeOf(name) {
	case missing:
		l.report(CodeMissingPath, value.at, "%q in %q is not in the plugin", value.text, key).Fix = Suggest(path.Base(name), l.names(path.Dir(name)))
		return ""
	case unusable:
		return ""
	}
	l.reportLoosePath(value, name)
	return name
}

func (l *loader) names(dir string) []string {
	var names []string
	for _, entry := range l.list(dir) {
		names = append(names, entry.Name())
	}
	return names
}

// first reports whether a file has not yet been read as that kind of component.
func (l *loader) first(kind, file string) bool {
	key := kind + "\x00" + file
	again := l.loaded[key]
	l.loaded[key] = true
	return !again
}

// claim reports whether a component gets its name; the first to ask does.
func (l *loader) claim(kind, name string, at Position) bool {
	if !printable(name) {
		l.report(CodeInvalidName, at, "the name %q holds control characters, so the %s is left out", name, kind)
		return false
	}
	key := kind + "\x00" + name
	if owner, taken := l.owners[key]; taken {
		l.report(CodeDuplicateName, at, "%s already defines %q, so this one is left out", owner, name)
		return false
	}
	l.owners[key] = at.File
	return true
}

func (l *loader) fullName(name string) string { return l.plugin.Name + ":" + name }

// reportMisplaced explains a plugin that comes out empty or nameless because its
// files are where Claude Code does not look.
func (l *loader) reportMisplaced() {
	if l.typeOf(ManifestFile) == missing && l.typeOf("plugin.json") == regular {
		l.report(CodeIgnoredFile, l.at("plugin.json"), "a plugin.json at the top of the plugin is not read").Fix = "Move it to " + ManifestFile + "."
	}
	if p := l.plugin; len(p.Skills)+len(p.Agents)+len(p.Hooks)+len(p.MCPServers)+len(p.LSPServers) > 0 {
		return
	}
	for _, name := range l.names(".claude-plugin") {
		if slices.Contains(componentKeys, name) {
			l.report(CodeIgnoredFile, l.at(".claude-plugin/"+name), "components inside .claude-plugin/ are not read").Fix = "Move the folder to the top of the plugin."
		}
	}
}
