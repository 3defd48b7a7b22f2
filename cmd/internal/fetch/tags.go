package fetch

import (
	"context"
	"strings"
)

// Versions lists a plugin's releases in a git repository. A release is a tag
// "<plugin>--v<version>"; the result maps each version to a ref for Source.
func (f Fetcher) Versions(ctx context.Context, url, plugin string) (map[string]string, error) {
	r, err := f.openRepository(ctx, url)
	if err != nil {
		return nil, failure(ctx, PublicURL(url), err, url)
	}
	defer r.close()
	tags, err := r.refs(ctx, "--tags")
	if err != nil {
		return nil, failure(ctx, PublicURL(url), withNextStep(err), url)
	}
	versions := map[string]string{}
	for _, tag := range tags {
		if version, found := strings.CutPrefix(tag, plugin+"--v"); found {
			versions[version] = tag
		}
	}
	return versions, nil
}
