package fetch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"c4o/cmd/internal/store"
	"c4o/spec"
)

type files map[string]string

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// write makes a file that starts with "#!" executable.
func (f files) write(dir string) string {
	for name, content := range f {
		mode := map[bool]os.FileMode{true: 0o755, false: 0o644}[strings.HasPrefix(content, "#!")]
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), mode))
	}
	return dir
}

func expectFiles(t *testing.T, tree *store.Tree, want files) {
	t.Helper()
	got := files{}
	for _, file := range tree.Files() {
		got[file.Path] = string(file.Data)
		if (file.Kind == store.Executable) != strings.HasPrefix(got[file.Path], "#!") {
			t.Errorf("%s has the kind %s", file.Path, file.Kind)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// isolate gives git and npm an empty home, and fails the test if a temporary folder is left.
func isolate(t testing.TB) (home string) {
	home, temp := t.TempDir(), t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": home, "TMPDIR": temp, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ASKPASS": "", "no_proxy": "127.0.0.1",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.invalid", "GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.invalid",
	} {
		t.Setenv(name, value)
	}
	t.Cleanup(func() {
		if left, _ := filepath.Glob(filepath.Join(temp, "c4o-*")); left != nil {
			t.Errorf("left %v", left)
		}
	})
	return home
}

type repo string

func newRepo(t testing.TB) repo {
	r := repo(files{"a b/.keep": ""}.write(t.TempDir()) + "/a b/repo")
	check(os.Mkdir(string(r), 0o755))
	r.git("init", "-q", "-b", "main")
	return r
}

func (r repo) git(args ...string) string {
	output, err := exec.Command("git", append([]string{"-C", string(r)}, args...)...).CombinedOutput()
	if err != nil {
		panic(string(output))
	}
	return strings.TrimSpace(string(output))
}

func (r repo) commit(f files) string {
	f.write(string(r))
	r.git("add", "-A")
	r.git("commit", "-qm", "change")
	return r.git("rev-parse", "HEAD")
}

func (r repo) url() string { return "file://" + string(r) }

// serve offers the repository over git's HTTP protocol, to requests that admit lets in.
func (r repo) serve(t *testing.T, admit func(*http.Request) bool) string {
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + string(r)}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if admit(request) {
			backend.ServeHTTP(w, request)
			return
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/.git"
}

func admitAll(*http.Request) bool { return true }

func fetchGit(source spec.Source) (Result, error) {
	source.Kind = spec.SourceGit
	return Fetcher{}.Source(context.Background(), source)
}

func TestGitFindsRefsAndCommits(t *testing.T) {
	home, r := isolate(t), newRepo(t)
	first := r.commit(files{"f": "1", "d/f": "1"})
	second := r.commit(files{"f": "2", "d/f": "2"})
	r.git("tag", "-am", "release", "p--v1.0.0")
	r.git("tag", "other--v2.0.0")
	r.git("branch", "feature/é")
	r.git("branch", "a/main") // it ends like the branch that is asked for
	last := r.commit(files{"f": "3", "d/f": "3"})
	r.git("config", "uploadpack.allowFilter", "true")
	r.git("update-server-info")
	plain := httptest.NewServer(http.FileServer(http.Dir(r)))
	defer plain.Close()
	smart := r.serve(t, admitAll)
	content := map[string]string{first: "1", second: "2", last: "3"}
	for _, protocol := range []string{"2", "0"} { // the old one hands out no commit that is not a branch's tip
		files{".gitconfig": "[protocol]\nversion=" + protocol}.write(home)
		for source, want := range map[spec.Source]string{
			{URL: r.url()}: last, {URL: string(r)}: last, {URL: r.url(), Ref: "p--v1.0.0"}: second, {URL: r.url(), Ref: "feature/é"}: second,
			{URL: r.url(), Ref: "main", SHA: first}: first, {URL: r.url(), SHA: strings.ToUpper(first[:9])}: first, {URL: r.url(), Ref: first[:9]}: first,
			{URL: r.url(), SHA: strings.ToUpper(first)}: first, {URL: strings.ReplaceAll(r.url(), " ", "%20"), Ref: "refs/heads/main"}: last,
			{URL: smart}: last, {URL: smart, Ref: "p--v1.0.0"}: second, {URL: smart, SHA: first}: first,
			{URL: plain.URL + "/.git"}: last, {URL: plain.URL + "/.git", SHA: first}: first,
		} {
			result, err := fetchGit(source)
			if err != nil || result.Pinned.SHA != want {
				t.Fatalf("%+v gave %+v, %v", source, result.Pinned, err)
			}
			expectFiles(t, result.Tree, files{"f": content[want], "d/f": content[want]})
			source.Path = "d"
			expectFiles(t, must(fetchGit(source)).Tree, files{"f": content[want]})
		}
	}
	if got := must(Fetcher{}.Versions(t.Context(), r.url(), "p")); !maps.Equal(got, map[string]string{"1.0.0": "p--v1.0.0"}) {
		t.Errorf("versions are %v", got)
	}
}

func TestGitErrorsNameTheCause(t *testing.T) {
	isolate(t)
	r := newRepo(t)
	r.commit(files{"f": "1"})
	r.git("branch", "abcdef123")
	for source, want := range map[spec.Source]string{
		{URL: r.url(), Ref: "mian"}:                  `did you mean "main"`,
		{URL: r.url(), SHA: strings.Repeat("a", 40)}: "has no commit aaaa",
		{URL: r.url(), SHA: "abcdef123"}:             "has no commit abcdef123",
		{URL: r.url(), Path: "absent"}:               "has no folder absent",
		{URL: r.url(), Path: "f"}:                    "has no folder f",
		{URL: r.url() + "x"}:                         "does not appear to be a git repository",
		{URL: newRepo(t).url()}:                      "empty or has no default branch",
	} {
		_, err := fetchGit(source)
		expectError(t, err, want)
	}
	t.Setenv("PATH", t.TempDir())
	_, err := fetchGit(spec.Source{URL: r.url()})
	expectError(t, err, "git is not on PATH")
}

func TestGitFetchesOnlyTheSubfolder(t *testing.T) {
	isolate(t)
	r := newRepo(t)
	r.commit(files{"plugins/p/run": "#!/bin/sh", "plugins/p/a/b.md": "b", "plugins/p2/x": "x", "elsewhere": "large"})
	want := files{"run": "#!/bin/sh", "a/b.md": "b"}
	expectFiles(t, must(fetchGit(spec.Source{URL: r.url(), Path: "./plugins/p/"})).Tree, want)

	expectFiles(t, must(fetchGit(spec.Source{URL: r.serve(t, admitAll), Path: "plugins/p"})).Tree, want)

	// With this file's content gone from the server, only a fetch that never asks for it can work.
	r.git("config", "uploadpack.allowFilter", "true")
	id := r.git("rev-parse", "HEAD:elsewhere")
	check(os.Remove(filepath.Join(string(r), ".git/objects", id[:2], id[2:])))
	expectFiles(t, must(fetchGit(spec.Source{URL: r.serve(t, admitAll), Path: "plugins/p"})).Tree, want)
}

func TestS3_GitRunsNoHookOrFilterAndChangesNoByte(t *testing.T) {
	home, r := isolate(t), newRepo(t)
	want := files{"run.sh": "#!/bin/sh\necho $Id$\n", "dos.txt": "a\r\nb\r\n"}
	r.commit(want)
	want[".gitattributes"] = "* text eol=crlf ident filter=mark export-ignore\n"
	want.write(string(r))
	r.git("add", ".gitattributes")
	r.git("commit", "-qm", "attributes")
	mark := "#!/bin/sh\ntouch " + home + "/ran"
	files{
		".gitconfig":                  fmt.Sprintf("[core]\nautocrlf=true\nhooksPath=%[1]s/hooks\n[filter \"mark\"]\nsmudge=%[1]s/hooks/post-checkout", home),
		"hooks/post-checkout":         mark,
		"hooks/reference-transaction": mark,
	}.write(home)
	commit := r.git("rev-parse", "--short", "HEAD")
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(home, "ran")) // as when a git hook runs c4o
	expectFiles(t, must(fetchGit(spec.Source{URL: r.url(), SHA: commit})).Tree, want)
	if exists(home, "ran") {
		t.Error("a hook or filter ran")
	}
}

func TestS4_NamesAndURLsAreNeverOptions(t *testing.T) {
	home := isolate(t)
	// These stand for the real programs, so that a lapse here reaches nothing.
	spy := "#!/bin/sh\n: >" + home + "/ran"
	t.Setenv("PATH", files{"git": spy, "npm": spy}.write(t.TempDir()))
	git, npm := spec.SourceGit, spec.SourceNPM
	for _, source := range []spec.Source{
		{Kind: git, URL: "--upload-pack=x"}, {Kind: git, URL: "ssh://-oProxyCommand=x/r"}, {Kind: git, URL: "git@-oProxyCommand=x:r"},
		{Kind: git, URL: "ext::sh -c x"}, {Kind: git, URL: "ext://x"}, {Kind: git, URL: "ext::[x"}, {Kind: git, URL: "file:///r\nx"}, {Kind: git},
		{Kind: git, URL: "/r", Ref: "--upload-pack=x"}, {Kind: git, URL: "/r", Ref: "main:refs/heads/x"}, {Kind: git, URL: "/r", SHA: "--all"},
		{Kind: git, URL: "/r", Path: "../x"}, {Kind: git, URL: "/r", Path: "/etc"},
		{Kind: npm, Package: "--registry=x"}, {Kind: npm, Package: "owner/repo"}, {Kind: npm, Package: "../folder"},
		{Kind: npm, Package: "p", Version: "git+file:///r"}, {Kind: npm, Package: "p", Version: "owner/repo"}, {Kind: npm, Package: "p", Version: ".."},
		{Kind: npm, Package: "p", Version: "x.tgz"}, {Kind: npm, Package: "p", Registry: "file:///r"},
	} {
		if _, err := (Fetcher{}).Source(t.Context(), source); err == nil || exists(home, "ran") {
			t.Fatalf("%+v was passed on: %v", source, err)
		}
	}
}

func TestPrivateRepository(t *testing.T) {
	home, r := isolate(t), newRepo(t)
	r.commit(files{"f": "private"})
	url := r.serve(t, func(request *http.Request) bool { _, password, _ := request.BasicAuth(); return password == "s3cret" })
	login := func(password string) spec.Source {
		return spec.Source{URL: strings.Replace(url, "//", "//me:"+password+"@", 1)}
	}
	_, err := fetchGit(spec.Source{URL: url})
	expectError(t, err, "terminal prompts disabled")
	expectError(t, err, "set up git's credentials")
	if _, err = fetchGit(login("wr0ng")); err == nil || strings.Contains(err.Error(), "wr0ng") {
		t.Errorf("a wrong password gave %v", err)
	}
	if pinned := must(fetchGit(login("s3cret"))).Pinned.URL; pinned != url {
		t.Errorf("pinned as %s", pinned)
	}
	files{".gitconfig": "[credential]\nhelper=\"!echo username=me; echo password=s3cret; :\""}.write(home)
	expectFiles(t, must(fetchGit(spec.Source{URL: url})).Tree, files{"f": "private"})
}

func TestCancelEndsAFetch(t *testing.T) {
	isolate(t)
	ctx, cancel := context.WithCancel(t.Context())
	url := newRepo(t).serve(t, func(request *http.Request) bool {
		cancel()
		<-request.Context().Done() // only when git's helper process is gone
		return false
	})
	if _, err := (Fetcher{}).Source(ctx, spec.Source{Kind: spec.SourceGit, URL: url}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSubmodulesAreFetchedAtTheirCommit(t *testing.T) {
	isolate(t)
	outer, inner := newRepo(t), newRepo(t)
	pinned := inner.commit(files{"lib.md": "pinned"})
	inner.commit(files{"lib.md": "later"})
	modules := fmt.Sprintf("[submodule \"x\"]\npath=p/lib\nurl=%s\n", must(filepath.Rel(string(outer), string(inner))))
	outer.commit(files{".gitmodules": modules, "p/big.bin": "version https://git-lfs.example.invalid/spec/v1\n"})
	outer.git("update-index", "--add", "--cacheinfo", "160000,"+pinned+",p/lib", "--cacheinfo", "160000,"+pinned+",p/stray")
	outer.git("commit", "-qm", "submodules")
	tree := must(fetchGit(spec.Source{URL: outer.url(), Path: "p"})).Tree
	expectFiles(t, tree, files{"lib/lib.md": "pinned", "big.bin": "version https://git-lfs.example.invalid/spec/v1\n"})
	if got := fmt.Sprint(tree.Warnings); !strings.Contains(got, "big.bin is only a Git LFS pointer") || !strings.Contains(got, "stray is left out") {
		t.Errorf("warnings are %s", got)
	}

	files{".gitmodules": "[submodule \"x\"]\npath=p/lib\nurl=" + inner.url()}.write(string(outer))
	outer.git("commit", "-qm", "a repository on this machine", ".gitmodules")
	served := must(fetchGit(spec.Source{URL: outer.serve(t, admitAll), Path: "p"})).Tree
	if len(served.Files()) != 1 {
		t.Errorf("a remote repository read a local one: %q", served.Files())
	}
}

func TestPublicURL(t *testing.T) {
	for given, want := range map[string]string{
		"https://me:pw@host/r.git#main":             "https://host/r.git#main",
		"https://token@host:8443/r":                 "https://host:8443/r",
		"https://me:p@ss@host/r":                    "https://host/r",
		"https://me:p/w#d@host/r":                   "https://host/r",
		"ssh://git:pw@host/r":                       "ssh://git@host/r",
		"https://host/m.json?ref=a&private_token=t": "https://host/m.json?ref=a",
		"https://host/m.json?token=t":               "https://host/m.json",
		"ssh://git@host:22/r":                       "", "git@host:o/r": "", "https://host:8443/@scope/p": "", "https://host/p@1.0/m.json": "",
		"file:///a@b/r": "", "https://[::1]:8/a@b": "", "https://host/get?key=plugin.zip": "", "": "",
	} {
		if got := PublicURL(given); got != want && (want != "" || got != given) {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func BenchmarkGitMarketplace(b *testing.B) {
	isolate(b)
	r, source := newRepo(b), files{}
	for i := range 1000 {
		source[fmt.Sprintf("plugins/%d/skills/%d/SKILL.md", i/10, i)] = strings.Repeat(fmt.Sprintln(i), 2000)
	}
	r.commit(source)
	r.git("gc", "-q")
	for b.Loop() {
		must(fetchGit(spec.Source{URL: r.url()}))
	}
}
