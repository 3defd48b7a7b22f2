// Package claudeimport reads which plugins Claude Code has enabled. It only
// reads, and only settings and plugin lists: never Claude Code's credentials.
package claudeimport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/install"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/settings"
	"c4o/cmd/internal/state"
	"c4o/spec"
)

// skillsMarketplace is Claude Code's name for plugins that lie in its skills folder.
const skillsMarketplace = "skills-dir"

// Folder is where Claude Code keeps its files.
func Folder() (string, error) {
	if dir := os.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".claude"), err
}

// Found is what Claude Code would load in one folder.
type Found struct {
	Project string // the root of the project whose settings were read, if any
	Plugins []install.Adoption
	Notes   []string // what is left behind, and why
}

type claudeSettings struct {
	EnabledPlugins         map[string]any
	ExtraKnownMarketplaces map[string]marketplace
	PluginConfigs          map[string]struct{ Options map[string]settings.Text }
}

type installation struct{ ProjectPath, InstallPath, GitCommitSHA string }

// installations is a plugin's copies. An older Claude Code kept one object, and had no projects.
type installations []installation

func (all *installations) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	_ = json.Unmarshal(data, (*[]installation)(all)) // without its copy a plugin is fetched
	return nil
}

type reader struct {
	Found
	folder       string
	user         claudeSettings
	marketplaces map[string]marketplace
	installed    struct{ Plugins map[string]installations }
}

// Read finds the user's plugins in Claude Code's folder, and those of the project around directory.
func Read(folder, directory string) (Found, error) {
	r := reader{folder: folder}
	err := errors.Join(
		readJSON(filepath.Join(folder, "settings.json"), &r.user),
		readJSON(filepath.Join(folder, "plugins", "known_marketplaces.json"), &r.marketplaces),
		readJSON(filepath.Join(folder, "plugins", "installed_plugins.json"), &r.installed),
	)
	if err != nil {
		return Found{}, err
	}
	r.learn(r.user.ExtraKnownMarketplaces, filepath.Dir(folder))
	enabled := switches(r.user)
	for _, id := range slices.Sorted(maps.Keys(enabled)) {
		if enabled[id] {
			r.add(id, state.UserScope, true)
		} else if r.installed.Plugins[id] != nil {
			r.note("%s is left out: it is disabled in Claude Code", id)
		}
	}
	r.addSkillFolders(enabled)
	if err := r.addProject(directory, enabled); err != nil {
		return Found{}, err
	}
	r.noteOtherProjects()
	return r.Found, nil
}

func (r *reader) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// readJSON takes a missing or empty file as holding nothing. Its error quotes
// nothing from the file, since settings can hold keys.
func readJSON(name string, into any) error {
	data, err := state.ReadOptional(name)
	if err != nil {
		return err
	}
	return state.DecodeEdited(name, data, into)
}

// switches reads enabledPlugins. Any value but false and null enables, as a list of versions does.
func switches(files ...claudeSettings) map[string]bool {
	enabled := map[string]bool{}
	for _, file := range files {
		for id, value := range file.EnabledPlugins {
			enabled[strings.TrimSpace(id)] = value != false && value != "false" && value != nil
		}
	}
	return enabled
}

// learn adds the marketplaces that a settings file names; paths in it count from base.
func (r *reader) learn(extra map[string]marketplace, base string) {
	if r.marketplaces == nil {
		r.marketplaces = map[string]marketplace{}
	}
	for name, named := range extra {
		if _, known := r.marketplaces[name]; !known {
			r.marketplaces[name] = marketplace{Source: named.Source, base: base}
		}
	}
}

func (r *reader) add(id, scope string, enabled bool) {
	name, from := project.SplitID(id)
	if from == skillsMarketplace {
		return
	}
	known, isKnown := r.marketplaces[from]
	source, err := known.source()
	if !isKnown {
		err = errors.New("its marketplace is unknown to Claude Code")
	}
	if err != nil {
		r.note("%s is left out: %v; install it with 'c4o install SOURCE %s'", id, err, name)
		return
	}
	adoption := install.Adoption{
		Name: name, Marketplace: from, Source: source, Clone: known.InstallLocation, Scope: scope, Enabled: enabled, Options: r.options(id),
	}
	for _, held := range r.installed.Plugins[id] {
		if held.ProjectPath == "" && filepath.IsAbs(held.InstallPath) {
			adoption.Copy, adoption.Commit = held.InstallPath, held.GitCommitSHA
		}
	}
	r.Plugins = append(r.Plugins, adoption)
}

// options reads only the user's own settings, as Claude Code does.
func (r *reader) options(id string) map[string]string {
	values := map[string]string{}
	for key, value := range r.user.PluginConfigs[id].Options {
		values[key] = value.String()
	}
	return values
}

func (r *reader) addSkillFolders(enabled map[string]bool) {
	skills := filepath.Join(r.folder, "skills")
	entries, _ := os.ReadDir(skills) // there may be none
	for _, entry := range entries {
		var manifest struct{ Name string }
		dir := filepath.Join(skills, entry.Name())
		if readJSON(filepath.Join(dir, spec.ManifestFile), &manifest) != nil || manifest.Name == "" {
			continue
		}
		id := manifest.Name + "@" + skillsMarketplace
		if on, listed := enabled[id]; on || !listed {
			r.Plugins = append(r.Plugins, install.Adoption{Name: manifest.Name, Source: dir, Scope: state.UserScope, Enabled: true, Options: r.options(id)})
		}
	}
}

// findProject stops below the home folder, whose .claude is the user's own.
func (r *reader) findProject(directory string) string {
	home, _ := os.UserHomeDir()
	places := project.Around(directory)
	for _, place := range places {
		if sameFolder(place.Root, home) || sameFolder(filepath.Join(place.Root, ".claude"), r.folder) {
			break
		}
		if found, _ := fs.Glob(os.DirFS(place.Root), ".claude/settings*.json"); len(found) > 0 {
			return place.Root
		}
	}
	return ""
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func (r *reader) addProject(directory string, byUser map[string]bool) error {
	if r.Project = r.findProject(directory); r.Project == "" {
		return nil
	}
	var shared, personal claudeSettings
	err := cmp.Or(readJSON(filepath.Join(r.Project, ".claude", "settings.json"), &shared), readJSON(filepath.Join(r.Project, ".claude", "settings.local.json"), &personal))
	if err != nil {
		return err
	}
	r.learn(personal.ExtraKnownMarketplaces, r.Project)
	r.learn(shared.ExtraKnownMarketplaces, r.Project)
	enabled, byTeam := switches(shared, personal), switches(shared)
	for _, id := range slices.Sorted(maps.Keys(enabled)) {
		// A project's "false" matters only where it overrides the user's "true".
		if !enabled[id] && !byUser[id] {
			continue
		}
		if team, listed := byTeam[id]; !listed || team != enabled[id] {
			r.note("%s is set in your own settings.local.json, but %s is shared; look at that file before you commit it", id, project.ManifestName)
		}
		r.add(id, state.ProjectScope, enabled[id])
	}
	return nil
}

func (r *reader) noteOtherProjects() {
	others := map[string]bool{}
	for _, copies := range r.installed.Plugins {
		for _, installed := range copies {
			if _, err := os.Stat(installed.ProjectPath); err == nil && !sameFolder(installed.ProjectPath, r.Project) {
				others[installed.ProjectPath] = true
			}
		}
	}
	for _, root := range slices.Sorted(maps.Keys(others)) {
		r.note("%s has plugins of its own; run 'c4o import' there", root)
	}
}
