package harness

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps slash-separated paths to contents. A file that starts with "#!" is executable.
type Files map[string]string

// Write puts the files under dir.
func (files Files) Write(t testing.TB, dir string) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), mode))
	}
}

// Object is a JSON object.
type Object = map[string]any

// JSON encodes a value that is known to be encodable.
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Field follows a dotted path through decoded JSON. It returns nil where the path ends early.
func Field(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(Object)
		value = object[key]
	}
	return value
}

// Text is Field for a string.
func Text(value any, path string) string {
	text, _ := Field(value, path).(string)
	return text
}

// tempDir resolves symlinks, as the hosts do with the paths that they report.
func tempDir(parent, prefix string) (string, error) {
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// removeAll also removes read-only trees, such as the store's.
func removeAll(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o755)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
