package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"c4o/cmd/internal/project"
	"c4o/cmd/internal/settings"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
)

// Adoption is a plugin that another program has installed.
type Adoption struct {
	Name        string
	Marketplace string // "" for a lone plugin
	Source      string // of the marketplace, as "c4o install" takes it
	Clone       string // a folder or file that may hold the marketplace already; it is only read
	Copy        string // a folder that may hold the plugin as it was installed; likewise
	Commit      string // of that copy
	Scope       string
	Enabled     bool
	Options     map[string]string // sensitive ones are passed over, and asked for
}

func (a Adoption) id() string { return a.Name + "@" + cmp.Or(a.Marketplace, a.Name) }

// Adopt installs plugins from many sources, for the user and for the project at
// root, in one plan. One that fails does not stop the rest, and one that c4o has
// already is left as it is.
func (in *Installer) Adopt(ctx context.Context, adoptions []Adoption, root string, warnings []string) (*Plan, error) {
	return in.change(ctx, func(d *draft) error {
		d.plan.Warnings = slices.Clone(warnings)
		byScope := map[string][]Adoption{}
		for _, adoption := range adoptions {
			if in.Scope == "" || in.Scope == adoption.Scope {
				byScope[adoption.Scope] = append(byScope[adoption.Scope], adoption)
			}
		}
		if err := d.user.adopt(byScope[state.UserScope]); err != nil || len(byScope[state.ProjectScope]) == 0 {
			return err
		}
		s, err := d.openProject(project.Around(root)[0])
		if err != nil {
			return err
		}
		return s.adopt(byScope[state.ProjectScope])
	})
}

func (s *scope) adopt(adoptions []Adoption) error {
	catalogs, failures := make([]*catalog, len(adoptions)), make([]error, len(adoptions))
	var opening sync.WaitGroup
	for i, adoption := range adoptions {
		opening.Go(func() { catalogs[i], failures[i] = s.openAdopted(adoption) })
	}
	opening.Wait()
	var wants []want
	wanted := map[string]bool{}
	for i, adoption := range adoptions {
		w, err := want{}, failures[i]
		if err == nil {
			w, err = s.wantAdopted(adoption, catalogs[i])
		}
		switch held := s.plugins[w.id()]; {
		case err != nil:
			s.leaveOut(adoption.id(), err)
		case held != nil:
			s.plan.Plugins = append(s.plan.Plugins, s.describe(Keep, held))
		case !wanted[w.id()]:
			wants, wanted[w.id()] = append(wants, w), true
		}
	}
	before := len(s.admitted)
	if err := s.admit(wants, true, true); err != nil {
		return err
	}
	for _, found := range s.admitted[before:] {
		if found.adopted != nil {
			s.adoptOptions(found, found.adopted.Options)
		}
	}
	return nil
}

// openAdopted prefers c4o's own copy of a marketplace, then the other program's, which needs no network.
func (s *scope) openAdopted(adoption Adoption) (*catalog, error) {
	origin, err := DeclaredOrigin(adoption.Source, s.Directory)
	if err != nil {
		return nil, err
	}
	if known, err := s.lookup(adoption.Marketplace); err == nil && known.Origin.SamePlace(origin) {
		if opened, err := s.kept(known); err == nil {
			return opened, nil
		}
	}
	if !origin.Local() && filepath.IsAbs(adoption.Clone) {
		opened, err := s.copies.get(state.Marketplace{Name: adoption.Clone, Origin: origin}, func() (*catalog, error) { return s.readClone(origin, adoption.Clone) })
		// A lock needs a commit, and a folder that is no clone has none.
		if err == nil && (s.files == nil || opened.record.Commit != "" || opened.record.Origin.Kind == state.URL) {
			return opened, nil
		}
	}
	return s.open(origin)
}

// readClone reads a clone, a plain folder or a downloaded marketplace.json as the copy of origin.
func (r *run) readClone(origin state.Origin, clone string) (*catalog, error) {
	opened := &catalog{record: state.Marketplace{Origin: origin}, fetched: true}
	info, err := os.Stat(clone)
	if err != nil {
		return nil, err
	}
	switch _, noGit := os.Stat(filepath.Join(clone, ".git")); {
	case !info.IsDir():
		opened.record.Origin.Kind = state.URL
		opened.tree, err = bareMarketplace(state.ReadOptional(clone))
	case noGit == nil:
		fetched, fetchErr := r.Fetcher.Source(r.ctx, spec.Source{Kind: spec.SourceGit, URL: clone})
		opened.tree, opened.record.Commit, err = fetched.Tree, fetched.Pinned.SHA, fetchErr
	default:
		opened.tree, err = store.ReadFolder(clone, ".")
	}
	if err != nil {
		return nil, err
	}
	opened.record.Hash = opened.tree.Hash()
	return opened, opened.read()
}

func (s *scope) wantAdopted(adoption Adoption, opened *catalog) (want, error) {
	w := want{name: adoption.Name, marketplace: cmp.Or(s.nameOf(opened.record.Origin), adoption.Marketplace, opened.Name), catalog: opened, enabled: &adoption.Enabled, adopted: &adoption}
	if successor, _ := opened.successor(w.name); successor != "" && opened.index[w.name] == nil {
		w.name = successor
	}
	if !spec.ValidName(w.marketplace) {
		return w, fmt.Errorf("%q cannot be the name of a marketplace; install the plugin with 'c4o install SOURCE'", w.marketplace)
	}
	if _, err := opened.entry(w.name); err != nil {
		return w, err
	}
	return w, s.know(w.marketplace, opened)
}

// adoptOptions never replaces a value that the user has given c4o.
func (s *scope) adoptOptions(found *candidate, values map[string]string) {
	for _, option := range s.settings.Unset(s.Key(found.id()), found.loaded.Spec.Options) {
		if value := values[option.Key]; value == "" || option.Sensitive {
			continue
		} else if _, err := settings.Validate(option, value); err != nil {
			s.warn("%s: an option is not carried over: %v", found.receipt.Name, err)
		} else {
			s.given = append(s.given, answer{s.Key(found.id()), option, value})
		}
	}
}
