package fetch

import (
	"context"
	"fmt"
	"strings"

	"c4o/cmd/internal/store"
	"c4o/spec"
)

const maxSubmoduleDepth = 4

// submoduleURL returns "" for a submodule that has no usable address.
func (r *repository) submoduleURL(ctx context.Context, commit, folder string) string {
	stdout, _ := r.local(ctx, "config", "--no-includes", "--null", "--blob", commit+":.gitmodules", "--list")
	settings, section := map[string]string{}, ""
	for line := range strings.SplitSeq(stdout, "\x00") {
		key, value, _ := strings.Cut(line, "\n")
		settings[key] = value
		if name, isPath := strings.CutSuffix(key, ".path"); isPath && value == folder {
			section = name
		}
	}
	url, base := settings[section+".url"], strings.TrimSuffix(r.url, "/")
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		if isLocalRepository(url) && !isLocalRepository(base) {
			return "" // as in git, a remote repository cannot name one on this machine
		}
		return url
	}
	separator := "/"
	for url = strings.TrimPrefix(url, "./"); strings.HasPrefix(url, "../"); url = url[len("../"):] {
		end := strings.LastIndexAny(base, "/:")
		if end <= 0 || base[end-1] == '/' {
			return "" // it climbs above the host
		}
		base, separator = base[:end], base[end:end+1]
	}
	return base + separator + url
}

// addSubmodule fails the whole fetch if the submodule cannot be fetched. Going on
// without it would give one commit two hashes, depending on the network.
func (f Fetcher) addSubmodule(ctx context.Context, found *listing, url string, submodule object, budget *store.Budget, depth int) error {
	if url == "" || depth == maxSubmoduleDepth {
		found.warnings = append(found.warnings, store.Warning{Path: submodule.path, Reason: "is left out: it is a submodule with no usable address, or nested too deeply"})
		return nil
	}
	inner, _, err := f.gitFiles(ctx, spec.Source{URL: url, SHA: submodule.id}, budget, depth+1)
	if err != nil {
		return fmt.Errorf("its submodule %s (%s): %s", submodule.path, PublicURL(url), redact(err.Error(), url))
	}
	for _, file := range inner.files {
		file.Path = submodule.path + "/" + file.Path
		found.files = append(found.files, file)
	}
	for _, warning := range inner.warnings {
		warning.Path = submodule.path + "/" + warning.Path
		found.warnings = append(found.warnings, warning)
	}
	return nil
}
