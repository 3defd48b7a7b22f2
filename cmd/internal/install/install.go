package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	longrun "c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
)

// Request asks for plugins from one source.
type Request struct {
	Source  string // as "c4o install" takes it
	Plugins []string
	All     bool              // every entry; one that fails does not stop the rest
	Enabled *bool             // nil leaves it to each plugin
	Options map[string]string // userConfig values by key
}

// Install installs plugins with what they depend on. Unless All is set, it installs all of them or none.
func (in *Installer) Install(ctx context.Context, request Request) (*Plan, error) {
	request.Source = strings.TrimSpace(request.Source)
	return in.change(ctx, func(d *draft) error {
		s, err := d.target()
		if err != nil {
			return err
		}
		wants, err := s.wanted(request)
		if err != nil {
			return err
		}
		for i := range wants {
			wants[i].enabled = request.Enabled
		}
		if err := s.admit(wants, request.All, true); err != nil {
			return err
		}
		s.removeOrphans()
		return d.takeOptions(request.Options)
	})
}

func (s *scope) wanted(request Request) ([]want, error) {
	origin, isSource, err := typedOrigin(request.Source, s.Directory)
	if err != nil {
		return nil, err
	}
	if isSource {
		return s.wantedFrom(origin, request)
	}
	isMarketplace := slices.Contains(s.marketplaceNames(), request.Source)
	first, err := s.named(request.Source)
	info, statErr := os.Stat(filepath.Join(s.Directory, request.Source))
	isFolder := statErr == nil && info.IsDir() && request.Source != ""
	switch many := request.All || len(request.Plugins) > 0; {
	case isMarketplace && (err != nil || many):
		opened, err := s.catalog(request.Source, false)
		if err != nil {
			return nil, err
		}
		return s.choose(request.Source, opened, request)
	case isFolder && (err != nil || many):
		request.Source = "./" + request.Source
		return s.wanted(request)
	case err != nil:
		return nil, err
	}
	wants := []want{first}
	for _, name := range request.Plugins {
		next, err := s.named(name)
		if err != nil {
			return nil, err
		}
		wants = append(wants, next)
	}
	return wants, nil
}

func (s *scope) wantedFrom(origin state.Origin, request Request) ([]want, error) {
	opened, err := s.open(origin)
	name := s.nameOf(origin)
	if known, lookupErr := s.lookup(name); err != nil && lookupErr == nil && known.Hash != "" && known.Origin.Ref == origin.Ref && s.ctx.Err() == nil {
		if kept, keptErr := s.kept(known); keptErr == nil {
			s.warn("using the copy of %s that was fetched earlier: %v", name, err)
			opened, err = kept, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if name == "" {
		name = opened.Name
	}
	return s.choose(name, opened, request)
}

// nameOf returns the name under which an origin is known already, or "".
func (s *scope) nameOf(origin state.Origin) string {
	for _, name := range s.marketplaceNames() {
		if known, err := s.lookup(name); err == nil && known.Origin.SamePlace(origin) {
			return name
		}
	}
	return ""
}

// choose turns a request into entries of one marketplace.
func (s *scope) choose(marketplace string, opened *catalog, request Request) (wants []want, err error) {
	if err := s.know(marketplace, opened); err != nil {
		return nil, err
	}
	names := request.Plugins
	switch {
	case len(opened.Entries) == 0:
		return nil, fmt.Errorf("%s lists no plugin that can be read; 'c4o check' on its folder says why", marketplace)
	case request.All || len(names) == 0 && len(opened.Entries) == 1:
		names = opened.names()
	case len(names) == 0:
		installed := slices.DeleteFunc(opened.names(), func(name string) bool { return s.plugins[name+"@"+marketplace] == nil })
		if names, err = s.picks.get(marketplace, func() ([]string, error) { return s.User.Pick(marketplace, opened.Entries, installed) }); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		name = strings.TrimSuffix(strings.TrimSpace(name), "@"+marketplace)
		if _, err := opened.entry(name); err != nil {
			return nil, err
		}
		wants = append(wants, want{name: name, marketplace: marketplace, catalog: opened, refresh: opened.fetched})
	}
	return wants, nil
}

type ambiguousError struct{ error }

// named finds "plugin@marketplace", or a plugin that exactly one known marketplace has.
func (s *scope) named(text string) (want, error) {
	name, marketplace := project.SplitID(text)
	if marketplace != "" {
		opened, err := s.catalog(marketplace, false)
		if err == nil {
			_, err = opened.entry(name)
		}
		return want{name: name, marketplace: marketplace}, err
	}
	var holders, known []string
	var renamed error
	for _, candidate := range s.marketplaceNames() {
		opened, err := s.catalog(candidate, false)
		if err != nil {
			s.warn("%s was not searched: %v", candidate, err)
			continue
		}
		if known = append(append(known, candidate), opened.names()...); opened.index[name] != nil {
			holders = append(holders, candidate)
		} else if _, moved := opened.successor(name); moved {
			_, renamed = opened.entry(name)
		}
	}
	if name == longrun.Name && len(holders) == 0 {
		holders = []string{builtinName}
	}
	switch {
	case len(holders) == 1:
		return want{name: name, marketplace: holders[0]}, nil
	case len(holders) > 1:
		return want{}, ambiguousError{fmt.Errorf("several marketplaces have %q; name one of %s@%s", name, name, strings.Join(holders, ", "+name+"@"))}
	case renamed != nil:
		return want{}, renamed
	}
	return want{}, fmt.Errorf("%q is no folder, and no known marketplace has a plugin of that name%s", name,
		project.Suggest(name, append(known, longrun.Name), "name its source, as in 'c4o install owner/repo "+name+"'"))
}
