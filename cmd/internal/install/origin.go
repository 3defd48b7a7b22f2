package install

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/state"
	"c4o/spec"
)

// The marketplace of what is built into c4o, and its source in c4o.json.
const (
	builtinName   = "c4o"
	builtinSource = "builtin"
)

var builtinOrigin = state.Origin{Kind: state.Builtin, Location: builtinSource}

const github = "https://github.com/"

var (
	shorthand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:github:|github\.com/)?(\w[\w.-]*/[\w.-]+?)(?:\.git)?/?(?:[@#](.+))?$`)
	})
	scpLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w[\w.-]*@\w[\w.-]*|\w[\w-]*\.[\w.-]+):[^:]`) })
)

// parseOrigin reads a source. It returns false for text that is no path and no
// address, and so may be a name. A relative path counts from base.
func parseOrigin(text, base string) (state.Origin, bool, error) {
	switch {
	case strings.HasPrefix(text, "-"):
		return state.Origin{}, false, fmt.Errorf("a source cannot start with a hyphen: %q; for a folder, write ./ before it", text)
	case isPath(text):
		origin, err := localOrigin(text, base)
		return origin, true, err
	case strings.HasPrefix(text, github) && strings.Contains(text, "/tree/"): // as a browser shows a branch
		repository, ref, _ := strings.Cut(text, "/tree/")
		return state.Origin{Kind: state.Git, Location: repository + ".git", Ref: strings.TrimSuffix(ref, "/")}, true, nil
	case strings.Contains(text, "://") || scpLike().MatchString(text):
		address, ref, _ := strings.Cut(text, "#")
		if file, _, _ := strings.Cut(address, "?"); strings.HasPrefix(address, "http") && strings.EqualFold(path.Ext(file), ".json") {
			return state.Origin{Kind: state.URL, Location: address}, true, nil
		}
		return state.Origin{Kind: state.Git, Location: address, Ref: ref}, true, nil
	}
	if match := shorthand().FindStringSubmatch(text); match != nil {
		return state.Origin{Kind: state.Git, Location: github + match[1] + ".git", Ref: match[2]}, true, nil
	}
	return state.Origin{}, false, nil
}

func isPath(text string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(text), "/")
	return first == "." || first == ".." || first == "~" || filepath.IsAbs(text)
}

// typedOrigin is parseOrigin for the command line, where a folder needs no "./".
func typedOrigin(text, directory string) (state.Origin, bool, error) {
	if strings.ContainsRune(filepath.ToSlash(text), '/') && !strings.HasPrefix(text, "-") {
		if _, err := os.Stat(filepath.Join(directory, text)); err == nil && !isPath(text) {
			text = "./" + text
		}
	}
	origin, ok, err := parseOrigin(text, directory)
	if !ok && err == nil && strings.ContainsAny(text, `/\`) {
		return parseOrigin("./"+text, directory)
	}
	return origin, ok, err
}

func localOrigin(text, base string) (state.Origin, error) {
	location := filepath.FromSlash(text)
	if rest, atHome := strings.CutPrefix(location, "~"); atHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return state.Origin{}, err
		}
		location = home + rest
	}
	if !filepath.IsAbs(location) {
		location = filepath.Join(base, location)
	}
	resolved, err := filepath.EvalSymlinks(location)
	if err != nil {
		return state.Origin{}, fmt.Errorf("there is no folder %s%s", filepath.Clean(location), nearestFolder(filepath.Clean(location)))
	}
	for _, manifest := range []string{spec.MarketplaceFile, spec.ManifestFile, path.Dir(spec.ManifestFile)} {
		resolved = strings.TrimSuffix(resolved, filepath.FromSlash("/"+manifest))
	}
	if info, err := os.Stat(resolved); err == nil && !info.IsDir() {
		return state.Origin{Kind: state.URL, Location: resolved}, nil
	}
	return state.Origin{Kind: state.Folder, Location: resolved}, nil
}

func nearestFolder(missing string) string {
	entries, _ := os.ReadDir(filepath.Dir(missing))
	var names []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	if nearest := spec.Nearest(filepath.Base(missing), names); nearest != "" {
		return fmt.Sprintf("; did you mean %s?", filepath.Join(filepath.Dir(missing), nearest))
	}
	return "; check the path"
}

// DeclaredOrigin reads a source of the c4o.json at root.
func DeclaredOrigin(text, root string) (state.Origin, error) {
	if text == builtinSource {
		return builtinOrigin, nil
	}
	origin, ok, err := parseOrigin(text, root)
	if !ok && err == nil {
		err = fmt.Errorf("%q is no source; write owner/repo, a URL, or a folder that starts with ./", fetch.PublicURL(text))
	}
	return origin, err
}

// declare writes an origin for the c4o.json at root, so that a teammate can follow it.
func declare(origin state.Origin, root string) string {
	if !origin.Local() {
		short := strings.TrimSuffix(strings.TrimPrefix(origin.Location, github), ".git")
		if origin.Kind == state.Git && github+short+".git" == origin.Location && strings.Count(short, "/") == 1 {
			return strings.TrimSuffix(short+"@"+origin.Ref, "@")
		}
		return origin.String()
	}
	relative, err := filepath.Rel(root, origin.Location)
	if err != nil { // on another drive
		return origin.Location
	}
	if relative = filepath.ToSlash(relative); isPath(relative) {
		return relative
	}
	return "./" + relative
}
