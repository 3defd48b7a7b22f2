package spec

import (
	"cmp"
	"slices"
	"strings"
)

var (
	optionKeys  = []string{"type", "title", "description", "sensitive", "required", "default", "multiple", "min", "max", "options"}
	optionTypes = []string{"string", "number", "boolean", "directory", "file"}
)

func (l *loader) readOptions() {
	seen := map[string]bool{}
	for _, owner := range []*node{l.manifest, l.entry} {
		for _, m := range l.object(owner, "userConfig").all() {
			if m.value.kind != kindMap {
				l.wrongType(m.key, m.value, "an object")
			} else if !seen[m.key] {
				seen[m.key] = true
				l.plugin.Options = append(l.plugin.Options, l.option(m))
			}
		}
	}
}

func (r *reader) option(m member) Option {
	object := m.value
	r.unknownKeys(object, "option", optionKeys)
	// A slip in spelling the key must not put a secret into a plain file.
	misspelt := slices.ContainsFunc(object.members, func(m member) bool { return Nearest(m.key, optionKeys) == "sensitive" })
	option := Option{
		Key:         m.key,
		Type:        cmp.Or(r.word(object, "type"), "string"),
		Title:       r.text(object, "title"),
		Description: r.text(object, "description"),
		Sensitive:   r.guardFlag(object, "sensitive", misspelt, true),
		Required:    r.flag(object, "required", false),
		Multiple:    r.flag(object, "multiple", false),
		Min:         r.number(object, "min"),
		Max:         r.number(object, "max"),
		Choices:     r.texts(object, "options"),
	}
	if object.get("default") != nil {
		option.Default = new(strings.Join(r.texts(object, "default"), ","))
	}
	if !slices.Contains(optionTypes, option.Type) {
		r.report(CodeInvalidValue, object.get("type").at, "option type %q is unknown, so the option is taken as a string", option.Type).
			Fix = "Use one of " + strings.Join(optionTypes, ", ") + "."
		option.Type = "string"
	}
	if option.Title == "" {
		r.report(CodeLenientFormat, m.at, `Claude Code refuses a plugin whose option has no "title"; c4o shows its key`).Fix = `Add a "title".`
	}
	return option
}

func (l *loader) readDependencies() {
	for _, item := range l.declared("dependencies") {
		var dependency Dependency
		if item.kind == kindMap {
			l.unknownKeys(item, "dependency", []string{"name", "version", "marketplace"})
			dependency = Dependency{Name: l.word(item, "name"), Version: l.word(item, "version"), Marketplace: l.word(item, "marketplace")}
		} else {
			dependency.Name, dependency.Marketplace, _ = strings.Cut(strings.TrimSpace(item.text), "@")
		}
		if !ValidName(dependency.Name) || dependency.Marketplace != "" && !ValidName(dependency.Marketplace) {
			l.wrongType("dependencies", item, `a list of "name", "name@marketplace" or {"name": ...}`)
		} else if !slices.Contains(l.plugin.Dependencies, dependency) {
			l.plugin.Dependencies = append(l.plugin.Dependencies, dependency)
		}
	}
}
