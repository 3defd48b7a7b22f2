package translate

import (
	"errors"
	"reflect"
	"strings"
)

// PatchField holds the text of a patch call on both hosts.
const PatchField = "patchText"

const (
	addHeader    = "*** Add File:"
	deleteHeader = "*** Delete File:"
	updateHeader = "*** Update File:"
	moveHeader   = "*** Move to:"
	patchStart   = "*** Begin Patch"
	patchEnd     = "*** End Patch"
)

// Patch is a patch call, which changes many files, as a call for each file.
type Patch []PatchedFile

// PatchedFile is one file's share of a patch.
type PatchedFile struct {
	Call
	header string
	path   string   // as written
	lines  []string // those after the header
}

// ParsePatch reads the format that GPT models edit with. It takes whatever
// either host might take for a file's header, and leaves rejecting to them.
func ParsePatch(host Host, text string, place Place) Patch {
	var patch Patch
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		marker := line
		// Inside an update an indented line is context. Elsewhere OpenCode 2 forgives the indentation.
		if last := len(patch) - 1; last < 0 || (host == V2 && !patch[last].takesHunks()) {
			marker = strings.TrimSpace(line)
		}
		if file, starts := patchHeader(marker); starts {
			patch = append(patch, file)
		} else if len(patch) > 0 && strings.TrimSpace(marker) != patchEnd {
			patch[len(patch)-1].lines = append(patch[len(patch)-1].lines, line)
		}
	}
	for i := range patch {
		lines := patch[i].lines
		// A move's hunks follow its destination, and change its source's text.
		if i+1 < len(patch) && patch[i+1].header == moveHeader {
			lines = patch[i+1].lines
		}
		patch[i].Call = patch[i].describe(lines, place)
	}
	return patch
}

func patchHeader(line string) (PatchedFile, bool) {
	for _, header := range []string{addHeader, deleteHeader, updateHeader, moveHeader} {
		if path, found := strings.CutPrefix(line, header); found {
			return PatchedFile{header: header, path: strings.TrimSpace(path)}, true
		}
	}
	return PatchedFile{}, false
}

func (f PatchedFile) takesHunks() bool { return f.header == updateHeader || f.header == moveHeader }

// Deletes reports whether the file is removed; its Edit then has no text of its own.
func (f PatchedFile) Deletes() bool { return f.header == deleteHeader }

func (f PatchedFile) describe(lines []string, place Place) Call {
	var before, after []string
	for _, line := range lines {
		switch {
		case line == "":
		case line[0] == '-':
			before = append(before, line[1:])
		case line[0] == '+':
			after = append(after, line[1:])
		case line[0] == ' ':
			before, after = append(before, line[1:]), append(after, line[1:])
		}
	}
	path := place.Abs(f.path)
	if f.header == addHeader || f.header == moveHeader {
		return Call{"Write", map[string]any{"file_path": path, "content": strings.Join(append(after, ""), "\n")}}
	}
	return Call{"Edit", map[string]any{
		"file_path": path, "old_string": strings.Join(before, "\n"), "new_string": strings.Join(after, "\n"), "replace_all": false,
	}}
}

// ErrPatchRewrite says that a hook's change to one file cannot be written as a patch.
var ErrPatchRewrite = errors.New("a hook rewrote this edit, and the result does not fit the patch; send each hunk as a patch of its own, without moving the file")

// Rewrite returns the patch's text with each file's updatedInput applied; a nil one changes nothing.
func (p Patch) Rewrite(updates []map[string]any) (string, error) {
	text := []string{patchStart}
	for i, file := range p {
		if updates[i] != nil && !reflect.DeepEqual(updates[i], file.Input) {
			if err := file.update(Call{file.Tool, updates[i]}); err != nil {
				return "", err
			}
		}
		text = append(append(text, file.header+" "+file.path), file.lines...)
	}
	return strings.Join(append(text, patchEnd), "\n"), nil
}

func (f *PatchedFile) update(to Call) error {
	if f.path = to.Text("file_path"); f.path == "" || strings.ContainsAny(f.path, "\r\n") {
		return ErrPatchRewrite
	}
	same := func(field string) bool { return to.Text(field) == f.Text(field) }
	switch {
	case same("content") && same("old_string") && same("new_string"):
	case f.header == addHeader:
		f.lines = prefixed("+", strings.TrimSuffix(to.Text("content"), "\n"))
	case f.header == updateHeader && len(f.lines) > 0 && !strings.Contains(strings.Join(f.lines, "\n"), "\n@@"):
		anchor := "@@"
		if strings.HasPrefix(f.lines[0], anchor) {
			anchor = f.lines[0]
		}
		f.lines = append(append([]string{anchor}, prefixed("-", to.Text("old_string"))...), prefixed("+", to.Text("new_string"))...)
	default:
		return ErrPatchRewrite
	}
	return nil
}

func prefixed(sign, text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(sign+strings.ReplaceAll(text, "\n", "\n"+sign), "\n")
}
