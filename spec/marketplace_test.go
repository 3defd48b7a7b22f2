package spec

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func parseMarketplace(t *testing.T, keys string) *Marketplace {
	t.Helper()
	m, err := loadMarketplaceFile([]byte(`{"name": "m", "owner": {}, ` + keys + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSources(t *testing.T) {
	sha := strings.Repeat("ab", 20)
	const https = "https://github.com/o/r.git"
	for _, c := range []struct {
		written string
		want    Source
		code    Code
	}{
		{`"./a/b/"`, Source{Kind: SourceRelative, Path: "a/b"}, ""},
		{`"./"`, Source{Kind: SourceRelative, Path: "."}, ""},
		{`"name"`, Source{Kind: SourceRelative, Path: "root/name"}, ""},
		{`"a/b"`, Source{Kind: SourceRelative, Path: "a/b"}, CodeLenientFormat},
		{`{"source": "github", "repo": "o/r", "ref": "v1", "sha": "` + sha + `"}`, Source{Kind: SourceGit, URL: https, Ref: "v1", SHA: sha}, ""},
		{`{"source": "url", "url": "git@example.com:o/r.git"}`, Source{Kind: SourceGit, URL: "git@example.com:o/r.git"}, ""},
		{`{"source": "git-subdir", "url": "o/r", "path": "./x/"}`, Source{Kind: SourceGit, URL: https, Path: "x"}, ""},
		{`{"source": "url", "url": "file:///r", "path": "x"}`, Source{Kind: SourceGit, URL: "file:///r", Path: "x"}, CodeLenientFormat},
		{`{"source": "npm", "package": "@o/p", "version": "^1"}`, Source{Kind: SourceNPM, Package: "@o/p", Version: "^1"}, ""},
		{`{"source": "archive", "url": "https://example.com/a.zip"}`, Source{Kind: SourceArchive, URL: "https://example.com/a.zip"}, ""},
		{`{"source": "command", "command": "x"}`, Source{}, CodeUnsupportedSource},
		{`{"source": "gihub", "repo": "o/r"}`, Source{}, CodeInvalidSource},
		{`{"source": "github", "repo": "o/r", "sha": "abc"}`, Source{}, CodeInvalidSource},
		{`{"source": "github", "repo": "o/r", "sha": ["x"]}`, Source{}, CodeInvalidSource},
		{`{"source": "git-subdir", "url": "o/r"}`, Source{}, CodeInvalidSource},
		{`"https://example.com/r.git"`, Source{}, CodeInvalidSource},
		{`null`, Source{}, CodeInvalidSource},
		// S-4.
		{`"./a/../../b"`, Source{}, CodeEscapingPath},
		{`"/etc"`, Source{}, CodeEscapingPath},
		{`{"source": "git-subdir", "url": "o/r", "path": "../x"}`, Source{}, CodeEscapingPath},
		{`{"source": "url", "url": "--upload-pack=x"}`, Source{}, CodeInvalidSource},
		{`{"source": "github", "repo": "o/r", "ref": "-x"}`, Source{}, CodeInvalidSource},
	} {
		for _, space := range []string{" ", "\n  "} {
			entry := parseMarketplace(t, `"metadata": {"pluginRoot": "./root"}, "plugins": [{"name": "p",`+space+`"source": `+c.written+`}]`).Entries[0]
			equal(t, c.written, entry.Source, c.want)
			equal(t, c.written, strings.Join(collect(entry.Problems, func(p Problem) string { return string(p.Code) }), " "), string(c.code))
			stored, err := ParseEntry(entry.Raw)
			equal(t, "stored "+c.written, []any{stored.Source, err}, []any{c.want, nil})
		}
	}
}

func TestABadEntryCostsOnlyItself(t *testing.T) {
	m := parseMarketplace(t, `"metadata": {"description": "d"}, "renames": {"old": "a", "gone": null}, "plugins": [
		"text",
		{"name": "../x", "source": "./x"},
		{"name": "a", "source": "./a", "keywords": ["k"], "category": "c", "tags": ["t"]},
		{"name": "a", "source": "./again"},
		{"name": "b", "source": "./b", "agents": "./gone.md"}]`)
	equal(t, "entries", collect(m.Entries, func(e Entry) string { return e.Name }), []string{"a", "b"})
	equal(t, "fields", []any{m.Description, m.Renames, m.Entries[0].Keywords}, []any{"d", map[string]string{"old": "a", "gone": ""}, []string{"k", "c", "t"}})
	wantProblems(t, m.Problems, "invalid-name "+MarketplaceFile+":2", "invalid-name "+MarketplaceFile+":3", "duplicate-name "+MarketplaceFile+":5")
	equal(t, "a place inside an entry", LoadPlugin(tree{}.fs(), &m.Entries[1], "b").Problems[0].Position,
		Position{File: MarketplaceFile, InMarketplace: true, Line: 6, Column: 44, Length: 11})
}

func TestUnusableMarketplaces(t *testing.T) {
	if _, err := LoadMarketplace(tree{}.fs()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with no marketplace: %v", err)
	}
	for text, want := range map[string]string{
		"":                    "the file is empty",
		"{\n\"name\" 1}":      "marketplace.json:2:8: the file is not valid JSON",
		`{"plugins": []}`:     "has no name",
		`{"name": "m"}`:       `no "plugins" list`,
		"\xff\xfe{\x00}\x00x": "UTF-16",
	} {
		_, err := LoadMarketplace(tree{MarketplaceFile: text}.fs())
		if _, ok := errors.AsType[*FormatError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want a FormatError with %q", text, err, want)
		}
	}
}

func loadMarketplaceFile(data []byte) (*Marketplace, error) {
	return LoadMarketplace(fstest.MapFS{MarketplaceFile: {Data: data}})
}
