package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"c4o/cmd/internal/store"
	"c4o/hooks/process"
	"c4o/spec"
)

// npm would take anything else for an option, a folder or a git repository, and
// it runs the "prepare" script of the last two.
var (
	packageName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(@\w[\w.-]*/)?\w[\w.-]*$`)
	})
	packageVersion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\w^~<>=*][\w^~<>=*|+. -]*$`)
	})
)

func npmPackage(ctx context.Context, source spec.Source) (*store.Tree, string, error) {
	wanted := cmp.Or(strings.TrimSpace(source.Version), "latest")
	if err := checkPackage(source, wanted); err != nil {
		return nil, "", err
	}
	dir, err := temporaryFolder()
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(dir)
	// The prefix keeps npm from reading the .npmrc of a project above the folder.
	args := []string{"pack", "--ignore-scripts", "--no-update-notifier", "--loglevel=error", "--prefix=" + dir}
	if source.Registry != "" {
		args = append(args, "--registry="+source.Registry)
	}
	args = append(args, "--", source.Package+"@"+wanted)
	if _, _, err := run(ctx, process.Command{Path: "npm", Args: args, Dir: dir}); err != nil {
		return nil, "", fmt.Errorf("%w. Check that 'npm view %s' works", err, source.Package)
	}
	return readPacked(dir)
}

func checkPackage(source spec.Source, wanted string) error {
	isTarball := slices.Contains([]string{".tgz", ".tar", ".gz"}, strings.ToLower(filepath.Ext(wanted)))
	switch {
	case !packageName().MatchString(source.Package):
		return errors.New("that is not a package name; write it as name or @scope/name")
	case !packageVersion().MatchString(wanted) || isTarball:
		return fmt.Errorf("%q is not a version, a range or a tag", wanted)
	case source.Registry != "" && !registryURL().MatchString(source.Registry):
		return errors.New("its registry is not an http or https URL")
	}
	return nil
}

// On Windows npm is a batch file, whose arguments cmd.exe reads once more.
var registryURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^https?://[^\s"&|<>^]+$`) })

func readPacked(dir string) (*store.Tree, string, error) {
	names, _ := fs.Glob(os.DirFS(dir), "*.tgz")
	if len(names) != 1 {
		return nil, "", errors.New("npm wrote no package; check that 'npm pack' works")
	}
	tarball, err := os.Open(filepath.Join(dir, names[0]))
	if err != nil {
		return nil, "", err
	}
	defer tarball.Close()
	tree, err := readPackage(tarball)
	if err != nil {
		return nil, "", err
	}
	var manifest struct{ Version string }
	data, _ := fs.ReadFile(tree, "package.json")
	if json.Unmarshal(spec.StandardJSON(data), &manifest) != nil || manifest.Version == "" {
		return nil, "", errors.New("its package.json names no version; tell its owner")
	}
	return tree, manifest.Version, nil
}
