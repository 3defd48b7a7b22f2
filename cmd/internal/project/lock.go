package project

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/state"
	"c4o/spec"
)

// LockVersion is the format of c4o.lock.
const LockVersion = 1

// Lock is a c4o.lock: the exact content behind each name in c4o.json.
type Lock struct {
	Version int            `json:"version"`
	Plugins map[string]Pin `json:"plugins"` // by "plugin@marketplace"

	text []byte
}

// Pin fixes one plugin. One that is built into c4o follows c4o's version and has only From.
type Pin struct {
	From         string            `json:"from,omitempty"` // the marketplace's source; "" for a folder
	Version      string            `json:"version,omitempty"`
	Source       spec.Source       `json:"source,omitzero"`
	Commit       string            `json:"commit,omitempty"`
	Hash         string            `json:"hash,omitempty"`
	Dependencies []spec.Dependency `json:"dependencies,omitempty"`
	Entry        json.RawMessage   `json:"entry,omitempty"`   // it can hold components, so it is pinned too
	Summary      json.RawMessage   `json:"summary,omitempty"` // a translate.Summary, for the reviewer
}

// NewPin describes a plugin of an accepted project, without its summary.
func NewPin(marketplace *state.Marketplace, plugin *state.Plugin) Pin {
	var pin Pin
	if !marketplace.Origin.Local() {
		pin.From = fetch.PublicURL(marketplace.Declared)
	}
	if marketplace.Origin.Kind == state.Builtin {
		return pin
	}
	pin.Version, pin.Commit, pin.Hash, pin.Dependencies = plugin.Version, plugin.Commit, plugin.Hash, plugin.Dependencies
	pin.Source, pin.Entry = plugin.Source, plugin.Entry
	return pin
}

// SameContent tells whether two pins stand for the same plugin.
func (p Pin) SameContent(other Pin) bool {
	return p.From == other.From && p.Hash == other.Hash && SameJSON(p.Entry, other.Entry)
}

// SameJSON compares two JSON texts by value.
func SameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	var left, right any
	return errors.Join(json.Unmarshal(a, &left), json.Unmarshal(b, &right)) == nil && reflect.DeepEqual(left, right)
}

// ReadLock reads the c4o.lock at root. A missing file pins nothing.
func ReadLock(root string) (*Lock, error) {
	file := filepath.Join(root, LockName)
	data, err := state.ReadOptional(file)
	lock := &Lock{text: data}
	if err == nil && data != nil {
		err = state.Decode(file, data, lock, &lock.Version, LockVersion)
	}
	for id, pin := range lock.Plugins {
		if kinds := []string{spec.SourceRelative, spec.SourceGit, spec.SourceNPM, spec.SourceArchive}; err == nil && pin.Hash != "" && !slices.Contains(kinds, pin.Source.Kind) {
			err = fmt.Errorf("%s gives %s the unknown source kind %q", file, id, pin.Source.Kind)
		}
	}
	if _, newer := errors.AsType[*state.NewerError](err); err != nil && !newer {
		err = fmt.Errorf("%w. Or restore the file from git, or delete it and run 'c4o install'", err)
	}
	if lock.Plugins == nil {
		lock.Plugins = map[string]Pin{}
	}
	return lock, err
}
