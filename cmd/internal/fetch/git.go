package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"c4o/cmd/internal/store"
	"c4o/spec"
)

const commitDigits = 40

func (f Fetcher) git(ctx context.Context, source spec.Source) (*store.Tree, string, error) {
	files, commit, err := f.gitFiles(ctx, source, new(store.Budget), 0)
	if err != nil {
		return nil, "", err
	}
	tree, err := store.New(files.files, files.warnings...)
	return tree, commit, err
}

// listing is the makings of a tree.
type listing struct {
	files    []store.File
	warnings []store.Warning
}

// gitFiles reads a source, which is a submodule when depth is above 0.
func (f Fetcher) gitFiles(ctx context.Context, source spec.Source, budget *store.Budget, depth int) (found listing, commit string, err error) {
	folder := path.Clean(source.Path)
	if err := checkGitSource(source, folder); err != nil {
		return found, "", err
	}
	r, err := f.openRepository(ctx, source.URL)
	if err != nil {
		return found, "", err
	}
	defer r.close()
	commit, lacksFiles, err := r.fetchCommit(ctx, source, folder != ".")
	if err != nil {
		return found, "", err
	}
	blobs, submodules, err := r.list(ctx, commit, folder)
	if err == nil && lacksFiles {
		err = r.fetchBlobs(ctx, blobs)
	}
	if says(err, "not our ref", "unadvertised object") { // a server that leaves files out, and then will not hand them over
		if err = r.startOver(ctx); err == nil {
			_, _, err = r.fetchCommit(ctx, source, false)
		}
	}
	if err == nil {
		found, err = r.read(ctx, blobs, budget)
	}
	for _, submodule := range submodules {
		if err == nil {
			err = f.addSubmodule(ctx, &found, r.submoduleURL(ctx, commit, path.Join(folder, submodule.path)), submodule, budget, depth)
		}
	}
	return found, commit, err
}

func checkGitSource(source spec.Source, folder string) error {
	// Besides options this keeps out refspecs, which would say where to write.
	isSpecial := func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(" :*?[~^\\", r) }
	switch {
	case source.SHA != "" && !isCommitID(source.SHA):
		return fmt.Errorf("the sha %q is not a commit id; write its 40 hex digits", source.SHA)
	case strings.IndexAny(source.Ref, "-+") == 0 || strings.ContainsFunc(source.Ref, isSpecial):
		return fmt.Errorf("the ref %q cannot be the name of a branch or tag", source.Ref)
	case !fs.ValidPath(folder):
		return fmt.Errorf("the path %q leads out of the repository", source.Path)
	}
	return nil
}

func isCommitID(text string) bool {
	return len(text) >= 7 && len(text) <= commitDigits && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

var fetchArgs = []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}

// fetchCommit brings one commit. With treesOnly, a server that can leaves out the
// files' contents, so that a plugin in a large repository costs only its own size.
func (r *repository) fetchCommit(ctx context.Context, source spec.Source, treesOnly bool) (commit string, lacksFiles bool, err error) {
	if commit := r.borrowCommit(ctx, source); commit != "" {
		return commit, false, nil
	}
	wanted := cmp.Or(strings.ToLower(source.SHA), source.Ref, "HEAD")
	args := append(slices.Clone(fetchArgs), "--depth=1")
	if treesOnly {
		args = append(args, "--filter=blob:none")
	}
	_, said, err := r.connect(ctx, "", append(args, "--", remote, wanted)...)
	revision, lacksFiles := "FETCH_HEAD", treesOnly && !strings.Contains(said, "filtering not recognized")
	unknown := says(err, "couldn't find remote ref", "not our ref", "unadvertised object")
	switch {
	case unknown && wanted == "HEAD":
		return "", false, fmt.Errorf("it is empty or has no default branch; name a branch with #ref")
	case unknown && !isCommitID(wanted):
		return "", false, r.noSuchRef(ctx, wanted)
	case isCommitID(wanted) && (unknown || says(err, "does not support shallow")):
		// A short id, or a server that hands out only its branches: search the history.
		revision, lacksFiles = wanted, false
		err = r.fetchWhole(ctx, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	case says(err, "does not support shallow"):
		lacksFiles = false
		err = r.fetchWhole(ctx, wanted)
	}
	if err != nil {
		return "", false, withNextStep(err)
	}
	commit = r.commitOf(ctx, revision)
	// A branch can be named like a commit, and must not stand in for it.
	if commit == "" || (len(source.SHA) < commitDigits && !strings.HasPrefix(commit, strings.ToLower(source.SHA))) {
		return "", false, fmt.Errorf("it has no commit %s; the history may have been rewritten, so update the plugin or its marketplace", wanted)
	}
	return commit, lacksFiles, nil
}

// commitOf returns "" if the revision is not here, or is no commit.
func (r *repository) commitOf(ctx context.Context, revision string) string {
	commit, _ := r.local(ctx, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	return strings.TrimSpace(commit)
}

func withNextStep(err error) error {
	if needsLogin(err) || says(err, "not on PATH") {
		return err
	}
	return fmt.Errorf("%w. Check the address and the network", err)
}

func (r *repository) noSuchRef(ctx context.Context, ref string) error {
	names, _ := r.refs(ctx, "--heads", "--tags")
	if nearest := spec.Nearest(ref, names); nearest != "" {
		return fmt.Errorf("it has no branch or tag %q; did you mean %q?", ref, nearest)
	}
	return fmt.Errorf("it has no branch or tag %q; leave the ref out for its default branch", ref)
}

// refs lists the remote's branches or tags by their short names.
func (r *repository) refs(ctx context.Context, kinds ...string) ([]string, error) {
	stdout, _, err := r.connect(ctx, "", slices.Concat([]string{"ls-remote", "--refs"}, kinds, []string{"--", remote})...)
	var names []string
	for line := range strings.Lines(stdout) {
		if parts := strings.SplitN(strings.TrimSpace(line), "/", 3); len(parts) == 3 {
			names = append(names, parts[2])
		}
	}
	return names, err
}
