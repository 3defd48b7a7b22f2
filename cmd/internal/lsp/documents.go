package lsp

import (
	"bytes"
	"context"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxOpen     = 32
	maxFileSize = 4 << 20
	maxScanned  = 20_000 // entries of the workspace that one edit looks at
)

// document is a file whose text the server has from us, and no longer from the disk.
type document struct {
	path  string
	stamp stamp
}

type stamp struct{ size, modified int64 }

func stampOf(path string) (stamp, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return stamp{}, false
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}, true
}

// check sends a file to the server and waits for what it has to say.
func (c *client) check(ctx context.Context, path string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan struct{})
	// A server that is slow to start or to read still gets the file, and the edit does not wait.
	go func() {
		defer close(done)
		select {
		case <-c.ready:
		case <-c.ended:
			return
		}
		if c.synchronize(path) && !c.pull(ctx, path) {
			c.board.await(ctx, path)
		}
		if c.isDisconnected() {
			<-c.ended
		}
	}()
	select {
	case <-done:
	case <-c.ended:
	case <-ctx.Done():
	}
}

func (c *client) isDisconnected() bool {
	select {
	case <-c.conn.DisconnectNotify():
		return true
	default:
		return false
	}
}

// pull asks for a file's diagnostics, of a server that works that way.
func (c *client) pull(ctx context.Context, path string) bool {
	var report struct{ Items []diagnostic }
	if !c.pulls || c.conn.Call(ctx, "textDocument/diagnostic", object{"textDocument": object{"uri": fileURI(path)}}, &report) != nil {
		return false
	}
	c.board.publish(publication{URI: fileURI(path), Diagnostics: report.Items}, pulled)
	return true
}

// synchronize sends the edited file, after whatever else changed on the disk: a
// server with an old text reports errors that are not there.
func (c *client) synchronize(edited string) (sent bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.announceChanges(edited)
	for i, open := range slices.Backward(slices.Clone(c.open)) {
		if current, _ := stampOf(open.path); open.path != edited && (current != open.stamp || len(c.open) > maxOpen && i == 0) {
			c.close(open.path)
			if current != open.stamp {
				c.send(open.path)
			}
		}
	}
	if sent = c.send(edited); !sent {
		c.close(edited)
	}
	return sent
}

func (c *client) send(path string) bool {
	current, exists := stampOf(path)
	if !exists || current.size > maxFileSize {
		return false
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	uri, text := fileURI(path), string(bytes.TrimPrefix(content, []byte("\ufeff")))
	c.edits++
	c.board.expect(path, c.edits)
	if c.forget(path) {
		c.notify("textDocument/didChange", object{"textDocument": object{"uri": uri, "version": c.edits}, "contentChanges": []object{{"text": text}}})
	} else {
		c.notify("textDocument/didOpen", object{"textDocument": object{"uri": uri, "version": c.edits, "languageId": c.server.language(path), "text": text}})
	}
	c.notify("textDocument/didSave", object{"textDocument": object{"uri": uri}})
	c.open = append(c.open, &document{path, current})
	return true
}

func (c *client) forget(path string) (wasOpen bool) {
	before := len(c.open)
	c.open = slices.DeleteFunc(c.open, func(open *document) bool { return open.path == path })
	return len(c.open) < before
}

func (c *client) close(path string) {
	if c.forget(path) {
		c.board.release(path)
		c.notify("textDocument/didClose", object{"textDocument": object{"uri": fileURI(path)}})
	}
}

// announceChanges stands in for an editor's file watcher: shell commands change files too.
func (c *client) announceChanges(edited string) {
	const created, changed, deleted = 1, 2, 3
	current := c.scan([]string{filepath.Dir(edited)})
	var changes []object
	note := func(path string, kind int) { changes = append(changes, object{"uri": fileURI(path), "type": kind}) }
	for path := range c.seen {
		if _, scanned := current[path]; scanned {
			continue
		}
		if now, exists := stampOf(path); exists {
			current[path] = now
		} else {
			note(path, deleted)
		}
	}
	for path, now := range current {
		if before, known := c.seen[path]; !known {
			note(path, created)
		} else if before != now && path != edited {
			note(path, changed)
		}
	}
	if c.seen = current; len(changes) > 0 {
		c.notify("workspace/didChangeWatchedFiles", object{"changes": changes})
	}
}

// scan stamps the server's own files, nearest first, and every file in the root,
// where go.mod and its like are.
func (c *client) scan(first []string) map[string]stamp {
	stamps, visited := map[string]stamp{}, map[string]bool{}
	queue := append(first, c.root)
	for scanned := 0; len(queue) > 0 && scanned < maxScanned; queue = queue[1:] {
		dir := queue[0]
		if visited[dir] {
			continue
		}
		visited[dir] = true
		entries, _ := os.ReadDir(dir)
		scanned += len(entries)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if isSourceFolder(entry) && isInside(c.root, path) {
				queue = append(queue, path)
			} else if dir == c.root || c.server.language(path) != "" {
				if now, ok := stampOf(path); ok {
					stamps[path] = now
				}
			}
		}
	}
	return stamps
}

func isSourceFolder(entry fs.DirEntry) bool {
	name := entry.Name()
	return entry.IsDir() && !strings.HasPrefix(name, ".") && !slices.Contains([]string{"node_modules", "vendor", "target", "venv", "__pycache__"}, name)
}

func isInside(root, path string) bool {
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative)
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// filePath undoes fileURI, however the server escaped it or wrote a drive's letter.
func filePath(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return ""
	}
	if rest := strings.TrimPrefix(address.Path, "/"); filepath.VolumeName(rest) != "" {
		return filepath.Clean(strings.ToUpper(rest[:1]) + rest[1:])
	}
	return filepath.Clean(address.Path)
}
