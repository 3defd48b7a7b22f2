package spec

import (
	"cmp"
	"path"
	"strings"
)

func (l *loader) readOutputStyles() {
	if l.manifest.get("outputStyles") == nil {
		l.walk("output-styles", ".md", nil, l.addOutputStyle)
	}
	for _, item := range l.declared("outputStyles") {
		switch name := l.resolve("outputStyles", item); {
		case name == "":
		case l.typeOf(name) == folder:
			l.walk(name, ".md", nil, l.addOutputStyle)
		case l.isMarkdown("outputStyles", name, item):
			l.addOutputStyle(name, path.Base(name))
		}
	}
}

func (l *loader) addOutputStyle(file, relative string) {
	if !l.first("style", file) {
		return
	}
	if doc, ok := l.readMarkdown(file); ok {
		l.plugin.OutputStyles = append(l.plugin.OutputStyles, OutputStyle{
			Name:   cmp.Or(l.setting(doc.fields, "name"), componentName(relative)),
			File:   file,
			Forced: l.flag(doc.fields, "force-for-plugin", false),
			Keys:   doc.fields.keys(),
		})
	}
}

func (l *loader) readExecutables() {
	for _, name := range l.names("bin") {
		if !strings.HasPrefix(name, ".") && l.typeOf("bin/"+name) == regular {
			l.plugin.Executables = append(l.plugin.Executables, name)
		}
	}
}

// readSettings takes the first "agent" of settings.json, the manifest and the entry.
func (l *loader) readSettings() {
	for _, settings := range []*node{l.readJSON("settings.json"), l.object(l.manifest, "settings"), l.object(l.entry, "settings")} {
		for _, m := range settings.all() {
			switch {
			case m.key == "$schema":
			case m.key == "agent" && l.plugin.MainAgent == "":
				l.selectMainAgent(l.word(settings, "agent"), m.value.at)
			case m.key == "agent":
				l.report(CodeIgnoredSetting, m.at, "the main agent is already set to %q", l.plugin.MainAgent)
			default:
				l.report(CodeIgnoredSetting, m.at, `the setting %q has no effect; "agent" is the only one that a plugin can make`, m.key)
			}
		}
	}
}

func (l *loader) selectMainAgent(name string, at Position) {
	var known []string
	for _, agent := range l.plugin.Agents {
		if agent.Name == name || agent.Name == l.fullName(name) {
			l.plugin.MainAgent = agent.Name
			return
		}
		known = append(known, strings.TrimPrefix(agent.Name, l.plugin.Name+":"))
	}
	l.report(CodeInvalidValue, at, "the plugin has no agent %q to make the main agent", name).Fix = Suggest(name, known)
}

// locateExtras finds the components that no host has a place for.
func (l *loader) locateExtras() {
	for _, owner := range []*node{l.manifest, l.entry} {
		l.unknownKeys(l.object(owner, "experimental"), "experimental", []string{"themes", "monitors", "evals"})
		if m := owner.member("binaries"); m != nil {
			l.report(CodeIgnoredSetting, m.at, `c4o does not fetch the programs named in "binaries"`).Fix = "Install them yourself, or ship them in bin/."
		}
	}
	for _, extra := range []struct{ kind, key, extension string }{
		{"workflow", "workflows", ".js"}, {"theme", "themes", ".json"}, {"monitor", "monitors", ".json"}, {"channel", "channels", ""},
	} {
		add := func(at Position) { l.plugin.Extras = append(l.plugin.Extras, Extra{Kind: extra.kind, At: at}) }
		declared := cmp.Or(
			l.manifest.get(extra.key), l.manifest.get("experimental").get(extra.key),
			l.entry.get(extra.key), l.entry.get("experimental").get(extra.key))
		for _, item := range declared.each() {
			add(item.at)
		}
		if declared == nil && extra.extension != "" {
			l.walk(extra.key, extra.extension, nil, func(name, _ string) { add(l.at(name)) })
		}
	}
}
