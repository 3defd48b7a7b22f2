package check

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"c4o/translate"
)

// tree is a folder's files by name; a name that ends in "*" is executable.
type tree map[string]string

func (files tree) write(t testing.TB, dir string) string {
	t.Helper()
	for name, text := range files {
		name, executable := strings.CutSuffix(name, "*")
		file, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if executable {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), mode); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// check returns the report on the files, and a view from their folder.
func (files tree) check(t testing.TB) (*Report, View) {
	t.Helper()
	dir := files.write(t, filepath.Join(t.TempDir(), "p"))
	report, err := Folder(t.Context(), dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report, View{Base: dir}
}

// wantFindings compares the warnings and errors, written as "code file:line".
func wantFindings(t *testing.T, what string, report *Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings {
		if f.Severity != translate.Note {
			got = append(got, fmt.Sprintf("%s %s:%d", f.Code, f.File, f.Line))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q\n%v", what, got, want, report.Findings)
	}
}
