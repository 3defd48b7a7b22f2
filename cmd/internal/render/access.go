package render

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/hostrules"
	"c4o/hooks/process"
)

// defaultReadRules come before the user's own: both hosts ask before reading a
// .env file, and a process's environment is no less secret (I-6).
var defaultReadRules = []hostrules.Rule{
	{Action: "read", Resource: "*.env", Effect: hostrules.Ask},
	{Action: "read", Resource: "*.env.*", Effect: hostrules.Ask},
	{Action: "read", Resource: "*.env.example", Effect: hostrules.Allow},
	{Action: "read", Resource: "/proc/*/environ", Effect: hostrules.Ask},
}

// readEffect says what the rules make of reading a file, by its own name and by
// where its links lead. elsewhere holds outside the project and the plugin,
// unless the user has a rule for that folder.
func (r Request) readEffect(file, elsewhere string) string {
	rules := slices.Concat(defaultReadRules, r.Rules)
	var effects []string
	for _, name := range []string{filepath.Clean(file), resolved(file)} {
		spellings := []string{filepath.ToSlash(name)}
		inProject := false
		for _, root := range []string{r.Scope.ProjectDir, worktree(r.Scope.ProjectDir)} {
			if relative, ok := within(root, name); ok {
				spellings, inProject = append(spellings, filepath.ToSlash(relative)), true
			}
		}
		effects = append(effects, hostrules.Decide(rules, "read", spellings...).Effect)
		_, inPlugin := within(r.Plugin.Root, name)
		_, inData := within(r.Plugin.Data, name)
		if !inProject && !inPlugin && !inData && name != os.DevNull {
			folder := filepath.ToSlash(filepath.Dir(name)) + "/*"
			effects = append(effects, cmp.Or(hostrules.Decide(rules, "external_directory", folder, spellings[0]).Effect, elsewhere))
		}
	}
	for _, strictest := range []string{hostrules.Deny, hostrules.Ask} {
		if slices.Contains(effects, strictest) {
			return strictest
		}
	}
	return hostrules.Allow
}

// worktree is the folder from which a host started in dir spells paths, or "" outside git.
func worktree(dir string) string {
	for last := ""; dir != last; dir, last = filepath.Dir(dir), dir {
		if exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return ""
}

func within(dir, file string) (relative string, ok bool) {
	for _, root := range []string{dir, resolved(dir)} {
		if relative, err := filepath.Rel(root, file); dir != "" && err == nil && filepath.IsLocal(relative) {
			return relative, true
		}
	}
	return "", false
}

func resolved(file string) string {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target
	}
	return file
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// absolute does not clean the name: "link/.." must lead where the system leads it.
func (r Request) absolute(dir, name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return cmp.Or(process.Getenv(r.Environ, "HOME"), process.Getenv(r.Environ, "USERPROFILE")) + name[1:]
	}
	if filepath.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}
