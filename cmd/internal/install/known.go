package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
)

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
	if opened.fetched {
		s.packs[opened.tree] = true
	}
	s.record(record)
	return nil
}

func (s *scope) record(record state.Marketplace) {
	record.Mark = s.mark(record)
	if known := s.Marketplace(record.Name); known != nil {
		*known = record
	} else {
		s.Marketplaces = append(s.Marketplaces, record)
	}
}

// mark keeps the options and data of a marketplace's plugins apart from those of an
// unrelated marketplace with the same name, which another project may have.
func (s *scope) mark(record state.Marketplace) (mark string) {
	if known := s.Marketplace(record.Name); known != nil {
		if mark = known.Mark; known.Origin.SamePlace(record.Origin) {
			return mark
		}
	}
	for _, other := range s.before.With().Scopes() {
		switch known := other.Marketplace(record.Name); {
		case known == nil || other.Root == s.Root:
		case known.Origin.SameSource(record.Origin) || s.Family != "" && other.Family == s.Family:
			return known.Mark
		default:
			mark = record.Origin.Mark()
		}
	}
	return mark
}

// declared keeps the spelling that c4o.json has for a source.
func (s *scope) declared(record state.Marketplace) string {
	written := s.files.Marketplaces[record.Name]
	if origin, err := DeclaredOrigin(written, s.Root); err == nil && origin.SamePlace(record.Origin) && origin.Ref == record.Origin.Ref {
		return written
	}
	return declare(record.Origin, s.Root)
}

// refuseSecondSource keeps a name from meaning two things in one folder. What a
// scope has already, it keeps: a name taken later, elsewhere, is no reason to fail here.
func (s *scope) refuseSecondSource(record state.Marketplace) error {
	refuse := func(first, cure string) error {
		return fmt.Errorf("the name %q already belongs to %s, so %s cannot have it; %s", record.Name, first, record.Origin, cure)
	}
	rivals, otherwise := []*state.Scope{s.user.Scope}, ""
	if s.files == nil {
		rivals = append(rivals, cmp.Or(s.places.Accepted(s.before), s.Scope))
	} else {
		otherwise = fmt.Sprintf(", or give the second another name under \"marketplaces\" in %s", project.ManifestName)
		if declared := s.files.Marketplaces[record.Name]; declared != "" {
			if origin, err := DeclaredOrigin(declared, s.Root); err != nil || !origin.SamePlace(record.Origin) {
				return refuse(cmp.Or(origin.String(), declared), "to replace the first, edit "+project.ManifestName)
			}
		}
	}
	if known := s.Marketplace(record.Name); known != nil && known.Origin.SamePlace(record.Origin) {
		return nil
	}
	for _, rival := range rivals {
		if known := rival.Marketplace(record.Name); known != nil && (rival == s.Scope || !known.Origin.SameSource(record.Origin)) {
			return refuse(known.Origin.String(), fmt.Sprintf("remove the first with 'c4o marketplace remove %s --scope %s'%s", record.Name, rival.Name(), otherwise))
		}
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
	known = cmp.Or(known, s.user.Marketplace(name))
	for _, other := range s.before.Scopes() {
		if theirs := other.Marketplace(name); known != nil && known.Hash == "" && theirs != nil && theirs.Origin == known.Origin {
			known = theirs // for its copy
		}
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
		if opened, err := s.kept(known); !errors.Is(err, errNoCopy) {
			return opened, err
		}
	}
	return s.open(known.Origin)
}
