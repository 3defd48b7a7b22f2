package generate

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/hostdir"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/settings"
	"c4o/cmd/internal/state"
	"c4o/spec"
	"c4o/translate"
)

// Active is what applies in one folder.
type Active struct {
	Project     string             // the root of the accepted project that the folder is in, if any
	Off         bool               // after "c4o disable --all"; there are then no Plugins
	Plugins     []translate.Plugin // by name, one per name
	Notices     []string           // a line each, for the user
	Diagnostics []translate.Diagnostic
	Watch       []string // every folder whose entries matter; none is to be watched recursively
}

// view is the installation as seen from one folder.
type view struct {
	paths    paths.Paths
	state    *state.State
	places   project.Places
	settings translate.Settings
	unsure   bool // the settings cannot be read, so the last ones count
	scopes   []scopeView
	notices  []string
}

type scopeView struct {
	*state.Scope
	units map[string]*unit
	maker *maker
}

// Load tells what applies in a folder. It translates again only what has moved.
func Load(p paths.Paths, directory string) (*Active, error) {
	active := &Active{Watch: []string{p.State, p.Config}}
	if _, err := os.Stat(p.OffSwitch()); err == nil {
		active.Off = true
		return active, nil
	}
	seen, err := look(p, directory)
	if err != nil {
		return nil, err
	}
	defer seen.close()
	_ = hostdir.MakeWay(p) // the next verb that changes anything tries again, and reports
	active.Notices = seen.notices
	taken := map[string]bool{}
	for _, scope := range seen.scopes {
		active.Project = cmp.Or(active.Project, scope.Root)
		active.Plugins = slices.Grow(active.Plugins, len(scope.units))
		for i := range scope.Plugins {
			active.add(scope, &scope.Plugins[i], taken)
		}
	}
	slices.SortFunc(active.Plugins, func(a, b translate.Plugin) int { return cmp.Compare(a.Name, b.Name) })
	active.Watch = append(active.Watch, seen.places[0].Root, seen.places.Target().Root, cmp.Or(active.Project, p.State))
	slices.Sort(active.Watch)
	active.Watch = slices.Compact(active.Watch)
	return active, nil
}

func (a *Active) add(scope scopeView, plugin *state.Plugin, taken map[string]bool) {
	made, name := scope.units[plugin.ID()], plugin.Name
	if made != nil && made.plugin != nil {
		name = made.plugin.Name
	}
	if taken[name] {
		return
	}
	taken[name] = true
	if made == nil {
		return
	}
	if folder := scope.maker.watched(plugin); folder != "" {
		marketplace := scope.Marketplace(plugin.Marketplace).Origin.Location
		a.Watch = append(a.Watch, filepath.Join(marketplace, filepath.Dir(spec.MarketplaceFile)))
		if made.Inputs == nil {
			a.Watch = append(a.Watch, filepath.Dir(folder), folder)
		} else {
			a.Watch = made.Inputs.appendFolders(a.Watch, folder)
		}
	}
	if made.plugin != nil {
		a.Plugins = append(a.Plugins, *made.plugin)
		a.Diagnostics = append(a.Diagnostics, made.Diagnostics...)
	}
}

// look reads the scopes that apply in a folder, the winning one first.
func look(p paths.Paths, directory string) (*view, error) {
	installed, err := state.Read(p)
	if err != nil {
		return nil, err
	}
	seen := &view{paths: p, state: installed, places: project.Around(directory)}
	if chosen, err := settings.Load(p); err == nil {
		seen.settings = chosen.Translation()
	} else {
		seen.unsure = true
		seen.notices = append(seen.notices, err.Error())
	}
	accepted := seen.places.Accepted(installed)
	for _, scope := range []*state.Scope{accepted, installed.User} {
		if scope == nil {
			continue
		}
		if err := seen.addScope(scope); err != nil {
			seen.close()
			return nil, err
		}
	}
	seen.noticePending(accepted)
	return seen, nil
}

func (v *view) close() {
	for _, scope := range v.scopes {
		scope.maker.close()
	}
}

func (v *view) addScope(scope *state.Scope) error {
	file := ConfigFile(v.paths, scope.Root)
	last, err := readLedger(file, scope)
	if err != nil {
		return err
	}
	chosen := v.settings
	if v.unsure {
		chosen = last.Settings
	}
	added := scopeView{Scope: scope, units: make(map[string]*unit, len(scope.Plugins)), maker: newMaker(v.paths, scope, chosen)}
	units := added.maker.units(last.Units, nil)
	for _, made := range units {
		added.units[made.ID] = made
		if made.Notice != "" {
			v.notices = append(v.notices, made.Notice)
		}
	}
	v.scopes = append(v.scopes, added)
	if !slices.Equal(units, last.Units) || last.stale {
		if err := v.save(last, scope, units, chosen); err != nil {
			v.notices = append(v.notices, fmt.Sprintf("cannot save %s: %v", file, err))
		}
	}
	return nil
}

// save writes a scope's config, unless a verb is changing the installation:
// that verb writes it, and a reader must never wait for one.
func (v *view) save(last *ledger, scope *state.Scope, units []*unit, chosen translate.Settings) error {
	unlock, locked := state.TryLock(v.paths)
	if !locked {
		return nil
	}
	defer unlock()
	if !v.state.Current(v.paths) {
		return nil
	}
	files, notices, err := last.files(ConfigFile(v.paths, scope.Root), scope.Root, units, chosen)
	if err != nil {
		return err
	}
	for _, file := range files {
		staged, err := atomicfile.Stage(file.Path, bytes.NewReader(file.Data), 0o600, false)
		if err == nil {
			err = staged.Commit()
		}
		if err != nil {
			return err
		}
	}
	v.notices = append(v.notices, notices...)
	return nil
}

// noticePending adds the one line about what a project asks for and the user has not accepted (S-3).
func (v *view) noticePending(accepted *state.Scope) {
	nearest, found := v.places.Nearest()
	var pending []string
	if accepted == nil || found && len(nearest.Root) > len(accepted.Root) {
		if !found {
			return
		}
		accepted = &state.Scope{Root: nearest.Root}
	} else {
		for _, plugin := range accepted.Plugins {
			if made := v.scopes[0].units[plugin.ID()]; made != nil && made.Moved {
				pending = append(pending, plugin.EntryName)
			}
		}
	}
	named, err := project.Pending(accepted)
	pending = slices.Compact(slices.Sorted(slices.Values(append(pending, named...))))
	switch {
	case err != nil:
		v.notices = append(v.notices, err.Error())
	case len(pending) > 0:
		v.notices = append(v.notices, fmt.Sprintf("This project's plugins are new or have changed (%s). Run 'c4o install' in %s to review them.",
			Few(pending), accepted.Root))
	}
}

// Few joins the first names of a list, and counts the rest.
func Few(names []string) string {
	const most = 4
	if len(names) > most+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
