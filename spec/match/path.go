package match

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// matchesPath compares a file with a pattern in the manner of .gitignore. "//x"
// is absolute, "~/x" is in the home folder, a pattern with no slash matches at
// any depth of the project, and any other starts at the project's root.
//
// A generous match ignores case, also reads "/x" as absolute, and lets a pattern
// for any depth match outside the project.
func matchesPath(pattern, file, project string, generous bool) bool {
	project = filepath.ToSlash(project)
	if !filepath.IsAbs(file) && !path.IsAbs(file) {
		file = path.Join(project, filepath.ToSlash(file))
	}
	file = path.Clean(filepath.ToSlash(file))
	under := func(root, glob string) bool {
		root, name := strings.TrimSuffix(root, "/")+"/", file
		if generous {
			root, name, glob = strings.ToLower(root), strings.ToLower(name), strings.ToLower(glob)
		}
		name, inside := strings.CutPrefix(name, root)
		return inside && matchesGlob(glob, name)
	}
	pattern = strings.TrimSuffix(pattern, "/")
	switch {
	case strings.HasPrefix(pattern, "//"):
		return under("/", pattern[2:])
	case strings.HasPrefix(pattern, "~/"):
		home, err := os.UserHomeDir()
		return err == nil && under(filepath.ToSlash(home), pattern[2:])
	case strings.HasPrefix(pattern, "/"):
		return under(project, pattern[1:]) || generous && under("/", pattern[1:])
	case !strings.Contains(pattern, "/"):
		pattern = "**/" + pattern
	}
	return under(project, strings.TrimPrefix(pattern, "./")) || generous && strings.HasPrefix(pattern, "**/") && under("/", pattern)
}

// matchesGlob is also true for what lies inside a matching folder. Braces are literal.
func matchesGlob(glob, name string) bool {
	glob = strings.ReplaceAll(strings.ReplaceAll(glob, "{", `\{`), "}", `\}`)
	itself, _ := doublestar.Match(glob, name) // a malformed pattern matches nothing
	inside, _ := doublestar.Match(glob+"/**", name)
	return itself || inside
}
