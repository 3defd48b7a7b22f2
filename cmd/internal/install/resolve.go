package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-multierror"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/state"
	"c4o/spec"
)

// resolution chooses a version of each wanted plugin and of all that they need.
type resolution struct {
	*scope
	chosen map[string]*candidate // by id
	failed map[string]error      // by id
	tried  map[string]bool       // an id with its ranges, so that no search goes round
}

// resolve reads the wanted plugins and their dependencies. With carryOn a
// failure costs only that plugin and those that need it; else it fails the verb.
func (s *scope) resolve(wants []want, carryOn bool) ([]*candidate, error) {
	r := &resolution{scope: s, chosen: map[string]*candidate{}, failed: map[string]error{}, tried: map[string]bool{}}
	for len(wants) > 0 && s.ctx.Err() == nil {
		r.obtainAll(wants)
		wants = r.unmet()
	}
	r.refuseClashes()
	r.dropDependents()
	var failures *multierror.Error
	for _, id := range slices.Sorted(maps.Keys(r.failed)) {
		failures = multierror.Append(failures, fmt.Errorf("%s: %w", id, r.failed[id]))
		s.leaveOut(id, r.failed[id])
	}
	if failures != nil && !carryOn {
		failures.ErrorFormat = func(all []error) string { return errors.Join(all...).Error() }
		return nil, cmp.Or(s.ctx.Err(), error(failures))
	}
	return r.candidates(), s.ctx.Err()
}

func (r *resolution) candidates() []*candidate { return inOrder(r.chosen) }

func (r *resolution) obtainAll(wants []want) {
	found, failures := make([]*candidate, len(wants)), make([]error, len(wants))
	var local []int
	var fetching sync.WaitGroup
	for i := range wants {
		failures[i] = r.locate(&wants[i])
	}
	for i, w := range wants {
		switch {
		case failures[i] != nil:
		case w.catalog != nil && w.catalog.index[w.name] != nil && w.catalog.index[w.name].Source.Kind == spec.SourceRelative:
			local = append(local, i)
		default:
			fetching.Go(func() { found[i], failures[i] = r.obtain(w) })
		}
	}
	generate.Parallel(len(local), func(n int) { found[local[n]], failures[local[n]] = r.obtain(wants[local[n]]) })
	fetching.Wait()
	for i, w := range wants {
		r.settle(w, found[i], failures[i])
	}
}

// locate makes a want's marketplace known, and opens it unless the lock is enough.
func (s *scope) locate(w *want) (err error) {
	if w.catalog != nil {
		return nil
	}
	if w.pinned {
		if enough, err := s.pinHolds(w); enough || err != nil {
			return err
		}
	}
	// What a project has yet to lock is locked at its source's present state.
	if w.catalog, err = s.catalog(w.marketplace, w.refresh || w.pinned); err != nil {
		return err
	}
	return s.know(w.marketplace, w.catalog)
}

func (r *resolution) settle(w want, found *candidate, err error) {
	installed := r.plugins[w.id()]
	_, outOfRange := errors.AsType[outOfRangeError](err)
	switch {
	case err == nil:
		r.chosen[w.id()] = found
		if r.Marketplace(w.marketplace).Lone {
			r.placeDependencies(found)
		}
	case outOfRange && installed != nil && satisfies(installed.Version, w.ranges):
		delete(r.chosen, w.id())
		r.warn("%s stays at %s, because it is needed in version %s", w.id(), installed.Version, strings.Join(w.ranges, " and "))
	default:
		delete(r.chosen, w.id())
		r.failed[w.id()] = err
	}
}

// placeDependencies finds a marketplace for what a lone plugin names without one.
func (r *resolution) placeDependencies(found *candidate) {
	installed := r.sorted()
	for i, needed := range found.receipt.Dependencies {
		if needed.Marketplace != found.marketplace {
			continue
		}
		if at := slices.IndexFunc(installed, func(plugin *state.Plugin) bool { return plugin.EntryName == needed.Name }); at >= 0 {
			found.receipt.Dependencies[i].Marketplace = installed[at].Marketplace
		} else if offered, err := r.named(needed.Name); err == nil {
			found.receipt.Dependencies[i].Marketplace = offered.marketplace
		}
	}
}

// outcome is the receipt that an id would have, or nil.
func (r *resolution) outcome(id string) *state.Plugin {
	if found := r.chosen[id]; found != nil {
		return &found.receipt
	}
	return r.plugins[id]
}

