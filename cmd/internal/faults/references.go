package faults

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"c4o/spec"
	"c4o/translate"
	"c4o/vars"
)

// body is the text of a skill, command or agent.
type body struct {
	text     string
	at       spec.Position
	skillDir string // "" for a command or an agent
	snippets []vars.Span
}

func (b body) position(offset, length int) spec.Position {
	return b.at.Within(b.text, offset, length)
}

func (b body) inSnippet(offset int) bool {
	for _, span := range b.snippets {
		if span.Start <= offset && offset < span.End {
			return true
		}
	}
	return false
}

// fence returns the language of the code block around an offset, and whether there is one.
func (b body) fence(offset int) (language string, inside bool) {
	opening := ""
	for line := range strings.Lines(b.text[:offset]) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
			continue
		}
		info := strings.TrimLeft(line, line[:1])
		if marks := line[:len(line)-len(info)]; opening == "" {
			opening, language = marks, strings.TrimSpace(info)
		} else if info == "" && strings.HasPrefix(marks, opening) {
			opening = ""
		}
	}
	return language, opening != ""
}

func (in *inspector) skill(skill *spec.Skill) {
	b := body{text: skill.Body, at: skill.BodyAt, snippets: vars.FindSnippets(skill.Body)}
	if !skill.IsCommand {
		b.skillDir = path.Dir(skill.File)
		in.links(b)
		if skill.Description == "" && skill.WhenToUse == "" && !skill.DisableModelInvocation {
			in.report(translate.CodeUnlistedSkill, spec.Position{File: skill.File}, "the skill has no description, so the model is not told of it")
		}
	}
	in.placeholders(b)
	for _, span := range b.snippets[:min(len(b.snippets), mostReferences)] {
		script := span.Script
		if b.skillDir != "" {
			script = strings.ReplaceAll(script, skillVariable, rootVariable+"/"+b.skillDir)
		}
		// A snippet in a code block may be an example. Translation reports those that do not parse.
		if _, quoted := b.fence(span.Start); !quoted {
			_ = in.shell(script, b.position(span.Start, 1))
		}
	}
}

// reference is a path in a body that leads to no file.
type reference struct {
	file           string
	offset, length int
}

// placeholders follows each path that starts at the plugin's root or the skill's folder.
func (in *inspector) placeholders(b body) {
	missing := in.missingAfter(b, rootVariable, ".")
	if b.skillDir != "" {
		missing = append(missing, in.missingAfter(b, skillVariable, b.skillDir)...)
	}
	// A text that shows made-up files teaches how to write plugins: all its code blocks are examples.
	teaches := slices.ContainsFunc(missing, func(r reference) bool { return b.showsAFile(r.offset) })
	for _, r := range missing {
		if _, fenced := b.fence(r.offset); !teaches || !fenced {
			in.reportMissing(translate.CodeMissingFile, b.position(r.offset, r.length), r.file, "")
		}
	}
}

func (in *inspector) missingAfter(b body, variable, base string) (missing []reference) {
	for offset := 0; len(missing) < mostReferences; {
		next := strings.Index(b.text[offset:], variable+"/")
		if next < 0 {
			break
		}
		start := offset + next
		offset = start + len(variable) + 1
		written, certain := leadingPath(b.text[offset:])
		file := path.Join(base, written)
		if certain && !in.exists(file) && !refersTo(missing, file) && !b.inSnippet(start) && !in.startsAName(file) && !b.isToBeMade(start, written) {
			missing = append(missing, reference{file, start, offset + len(written) - start})
		}
	}
	return missing
}

// isToBeMade reports a path that the text has the model write to: a folder, a file
// after a word such as "save" on its line, or one in a section about the output.
func (b body) isToBeMade(offset int, written string) bool {
	before := b.text[:offset]
	line := strings.ToLower(before[strings.LastIndexByte(before, '\n')+1:])
	heading, _, _ := strings.Cut(before[strings.LastIndex(before, "\n#")+1:], "\n")
	return strings.HasSuffix(written, "/") || strings.HasPrefix(heading, "#") && strings.Contains(strings.ToLower(heading), "output") ||
		slices.ContainsFunc(strings.FieldsFunc(line, func(char rune) bool { return !unicode.IsLetter(char) }), func(word string) bool {
			return slices.Contains([]string{"append", "create", "export", "generate", "produce", "save", "store", "write"}, word)
		}) && !strings.Contains(written, "scripts/")
}

// mostReferences bounds the work on one body, as placing each takes a pass over the text.
const mostReferences = 100

func refersTo(references []reference, file string) bool {
	return slices.ContainsFunc(references, func(r reference) bool { return r.file == file })
}

// startsAName reports whether file is only the first word of a name with spaces.
func (in *inspector) startsAName(file string) bool {
	for _, name := range in.names(path.Dir(file)) {
		if strings.HasPrefix(name, path.Base(file)+" ") {
			return true
		}
	}
	return false
}

// showsAFile reports a place in a code block that shows a file rather than a command to run.
func (b body) showsAFile(offset int) bool {
	language, inside := b.fence(offset)
	return inside && slices.Contains([]string{"json", "jsonc", "yaml", "yml", "markdown", "md"}, language)
}

// leadingPath returns the path that text starts with. It is not certain if it goes
// on into a pattern or a blank to fill in.
func leadingPath(text string) (written string, certain bool) {
	end := strings.IndexFunc(text, func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("/._-@+", char)
	})
	if end < 0 {
		end = len(text)
	}
	written = text[:end]
	open := strings.IndexAny(text[end:], "*?[{<$%…") == 0 && !strings.HasPrefix(text[end:], "** ") || strings.Contains(written, "...") || strings.Contains(written, "path/to/")
	return strings.TrimRight(written, "."), !open
}

// links follows the relative Markdown links of a skill, which the model reads from the skill's folder.
func (in *inspector) links(b body) {
	var missing []reference
	for offset := 0; len(missing) < mostReferences; {
		next := strings.Index(b.text[offset:], "](")
		if next < 0 {
			break
		}
		offset += next + len("](")
		length := strings.IndexAny(b.text[offset:], ")#? \n")
		if length < 0 {
			break
		}
		target, err := url.PathUnescape(b.text[offset : offset+length])
		if err != nil || path.Ext(target) == "" || strings.ContainsAny(target, ":$<{[(*") || target[0] == '/' || strings.Contains(target, "...") {
			continue
		}
		if file := path.Join(b.skillDir, target); !in.exists(file) && !refersTo(missing, file) {
			missing = append(missing, reference{file, offset, length})
		}
	}
	for _, r := range missing {
		if !b.inCode(r.offset) {
			in.reportMissing(translate.CodeMissingFile, b.position(r.offset, r.length), r.file, "")
		}
	}
}

func (b body) inCode(offset int) bool {
	line := b.text[strings.LastIndexByte(b.text[:offset], '\n')+1 : offset]
	_, fenced := b.fence(offset)
	return fenced || strings.Count(line, "`")%2 == 1
}
