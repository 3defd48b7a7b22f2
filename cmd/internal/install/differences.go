package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/translate"
)

// describeUpdate says what an update changes. If the old copy cannot be read, all that the plugin runs counts as new.
func (s *scope) describeUpdate(change *Change, old *state.Plugin, found *candidate) {
	if old.ID() != found.id() {
		change.Reason = "renamed from " + old.EntryName
	}
	summary := translate.Summarize(found.loaded.Spec)
	before, err := generate.Read(s.Paths, s.Scope, old, s.settings.Translation())
	if err != nil {
		change.Executes = summary.Executes()
		return
	}
	for _, difference := range translate.Changes(translate.Summarize(before.Spec), summary) {
		if difference.Executes {
			change.Executes = append(change.Executes, difference.Text)
		} else {
			change.Differences = append(change.Differences, difference.Text)
		}
	}
	// A summary leaves out values that may be secret, and they can change what runs all the same.
	if was, now := before.Plugin, found.loaded.Plugin; len(change.Executes) == 0 && (hasNew(was.MCPServers, now.MCPServers) ||
		hasNew(was.LSPServers, now.LSPServers) || hasNew(was.Hooks, now.Hooks)) {
		change.Executes = []string{"a hook or server with changed settings"}
	}
	change.Diagnostics = slices.DeleteFunc(slices.Clone(change.Diagnostics), func(now translate.Diagnostic) bool {
		return slices.ContainsFunc(before.Diagnostics, func(then translate.Diagnostic) bool { return then.File == now.File && then.Message == now.Message })
	})
	if old.InPlace() || found.receipt.InPlace() {
		return
	}
	was, err := s.store.Get(old.Hash)
	if err != nil {
		change.Executes = summary.Executes()
		return
	}
	describeFiles(change, was, cmp.Or(found.tree, found.stored), strings.Join(summary.Executes(), "\n"))
}

func hasNew[T any](before, after []T) bool {
	return slices.ContainsFunc(after, func(now T) bool {
		encoded, _ := json.Marshal(now) // all of these are stored as JSON
		return !slices.ContainsFunc(before, func(was T) bool {
			earlier, _ := json.Marshal(was)
			return bytes.Equal(earlier, encoded)
		})
	})
}

var codeExtensions = strings.Fields(".sh .bash .zsh .fish .ps1 .cmd .bat .py .js .mjs .cjs .ts .mts .cts .jsx .tsx .awk .jq .sed .rb .pl .php .lua .go .jar .wasm .node .so .exe .lock .lockb")

// isCode counts a name without an extension too, since a script can source it, but not one like LICENSE.
func isCode(file store.File, commands string) bool {
	name, extension := path.Base(file.Path), path.Ext(file.Path)
	return file.Kind == store.Executable || bytes.HasPrefix(file.Data, []byte("#!")) || slices.Contains(codeExtensions, extension) ||
		extension == "" && name != strings.ToUpper(name) || name == "package-lock.json" || strings.Contains(commands, "/"+name)
}

// describeFiles names the files that differ. A hook whose command line is the same
// runs something new all the same if its script has changed.
func describeFiles(change *Change, was, now *store.Tree, commands string) {
	gone := map[string]store.File{}
	for _, file := range was.Files() {
		gone[file.Path] = file
	}
	var programs, others []string
	for _, file := range now.Files() {
		switch old := gone[file.Path]; {
		case old.Kind == file.Kind && bytes.Equal(old.Data, file.Data):
		case commands != "" && isCode(file, commands):
			programs = append(programs, file.Path)
		default:
			others = append(others, file.Path)
		}
		delete(gone, file.Path)
	}
	if len(programs) > 0 {
		change.Executes = append(change.Executes, "changed code in "+generate.Few(programs))
	}
	if len(others) > 0 {
		change.Differences = append(change.Differences, "new content in "+generate.Few(others))
	}
	if len(gone) > 0 {
		change.Differences = append(change.Differences, "deleted "+generate.Few(slices.Sorted(maps.Keys(gone))))
	}
}
