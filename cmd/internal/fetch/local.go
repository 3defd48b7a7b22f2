package fetch

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"c4o/spec"
)

func isLocalRepository(address string) bool {
	host, _, hasHost := strings.Cut(address, ":")
	return host == "file" || !hasHost || strings.Contains(host, "/") || filepath.IsAbs(address)
}

// borrowCommit reads a repository on this machine in place, as "git clone --shared"
// does: packing its objects only to unpack them would take most of an install.
// It returns "" wherever an ordinary fetch is needed, if only to word the error.
func (r *repository) borrowCommit(ctx context.Context, source spec.Source) string {
	objects := localObjects(r.url)
	if objects == "" || source.SHA != "" && len(source.SHA) < commitDigits {
		return ""
	}
	// Asking for the ref has git check that the repository may be trusted.
	ref := cmp.Or(source.Ref, "HEAD")
	listed, err := r.local(ctx, "ls-remote", "--", remote, ref)
	id := source.SHA
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} { // git's own order
		if before, _, found := strings.Cut(listed, "\t"+prefix+ref+"\n"); found && id == "" {
			id = before[strings.LastIndexByte(before, '\n')+1:]
		}
	}
	alternates := filepath.Join(r.dir, "objects", "info", "alternates")
	if err != nil || id == "" || os.WriteFile(alternates, []byte(objects+"\n"), 0o600) != nil {
		return ""
	}
	commit := r.commitOf(ctx, id)
	if commit == "" {
		_ = os.Remove(alternates)
	}
	return commit
}

// localObjects finds the object folder of a plain or bare repository on this machine.
func localObjects(address string) string {
	folder, isURL := strings.CutPrefix(address, "file://")
	if isURL {
		folder, _ = url.PathUnescape(folder)
	}
	for _, objects := range []string{filepath.Join(folder, ".git", "objects"), filepath.Join(folder, "objects")} {
		if _, err := os.Stat(objects); err == nil && filepath.IsAbs(folder) && !strings.Contains(folder, "\n") {
			return objects
		}
	}
	return ""
}
