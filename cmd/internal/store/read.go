package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ReadFolder is Read for a marketplace, or a lone plugin, on disk.
func ReadFolder(folder, dir string) (*Tree, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return Read(root.FS(), dir)
}

// Read takes the plugin at dir out of the marketplace fsys; "" and "." take all
// of it. A link inside the plugin is kept, one into the rest of the marketplace
// is replaced by its content, and any other is left out with a warning (S-4).
func Read(fsys fs.FS, dir string) (*Tree, error) {
	dir = path.Clean(dir)
	source, isTree := fsys.(*Tree)
	if isTree && dir == "." && source.files != nil {
		return source, nil
	}
	top, info, err := resolve(fsys, dir)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: dir, Err: err}
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the plugin's folder", dir)
	}
	r := reader{fsys: fsys, top: top}
	if isTree {
		for _, warning := range source.Warnings {
			if name, inside := within(top, warning.Path); inside {
				r.warn(name, warning.Reason)
			}
		}
	}
	if err := r.folder(top, ".", nil); err != nil {
		return nil, err
	}
	return seal(r.files, r.warnings), nil
}

// reader copies a folder. In its methods, from is a path in fsys with no link
// in it, to is a path in the tree, and above lists the folders being copied.
type reader struct {
	fsys     fs.FS
	top      string
	budget   Budget
	files    []File
	warnings []Warning
}

func (r *reader) warn(name, reason string) { r.warnings = append(r.warnings, Warning{name, reason}) }

func (r *reader) folder(from, to string, above []string) error {
	if len(above) > MaxDepth {
		return fmt.Errorf("%s is nested deeper than the limit of %d folders; flatten it", to, MaxDepth)
	}
	entries, err := fs.ReadDir(r.fsys, from)
	if err != nil {
		return err
	}
	above = append(above, from)
	for _, item := range entries {
		if isIgnored(item.Name()) {
			continue
		}
		if !fs.ValidPath(item.Name()) {
			r.warn(path.Join(to, item.Name()), "is left out: its name is not UTF-8")
			continue
		}
		info, err := item.Info()
		if err == nil {
			err = r.item(path.Join(from, item.Name()), path.Join(to, item.Name()), info, above)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) item(from, to string, info fs.FileInfo, above []string) error {
	if err := r.budget.Spend(to, info.Size()); err != nil {
		return err
	}
	switch {
	case info.IsDir() && slices.Contains(above, from):
		r.warn(to, "is left out: a link makes it contain itself")
	case info.IsDir():
		return r.folder(from, to, above)
	case info.Mode()&fs.ModeSymlink != 0:
		return r.link(from, to, above)
	case info.Mode().IsRegular():
		data, err := r.content(from, info)
		r.files = append(r.files, File{to, KindOf(info.Mode()), data})
		return err
	default:
		r.warn(to, "is left out: it is neither a file, a folder nor a link")
	}
	return nil
}

func (r *reader) content(from string, info fs.FileInfo) ([]byte, error) {
	if inMemory, ok := info.(*node); ok {
		return inMemory.data, nil
	}
	return fs.ReadFile(r.fsys, from)
}

func (r *reader) link(from, to string, above []string) error {
	target, info, err := resolve(r.fsys, from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.warn(to, "is left out: it links to nothing")
		return nil
	case errors.Is(err, errEscapes), errors.Is(err, errLoops):
		r.warn(to, "is left out: "+err.Error())
		return nil
	case err != nil:
		return err
	}
	inside, isInside := within(r.top, target)
	if !isInside {
		return r.item(target, to, info, above)
	}
	// The link as written might pass through the outside on its way back in.
	direct, err := filepath.Rel(path.Dir(to), inside)
	r.files = append(r.files, File{to, Link, []byte(filepath.ToSlash(direct))})
	return err
}

// within gives name relative to dir, if it is dir or lies under it.
func within(dir, name string) (string, bool) {
	switch dir {
	case ".":
		return name, true
	case name:
		return ".", true
	}
	return strings.CutPrefix(name, dir+"/")
}

var (
	errEscapes = errors.New("it leads out of its marketplace or plugin")
	errLoops   = errors.New("its links form a loop")
)

// resolve follows every link in name, one step at a time, and never leaves fsys.
func resolve(fsys fs.FS, name string) (string, fs.FileInfo, error) {
	lstat := func(name string) (fs.FileInfo, error) { return fs.Lstat(fsys, name) }
	readLink := func(name string) (string, error) { return fs.ReadLink(fsys, name) }
	return follow(name, lstat, readLink)
}

func follow(name string, lstat func(string) (fs.FileInfo, error), readLink func(string) (string, error)) (string, fs.FileInfo, error) {
	const maxLinks = 40
	if path.IsAbs(name) {
		return "", nil, errEscapes
	}
	current, rest := ".", strings.Split(name, "/")
	var info fs.FileInfo
	for links := 0; len(rest) > 0; {
		next := path.Join(current, rest[0])
		if rest = rest[1:]; !fs.ValidPath(next) || isIgnored(next) {
			return "", nil, errEscapes
		}
		var err error
		if info, err = lstat(next); err != nil {
			return "", nil, fs.ErrNotExist
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			current = next
			continue
		}
		if links++; links > maxLinks {
			return "", nil, errLoops
		}
		target, err := readLink(next)
		if err != nil {
			return "", nil, err
		}
		if path.IsAbs(filepath.ToSlash(target)) || filepath.IsAbs(target) {
			return "", nil, errEscapes
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
	}
	return current, info, nil
}
