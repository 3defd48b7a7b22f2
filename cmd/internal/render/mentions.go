package render

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"c4o/cmd/internal/hostrules"
)

const (
	maxAttachment = 256 << 10
	maxListing    = 1000
)

// Attachment is a file or folder that the body mentions with @path.
type Attachment struct {
	Path    string `json:"path"`    // absolute
	Content string `json:"content"` // a folder's is its listing
}

// attach reads the mentioned files. There is nobody to ask, so a file that the
// rules would ask about is left for the model to request.
func (r Request) attach(text string) (attachments []Attachment, notices []string) {
	var seen []string
	for _, mention := range r.mentions(text) {
		name, file := r.locate(mention)
		if file == "" || slices.Contains(seen, filepath.Clean(file)) {
			continue
		}
		seen = append(seen, filepath.Clean(file))
		// A plugin may not pick files outside the project by itself; the user may.
		elsewhere := hostrules.Ask
		if strings.Contains(r.Arguments, name) {
			elsewhere = hostrules.Allow
		}
		if r.readEffect(file, elsewhere) != hostrules.Allow {
			notices = append(notices, fmt.Sprintf("@%s is not attached: reading it needs your permission.", name))
		} else if content, err := read(file); err != nil {
			notices = append(notices, fmt.Sprintf("@%s is not attached: %v.", name, err))
		} else {
			attachments = append(attachments, Attachment{filepath.Clean(file), content})
		}
	}
	return attachments, notices
}

// mentions finds each @path that starts a word, outside code.
func (r Request) mentions(text string) (found []string) {
	for at := 0; at < len(text); {
		offset := strings.IndexAny(text[at:], "@`")
		if offset < 0 {
			break
		}
		at += offset
		rest := text[at+1:]
		previous, _ := utf8.DecodeLastRuneInString(text[:at])
		if text[at] == '`' {
			at += codeLength(text[at:])
			continue
		}
		if at == 0 || unicode.IsSpace(previous) {
			found = append(found, r.mentioned(rest))
		}
		at++
	}
	return found
}

// codeLength measures the code span or fence that text starts with; unclosed, only its backticks.
func codeLength(text string) int {
	ticks := len(text) - len(strings.TrimLeft(text, "`"))
	inside := text[ticks:]
	if ticks < 3 {
		inside, _, _ = strings.Cut(inside, "\n")
	}
	if length := strings.Index(inside, text[:ticks]); length >= 0 {
		return ticks + length + ticks
	}
	return ticks
}

// mentioned reads the path at the start of text. It ends at white space, unless
// it is quoted or the space is part of a folder that a placeholder brought in.
func (r Request) mentioned(text string) string {
	if inside, ok := strings.CutPrefix(text, `"`); ok {
		name, _, _ := strings.Cut(inside, `"`)
		return name
	}
	known := 0
	for _, dir := range []string{r.Scope.PluginRoot, r.Scope.PluginData, r.Scope.ProjectDir, r.Scope.SkillDir} {
		if strings.HasPrefix(text, dir) {
			known = max(known, len(dir))
		}
	}
	if end := strings.IndexFunc(text[known:], unicode.IsSpace); end >= 0 {
		return text[:known+end]
	}
	return text
}

// locate finds the file behind a mention, which may end in "#L10" or a sentence's punctuation.
func (r Request) locate(mention string) (name, file string) {
	withoutLines, _, _ := strings.Cut(mention, "#")
	bare := strings.TrimRightFunc(withoutLines, func(c rune) bool { return unicode.IsPunct(c) && c != '/' && c != '_' })
	for _, name := range []string{mention, bare} {
		if file := r.absolute(r.Scope.ProjectDir, name); name != "" && exists(file) {
			return name, file
		}
	}
	return "", ""
}

func read(file string) (string, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return list(file)
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > maxAttachment:
		return "", fmt.Errorf("it is larger than %d KiB", maxAttachment>>10)
	}
	data, err := os.ReadFile(file)
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is not text")
	}
	return strings.ToValidUTF8(string(data), "\uFFFD"), err
}

func list(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	var listing strings.Builder
	for i, entry := range entries {
		if i == maxListing {
			fmt.Fprintf(&listing, "(and %d more)\n", len(entries)-i)
			break
		}
		listing.WriteString(entry.Name())
		if entry.IsDir() {
			listing.WriteByte('/')
		}
		listing.WriteByte('\n')
	}
	return listing.String(), err
}
