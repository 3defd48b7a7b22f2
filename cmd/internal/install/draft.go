package install

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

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
	packs    []*store.Tree
	given    []answer    // options from the command line
	renamed  [][2]string // ids, old and new
	erased   []string    // ids whose data and options go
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
	if d.Installer.Scope == state.ProjectScope {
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
	switch wanted := d.Installer.Scope; {
	case wanted == state.ProjectScope && !found && accepted == nil:
		return nil, fmt.Errorf("there is no %s in %s or above it; 'c4o install SOURCE --scope project' makes one", project.ManifestName, d.Directory)
	case wanted == state.ProjectScope || wanted == "" && accepted != nil:
		opened, err := d.openProject(place)
		if err != nil {
			return nil, err
		}
		scopes = append(scopes, opened)
	}
	if d.Installer.Scope != state.ProjectScope {
		scopes = append(scopes, d.user)
	}
	return scopes, nil
}

func (s *scope) sorted() []*state.Plugin {
	return slices.SortedFunc(maps.Values(s.plugins), func(a, b *state.Plugin) int { return cmp.Compare(a.ID(), b.ID()) })
}

// find returns an installed plugin by its id or either of its names.
func (d *draft) find(name string) (*scope, *state.Plugin, error) {
	scopes, err := d.visible()
	if err != nil {
		return nil, nil, err
	}
	var known []string
	for _, s := range scopes {
		plugins := s.sorted()
		for _, called := range []func(*state.Plugin) string{(*state.Plugin).ID, func(p *state.Plugin) string { return p.Name }, func(p *state.Plugin) string { return p.EntryName }} {
			for _, plugin := range plugins {
				if called(plugin) == name {
					return s, plugin, nil
				}
				known = append(known, called(plugin))
			}
		}
	}
	where := ""
	if d.Installer.Scope != "" {
		where = " at " + d.Installer.Scope + " scope"
	}
	return nil, nil, notInstalledError{fmt.Errorf("%q is not installed%s%s", name, where, project.Suggest(name, known, "'c4o list' shows what is"))}
}

type notInstalledError struct{ error }

// know makes a marketplace known in this scope under name, and refuses a second source for that name.
func (s *scope) know(name string, opened *catalog) error {
	record := opened.record
	record.Name = name
	if err := s.refuseSecondSource(record); err != nil {
		return err
	}
	if s.files != nil {
		record.Declared = s.declared(record)
		s.files.Marketplaces[name] = record.Declared
		if record.Origin.Local() && !filepath.IsLocal(record.Declared) {
			s.warn("%s lies outside the project, so a teammate needs the same folder at %s", record.Origin, record.Declared)
		}
	}
	if known := s.Marketplace(name); known != nil && known.Origin.Ref != record.Origin.Ref {
		s.warn("all updates from %s now follow %s, and no longer %s", name, record.Origin, known.Origin)
	}
	if opened.fetched && !slices.Contains(s.packs, opened.tree) {
		s.packs = append(s.packs, opened.tree)
	}
	s.record(record)
	return nil
}

func (s *scope) record(record state.Marketplace) {
	if known := s.Marketplace(record.Name); known != nil {
		*known = record
	} else {
		s.Marketplaces = append(s.Marketplaces, record)
	}
}

// declared keeps the spelling that c4o.json has for a source.
func (s *scope) declared(record state.Marketplace) string {
	written := s.files.Marketplaces[record.Name]
	if origin, err := DeclaredOrigin(written, s.Root); err == nil && origin.SamePlace(record.Origin) && origin.Ref == record.Origin.Ref {
		return written
	}
	return declare(record.Origin, s.Root)
}

// Options and data belong to "plugin@marketplace", so a name that the user knows
// must mean the same source in a project too.
func (s *scope) refuseSecondSource(record state.Marketplace) error {
	refuse := func(first, cure string) error {
		return fmt.Errorf("the name %q already belongs to %s, so %s cannot have it; to replace the first, %s", record.Name, first, record.Origin, cure)
	}
	if known := s.user.Marketplace(record.Name); known != nil && !known.Origin.SamePlace(record.Origin) {
		return refuse(known.Origin.String(), fmt.Sprintf("run 'c4o marketplace remove %s --scope user'", record.Name))
	}
	if s.files == nil {
		accepted := cmp.Or(s.places.Accepted(s.before), s.Scope)
		if known := accepted.Marketplace(record.Name); known != nil && s.Marketplace(record.Name) == nil && !known.Origin.SamePlace(record.Origin) {
			return refuse(known.Origin.String(), fmt.Sprintf("run 'c4o marketplace remove %s --scope project'", record.Name))
		}
		return nil
	}
	if s.files.Marketplaces[record.Name] == "" {
		return nil
	}
	if origin, err := DeclaredOrigin(s.files.Marketplaces[record.Name], s.Root); err != nil || !origin.SamePlace(record.Origin) {
		return refuse(cmp.Or(origin.String(), s.files.Marketplaces[record.Name]), "edit "+project.ManifestName)
	}
	return nil
}

// lookup finds a marketplace by name: in this scope, else among the user's, else built in.
func (s *scope) lookup(name string) (state.Marketplace, error) {
	known := s.Marketplace(name)
	if s.files != nil && s.files.Marketplaces[name] != "" && (known == nil || known.Declared != s.files.Marketplaces[name]) {
		origin, err := DeclaredOrigin(s.files.Marketplaces[name], s.Root)
		if err != nil {
			return state.Marketplace{}, fmt.Errorf("%s, marketplace %q: %w", filepath.Join(s.Root, project.ManifestName), name, err)
		}
		known = &state.Marketplace{Name: name, Origin: origin}
	}
	users := s.user.Marketplace(name)
	if known == nil || known.Hash == "" && users != nil && users.Origin == known.Origin {
		known = users
	}
	if known == nil && name == builtinName {
		known = &state.Marketplace{Name: name, Origin: builtinOrigin}
	}
	if known == nil {
		return state.Marketplace{}, fmt.Errorf("no marketplace is called %q%s", name,
			project.Suggest(name, s.marketplaceNames(), "add it with 'c4o marketplace add SOURCE'"))
	}
	return *known, nil
}

func (s *scope) marketplaceNames() []string {
	var names []string
	for _, known := range slices.Concat(s.Marketplaces, s.user.Marketplaces) {
		names = append(names, known.Name)
	}
	if s.files != nil {
		names = slices.AppendSeq(names, maps.Keys(s.files.Marketplaces))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// catalog opens a marketplace by name: the copy at hand, unless refresh is set or there is none.
func (s *scope) catalog(name string, refresh bool) (*catalog, error) {
	known, err := s.lookup(name)
	if err != nil {
		return nil, err
	}
	if !refresh {
		if opened, err := s.kept(known); err != errNoCopy {
			return opened, err
		}
	}
	return s.open(known.Origin)
}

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
