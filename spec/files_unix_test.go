//go:build unix

package spec

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func loadFromDisk(t *testing.T, prepare func(dir string) []error) *Plugin {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my plugin")
	if err := os.CopyFS(dir, tree{"commands/c.md": described, "hooks/keep": "", "shared/s/SKILL.md": described}.fs()); err != nil {
		t.Fatal(err)
	}
	for _, err := range prepare(dir) {
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	return LoadPlugin(root.FS(), nil, "p")
}

// Opening any of these would block for ever, and the test with it.
func TestPipesAreNeverOpened(t *testing.T) {
	p := loadFromDisk(t, func(dir string) []error {
		return []error{
			syscall.Mkfifo(dir+"/commands/pipe.md", 0o600), syscall.Mkfifo(dir+"/agents", 0o600),
			syscall.Mkfifo(dir+"/"+hooksFile, 0o600), os.Symlink("agents", dir+"/.mcp.json"),
		}
	})
	equal(t, "skills", skillNames(p), []string{"p:c"})
	wantProblems(t, p.Problems, "unreadable-file commands/pipe.md:0", "unreadable-file agents:0", "unreadable-file "+hooksFile+":0", "unreadable-file .mcp.json:0")
}

func TestS4_LinksThatLeaveThePluginAreLeftOut(t *testing.T) {
	p := loadFromDisk(t, func(dir string) []error {
		return []error{
			os.WriteFile(dir+"/../secret.md", []byte("secret"), 0o600),
			os.Symlink("../../secret.md", dir+"/commands/out.md"),
			os.Symlink("gone", dir+"/commands/dangling.md"),
			os.Symlink("..", dir+"/commands/loop"),
			os.Symlink("c.md", dir+"/commands/same.md"),
			os.Symlink("shared", dir+"/skills"),
		}
	})
	equal(t, "skills", skillNames(p), []string{"p:c", "p:same", "p:s"})
	wantProblems(t, p.Problems, "broken-link commands/dangling.md:0", "broken-link commands/loop:0", "broken-link commands/out.md:0")
}
