package install

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/settings"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
)

// Installer runs the verbs for one user in one folder.
type Installer struct {
	Paths     paths.Paths
	Directory string // absolute
	Scope     string // "" lets the verb choose
	DryRun    bool
	Fetcher   fetch.Fetcher
	User      User

	beforeStep func() error // lets a test stop a change half-way
}

// run is one verb at work. It remembers what it fetched and was told, so that
// planning a second time repeats neither.
type run struct {
	*Installer
	ctx      context.Context
	store    store.Store
	settings *settings.Settings
	places   project.Places

	catalogs memo[state.Origin, *catalog]
	copies   memo[state.Marketplace, *catalog]
	sources  memo[spec.Source, fetch.Result]
	picks    memo[string, []string]
	placed   memo[string, []string]
	slots    chan struct{}
	queued   atomic.Int64

	mutex          sync.Mutex
	closers        []func()
	started, ended int
	answers        []answer
}

// Servers allow a client about this many connections.
const parallelFetches = 8

func (in *Installer) start(ctx context.Context) (*run, error) {
	chosen, err := settings.Load(in.Paths)
	return &run{
		Installer: in, ctx: ctx, store: store.Open(in.Paths), settings: chosen, places: project.Around(in.Directory),
		slots: make(chan struct{}, parallelFetches),
	}, err
}

func (r *run) cleanup(closer func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.closers = append(r.closers, closer)
}

func (r *run) close() {
	for _, closer := range r.closers {
		closer()
	}
}

func (r *run) fetch(source spec.Source) (fetch.Result, error) {
	return r.sources.get(source, func() (fetch.Result, error) {
		defer r.progress("Fetching " + describeSource(source))()
		return r.Fetcher.Source(r.ctx, source)
	})
}

// progress waits for a turn at the network, and tells the user.
func (r *run) progress(what string) (done func()) {
	r.queued.Add(1)
	r.slots <- struct{}{}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.started++; r.queued.Load() > parallelFetches {
		what = fmt.Sprintf("[%d/%d] %s", r.started, r.queued.Load(), what)
	}
	r.User.Progress(what)
	return func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		<-r.slots
		if r.ended++; r.ended == r.started {
			r.User.Progress("")
		}
	}
}

func describeSource(source spec.Source) string {
	switch {
	case source.Kind == spec.SourceNPM:
		return "npm package " + source.Package
	case source.Path != "":
		return fmt.Sprintf("%s (%s)", fetch.PublicURL(source.URL), source.Path)
	}
	return fetch.PublicURL(source.URL)
}

// change plans a verb, has the plan accepted, and applies it. Fetching and
// asking happen without the lock; if another run gets in first, the plan is
// made again on top of that run's result.
func (in *Installer) change(ctx context.Context, verb func(*draft) error) (*Plan, error) {
	r, err := in.start(ctx)
	if err != nil {
		return nil, err
	}
	defer r.close()
	planned, err := r.plan(verb)
	if err != nil {
		return nil, err
	}
	if err := in.User.Accept(planned.plan); err != nil || in.DryRun {
		return planned.plan, err
	}
	if len(planned.plan.Failures) > 0 && len(planned.plan.Plugins)+len(planned.plan.Marketplaces) == 0 {
		return planned.plan, nil
	}
	if err := planned.prepare(); err != nil {
		return nil, err
	}
	unlock, err := state.Lock(ctx, in.Paths, func() { in.User.Progress("Waiting for another c4o to finish") })
	in.User.Progress("")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !planned.current() {
		if planned, err = r.replan(verb, planned.plan); err != nil {
			return nil, err
		}
	}
	return planned.plan, planned.commit()
}

func (r *run) replan(verb func(*draft) error, accepted *Plan) (*draft, error) {
	r.places = project.Around(r.Directory)
	planned, err := r.plan(verb)
	if err == nil && !accepted.covers(planned.plan) {
		err = r.User.Accept(planned.plan)
	}
	if err != nil {
		return nil, err
	}
	return planned, planned.prepare()
}

func (r *run) plan(verb func(*draft) error) (*draft, error) {
	before, err := state.Read(r.Paths)
	if err != nil {
		return nil, err
	}
	planned := &draft{run: r, before: before, plan: &Plan{Plugins: []Change{}}, packs: map[*store.Tree]bool{}}
	planned.user = planned.newScope(before.User)
	if err := verb(planned); err != nil {
		return nil, err
	}
	return planned, r.ctx.Err()
}
