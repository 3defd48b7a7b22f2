package project

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func rootWith(t *testing.T, name, text string) string {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestTheStoredFormatsAreRead(t *testing.T) {
	files, err := Open("testdata")
	if err != nil {
		t.Fatal(err)
	}
	if !maps.Equal(files.Needed(), map[string]bool{"p@m": true, "base@m": true}) || files.Pins["base@m"].From != files.Marketplaces["m"] {
		t.Errorf("got %+v", files)
	}
	if manifest, lock, err := files.Changed(); manifest != nil || lock != nil || err != nil {
		t.Errorf("unchanged files would be written: %s %s %v", manifest, lock, err)
	}
}

func TestAManifestAsPeopleSaveItIsReadAndKeepsItsComments(t *testing.T) {
	const text = "{\n\t// one\n\t\"marketplaces\": {\" m\": \" o/r \", /* two */},\n\t\"plugins\": {\n\t\t\"p @ m\": true, // три\n\t\t\"q@m\": false,\n\t},\n} // four"
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		files, err := Open(rootWith(t, ManifestName, saved))
		if err != nil || files.Marketplaces["m"] != "o/r" || !maps.Equal(files.Plugins, map[string]bool{"p@m": true, "q@m": false}) {
			t.Fatalf("got %+v, %v", files, err)
		}
		files.Plugins = map[string]bool{"q@m": true, "r@m": true}
		edited, _, _ := files.Changed()
		again, err := ReadManifest(rootWith(t, ManifestName, string(edited)))
		if err != nil || !maps.Equal(again.Plugins, files.Plugins) {
			t.Fatalf("edited to %s: %v", edited, err)
		}
		for _, kept := range []string{"// one", "/* two */", "// три", "// four", "\t\t\"r@m\": true,"} {
			if !strings.Contains(string(edited), kept) {
				t.Errorf("%q is not in %s", kept, edited)
			}
		}
		if strings.Contains(saved, "\r") && strings.Count(string(edited), "\n") != strings.Count(string(edited), "\r\n") {
			t.Errorf("mixed line ends in %q", edited)
		}
	}
}

func TestAVersionAsPeopleTypeItIsRead(t *testing.T) {
	for _, version := range []string{`1.0`, `"1"`, `null`} {
		files, err := Open(rootWith(t, ManifestName, `{"version": `+version+`, "marketplaces": {"m": "o/r"}}`))
		if err != nil || files.Marketplaces["m"] != "o/r" {
			t.Errorf("%s: got %v, %v", version, files, err)
		}
	}
}

func TestAWrongFileIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{ManifestName, `{"version": 2, "plugins": []}`, "from a newer c4o"},
		{LockName, `{"plugins": [], "version": 2}`, "from a newer c4o"},
		{ManifestName, `{"version": "2.0"}`, "from a newer c4o"},
		{ManifestName, `{"version": "1.4.2"}`, "write 1"},
		{ManifestName, "\xff\xfe{\x00}\x00", "save it as UTF-8"},
		{LockName, "{\n<<<<<<< HEAD\n=======\n", "c4o.lock:2: this is a merge conflict"},
		{LockName, `{"plugins": {"p@m": {"hash": "sha256:0", "source": {"kind": "Git"}}}}`, `unknown source kind "Git"`},
		{LockName, `{"plugins": {"p@m": {"hash": 3}}}`, "holds a value of the wrong type"},
		{LockName, "", "is empty"},
		{ManifestName, "{\n\"plugins\": {\n\"p@m\" true}}", "c4o.json:3:"},
		{ManifestName, `{"plugin": {}}`, `did you mean "plugins"`},
		{ManifestName, `{"plugins": ["p@m"]}`, `"plugins" has the wrong form`},
		{ManifestName, `{"plugins": {"p": true}}`, "names no marketplace"},
		{ManifestName, `{"marketplaces": {"tools": "o/r"}, "plugins": {"p@tolos": true}}`, `did you mean "tools"`},
		{ManifestName, "null", "does not hold a JSON object"},
	} {
		if _, err := Open(rootWith(t, c.file, c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}
