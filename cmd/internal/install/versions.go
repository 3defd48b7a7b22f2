package install

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deps.dev/util/semver"

	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
)

func satisfies(version string, ranges []string) bool {
	return !slices.ContainsFunc(ranges, func(text string) bool {
		parsed, versionErr := semver.NPM.Parse(version)
		allowed, rangeErr := parseRange(text)
		return versionErr != nil || rangeErr != nil || !allowed.MatchVersion(parsed)
	})
}

// parseRange reads npm's ranges, and also takes a comma for "and".
func parseRange(text string) (*semver.Constraint, error) {
	return semver.NPM.ParseConstraint(strings.ReplaceAll(text, ",", " "))
}

// outOfRangeError is a plugin of which no version will do.
type outOfRangeError struct{ error }

// obtainRelease finds the newest release in the wanted ranges, since the listed version is not.
func (s *scope) obtainRelease(w want, entry *spec.Entry, listedVersion string) (*candidate, error) {
	for _, text := range w.ranges {
		if _, err := parseRange(text); err != nil {
			return nil, fmt.Errorf("%q is not a version range such as ^1.2; ask the author of the plugin that needs it", text)
		}
	}
	repository := entry.Source.URL
	if entry.Source.Kind == spec.SourceRelative {
		repository = repositoryOf(w.catalog.record.Origin)
	}
	var found *candidate
	var err error
	if entry.Source.Kind == spec.SourceNPM {
		ranged := *entry
		ranged.Source.Version, w.refresh = strings.Join(w.ranges, " "), true
		found, err = s.obtainEntry(w, w.catalog, &ranged)
	} else if repository != "" && entry.Source.Kind != spec.SourceArchive {
		found, err = s.obtainTag(w, entry, repository)
	}
	if err == nil && (found == nil || !satisfies(found.receipt.Version, w.ranges)) {
		err = outOfRangeError{fmt.Errorf("it is needed in version %s, but its marketplace has %s and no git tag %s--vVERSION is in range; update or uninstall what needs it",
			strings.Join(w.ranges, " and "), listedVersion, w.name)}
	}
	return found, err
}

// repositoryOf returns the git URL of a marketplace, or "".
func repositoryOf(origin state.Origin) string {
	if origin.Kind == state.Git {
		return origin.Location
	}
	if _, err := os.Stat(filepath.Join(origin.Location, ".git")); err == nil && origin.Kind == state.Folder {
		return "file:///" + strings.TrimPrefix(filepath.ToSlash(origin.Location), "/")
	}
	return ""
}

// obtainTag returns nil if no tag is in range.
func (s *scope) obtainTag(w want, entry *spec.Entry, repository string) (*candidate, error) {
	tags, err := s.Fetcher.Versions(s.ctx, repository, w.name)
	if err != nil {
		return nil, err
	}
	inRange := slices.DeleteFunc(slices.Sorted(maps.Keys(tags)), func(version string) bool { return !satisfies(version, w.ranges) })
	if len(inRange) == 0 {
		return nil, nil
	}
	best := slices.MaxFunc(inRange, semver.NPM.Compare)
	tagged := *entry
	w.refresh = true
	if entry.Source.Kind == spec.SourceGit {
		tagged.Source.Ref, tagged.Source.SHA = tags[best], ""
		return asVersion(best)(s.obtainEntry(w, w.catalog, &tagged))
	}
	then, err := s.open(state.Origin{Kind: state.Git, Location: repository, Ref: tags[best]})
	if err != nil {
		return nil, err
	}
	if earlier := then.index[w.name]; earlier != nil {
		tagged = *earlier
	}
	return asVersion(best)(s.obtainEntry(w, then, &tagged))
}

// asVersion lets the tag speak, because authors forget the version in the manifest.
func asVersion(version string) func(*candidate, error) (*candidate, error) {
	return func(found *candidate, err error) (*candidate, error) {
		if err == nil {
			found.receipt.Version = version
		}
		return found, err
	}
}

// refetch brings back the exact files of a receipt.
func (r *run) refetch(origin state.Origin, receipt *state.Plugin) (*store.Tree, error) {
	tree, err := FetchPinned(r.fetch, origin, receipt)
	if err == nil && tree.Hash() != receipt.Hash {
		return nil, fmt.Errorf("the source of %s now gives other content (%s) than was locked (%s); if you trust the change, run 'c4o update %s'",
			receipt.ID(), tree.Hash(), receipt.Hash, receipt.EntryName)
	}
	return tree, err
}

// FetchPinned gets a plugin's files from the commit or version that its receipt
// pins. The caller compares their hash.
func FetchPinned(get func(spec.Source) (fetch.Result, error), origin state.Origin, receipt *state.Plugin) (*store.Tree, error) {
	if receipt.Source.Kind != spec.SourceRelative {
		fetched, err := get(receipt.Source)
		return fetched.Tree, err
	}
	source := spec.Source{Kind: spec.SourceGit, URL: repositoryOf(origin), SHA: receipt.Commit}
	if source.URL == "" || source.SHA == "" {
		return nil, fmt.Errorf("there is no commit of %s to fetch it from; run 'c4o update %s'", origin, receipt.EntryName)
	}
	fetched, err := get(source)
	if err != nil {
		return nil, err
	}
	return store.Read(fetched.Tree, receipt.Source.Path)
}
