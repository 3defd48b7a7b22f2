package claudeimport

import (
	"fmt"
	"path/filepath"
	"strings"

	"c4o/spec"
)

// marketplace is how Claude Code records a known marketplace.
type marketplace struct {
	Source          struct{ Source, Repo, URL, Ref, Path string }
	InstallLocation string
	base            string // what a relative Path counts from
}

// source gives the marketplace as "c4o install" takes it.
func (m marketplace) source() (string, error) {
	from := m.Source
	isGit := from.Source == "github" || from.Source == "git"
	switch {
	case isGit && from.Path != "" && strings.TrimPrefix(from.Path, "./") != spec.MarketplaceFile:
		return "", fmt.Errorf("its marketplace is the file %s of a repository, and c4o reads only %s", from.Path, spec.MarketplaceFile)
	case from.Source == "github":
		return strings.TrimSuffix("github:"+from.Repo+"#"+from.Ref, "#"), nil
	case isGit && filepath.IsAbs(from.URL):
		return strings.TrimSuffix("file://"+filepath.ToSlash(from.URL)+"#"+from.Ref, "#"), nil
	case isGit || from.Source == "url":
		return strings.TrimSuffix(from.URL+"#"+from.Ref, "#"), nil
	case from.Source != "directory" && from.Source != "file":
		return "", fmt.Errorf("its marketplace has a source of the kind %q, which c4o cannot follow", from.Source)
	case filepath.IsAbs(from.Path) || strings.HasPrefix(from.Path, "~"):
		return from.Path, nil
	default:
		return filepath.Join(m.base, from.Path), nil
	}
}
