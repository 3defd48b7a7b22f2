package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"c4o/hooks/process"
	"c4o/spec"
)

func (f files) tarball() []byte {
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	writer := tar.NewWriter(zipped)
	for name, content := range f {
		mode := map[bool]int64{true: 0o755, false: 0o644}[strings.HasPrefix(content, "#!")]
		check(writer.WriteHeader(&tar.Header{Name: "package/" + name, Mode: mode, Size: int64(len(content))}))
		must(writer.Write([]byte(content)))
	}
	check(writer.WriteHeader(&tar.Header{Name: "package/link", Typeflag: tar.TypeSymlink, Linkname: "/etc"}))
	check(writer.Close())
	check(zipped.Close())
	return buffer.Bytes()
}

func scripts(home string) string {
	return fmt.Sprintf(`"scripts":{"preinstall":%[1]q,"postinstall":%[1]q,"prepare":%[1]q,"prepack":%[1]q}`, "touch "+home+"/ran")
}

// registry serves one package, "sample", to the real npm. Its scripts would leave the file "ran" in home.
func registry(t *testing.T) (home, address string, content files) {
	if _, err := process.LookPath("npm", nil); err != nil && os.Getenv("CI") == "" {
		t.Skip("npm is not installed")
	}
	home = isolate(t)
	content = files{"package.json": `{"name":"sample","version":"1.2.0",` + scripts(home) + `}`, "bin/run": "#!/bin/sh"}
	tarball := content.tarball()
	address = serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/sample":
			fmt.Fprintf(w, `{"name":"sample","dist-tags":{"latest":"1.2.0"},"versions":{"1.2.0":{"name":"sample","version":"1.2.0","dist":{"tarball":"http://%s/sample.tgz"}}}}`, r.Host)
		case "/sample.tgz":
			_, _ = w.Write(tarball)
		default:
			http.NotFound(w, r)
		}
	})
	for _, name := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY"} {
		t.Setenv(name, address)
	}
	t.Setenv("npm_config_cache", filepath.Join(home, "cache"))
	return home, address, content
}

func TestS3_PackageIsFetchedWithoutScripts(t *testing.T) {
	home, address, content := registry(t)
	result := must(Fetcher{}.Source(t.Context(), spec.Source{Kind: spec.SourceNPM, Package: "sample", Version: ">=1 <2", Registry: address}))
	expectFiles(t, result.Tree, content)
	if result.Pinned.Version != "1.2.0" || len(result.Tree.Warnings) != 1 || exists(home, "ran") {
		t.Errorf("pinned %+v; warnings %v; a script ran: %v", result.Pinned, result.Tree.Warnings, exists(home, "ran"))
	}
	_, err := Fetcher{}.Source(t.Context(), spec.Source{Kind: spec.SourceNPM, Package: "absent"})
	expectError(t, err, "404")
}

func lockedPlugin(t *testing.T, home, resolved string) string {
	return files{
		"package.json": `{"dependencies":{"sample":"1.2.0"},` + scripts(home) + `}`,
		"package-lock.json": `{"lockfileVersion":3,"packages":{"":{"dependencies":{"sample":"1.2.0"}},
			"node_modules/sample":{"version":"1.2.0","hasInstallScript":true,"resolved":"` + resolved + `"}}}`,
		".npmrc": "ignore-scripts=false\ndry-run=true\n",
	}.write(filepath.Join(t.TempDir(), "plugin"))
}

func TestS3_DependenciesAreInstalledWithoutScripts(t *testing.T) {
	home, address, _ := registry(t)
	root := lockedPlugin(t, home, address+"/sample.tgz")
	check(NodeDependencies(t.Context(), root))
	if !exists(root, "node_modules/sample/bin/run") || exists(home, "ran") {
		t.Errorf("installed: %v; a script ran: %v", exists(root, "node_modules/sample"), exists(home, "ran"))
	}
	t.Setenv("PATH", "")
	check(NodeDependencies(t.Context(), root))
	check(NodeDependencies(t.Context(), files{"package.json": "{}"}.write(t.TempDir())))
}

func TestDependencyFailuresLeaveNothing(t *testing.T) {
	t.Setenv("PATH", files{"npm": "#!/bin/sh\n/bin/mkdir node_modules; exec /bin/sleep 600"}.write(t.TempDir()))
	defer func(usual time.Duration) { dependencyTime = usual }(dependencyTime)
	dependencyTime = 200 * time.Millisecond
	for root, want := range map[string]string{
		lockedPlugin(t, "", "https://example.invalid/sample.tgz"):        "longer than the limit",
		lockedPlugin(t, "", "git+file:///r#abc"):                         "would run its scripts",
		lockedPlugin(t, "", "file:../folder"):                            "would run its scripts",
		files{"package.json": "{}", "bun.lock": "{}"}.write(t.TempDir()): "bun is not on PATH",
	} {
		expectError(t, NodeDependencies(t.Context(), root), want)
		if left, _ := filepath.Glob(filepath.Dir(root) + "/.*.tmp"); exists(root, "node_modules") || left != nil {
			t.Errorf("%s: something is left: %v", want, left)
		}
	}
}