func dependencyID(needed spec.Dependency) string { return needed.Name + "@" + needed.Marketplace }

// ranges returns, by id, the versions in which plugins would be needed.
func (r *resolution) ranges() map[string][]string {
	ranges := map[string][]string{}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(r.plugins)), maps.Keys(r.chosen))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		for _, needed := range r.outcome(id).Dependencies {
			if target := dependencyID(needed); needed.Version != "" && !slices.Contains(ranges[target], needed.Version) {
				ranges[target] = append(ranges[target], needed.Version)
			}
		}
	}
	return ranges
}

// unmet returns what must still be read: missing dependencies, and plugins in a wrong version.
func (r *resolution) unmet() []want {
	var wants []want
	ranges := r.ranges()
	ask := func(w want) {
		w.ranges = ranges[w.id()]
		if attempt := fmt.Sprint(w.id(), w.ranges); !r.tried[attempt] && r.failed[w.id()] == nil {
			r.tried[attempt] = true
			wants = append(wants, w)
		}
	}
	candidates := r.candidates()
	for _, found := range candidates {
		if !satisfies(found.receipt.Version, ranges[found.id()]) {
			again := found.want
			again.pinned = again.pinned && r.frozen
			ask(again)
		}
	}
	for _, found := range candidates {
		for _, needed := range found.receipt.Dependencies {
			id := dependencyID(needed)
			if err := found.mayNeed(needed, r.plugins[id] != nil || r.chosen[id] != nil); err != nil {
				r.fail(found, err)
			} else if held := r.plugins[id]; r.chosen[id] == nil && (held == nil || found.pinned || !satisfies(held.Version, ranges[id])) {
				ask(want{name: needed.Name, marketplace: needed.Marketplace, neededBy: found.receipt.Name, pinned: found.pinned})
			}
		}
	}
	return wants
}

// mayNeed keeps a marketplace from pulling in another's plugins unless it says that it does.
func (c *candidate) mayNeed(needed spec.Dependency, present bool) error {
	switch {
	case present || c.catalog == nil:
		return nil
	case c.catalog.record.Lone && needed.Marketplace == c.marketplace:
		return fmt.Errorf("it needs the plugin %q and names no marketplace for it; install that plugin first", needed.Name)
	case c.catalog.record.Lone || needed.Marketplace == c.marketplace || slices.Contains(c.catalog.AllowedElsewhere, needed.Marketplace):
		return nil
	}
	return fmt.Errorf("it needs %s, but %s does not list %q in allowCrossMarketplaceDependenciesOn; install that plugin yourself first",
		dependencyID(needed), c.marketplace, needed.Marketplace)
}

func (r *resolution) fail(found *candidate, err error) {
	delete(r.chosen, found.id())
	r.failed[found.id()] = err
}

// refuseClashes keeps one plugin per name: the one that had the name first.
func (r *resolution) refuseClashes() {
	owners := make(map[string]string, len(r.plugins))
	for id, plugin := range r.plugins {
		owners[plugin.Name] = id
	}
	for _, found := range r.candidates() {
		name := found.receipt.Name
		if first := owners[name]; first != "" && first != found.id() && first != found.replaces {
			r.fail(found, fmt.Errorf("the name %q already belongs to %s, from %s; to replace it, run 'c4o uninstall %s' first",
				name, first, r.Marketplace(r.outcome(first).Marketplace).Origin, first))
			continue
		}
		owners[name] = found.id()
	}
}

// dropDependents fails each plugin that lacks a dependency, and forgets dependencies that nothing needs then.
func (r *resolution) dropDependents() {
	for before := -1; before != len(r.chosen); {
		before = len(r.chosen)
		needed := map[string]bool{}
		for _, found := range r.candidates() {
			for _, dependency := range found.receipt.Dependencies {
				id := dependencyID(dependency)
				needed[id] = true
				if held := r.outcome(id); held == nil || dependency.Version != "" && !satisfies(held.Version, []string{dependency.Version}) {
					r.fail(found, fmt.Errorf("it needs %s, which cannot be installed", strings.TrimSpace(id+" "+dependency.Version)))
				}
			}
		}
		maps.DeleteFunc(r.chosen, func(id string, found *candidate) bool { return found.neededBy != "" && !needed[id] })
	}
}
