package bridge

import (
	"cmp"
	"slices"

	"c4o/spec/match"
	"c4o/translate"
)

// readsSupportFiles reports whether all that a call does outside the project
// is to read the files of a plugin, which needs no prompt.
func (b *bridge) readsSupportFiles(c *call) bool {
	if len(c.views) != 1 {
		return false
	}
	var named []string
	switch view := c.views[0]; view.Tool {
	case "Read", "Glob", "Grep":
		named = []string{cmp.Or(view.Text("file_path"), view.Text("path"), b.Directory)}
	case "Bash":
		named = b.filesOfReadOnly(view.Text("command"), c.workdir)
	}
	outside := slices.DeleteFunc(named, func(path string) bool { return within(b.Directory, path) })
	return len(outside) > 0 && !slices.ContainsFunc(outside, func(path string) bool { return !b.isSupportFile(realPath(path)) })
}

// filesOfReadOnly takes each argument for a path. It returns nil if the command may do more than read them.
func (b *bridge) filesOfReadOnly(command, workdir string) []string {
	parts, err := match.SplitShell(command)
	if err != nil || len(translate.Ungranted(nil, command, parts)) > 0 {
		return nil
	}
	place, named := b.place(), []string{workdir}
	place.Dir = workdir
	for _, part := range parts {
		if part.Dynamic || part.Obscure || len(part.Words) == 0 || part.Words[0] == "cd" {
			return nil
		}
		for _, word := range slices.Concat(part.Words[1:], part.Inputs) {
			named = append(named, place.Abs(word))
		}
	}
	return named
}

func (b *bridge) isSupportFile(resolved string) bool {
	return within(realPath(b.Paths.Sessions()), resolved) || within(realPath(b.Paths.PluginData()), resolved) ||
		slices.ContainsFunc(b.plugins.Load().plugins, func(p *plugin) bool { return within(p.realRoot, resolved) })
}
