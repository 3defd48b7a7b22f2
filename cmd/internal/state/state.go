// Package state is the record of what the user has installed and accepted. It is
// one file, so replacing that file is the moment at which a change takes effect (S-5).
package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"c4o/spec"
)

// Version is the format of the state file.
const Version = 1

// The scopes that a plugin can be installed at.
const (
	UserScope    = "user"
	ProjectScope = "project"
)

// State is the whole installation.
type State struct {
	Version  int      `json:"version"`
	User     *Scope   `json:"user"`
	Projects []*Scope `json:"projects,omitempty"`
	Former   []Copy   `json:"former,omitempty"` // of uninstalled plugins, until they are pruned

	stored []byte // the file as it was read
}

// Copy is what one fetch of a plugin's own source gave.
type Copy struct {
	Source spec.Source `json:"source"` // pinned
	Hash   string      `json:"hash"`
}

// Scope is what is installed for the user, or accepted for one project (S-3).
type Scope struct {
	Root         string        `json:"root,omitempty"`   // of the project, resolved
	Family       string        `json:"family,omitempty"` // the same in each git worktree of the project
	Marketplaces []Marketplace `json:"marketplaces,omitempty"`
	Plugins      []Plugin      `json:"plugins,omitempty"`
	Inherited    bool          `json:"-"` // accepted in another worktree
}

// Marketplace is a known source of plugins.
type Marketplace struct {
	Name     string `json:"name"`
	Origin   Origin `json:"origin"`
	Declared string `json:"declared,omitempty"` // the source as c4o.json gives it
	Lone     bool   `json:"lone,omitempty"`     // one plugin with no marketplace.json, named after that plugin
	Commit   string `json:"commit,omitempty"`
	Hash     string `json:"hash,omitempty"` // of its copy in the store; a folder has none
	Mark     string `json:"mark,omitempty"` // set if another scope had this name first, for another source
}

// Plugin is the receipt of one installed plugin: enough to load it, and to fetch
// the same bytes again.
type Plugin struct {
	Name         string            `json:"name"`      // the prefix of its components
	EntryName    string            `json:"entryName"` // its name in the marketplace
	Marketplace  string            `json:"marketplace"`
	Version      string            `json:"version"`
	Enabled      bool              `json:"enabled"`
	Auto         bool              `json:"auto,omitempty"` // installed only as a dependency
	Source       spec.Source       `json:"source"`         // pinned, where its kind allows
	Commit       string            `json:"commit,omitempty"`
	Hash         string            `json:"hash,omitempty"` // of its copy in the store; none if read in place
	Entry        json.RawMessage   `json:"entry,omitempty"`
	Dependencies []spec.Dependency `json:"dependencies,omitempty"` // each with its marketplace
}

// ID is "entry@marketplace".
func (p *Plugin) ID() string { return p.EntryName + "@" + p.Marketplace }

// Copy tells where the plugin's stored files came from.
func (p *Plugin) Copy() Copy { return Copy{p.Source, p.Hash} }

// InPlace tells whether the plugin is read from its source folder.
func (p *Plugin) InPlace() bool { return p.Hash == "" }

// Name is UserScope or ProjectScope.
func (s *Scope) Name() string {
	if s.Root == "" {
		return UserScope
	}
	return ProjectScope
}

// Marketplace returns the marketplace of that name, or nil.
func (s *Scope) Marketplace(name string) *Marketplace {
	for i := range s.Marketplaces {
		if s.Marketplaces[i].Name == name {
			return &s.Marketplaces[i]
		}
	}
	return nil
}

// Key names the options and data of the plugin with that id. It is the id, unless
// an unrelated project has a marketplace of the same name.
func (s *Scope) Key(id string) string {
	if known := s.Marketplace(id[strings.LastIndexByte(id, '@')+1:]); known != nil && known.Mark != "" {
		return id + "-" + known.Mark
	}
	return id
}

// Folder is where a plugin that is read in place lies.
func (s *Scope) Folder(plugin *Plugin) string {
	return filepath.Join(s.Marketplace(plugin.Marketplace).Origin.Location, filepath.FromSlash(plugin.Source.Path))
}

// Clone returns a copy whose lists can be changed.
func (s *Scope) Clone() *Scope {
	return &Scope{Root: s.Root, Family: s.Family, Marketplaces: slices.Clone(s.Marketplaces), Plugins: slices.Clone(s.Plugins)}
}

// Sort puts the lists in the order in which they are stored.
func (s *Scope) Sort() {
	slices.SortFunc(s.Marketplaces, func(a, b Marketplace) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(s.Plugins, func(a, b Plugin) int { return cmp.Compare(a.Name, b.Name) })
}

// Scopes lists the user's scope and then each project's.
func (s *State) Scopes() []*Scope { return append([]*Scope{s.User}, s.Projects...) }

// HasPlugins tells whether anything is installed, enabled or not, at any scope.
func (s *State) HasPlugins() bool {
	return slices.ContainsFunc(s.Scopes(), func(scope *Scope) bool { return len(scope.Plugins) > 0 })
}

// With returns the state in which each of scopes replaces the one with its root.
// It forgets deleted projects, in which nobody can uninstall any more.
func (s *State) With(scopes ...*Scope) *State {
	next := &State{Version: Version, User: s.User, Projects: slices.DeleteFunc(slices.Clone(s.Projects), func(project *Scope) bool {
		_, err := os.Stat(project.Root)
		return errors.Is(err, fs.ErrNotExist)
	})}
	for _, scope := range scopes {
		if scope.Root == "" {
			next.User = scope
			continue
		}
		next.Projects = slices.DeleteFunc(next.Projects, func(old *Scope) bool { return old.Root == scope.Root })
		// An empty scope still matters in a worktree, which would else inherit another's plugins.
		related := slices.ContainsFunc(next.Projects, func(other *Scope) bool { return other.Family != "" && other.Family == scope.Family })
		if len(scope.Plugins)+len(scope.Marketplaces) > 0 || related {
			next.Projects = append(next.Projects, scope)
		}
	}
	slices.SortFunc(next.Projects, func(a, b *Scope) int { return cmp.Compare(a.Root, b.Root) })
	return next
}
