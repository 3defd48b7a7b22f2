package generate

import (
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"

	fastjson "github.com/segmentio/encoding/json"

	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
	"c4o/translate"
)

const ledgerVersion = 1

// ledger lies beside a scope's config and says what that was made from. It
// holds all that is not deterministic, so that the config can be.
type ledger struct {
	Version  int                `json:"version"`
	Sum      uint32             `json:"sum"`      // of the config
	Previous uint32             `json:"previous"` // of the config before, which a kill can leave in place
	Settings translate.Settings `json:"settings"`
	Units    []*unit            `json:"units"`

	config, text []byte // as found on disk
	stale        bool   // there is a config, and the ledger does not describe it
	edited       bool   // the config is not one that c4o wrote
}

// unit is one enabled plugin. A unit is never changed once made.
type unit struct {
	ID          string                 `json:"id"`
	Key         uint64                 `json:"key"`               // of the receipt, the settings and the build
	Inputs      *inputs                `json:"inputs,omitempty"`  // of its source folder, if it has one
	Catalog     uint64                 `json:"catalog,omitempty"` // the stamp of that folder's marketplace.json
	Moved       bool                   `json:"moved,omitempty"`   // the folder differs from the copy that a project accepted
	Damaged     []string               `json:"damaged,omitempty"` // files that have no good version to keep
	Notice      string                 `json:"notice,omitempty"`
	Diagnostics []translate.Diagnostic `json:"diagnostics,omitempty"`

	plugin *translate.Plugin // nil if it cannot be loaded
}

// ConfigFile is the generated config of the project at root, or the user's for "".
func ConfigFile(p paths.Paths, root string) string {
	if root == "" {
		return filepath.Join(p.Generated(), "user.json")
	}
	return filepath.Join(p.Generated(), "project-"+paths.ProjectKey(root)+".json")
}

func ledgerFile(config string) string { return strings.TrimSuffix(config, ".json") + ".ledger" }

// readLedger returns what was generated last. Files that are missing, damaged
// or out of step give a ledger without units: all is then made again.
func readLedger(file string, scope *state.Scope) (*ledger, error) {
	// The config is read first because it is replaced last.
	data, _ := os.ReadFile(file)
	var config translate.Config
	var configErr error
	var decoding sync.WaitGroup
	decoding.Go(func() { configErr = state.Decode(file, data, &config, &config.Version, translate.ConfigVersion) })
	text, _ := os.ReadFile(ledgerFile(file))
	last := &ledger{config: data, text: text}
	ledgerErr := state.Decode(ledgerFile(file), text, last, &last.Version, ledgerVersion)
	sum := crc32.ChecksumIEEE(data)
	decoding.Wait()
	if newer, ok := errors.AsType[*state.NewerError](errors.Join(configErr, ledgerErr)); ok {
		return nil, newer
	}
	if configErr != nil || ledgerErr != nil || sum != last.Sum {
		last.edited = ledgerErr == nil && len(data) > 0 && sum != last.Sum && sum != last.Previous
		last.Units, last.stale = nil, len(data) > 0
		return last, nil
	}
	plugins := make(map[string]*translate.Plugin, len(config.Plugins))
	for i := range config.Plugins {
		plugins[config.Plugins[i].ID] = &config.Plugins[i]
	}
	for _, unit := range last.Units {
		unit.plugin = plugins[scope.Key(unit.ID)]
	}
	return last, nil
}

// File is generated content that has yet to be written.
type File struct {
	Path string
	Data []byte
}

// files returns what to write, in order, so that units succeed the last ledger.
func (last *ledger) files(file, root string, units []*unit, settings translate.Settings) (files []File, notices []string, err error) {
	var plugins []translate.Plugin
	for _, unit := range units {
		if unit.plugin != nil {
			plugins = append(plugins, *unit.plugin)
		}
	}
	config, err := fastjson.Append(nil, translate.NewConfig(root, plugins), fastjson.SortMapKeys)
	if err != nil {
		return nil, nil, err
	}
	next := ledger{
		Version: ledgerVersion, Sum: crc32.ChecksumIEEE(config), Previous: crc32.ChecksumIEEE(last.config), Settings: settings, Units: units,
	}
	if next.Sum == next.Previous {
		next.Previous = last.Previous
	}
	text, err := fastjson.Append(nil, next, fastjson.SortMapKeys)
	if last.edited {
		files = append(files, File{file + ".edited", last.config})
		notices = append(notices, file+" was edited; c4o makes that file, and has moved your version to "+filepath.Base(file)+".edited")
	}
	if string(text) != string(last.text) {
		files = append(files, File{ledgerFile(file), text})
	}
	if string(config) != string(last.config) {
		files = append(files, File{file, config})
	}
	return files, notices, err
}
