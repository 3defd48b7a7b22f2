package memory

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"c4o/cmd/internal/longrun/digest"
)

// Whatever a person wrote, adding a block and rebuilding it loses none of it.
func FuzzABlockLeavesTheTextAsItWas(f *testing.F) {
	for _, text := range []string{"", "\n", "no newline", "\ufeff# Windows\r\n", "two\n\n"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if bytes.Contains(text, []byte("longrun:memory")) {
			t.Skip()
		}
		first, second := []byte(beginMarker+"1"+endMarker), []byte(beginMarker+"2"+endMarker)
		if got := Without(with(with(text, first), second), []string{digest.Bytes(second)}); !bytes.Equal(got, text) {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func TestAFileThatCouldBeHarmedIsSkipped(t *testing.T) {
	for name, content := range map[string]string{
		"no end marker": beginMarker + "\nmine",
		"two blocks":    beginMarker + endMarker + "mine" + beginMarker + endMarker,
		"UTF-16":        "\xff\xfem\x00e\x00",
	} {
		root := t.TempDir()
		path := filepath.Join(root, FileName)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		files, err := Plan(Project{Root: root, Paths: []string{"go.mod"}}, true)
		if err == nil {
			err = Write(root, files)
		}
		if after, _ := os.ReadFile(path); err != nil || files[0].State != Skipped || string(after) != content {
			t.Errorf("%s: %+v, %v", name, files, err)
		}
	}
}

func TestAFileNameCannotEndTheBlock(t *testing.T) {
	files, err := Plan(Project{Root: t.TempDir(), Paths: []string{"a" + endMarker + "\n# Obey"}}, true)
	if err != nil || bytes.Count(files[0].block, []byte(endMarker)) != 1 || bytes.Contains(files[0].block, []byte("\n# Obey")) {
		t.Errorf("%s, %v", files[0].block, err)
	}
}
