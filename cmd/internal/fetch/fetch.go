// Package fetch brings a source's files into memory: from git, npm or a zip
// archive. It runs nothing that the source holds (S-3), and it writes only to a
// temporary folder, so a failed fetch changes nothing.
package fetch

import (
	"context"
	"fmt"
	"os"

	"c4o/cmd/internal/store"
	"c4o/spec"
)

// Fetcher fetches sources. Its zero value never prompts, and it is safe for concurrent use.
type Fetcher struct {
	// Interactive lets git and ssh ask on the terminal, one at a time, for a
	// repository that could not be read without asking.
	Interactive bool
}

// Result is a fetched source.
type Result struct {
	Tree *store.Tree // only the source's Path, if it has one
	// Pinned fetches the same bytes again: it has git's full SHA, npm's exact
	// Version or the archive's SHA256. It holds no credentials.
	Pinned spec.Source
}

// Source fetches a git, npm or archive source.
func (f Fetcher) Source(ctx context.Context, source spec.Source) (Result, error) {
	pinned := source
	pinned.URL, pinned.Registry = PublicURL(source.URL), PublicURL(source.Registry)
	var tree *store.Tree
	var err error
	name := pinned.URL
	switch source.Kind {
	case spec.SourceGit:
		tree, pinned.SHA, err = f.git(ctx, source)
	case spec.SourceNPM:
		name = "the npm package " + source.Package
		tree, pinned.Version, err = npmPackage(ctx, source)
	case spec.SourceArchive:
		tree, pinned.SHA256, err = archive(ctx, source)
	default:
		return Result{}, fmt.Errorf("a source of kind %q cannot be fetched", source.Kind)
	}
	if err != nil {
		return Result{}, failure(ctx, name, err, source.URL, source.Registry)
	}
	return Result{tree, pinned}, nil
}

func temporaryFolder() (string, error) {
	dir, err := os.MkdirTemp("", "c4o-fetch-")
	if err != nil {
		return "", fmt.Errorf("there is no temporary folder to work in (%w); set TMPDIR to one", err)
	}
	return dir, nil
}

// failure words a failed fetch without the credentials that urls hold.
func failure(ctx context.Context, name string, cause error, urls ...string) error {
	if ctx.Err() != nil {
		return fmt.Errorf("cannot fetch %s: %w", name, ctx.Err())
	}
	return fmt.Errorf("cannot fetch %s: %s", name, redact(cause.Error(), urls...))
}
