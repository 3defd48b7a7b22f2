package spec

import (
	"cmp"
	"path"
	"strings"
)

const skillFile = "SKILL.md"

// readCommands runs before readSkills, as a command keeps a name that both want.
func (l *loader) readCommands() {
	if l.manifest.get("commands") == nil {
		l.readCommandFolder("commands")
	}
	for _, item := range l.declared("commands") {
		if item.kind == kindMap {
			for _, m := range item.members {
				l.readMappedCommand(m)
			}
		} else if name := l.resolve("commands", item); name == "" {
			continue
		} else if l.typeOf(name) == folder {
			l.readCommandFolder(name)
		} else if l.isMarkdown("commands", name, item) {
			l.addSkill(name, componentName(path.Base(name)), true)
		}
	}
}

func (l *loader) isMarkdown(key, name string, item *node) bool {
	if !hasExtension(name, ".md") {
		l.wrongType(key, item, "the path of a .md file")
		return false
	}
	return true
}

// componentName turns "a/b/x.md" into "a:b:x".
func componentName(relative string) string {
	return strings.ReplaceAll(strings.TrimSuffix(relative, path.Ext(relative)), "/", ":")
}

func (l *loader) readCommandFolder(root string) {
	enter := func(dir, relative string) bool {
		if l.typeOf(path.Join(dir, skillFile)) == missing {
			return true
		}
		l.addSkill(path.Join(dir, skillFile), cmp.Or(strings.ReplaceAll(relative, "/", ":"), l.baseName(dir)), false)
		return false
	}
	l.walk(root, ".md", enter, func(name, relative string) { l.addSkill(name, componentName(relative), true) })
}

func (l *loader) baseName(dir string) string {
	if dir == "." {
		return cmp.Or(l.folderName, l.plugin.Name)
	}
	return path.Base(dir)
}

var mappedCommandKeys = []string{"source", "content", "description", "argumentHint", "allowedTools", "model"}

// readMappedCommand reads one command of a manifest's {name: {...}} form.
func (l *loader) readMappedCommand(m member) {
	object := m.value
	var doc document
	var file string
	switch source, content := object.get("source"), object.get("content"); {
	case source != nil && content == nil:
		ok := false
		if file = l.resolve("source", source); file != "" {
			doc, ok = l.readMarkdown(file)
		}
		if !ok {
			return
		}
	case content.is(kindString) && source == nil:
		doc = l.parseInlineMarkdown(content)
	default:
		l.report(CodeInvalidDefinition, m.at, `command %q needs either "source" or "content"`, m.key)
		return
	}
	l.unknownKeys(object, "command", mappedCommandKeys)
	skill := l.skill(doc, file, true)
	skill.Name = l.fullName(m.key)
	skill.Description = cmp.Or(l.text(object, "description"), skill.Description)
	skill.ArgumentHint = cmp.Or(l.text(object, "argumentHint"), skill.ArgumentHint)
	skill.Model = cmp.Or(l.word(object, "model"), skill.Model)
	if allowed, _ := l.toolList(object, "allowedTools", "it grants nothing"); allowed.Present {
		skill.AllowedTools = allowed
	}
	if l.claim("skill", skill.Name, m.at) {
		l.plugin.Skills = append(l.plugin.Skills, skill)
	}
}

// parseInlineMarkdown reads a text inside JSON, where every place is that of the text.
func (r *reader) parseInlineMarkdown(content *node) document {
	known := len(r.problems)
	doc := r.parseMarkdown(content.text, "")
	for i := range r.problems[known:] {
		r.problems[known+i].Position = content.at
	}
	doc.bodyAt = content.at
	doc.fields.moveTo(content.at)
	return doc
}

func (n *node) moveTo(at Position) {
	if n == nil {
		return
	}
	n.at = at
	for _, item := range n.items {
		item.moveTo(at)
	}
	for i := range n.members {
		n.members[i].at = at
		n.members[i].value.moveTo(at)
	}
}

func (l *loader) readSkills() {
	declared := l.declared("skills")
	// Entries that share the marketplace's own folder each pick their skills from it.
	if !l.atRoot || l.entry.get("skills") == nil {
		l.readSkillFolder("skills")
	}
	for _, item := range declared {
		switch name := l.resolve("skills", item); {
		case name == "":
		case l.typeOf(name) == folder:
			if !l.readSkillFolder(name) && name != "skills" {
				l.report(CodeMissingPath, item.at, "%q holds no %s, nor does any folder directly inside it", item.text, skillFile)
			}
		case path.Base(name) == skillFile:
			l.report(CodeLenientFormat, item.at, `Claude Code wants a skill's folder here, not its file; c4o reads it`).Fix = `Write "./` + path.Dir(name) + `".`
			l.readSkillFolder(path.Dir(name))
		default:
			l.wrongType("skills", item, "the path of a folder")
		}
	}
	if len(declared) == 0 && l.typeOf("skills") == missing && l.typeOf(skillFile) != missing {
		l.readSkillFolder(".")
	}
	if len(declared) == 0 {
		l.reportNestedSkills()
	}
}

