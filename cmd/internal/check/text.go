package check

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"c4o/spec"
	"c4o/translate"
)

// View says how a report is shown.
type View struct {
	Base string // the folder that paths are shown from
	All  bool   // repeats are not grouped
}

// path names a finding's file so that the reader, or the reader's editor, can open it.
func (v View) path(f *Finding) string {
	if f.path == "" {
		return f.Plugin + "/" + f.File
	}
	if relative, err := filepath.Rel(v.Base, f.path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return filepath.ToSlash(f.path)
}

func (v View) location(f *Finding) string {
	location := fmt.Sprintf("%s:%d", oneLine(v.path(f)), f.Line)
	if f.Column > 0 {
		location += fmt.Sprintf(":%d", f.Column)
	}
	return location
}

// WriteText writes the findings for a person, gravest last, then a line per plugin.
func (r *Report) WriteText(out io.Writer, view View) error {
	var text strings.Builder
	for _, group := range groups(r.Findings, view.All) {
		writeGroup(&text, group, view)
	}
	r.writeSummary(&text)
	_, err := io.WriteString(out, defuse(text.String()))
	return err
}

// defuse keeps a plugin's text from being read as a command by a GitHub Actions
// runner, which looks for one at the start of each line and for the older form anywhere.
func defuse(text string) string {
	text = strings.ReplaceAll(text, "##[", "## [")
	var safe strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			safe.WriteString("./")
		}
		safe.WriteString(line)
	}
	return safe.String()
}

// groups gathers the repeats of a finding: warnings and errors that say the same,
// and notes of the same code.
func groups(findings []Finding, separate bool) [][]*Finding {
	type key struct {
		code         spec.Code
		message, fix string
	}
	var all [][]*Finding
	places := map[key]int{}
	for _, severity := range []translate.Severity{translate.Note, translate.Warning, translate.Error} {
		for i := range findings {
			f := &findings[i]
			if f.Severity != severity {
				continue
			}
			same := key{f.Code, f.Message, f.Fix}
			if severity == translate.Note {
				same = key{code: f.Code}
			}
			if place, again := places[same]; again && !separate {
				all[place] = append(all[place], f)
			} else {
				places[same] = len(all)
				all = append(all, []*Finding{f})
			}
		}
	}
	return all
}

func writeGroup(text *strings.Builder, group []*Finding, view View) {
	first := group[0]
	fmt.Fprintf(text, "%s: %s: %s [%s]\n", view.location(first), first.Severity, first.hostMessage(), first.Code)
	number := fmt.Sprintf("%5d", first.Line)
	gutter := strings.Repeat(" ", len(number))
	if first.source != "" {
		before, marked, after := first.excerpt()
		fmt.Fprintf(text, "%s | %s%s%s\n", number, before, marked, after)
		fmt.Fprintf(text, "%s | %s%s\n", gutter, strings.Repeat(" ", columns(before)), strings.Repeat("~", max(columns(marked), 1)))
	}
	fmt.Fprintf(text, "%s = %s\n", gutter, first.Fix)
	repeats := group[1:]
	shown := len(repeats)
	if first.Severity != translate.Error {
		shown = min(shown, mostRepeats)
	}
	for _, repeat := range repeats[:shown] {
		fmt.Fprintf(text, "%s   also %s\n", gutter, view.location(repeat))
	}
	if shown < len(repeats) {
		fmt.Fprintf(text, "%s   and %d more; --all shows each\n", gutter, len(repeats)-shown)
	}
	text.WriteByte('\n')
}

const mostRepeats = 3

func (f *Finding) hostMessage() string {
	if host := fmt.Sprintf("OpenCode %d", f.Host); f.Host != 0 && !strings.Contains(f.Message, host) {
		return "on " + host + ", " + f.Message
	}
	return f.Message
}

// cut splits the source line around what the finding marks, which without a column is all of it.
func (f *Finding) cut() (before, marked, after string) {
	if f.Column == 0 {
		return "", f.source, ""
	}
	start := min(f.Column-1, len(f.source))
	end := min(start+max(f.Length, 1), len(f.source))
	for end < len(f.source) && !utf8.RuneStart(f.source[end]) {
		end++
	}
	return f.source[:start], f.source[start:end], f.source[end:]
}

// excerpt is cut made printable, and clipped to fit a terminal.
func (f *Finding) excerpt() (before, marked, after string) {
	const context, most = 40, 60
	before, marked, after = f.cut()
	if runes := []rune(before[max(len(before)-(context+2)*utf8.UTFMax, 0):]); len(runes) > context {
		before = "…" + string(runes[len(runes)-context:])
	}
	return oneLine(before), oneLine(clip(marked, most)), oneLine(clip(after, context))
}

func clip(text string, most int) string {
	for offset := range text {
		if most--; most < 0 {
			return text[:offset] + "…"
		}
	}
	return text
}

// columns returns how many cells of a terminal text takes.
func columns(text string) (cells int) {
	for _, char := range text {
		switch kind := width.LookupRune(char).Kind(); {
		case unicode.In(char, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}

func (r *Report) writeSummary(text *strings.Builder) {
	nameWidth := 0
	byStatus := map[Status]int{}
	for _, plugin := range r.Plugins {
		nameWidth = max(nameWidth, columns(plugin.Name))
		byStatus[plugin.Status]++
	}
	// A directory of hundreds of remote plugins must not push the verdicts off the screen.
	for _, unchecked := range []bool{true, false} {
		for _, plugin := range r.Plugins {
			if (plugin.Status == Unchecked) == unchecked {
				line := oneLine(plugin.Name) + strings.Repeat(" ", nameWidth-columns(plugin.Name)+2) + string(plugin.Status)
				text.WriteString(line + enclose(" (", plugin.inWords(), ")") + "\n")
			}
		}
	}
	var totals []string
	for _, status := range []Status{Works, Differs, Broken, Unchanged, Changed, Unchecked} {
		if byStatus[status] > 0 {
			totals = append(totals, fmt.Sprintf("%s: %d", status, byStatus[status]))
		}
	}
	if len(r.Plugins) > 0 {
		text.WriteByte('\n')
	}
	fmt.Fprintf(text, "%s%s; %s", cmp.Or(plural(len(r.Plugins), "plugin"), "No plugins"), enclose(" (", strings.Join(totals, ", "), ")"), cmp.Or(count(r.Findings).inWords(), "no findings"))
	text.WriteString(enclose("; the baseline accepts ", plural(r.Accepted, "finding"), "") + ".\n")
	if byStatus[Unchecked] > 0 {
		text.WriteString("Add --fetch to download and check the unchecked ones.\n")
	}
}

func (c Counts) inWords() string {
	parts := []string{plural(c.Errors, "error"), plural(c.Warnings, "warning"), plural(c.Notes, "note")}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// plural returns "" for none.
func plural(number int, noun string) string {
	switch number {
	case 0:
		return ""
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

func enclose(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}
