package store

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// node is a file, link or folder of a Tree.
type node struct {
	name     string
	mode     fs.FileMode
	data     []byte
	children []fs.DirEntry
}

func (n *node) Name() string               { return n.name }
func (n *node) Size() int64                { return int64(len(n.data)) }
func (n *node) Mode() fs.FileMode          { return n.mode }
func (n *node) Type() fs.FileMode          { return n.mode.Type() }
func (n *node) ModTime() time.Time         { return time.Time{} }
func (n *node) IsDir() bool                { return n.mode.IsDir() }
func (n *node) Sys() any                   { return nil }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }

func (k Kind) mode() fs.FileMode {
	switch k {
	case Link:
		return fs.ModeSymlink | 0o777
	case Executable:
		return 0o755
	default:
		return 0o644
	}
}

// link indexes files, and the folders that they imply, by path.
func link(files []File) map[string]*node {
	const folder = fs.ModeDir | 0o755
	nodes := map[string]*node{".": {name: ".", mode: folder}}
	var add func(name string, mode fs.FileMode, data []byte) *node
	add = func(name string, mode fs.FileMode, data []byte) *node {
		parent := nodes[path.Dir(name)]
		if parent == nil {
			parent = add(path.Dir(name), folder, nil)
		}
		nodes[name] = &node{name: path.Base(name), mode: mode, data: data}
		parent.children = append(parent.children, nodes[name])
		return nodes[name]
	}
	for _, file := range files {
		add(file.Path, file.Kind.mode(), file.Data)
	}
	for _, n := range nodes {
		slices.SortFunc(n.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	}
	return nodes
}

// find follows every link in name.
func (t *Tree) find(op, name string) (*node, error) {
	if n := t.nodes[name]; n != nil && n.Type() != fs.ModeSymlink {
		return n, nil
	}
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	lstat := func(name string) (fs.FileInfo, error) {
		if n := t.nodes[name]; n != nil {
			return n, nil
		}
		return nil, fs.ErrNotExist
	}
	readLink := func(name string) (string, error) { return string(t.nodes[name].data), nil }
	target, _, err := follow(name, lstat, readLink)
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
	}
	found := *t.nodes[target]
	found.name = path.Base(name)
	return &found, nil
}

// findLink is find, but for a link at the end of name.
func (t *Tree) findLink(op, name string) (*node, error) {
	if n := t.nodes[name]; n != nil {
		return n, nil
	}
	if parent, err := t.find(op, path.Dir(name)); err == nil && fs.ValidPath(name) {
		if i := slices.IndexFunc(parent.children, func(e fs.DirEntry) bool { return e.Name() == path.Base(name) }); i >= 0 {
			return parent.children[i].(*node), nil
		}
	}
	return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
}

// Open implements fs.FS.
func (t *Tree) Open(name string) (fs.File, error) {
	n, err := t.find("open", name)
	if err != nil {
		return nil, err
	}
	return &openNode{n, bytes.NewReader(n.data), n.children}, nil
}

// Lstat implements fs.ReadLinkFS.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	n, err := t.findLink("lstat", name)
	if err != nil {
		return nil, err
	}
	return n, nil
}

// ReadLink implements fs.ReadLinkFS.
func (t *Tree) ReadLink(name string) (string, error) {
	n, err := t.findLink("readlink", name)
	if err != nil {
		return "", err
	}
	if n.Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	return string(n.data), nil
}

type openNode struct {
	node    *node
	content *bytes.Reader
	unread  []fs.DirEntry
}

func (o *openNode) Stat() (fs.FileInfo, error) { return o.node, nil }
func (o *openNode) Close() error               { return nil }

func (o *openNode) Read(buffer []byte) (int, error) {
	if o.node.IsDir() {
		return 0, &fs.PathError{Op: "read", Path: o.node.name, Err: syscall.EISDIR}
	}
	return o.content.Read(buffer)
}

func (o *openNode) ReadDir(count int) ([]fs.DirEntry, error) {
	switch {
	case !o.node.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: o.node.name, Err: syscall.ENOTDIR}
	case count > 0 && len(o.unread) == 0:
		return nil, io.EOF
	case count <= 0 || count > len(o.unread):
		count = len(o.unread)
	}
	entries := slices.Clone(o.unread[:count])
	o.unread = o.unread[count:]
	return entries, nil
}
