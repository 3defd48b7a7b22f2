package fetch

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"c4o/cmd/internal/store"
	"c4o/spec"
)

// zip reads "-> target" as a link.
func (f files) zip() []byte {
	var buffer bytes.Buffer
	writer := zip.NewWriter(&buffer)
	for name, content := range f {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		content, isLink := strings.CutPrefix(content, "-> ")
		if isLink {
			header.SetMode(fs.ModeSymlink)
		} else if strings.HasPrefix(content, "#!") {
			header.SetMode(0o755)
		}
		must(must(writer.CreateHeader(header)).Write([]byte(content)))
	}
	check(writer.Close())
	return buffer.Bytes()
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func fetchZip(t *testing.T, data []byte, digest string) (Result, error) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) })
	return Fetcher{}.Source(t.Context(), spec.Source{Kind: spec.SourceArchive, URL: address, SHA256: digest})
}

func TestArchiveLayouts(t *testing.T) {
	want := files{"bin/run": "#!/bin/sh", "commands/a.md": "a"}
	for _, layout := range []files{
		want,
		{"p-1.0/": "", "p-1.0/bin/run": "#!/bin/sh", "p-1.0/commands/a.md": "a"},
		{"./bin/run": "#!/bin/sh", `commands\a.md`: "a", `commands\`: ""},
		{"p/bin/run": "#!/bin/sh", "p/commands/a.md": "a", "__MACOSX/p/._a": "x", ".DS_Store": "x"},
	} {
		expectFiles(t, must(fetchZip(t, layout.zip(), "")).Tree, want)
	}
	lone := files{"commands/a.md": "a"}
	expectFiles(t, must(fetchZip(t, lone.zip(), "")).Tree, lone)
}

func TestArchiveIsCheckedAgainstItsDigest(t *testing.T) {
	data := files{"a": "a"}.zip()
	digest := fmt.Sprintf("%x", sha256.Sum256(data))
	for _, given := range []string{"", strings.ToUpper(digest)} {
		if got := must(fetchZip(t, data, given)).Pinned.SHA256; got != digest {
			t.Errorf("pinned to %s", got)
		}
	}
	_, err := fetchZip(t, files{"a": "b"}.zip(), digest)
	expectError(t, err, "not "+digest)
}

func TestS4_ArchiveEntriesCannotLeadOut(t *testing.T) {
	tree := must(fetchZip(t, files{
		"p/a": "a", "../up": "x", "/absolute": "x", `..\up2`: "x", "p/../../up3": "x", "p/link": "-> ../..", "p/link/through": "x", "p/.git/config": "x",
	}.zip(), "")).Tree
	expectFiles(t, tree, files{"a": "a"})
	if len(tree.Warnings) != 6 {
		t.Errorf("warnings are %v", tree.Warnings)
	}
}

func TestBadArchivesAreNamed(t *testing.T) {
	claiming := func(size uint64) []byte {
		var buffer bytes.Buffer
		writer := zip.NewWriter(&buffer)
		must(must(writer.CreateRaw(&zip.FileHeader{Name: "f", UncompressedSize64: size, CompressedSize64: 4})).Write([]byte("data")))
		check(writer.Close())
		return buffer.Bytes()
	}
	for want, data := range map[string][]byte{
		"not a zip archive": []byte("<html>"), "no usable file": files{}.zip(),
		"MiB for one file": claiming(store.MaxFileSize + 1), "damaged at f": claiming(1),
	} {
		_, err := fetchZip(t, data, "")
		expectError(t, err, want)
	}
}

func TestDownloadFailures(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found": http.NotFound,
		"redirects without end": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/?token=hush-hush", http.StatusFound)
		},
		"limit of 32 MiB": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, MaxMarketplaceSize+1)) },
		"broke off":       func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") },
	} {
		_, err := Fetcher{}.Marketplace(t.Context(), strings.Replace(serve(t, handler), "//", "//me:hush-hush@", 1)+"/m.json?token=hush-hush")
		if expectError(t, err, want); strings.Contains(fmt.Sprint(err), "hush") {
			t.Errorf("the credential is in %q", err)
		}
	}
	defer func(usual time.Duration) { stallTime = usual }(stallTime)
	stallTime = 10 * time.Millisecond
	_, err := Fetcher{}.Marketplace(t.Context(), serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	expectError(t, err, "stopped answering")
}

// Nothing here connects to anything.
func TestWhichURLsMayBeDownloaded(t *testing.T) {
	const remote, local = "https://example.invalid/a", "http://localhost:1/a"
	for route, allowed := range map[[2]string]bool{
		{remote, remote}: true, {local, local}: true, {local, remote}: true, {local, "http://[::1]/"}: true,
		{remote, local}: false, {remote, "https://127.0.0.2/"}: false, {remote, "http://example.invalid/"}: false,
		{remote, "https://[fe80::1]/"}: false, {local, "file:///a"}: false,
	} {
		if err := checkDownload(must(url.Parse(route[0])), must(url.Parse(route[1]))); (err == nil) != allowed {
			t.Errorf("%v: %v", route, err)
		}
	}
}

func FuzzZip(f *testing.F) {
	f.Add(files{"p/a": "a", "p/l": "-> a", "../x": "x"}.zip())
	f.Fuzz(func(t *testing.T, data []byte) {
		list, _ := readZip(data)
		tree, err := store.New(list)
		if err != nil {
			return
		}
		for _, file := range tree.Files() {
			if !fs.ValidPath(file.Path) {
				t.Errorf("it holds %q", file.Path)
			}
		}
	})
}
