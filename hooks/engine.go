package hooks

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"slices"
	"sync"

	"c4o/hooks/process"
	"c4o/spec"
	"c4o/spec/match"
	"c4o/vars"
)

// Source is the hooks of one plugin or skill, with the values of their placeholders.
type Source struct {
	Plugin string
	Scope  vars.Scope
	Hooks  []spec.Hook
}

// Config is what an engine needs from its caller.
type Config struct {
	Project     string
	Environ     []string // nil inherits
	SessionsDir string   // a folder per session is kept here
	LogPath     string   // empty keeps no log
	Services    Services
	Logged      func(LogEntry) // if set, hears of each run as it ends, on the run's goroutine
}

// Engine runs the hooks of one project. Its methods may be called concurrently.
type Engine struct {
	config  Config
	environ []string
	family  *process.Family
	client  func() *http.Client
	alive   context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mutex    sync.Mutex
	sources  []Source
	byEvent  map[string][]*handler
	sessions map[string]*session
}

// New returns an engine without hooks, and prunes old session folders in the background.
func New(config Config) *Engine {
	if config.Environ == nil {
		config.Environ = os.Environ()
	}
	e := &Engine{config: config, environ: baseEnviron(config), family: process.NewFamily(), client: sync.OnceValue(newClient), sessions: map[string]*session{}}
	e.alive, e.cancel = context.WithCancel(context.Background())
	e.running.Go(e.prune)
	return e
}

// SetSources replaces the plugins' hooks. Give it every active plugin, with
// hooks or without: a skill's hooks last only while its plugin is among them.
func (e *Engine) SetSources(sources []Source) {
	byEvent := map[string][]*handler{}
	for _, source := range sources {
		for _, h := range newHandlers(source, false) {
			byEvent[h.Event] = append(byEvent[h.Event], h)
		}
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.sources, e.byEvent = sources, byEvent
	for _, session := range e.sessions {
		session.bindSkills(sources)
	}
}

// Wants reports whether any handler could match, so that the caller can spare
// itself the payload. The subject is what Input.Subject would return.
func (e *Engine) Wants(sessionID, event, subject string) bool {
	return len(e.candidates(sessionID, event, subject)) > 0
}

func (e *Engine) candidates(sessionID, event, subject string) (selected []*handler) {
	e.mutex.Lock()
	lists := [...][]*handler{e.byEvent[event], e.session(sessionID).handlers}
	e.mutex.Unlock()
	rules := rulesFor(event)
	for _, list := range lists {
		for _, h := range list {
			if h.selects(event, rules, subject) {
				selected = append(selected, h)
			}
		}
	}
	return selected
}

func (e *Engine) matching(in Input) (selected []*handler) {
	for _, h := range e.candidates(in.SessionID, in.Event, in.Subject()) {
		if h.If != "" && !match.ParseRule(h.If).Fires(in.ToolName, in.ToolInput, e.config.Project) {
			continue
		}
		if !slices.ContainsFunc(selected, func(other *handler) bool { return other.identity() == h.identity() }) {
			selected = append(selected, h)
		}
	}
	return selected
}

// Run runs every matching handler in parallel and merges their answers. It
// fills in an empty cwd, transcript_path and permission_mode. Ending ctx kills
// the handlers that the event waits for, and a call or prompt is then refused.
func (e *Engine) Run(ctx context.Context, in Input) Decision {
	handlers := e.matching(in)
	if len(handlers) == 0 {
		return Decision{}
	}
	event := e.newEvent(in)
	verdicts := make(chan verdict, len(handlers))
	for _, h := range handlers {
		e.start(ctx, &run{event: event, handler: h, verdicts: verdicts})
	}
	merged := merger{event: event}
	for range handlers {
		merged.add(<-verdicts)
	}
	return merged.finish()
}

// event is one call of Run.
type event struct {
	Input
	engine     *Engine
	session    *session
	rules      eventRules
	payload    []byte // one line
	payloadErr error
}

func (e *Engine) newEvent(in Input) *event {
	e.mutex.Lock()
	ev := &event{engine: e, session: e.session(in.SessionID), rules: rulesFor(in.Event)}
	e.mutex.Unlock()
	in.Cwd = cmp.Or(in.Cwd, e.config.Project)
	in.TranscriptPath = cmp.Or(in.TranscriptPath, e.TranscriptPath(in.SessionID))
	if ev.rules.hasMode {
		in.PermissionMode = cmp.Or(in.PermissionMode, "default")
	}
	if ev.rules.subject == toolSubject && in.ToolInput == nil {
		in.ToolInput = map[string]any{}
	}
	ev.Input = in
	ev.payload, ev.payloadErr = in.MarshalJSON()
	ev.payload = append(ev.payload, '\n')
	return ev
}

// name is the event as Claude Code words it: "Stop", "PreToolUse:Bash".
func (ev *event) name() string {
	if ev.rules.subject == toolSubject {
		return ev.Event + ":" + ev.ToolName
	}
	return ev.Event
}

func (e *Engine) start(ctx context.Context, r *run) {
	// The lock keeps a new run from slipping past Close's wait.
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.alive.Err() != nil {
		r.answer(r.interrupted())
		return
	}
	e.running.Go(func() { r.execute(ctx) })
}

// Wait returns when no async handler is running. It must not overlap with Run.
func (e *Engine) Wait() { e.running.Wait() }

// Close kills every handler and whatever they left running. Once it has
// returned, nothing more is delivered.
func (e *Engine) Close() {
	e.mutex.Lock()
	e.cancel()
	e.mutex.Unlock()
	e.running.Wait()
	e.family.Close()
}
