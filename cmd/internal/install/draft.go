package install

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
)

// draft is the installation as a verb would leave it.
type draft struct {
	*run
	before  *state.State
	user    *scope
	project *scope // nil until a verb needs it
	plan    *Plan

	admitted []*candidate
	packs    map[*store.Tree]bool // marketplaces to keep
	former   []state.Copy         // of the plugins that it uninstalls
	given    []answer             // options from the command line
	renamed  [][2]string          // keys of options and data, old and new
	erased   []string             // keys whose options and data go
}

// scope is one scope of a draft.
type scope struct {
	*state.Scope // its Plugins are set from plugins at the end
	*draft
	plugins map[string]*state.Plugin    // by id
	fresh   map[string]*generate.Loaded // by id
	files   *project.Files              // nil at user scope
	frozen  bool                        // the project's files must not change
}

func (d *draft) newScope(before *state.Scope) *scope {
	s := &scope{Scope: before.Clone(), draft: d, plugins: map[string]*state.Plugin{}, fresh: map[string]*generate.Loaded{}}
	for i := range s.Plugins {
		s.plugins[s.Plugins[i].ID()] = &s.Plugins[i]
	}
	return s
}

func (d *draft) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(d.plan.Warnings, warning) {
		d.plan.Warnings = append(d.plan.Warnings, warning)
	}
}

// leaveOut records a casualty of a batch, once even if both scopes have it.
func (d *draft) leaveOut(id string, cause error) {
	if failure := (Failure{ID: id, Error: cause.Error()}); !slices.Contains(d.plan.Failures, failure) {
		d.plan.Failures = append(d.plan.Failures, failure)
	}
}

func (d *draft) openProject(place project.Place) (*scope, error) {
	if d.project != nil {
		return d.project, nil
	}
	files, err := project.Open(place.Root)
	if err != nil {
		return nil, err
	}
	accepted := cmp.Or(place.Accepted(d.before), &state.Scope{})
	d.project = d.newScope(accepted)
	d.project.Root, d.project.Family, d.project.files = place.Root, place.Family, files
	return d.project, nil
}

// target is the scope that a verb adds to.
func (d *draft) target() (*scope, error) {
	if d.Scope == state.ProjectScope {
		return d.openProject(d.places.Target())
	}
	return d.user, nil
}

// visible returns the scopes that a verb on what is installed may touch, the winning one first.
func (d *draft) visible() ([]*scope, error) {
	var scopes []*scope
	place, found := d.places.Nearest()
	accepted := d.places.Accepted(d.before)
	if accepted != nil {
		place = d.places.At(accepted.Root)
	}
	switch wanted := d.Scope; {
	case wanted == state.ProjectScope && !found && accepted == nil:
		return nil, fmt.Errorf("there is no %s in %s or above it; 'c4o install SOURCE --scope project' makes one", project.ManifestName, d.Directory)
	case wanted == state.ProjectScope || wanted == "" && accepted != nil:
		opened, err := d.openProject(place)
		if err != nil {
			return nil, err
		}
		scopes = append(scopes, opened)
	}
	if d.Scope != state.ProjectScope {
		scopes = append(scopes, d.user)
	}
	return scopes, nil
}

func (s *scope) sorted() []*state.Plugin { return inOrder(s.plugins) }

func inOrder[V any](byID map[string]V) []V {
	values := make([]V, 0, len(byID))
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		values = append(values, byID[id])
	}
	return values
}

// opened returns the user's scope, and the project's if the verb has needed it.
func (d *draft) opened() []*scope {
	if d.project == nil {
		return []*scope{d.user}
	}
	return []*scope{d.user, d.project}
}

type installedPlugin struct {
	scope  *scope
	plugin *state.Plugin
}

// findAll returns installed plugins, each once, by their id or either of their names.
func (d *draft) findAll(names []string) ([]installedPlugin, error) {
	scopes, err := d.visible()
	if err != nil {
		return nil, err
	}
	called := map[string]installedPlugin{} // what is entered last wins
	for _, s := range slices.Backward(scopes) {
		plugins := s.sorted()
		for _, plugin := range slices.Backward(plugins) {
			called[plugin.EntryName] = installedPlugin{s, plugin}
		}
		for _, plugin := range plugins {
			called[plugin.Name], called[plugin.ID()] = installedPlugin{s, plugin}, installedPlugin{s, plugin}
		}
	}
	var found []installedPlugin
	seen := map[installedPlugin]bool{}
	for _, name := range names {
		one, known := called[strings.TrimSpace(name)]
		if !known {
			return nil, d.notInstalled(name, slices.Sorted(maps.Keys(called)))
		}
		if !seen[one] {
			found, seen[one] = append(found, one), true
		}
	}
	return found, nil
}

func (d *draft) notInstalled(name string, known []string) error {
	where := ""
	if d.Scope != "" {
		where = " at " + d.Scope + " scope"
	}
	return notInstalledError{fmt.Errorf("%q is not installed%s%s", name, where, project.Suggest(name, known, "'c4o list' shows what is"))}
}

type notInstalledError struct{ error }

// finish returns the scope as it is to be stored.
func (s *scope) finish() *state.Scope {
	done := &state.Scope{Root: s.Root, Family: s.Family}
	used := map[string]bool{}
	for _, plugin := range s.plugins {
		done.Plugins = append(done.Plugins, *plugin)
		used[plugin.Marketplace] = true
	}
	for _, marketplace := range s.Marketplaces {
		if !marketplace.Lone || used[marketplace.Name] {
			done.Marketplaces = append(done.Marketplaces, marketplace)
		}
	}
	done.Sort()
	return done
}
