package install

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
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
	files, err := s.filesOf(found)
	if err != nil {
		change.Executes = summary.Executes()
		return
	}
	programs, others := changedFiles(files, before.Plugin.Root, summary.Executes())
	if len(programs) > 0 {
		change.Executes = append(change.Executes, "changed code in "+generate.Few(programs))
	}
	if len(others) > 0 {
		change.Differences = append(change.Differences, "changed "+generate.Few(others))
	}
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

func (s *scope) filesOf(found *candidate) ([]store.File, error) {
	if found.receipt.InPlace() {
		return nil, nil
	}
	if found.tree != nil {
		return found.tree.Files(), nil
	}
	tree, err := store.ReadFolder(s.store.Root(found.receipt.Hash), ".")
	if err != nil {
		return nil, err
	}
	return tree.Files(), nil
}

var codeExtensions = strings.Fields(".sh .bash .zsh .fish .ps1 .cmd .bat .py .js .mjs .cjs .ts .mts .cts .rb .pl .php .lua .go .jar .wasm .node .so .exe .lock .lockb")

// changedFiles names the files that are new or differ from those at oldRoot. A hook
// whose command line is the same runs something new all the same if its script has changed.
func changedFiles(files []store.File, oldRoot string, executes []string) (programs, others []string) {
	commands := strings.Join(executes, "\n")
	for _, file := range files {
		old, err := os.ReadFile(filepath.Join(oldRoot, file.Path))
		if file.Kind == store.Link {
			var target string
			target, err = os.Readlink(filepath.Join(oldRoot, file.Path))
			old = []byte(target)
		}
		switch name := path.Base(file.Path); {
		case err == nil && bytes.Equal(old, file.Data):
		case commands != "" && (file.Kind == store.Executable || bytes.HasPrefix(file.Data, []byte("#!")) ||
			slices.Contains(codeExtensions, path.Ext(name)) || strings.Contains(commands, "/"+name) || name == "package-lock.json"):
			programs = append(programs, file.Path)
		default:
			others = append(others, file.Path)
		}
	}
	return programs, others
}
