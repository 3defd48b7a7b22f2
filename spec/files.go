package spec

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"
)

// files reads a folder within the limits. It looks before it opens, since
// opening a FIFO or a device can block or do harm.
type files struct {
	reader
	fsys          fs.FS
	inMarketplace bool
	listings      map[string][]fs.DirEntry
	types         map[string]fileType
	listed        int
	bytesRead     int
}

type fileType int

const (
	missing fileType = iota
	regular
	folder
	unusable // already reported
)

func newFiles(fsys fs.FS) files {
	return files{fsys: fsys, listings: map[string][]fs.DirEntry{}, types: map[string]fileType{}}
}

func (f *files) at(name string) Position { return Position{File: name, InMarketplace: f.inMarketplace} }

// typeOf follows symbolic links, and answers from a listing where it has one.
func (f *files) typeOf(name string) fileType {
	known, ok := f.types[name]
	if !ok {
		known = f.inspect(name)
		f.types[name] = known
	}
	return known
}

func (f *files) inspect(name string) fileType {
	if name == "." {
		return folder
	}
	parent := path.Dir(name)
	if parentType := f.typeOf(parent); parentType != folder {
		if parentType == unusable {
			return unusable
		}
		return missing
	}
	if entries, ok := f.listings[parent]; ok {
		i, found := slices.BinarySearchFunc(entries, path.Base(name), func(entry fs.DirEntry, base string) int {
			return strings.Compare(entry.Name(), base)
		})
		if !found {
			return missing
		}
		return f.classify(name, entries[i].Type())
	}
	info, err := fs.Lstat(f.fsys, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return missing
	case err != nil:
		f.report(CodeUnreadableFile, f.at(name), "the file cannot be read: %v", cause(err))
		return unusable
	}
	return f.classify(name, info.Mode())
}

func (f *files) classify(name string, mode fs.FileMode) fileType {
	if mode&fs.ModeSymlink != 0 {
		info, err := fs.Stat(f.fsys, name)
		if err != nil {
			f.report(CodeBrokenLink, f.at(name), "the symbolic link is left out: %s", linkFault(err))
			return unusable
		}
		if info.IsDir() && f.holds(info, name) {
			f.report(CodeBrokenLink, f.at(name), "the symbolic link is left out: it leads back to a folder that holds it")
			return unusable
		}
		mode = info.Mode()
	}
	switch {
	case mode.IsDir():
		return folder
	case mode.IsRegular():
		return regular
	}
	f.report(CodeUnreadableFile, f.at(name), "this is a pipe, socket or device, not a file, so it is not opened").Fix = "Remove it, or put a regular file there."
	return unusable
}

func linkFault(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "its target does not exist"
	case errors.Is(err, syscall.ELOOP):
		return "it leads in a circle"
	default:
		return "its target is outside the plugin or cannot be read"
	}
}

func (f *files) holds(target fs.FileInfo, name string) bool {
	for name != "." {
		name = path.Dir(name)
		if info, err := fs.Stat(f.fsys, name); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}

// cause drops the path from an error, as the problem's position names it.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// list returns a folder's entries in order, or none if it is no folder.
func (f *files) list(name string) []fs.DirEntry {
	if entries, ok := f.listings[name]; ok || f.listed > MaxFiles || f.typeOf(name) != folder {
		return entries
	}
	entries, err := fs.ReadDir(f.fsys, name)
	f.listed += len(entries)
	switch {
	case err != nil:
		f.report(CodeUnreadableFile, f.at(name), "the folder cannot be read: %v", cause(err))
	case f.listed > MaxFiles:
		f.report(CodeLimitExceeded, f.at(name), "the plugin's component folders hold more than %d files, so no more folders are searched", MaxFiles)
	case strings.Count(name, "/") >= MaxFolderDepth:
		f.report(CodeLimitExceeded, f.at(name), "folders are nested more than %d deep, so this one is not searched", MaxFolderDepth)
	default:
		f.listings[name] = entries
		return entries
	}
	f.types[name] = unusable
	return nil
}

var readBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// read returns a text file. If there is one and it cannot be used, that is reported.
func (f *files) read(name string) (text string, ok bool) {
	switch fileType := f.typeOf(name); {
	case fileType == folder:
		f.report(CodeUnreadableFile, f.at(name), "this is a folder, where a file is expected").Fix = "Put a regular file there."
		return "", false
	case fileType != regular || f.bytesRead > MaxPluginSize:
		return "", false
	}
	text, err := readLimited(f.fsys, name)
	if err != nil {
		f.report(CodeUnreadableFile, f.at(name), "the file cannot be read: %v", cause(err))
		return "", false
	}
	if f.bytesRead += len(text); f.bytesRead > MaxPluginSize {
		f.report(CodeLimitExceeded, f.at(name), "the plugin's components come to more than %d MiB, so no more are read", MaxPluginSize>>20)
		return "", false
	}
	return text, f.usableText(text, f.at(name))
}

func readLimited(fsys fs.FS, name string) (string, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	buffer := readBuffers.Get().(*bytes.Buffer)
	defer readBuffers.Put(buffer)
	buffer.Reset()
	_, err = buffer.ReadFrom(io.LimitReader(file, MaxFileSize+1))
	return buffer.String(), err
}

func (r *reader) usableText(text string, file Position) bool {
	switch {
	case len(text) > MaxFileSize:
		r.report(CodeLimitExceeded, file, "the file is over %d MiB, so it is not read", MaxFileSize>>20)
		return false
	case strings.IndexByte(text[:min(len(text), 512)], 0) >= 0:
		r.report(CodeUnreadableFile, file, "the file is not UTF-8 text; it is UTF-16 or binary").Fix = "Save it as UTF-8."
		return false
	case !utf8.ValidString(text):
		offset := 0
		for valid := strings.ToValidUTF8(text, "\x00"); text[offset] == valid[offset]; {
			offset++
		}
		r.report(CodeInvalidEncoding, positionOf(text, offset, file), "the file is not valid UTF-8, so some of its characters are lost")
	}
	return true
}

func (f *files) readJSON(name string) *node {
	text, ok := f.read(name)
	if !ok {
		return nil
	}
	return f.parseJSON(text, f.at(name))
}

func (f *files) readMarkdown(name string) (document, bool) {
	text, ok := f.read(name)
	if !ok {
		return document{}, false
	}
	return f.parseMarkdown(text, name), true
}

// walk calls visit for each file under a folder whose name has the extension,
// with its path from that folder. enter, if given, may keep walk out of a folder.
func (f *files) walk(root, extension string, enter func(name, relative string) bool, visit func(name, relative string)) {
	var descend func(dir, relative string)
	descend = func(dir, relative string) {
		entries := f.list(dir)
		if len(entries) == 0 || enter != nil && !enter(dir, relative) {
			return
		}
		for _, entry := range entries {
			name, wanted := path.Join(dir, entry.Name()), hasExtension(entry.Name(), extension)
			if !wanted && entry.Type()&(fs.ModeDir|fs.ModeSymlink) == 0 || isEditorLitter(entry.Name()) {
				continue
			}
			switch fileType := f.typeOf(name); {
			case fileType == folder:
				descend(name, path.Join(relative, entry.Name()))
			case fileType == regular && wanted:
				visit(name, path.Join(relative, entry.Name()))
			}
		}
	}
	descend(root, "")
}

func hasExtension(name, extension string) bool { return strings.EqualFold(path.Ext(name), extension) }

// isEditorLitter recognises Emacs's lock links and macOS's resource forks, which
// keep the extension of the file that they stand beside.
func isEditorLitter(name string) bool {
	return strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "._")
}
