package spec

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// sourceKeys holds the keys of each kind of source; the second is required.
var sourceKeys = map[string][]string{
	"github":     {"source", "repo", "ref", "sha", "path"},
	"url":        {"source", "url", "ref", "sha", "path"},
	"git":        {"source", "url", "ref", "sha", "path"},
	"git-subdir": {"source", "url", "ref", "sha", "path"},
	"npm":        {"source", "package", "version", "registry"},
	"archive":    {"source", "url", "sha256"},
}

// source returns the zero Source after reporting why an entry's cannot be used.
func (r *reader) source(entry *node, pluginRoot string) Source {
	value := entry.get("source")
	switch {
	case value.is(kindString):
		return r.relativeSource(value, pluginRoot)
	case value.is(kindMap):
		return r.remoteSource(value)
	}
	r.report(CodeInvalidSource, cmp.Or(value, entry).at, `the entry needs a "source": a path such as "./plugins/name", or an object`)
	return Source{}
}

func (r *reader) relativeSource(value *node, pluginRoot string) Source {
	written := strings.TrimSpace(value.text)
	if written == "" || strings.Contains(written, "://") || strings.HasPrefix(written, "git@") {
		r.report(CodeInvalidSource, value.at, "a source given as text must be a path inside the marketplace, not %q", written).
			Fix = `Write a path such as "./plugins/name", or {"source": "url", "url": ...} for a git repository.`
		return Source{}
	}
	underRoot := pluginRoot != "" && written != "." && !strings.ContainsAny(written, `/\`)
	if underRoot {
		written = pluginRoot + "/" + written
	}
	name, ok := localPath(written)
	if !ok {
		r.report(CodeEscapingPath, value.at, "the source %q leads out of the marketplace", written)
		return Source{}
	}
	if !underRoot {
		r.reportLoosePath(value, name)
	}
	return Source{Kind: SourceRelative, Path: name}
}

func (r *reader) reportLoosePath(value *node, name string) {
	if value.text != "." && !strings.HasPrefix(value.text, "./") || strings.Contains(value.text, `\`) {
		r.report(CodeLenientFormat, value.at, `Claude Code refuses a path that does not start with "./" and use forward slashes; c4o reads it`).
			Fix = `Write "./` + name + `".`
	}
}

// localPath cleans a path as an author wrote it, and refuses one that leaves its folder.
func localPath(written string) (string, bool) {
	name := path.Clean(strings.ReplaceAll(written, `\`, "/"))
	drive := len(name) >= 2 && name[1] == ':' && isLetter(name[0])
	escapes := path.IsAbs(name) || name == ".." || strings.HasPrefix(name, "../") || strings.HasPrefix(name, "~/")
	return name, !drive && !escapes && !strings.ContainsRune(name, 0)
}

func (r *reader) remoteSource(object *node) Source {
	kind := r.word(object, "source")
	keys, known := sourceKeys[kind]
	switch {
	case kind == "command" || kind == "pip":
		r.report(CodeUnsupportedSource, object.get("source").at, "a %q source runs code to install the plugin, which c4o never does", kind)
		return Source{}
	case !known:
		r.report(CodeInvalidSource, cmp.Or(object.get("source"), object).at, "%q is no kind of source; the kinds are github, url, git-subdir, npm and archive", kind).
			Fix = Suggest(kind, []string{"github", "url", "git-subdir", "npm", "archive"})
		return Source{}
	}
	r.unknownKeys(object, kind+" source", keys)
	if !r.validSourceFields(object, kind, keys) {
		return Source{}
	}
	switch kind {
	case "npm":
		return Source{Kind: SourceNPM, Package: r.word(object, "package"), Version: r.word(object, "version"), Registry: r.word(object, "registry")}
	case "archive":
		return Source{Kind: SourceArchive, URL: r.word(object, "url"), SHA256: strings.ToLower(r.word(object, "sha256"))}
	default:
		return r.gitSource(object, kind, keys[1])
	}
}

// validSourceFields refuses rather than ignores a bad field: without its pin, a
// source would install something other than what was named.
func (r *reader) validSourceFields(object *node, kind string, keys []string) bool {
	for _, key := range keys[1:] {
		value := object.get(key)
		required := key == keys[1] || kind == "git-subdir" && key == "path"
		if value == nil && !required {
			continue
		}
		value = cmp.Or(value, object)
		text := strings.TrimSpace(value.text)
		var fault string
		switch {
		case !value.isScalar() || text == "" && required:
			fault = "must be given as text"
		case strings.HasPrefix(text, "-") || !printable(text):
			fault = "must not start with a hyphen or hold control characters"
		case key == "sha" && !isHex(text, 40, 64):
			fault = "must be a full commit id of 40 hexadecimal digits"
		case key == "sha256" && !isHex(text, 64):
			fault = "must be 64 hexadecimal digits"
		case key == "repo" && !isShorthand(text):
			fault = "must be written as owner/name"
		default:
			continue
		}
		r.report(CodeInvalidSource, value.at, "%q of a %s source %s", key, kind, fault)
		return false
	}
	return true
}

func (r *reader) gitSource(object *node, kind, urlKey string) Source {
	source := Source{Kind: SourceGit, URL: r.word(object, urlKey), Ref: r.word(object, "ref"), SHA: strings.ToLower(r.word(object, "sha"))}
	if isShorthand(source.URL) {
		source.URL = "https://github.com/" + strings.TrimSuffix(source.URL, ".git") + ".git"
	}
	if kind == "git" {
		r.report(CodeLenientFormat, object.get("source").at, `Claude Code refuses the source kind "git"; c4o reads it as "url"`).Fix = `Write "source": "url".`
	}
	name, ok := localPath(r.word(object, "path"))
	switch {
	case !ok:
		r.report(CodeEscapingPath, object.get("path").at, "the path %q leads out of the repository", name)
		return Source{}
	case name == ".":
		return source
	case kind != "git-subdir":
		r.report(CodeLenientFormat, object.member("path").at, `Claude Code ignores "path" in a %s source and installs the whole repository; c4o installs that folder`, kind).
			Fix = `Write "source": "git-subdir".`
	}
	source.Path = name
	return source
}

func isHex(text string, lengths ...int) bool {
	return slices.Contains(lengths, len(text)) && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

// isShorthand recognises GitHub's owner/name.
func isShorthand(text string) bool {
	owner, name, ok := strings.Cut(text, "/")
	return ok && ValidName(owner) && owner[0] != '.' && owner[0] != '~' && ValidName(strings.TrimLeft(name, "-"))
}
