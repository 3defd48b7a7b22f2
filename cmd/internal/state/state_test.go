package state

import (
	"errors"
	"os"
	"strings"
	"testing"

	"c4o/cmd/internal/paths"
)

func TestTheStoredFormatIsReadAndWrittenTheSame(t *testing.T) {
	installed, err := Read(paths.Paths{State: "testdata"})
	if err != nil {
		t.Fatal(err)
	}
	project := installed.Projects[0]
	if !installed.User.Plugins[0].InPlace() || project.Name() != ProjectScope || !project.Plugins[0].Auto || project.Plugins[1].Dependencies[0].Name != project.Plugins[0].EntryName {
		t.Errorf("got %+v and %+v", installed.User, project)
	}
	if encoded, err := Encode(installed); err != nil || !installed.StoredAs(encoded) {
		t.Errorf("it is written back as %s, %v", encoded, err)
	}
}

func TestADamagedOrNewerStateIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"user": 1, "version": 2}`:       "from a newer c4o",
		"":                                "move the file away",
		"{\n\"version\": 1,\n\"user\" {}": "installed.json:3:",
		`{"version": 1}`:                  "not a record",
		`{"version": 1, "user": {"plugins": [{"entryName": "p", "marketplace": "m"}]}}`: "lacks the marketplace of p@m",
	} {
		p := paths.Paths{State: t.TempDir()}
		written := os.WriteFile(p.Installed(), []byte(text), 0o600)
		if _, err := Read(p); !strings.Contains(errors.Join(written, err, errors.New("")).Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSamePlaceIgnoresSpellingOnly(t *testing.T) {
	first := Origin{Kind: Git, Location: "https://github.com/Owner/Repo.git"}
	for location, want := range map[string]bool{
		"https://token@github.com/owner/repo/": true,
		"git@github.com:owner/repo.git":        true,
		"https://github.com/owner/repo2":       false,
		"https://example.invalid/owner/repo":   false,
	} {
		if first.SamePlace(Origin{Kind: Git, Location: location, Ref: "v1"}) != want {
			t.Errorf("%s: want %v", location, want)
		}
	}
}
