package generate

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
	"c4o/translate"
)

// Files returns the generated files of a scope as it is about to be, in the
// order in which to replace them. fresh holds plugins just read in place, by id.
func Files(p paths.Paths, scope *state.Scope, fresh map[string]*Loaded, settings translate.Settings) (files []File, notices []string, err error) {
	file := ConfigFile(p, scope.Root)
	last, err := readLedger(file, scope)
	if err != nil || len(scope.Plugins) == 0 && last.config == nil {
		return nil, nil, err
	}
	writer := newMaker(p, scope, settings)
	defer writer.close()
	return last.files(file, scope.Root, writer.units(last.Units, fresh), settings)
}

// Sweep removes the configs of projects in which nothing is accepted any more.
// The caller holds the state's lock.
func Sweep(p paths.Paths, installed *state.State) error {
	wanted := map[string]bool{}
	for _, scope := range installed.Scopes() {
		wanted[ConfigFile(p, scope.Root)] = true
	}
	entries, _ := os.ReadDir(p.Generated()) // there may be none yet
	var failures []error
	for _, entry := range entries {
		file := filepath.Join(p.Generated(), entry.Name())
		if filepath.Ext(file) == ".json" && !wanted[file] && !servesWorktree(file, installed) {
			failures = append(failures, os.Remove(file), os.RemoveAll(ledgerFile(file)))
		}
	}
	return errors.Join(failures...)
}

func servesWorktree(file string, installed *state.State) bool {
	var config struct{ Project string }
	data, _ := os.ReadFile(file)
	return json.Unmarshal(data, &config) == nil && config.Project != "" && project.Around(config.Project)[0].Accepted(installed) != nil
}