// reportNestedSkills finds skills that are sorted into folders under skills/, where nothing looks for them.
func (l *loader) reportNestedSkills() {
	for _, name := range l.names("skills") {
		dir := path.Join("skills", name)
		if file := path.Join(dir, skillFile); l.typeOf(file) != missing {
			if l.typeOf("skills/"+skillFile) != missing {
				l.report(CodeIgnoredFile, l.at(file), "skills/%s makes that folder one skill, so this one is not read", skillFile).
					Fix = "Move skills/" + skillFile + " into a folder of its own."
			}
			continue
		}
		for _, inner := range l.names(dir) {
			if file := path.Join(dir, inner, skillFile); l.typeOf(file) == regular {
				l.report(CodeIgnoredFile, l.at(file), "skills are looked for only one folder deep, so none in %s is read", dir).
					Fix = `Add "./` + dir + `" to the manifest's "skills".`
				break
			}
		}
	}
}

// readSkillFolder reads one skill's folder or a folder of skills, and reports whether it is either.
func (l *loader) readSkillFolder(root string) (found bool) {
	entries := l.list(root)
	if file := path.Join(root, skillFile); l.typeOf(file) != missing {
		l.addSkill(file, l.baseName(root), false)
		return true
	}
	for _, entry := range entries {
		dir := path.Join(root, entry.Name())
		file := path.Join(dir, skillFile)
		switch {
		case isEditorLitter(entry.Name()):
		case l.typeOf(file) != missing:
			l.addSkill(file, entry.Name(), false)
			found = true
		case root != ".":
			l.reportNearSkill(dir)
		}
	}
	return found
}

// reportNearSkill reports a file that was evidently meant as a skill and does not load as one.
func (l *loader) reportNearSkill(name string) {
	if l.typeOf(name) == regular && hasExtension(name, ".md") {
		if text, _ := readLimited(l.fsys, name); splitMarkdown(text).frontLine > 0 {
			l.report(CodeIgnoredFile, l.at(name), "a skill is a folder that holds %s, so this file is not read", skillFile).
				Fix = "Move it to " + strings.TrimSuffix(name, path.Ext(name)) + "/" + skillFile + "."
		}
	}
	for _, base := range l.names(name) {
		if strings.EqualFold(base, skillFile) {
			l.report(CodeIgnoredFile, l.at(path.Join(name, base)), "only a file named %s, in capitals, makes a skill", skillFile).Fix = "Rename it to " + skillFile + "."
		}
	}
}

func (l *loader) addSkill(file, name string, isCommand bool) {
	if !l.first("skill", file) {
		return
	}
	doc, ok := l.readMarkdown(file)
	if !ok {
		return
	}
	skill := l.skill(doc, file, isCommand)
	if file == skillFile {
		name = cmp.Or(skill.Alias, name)
	}
	if skill.Name = l.fullName(name); l.claim("skill", skill.Name, Position{File: file, Line: 1}) {
		l.plugin.Skills = append(l.plugin.Skills, skill)
	}
}

func (l *loader) skill(doc document, file string, isCommand bool) Skill {
	fields := doc.fields
	skill := Skill{
		Alias:                  strings.TrimPrefix(l.setting(fields, "name"), l.plugin.Name+":"),
		IsCommand:              isCommand,
		File:                   file,
		Body:                   doc.body,
		BodyAt:                 doc.bodyAt,
		Description:            l.prose(fields, "description"),
		WhenToUse:              l.prose(fields, "when_to_use"),
		ArgumentHint:           l.prose(fields, "argument-hint"),
		DisableModelInvocation: l.guardFlag(fields, "disable-model-invocation", false, true),
		UserInvocable:          l.flag(fields, "user-invocable", true),
		Model:                  l.setting(fields, "model"),
		Agent:                  l.setting(fields, "agent"),
		Keys:                   fields.keys(),
	}
	for _, word := range l.words(fields, "arguments") {
		skill.Arguments = append(skill.Arguments, word.Text)
	}
	switch context := l.setting(fields, "context"); context {
	case "fork":
		skill.Fork = true
	case "", "inline":
	default:
		l.wrongType("context", fields.get("context"), `"fork" or "inline"`)
	}
	var readable bool
	skill.AllowedTools, _ = l.toolList(fields, "allowed-tools", "it grants nothing")
	if skill.DisallowedTools, readable = l.toolList(fields, "disallowed-tools", "it denies nothing, and allowed-tools grants nothing"); !readable {
		skill.AllowedTools.Entries = nil
	}
	if !isCommand {
		skill.Hooks = l.eventMap(l.object(fields, "hooks"))
	}
	return skill
}
