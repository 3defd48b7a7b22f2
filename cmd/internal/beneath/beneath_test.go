//go:build unix

package beneath

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/fstest"
)

func open(t *testing.T) (*Folder, string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "in")
	err := os.CopyFS(filepath.Dir(dir), fstest.MapFS{"secret": {Data: []byte("s")}, "in/a/b.txt": {Data: []byte("b")}})
	folder, openErr := Open(dir)
	if err := errors.Join(err, openErr, os.Symlink("a/../a/b.txt", dir+"/link")); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { folder.Close() })
	return folder, dir
}

func TestIsAFileSystem(t *testing.T) {
	folder, _ := open(t)
	if err := fstest.TestFS(folder, "a/b.txt", "link"); err != nil {
		t.Fatal(err)
	}
}

func TestS4_NothingLeadsOut(t *testing.T) {
	folder, dir := open(t)
	err := errors.Join(os.Symlink("../secret", dir+"/up"), os.Symlink(dir+"/../secret", dir+"/absolute"), os.Symlink("../..", dir+"/a/top"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"../secret", "up", "absolute", "a/top/secret", "a/top/in/a/b.txt"} {
		_, statErr := folder.Stat(name)
		if data, err := fs.ReadFile(folder, name); err == nil || statErr == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s gave %q, %v and %v", name, data, err, statErr)
		}
	}
}

func TestStatDoesNotOpenAPipe(t *testing.T) {
	folder, dir := open(t)
	if err := syscall.Mkfifo(dir+"/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	if info, err := folder.Stat("pipe"); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		t.Errorf("got %v, %v", info, err)
	}
}
