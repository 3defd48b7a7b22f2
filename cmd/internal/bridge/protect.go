package bridge

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"c4o/spec/match"
)

// Invariant S-7: the model cannot switch off its own guards by accident. This is no sandbox.

// changingVerbs are the c4o commands that change the installation.
var changingVerbs = []string{
	"install", "uninstall", "remove", "enable", "disable", "update", "import", "watch",
	"marketplace add", "marketplace update", "marketplace remove", "marketplace rm", "config set", "config unset",
}

// These programs change the files that they are given; the others change only their last argument.
var (
	changingPrograms = []string{"rm", "rmdir", "unlink", "mv", "tee", "truncate", "shred", "chmod", "chown", "touch"}
	copyingPrograms  = []string{"cp", "ln", "install", "rsync"}
)

// protectedPaths lists, resolved, what the model must not write to.
func (b *bridge) protectedPaths(plugins []*plugin) []string {
	folders := []string{b.Paths.Config, b.Paths.Data, b.Paths.State, b.Paths.Cache, b.Paths.Shim()}
	for i := range folders {
		folders[i] = realPath(folders[i])
	}
	for _, p := range plugins {
		// A plugin that is read in place is open to its author, who works in or above it.
		if !within(b.realDirectory, p.realRoot) && !within(p.realRoot, b.realDirectory) {
			folders = append(folders, p.realRoot)
		}
	}
	return folders
}

func (b *bridge) protected(path string) bool {
	path = realPath(path)
	return slices.ContainsFunc(b.plugins.Load().protected, func(folder string) bool { return within(folder, path) }) &&
		!within(realPath(b.Paths.PluginData()), path)
}

// changesInstallation gives the reason to ask about a shell call, or "".
func (b *bridge) changesInstallation(c *call) string {
	if c.workdir == "" {
		return ""
	}
	// What does not parse does not run either.
	parts, _ := match.SplitShellDeep(c.views[0].Text("command"))
	dir := c.workdir
	for _, part := range parts {
		resolve := func(word string) string {
			place := b.place()
			place.Dir = dir
			return place.Abs(os.Expand(word, variableOrDefault))
		}
		if len(part.Words) == 2 && part.Words[0] == "cd" {
			dir = resolve(part.Words[1])
		}
		changes := slices.ContainsFunc(part.Targets, func(word string) bool { return b.protected(resolve(word)) })
		if changes || slices.ContainsFunc(part.Commands(), func(words []string) bool { return runsChangingVerb(words) || b.changesFiles(words, resolve) }) {
			return "This command changes c4o's installation, which holds this session's guards: " + strings.Join(slices.Concat(part.Words, part.Targets), " ")
		}
	}
	return ""
}

// variableOrDefault knows ${NAME:-default}, which is how scripts find the XDG folders.
func variableOrDefault(reference string) string {
	name, fallback, _ := strings.Cut(reference, ":-")
	return cmp.Or(os.Getenv(name), os.ExpandEnv(fallback))
}

func programName(word string) string { return strings.TrimSuffix(filepath.Base(word), ".exe") }

func runsChangingVerb(words []string) bool {
	if len(words) > 2 && programName(words[0]) == "go" && words[1] == "run" {
		words = words[2:]
	}
	if programName(words[0]) != "c4o" || slices.Contains(words, "--help") || slices.Contains(words, "--dry-run") {
		return false
	}
	var verb strings.Builder
	for i, word := range words[1:] {
		if !strings.HasPrefix(word, "-") && words[i] != "--config-dir" && words[i] != "--scope" {
			verb.WriteString(word + " ")
		}
	}
	return strings.HasPrefix(verb.String(), "$") ||
		slices.ContainsFunc(changingVerbs, func(changing string) bool { return strings.HasPrefix(verb.String(), changing+" ") })
}

func (b *bridge) changesFiles(words []string, resolve func(string) string) bool {
	program, files := programName(words[0]), words[1:]
	inPlace := func(word string) bool { return strings.HasPrefix(word, "-i") || word == "--in-place" || word == "-pi" }
	switch {
	case slices.Contains(changingPrograms, program):
	case slices.Contains(copyingPrograms, program) && len(files) > 0:
		files = files[len(files)-1:]
	case (program == "sed" || program == "perl") && slices.ContainsFunc(files, inPlace):
	case program == "find" && slices.Contains(files, "-delete"):
		files = files[:1]
	default:
		return false
	}
	removesFolders := program == "rm" || program == "mv"
	return slices.ContainsFunc(files, func(word string) bool {
		if strings.HasPrefix(word, "-") {
			return false
		}
		path := resolve(word)
		matches, _ := filepath.Glob(path) // a malformed pattern is a plain name to the shell too
		return slices.ContainsFunc(append(matches, path), func(path string) bool {
			holds := func(folder string) bool { return within(realPath(path), folder) }
			// "mv file ~" moves into a folder, and leaves what it holds alone.
			removed := removesFolders && (program == "rm" || word != files[len(files)-1])
			return b.protected(path) || removed && slices.ContainsFunc(b.plugins.Load().protected, holds)
		})
	})
}
