// Package bridge is the long-lived child of an OpenCode host. The shim forwards
// the host's events to it, and it makes every decision.
package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/segmentio/encoding/json"

	"c4o/cmd/internal/live"
	"c4o/cmd/internal/lsp"
	"c4o/hooks"
	"c4o/hooks/process"
)

// bridge serves one host instance, which is one working folder.
type bridge struct {
	hello
	realDirectory string // OpenCode 2 keeps the links in Directory
	host          host
	environ       []string          // the host's, with the private binary on its PATH
	variables     map[string]string // environ, by name
	engine        *hooks.Engine
	lsp           *lsp.Pool
	plugins       atomic.Pointer[catalogue]
	servers       atomic.Pointer[[]string] // every MCP server on the host, the user's too
	shells        shellQueue
	strays        *process.Family // what snippets left running
	observers     sync.WaitGroup  // the hooks of events that the host does not wait for

	lifecycle    sync.Mutex // held to start, reload and shut down
	ready        atomic.Bool
	loadRecord   *live.Handle
	versionKnown sync.Once

	mu       sync.Mutex // guards the fields below and every session's state
	sessions map[string]*session
	news     news
}

// Serve answers a shim until its pipe closes or ctx ends, and leaves no child behind.
func Serve(ctx context.Context, in io.Reader, out io.Writer) {
	b := &bridge{strays: process.NewFamily(), sessions: map[string]*session{}}
	working, cancel := context.WithCancel(ctx)
	defer cancel()
	b.host = host{newLink(in, out, b)}
	go b.host.read(working)
	select {
	case <-b.host.closed:
	case <-ctx.Done():
	}
	b.shutdown(context.WithoutCancel(ctx))
}

func (b *bridge) hear(ctx context.Context, params []byte) {
	var event happening
	if json.Unmarshal(params, &event) == nil && b.ready.Load() {
		b.observe(ctx, event)
	}
}

func (b *bridge) answer(ctx context.Context, method string, params []byte) (result any, err error) {
	// To the shim an error is no answer, so what is guarded is refused and other sessions go on.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal fault in %s: %v", method, fault)
		}
	}()
	switch {
	case method == "ping":
		return nil, nil
	case method == "start":
		if err := json.Unmarshal(params, &b.hello); err != nil {
			return nil, err
		}
		return nil, b.start(ctx)
	case !b.ready.Load():
		return nil, errors.New("it is not running")
	}
	switch method {
	case "prompt":
		return inSession(ctx, b, params, b.prompt)
	case "request":
		return inSession(ctx, b, params, b.request)
	case "before":
		return inTurn(ctx, b, params, b.before)
	case "permission":
		return inTurn(ctx, b, params, b.permission)
	case "after":
		return inTurn(ctx, b, params, b.after)
	case "stop":
		return inTurn(ctx, b, params, b.stop)
	case "stopsEarly":
		return inSession(ctx, b, params, b.stopsEarly)
	case "compacting":
		return inSession(ctx, b, params, b.compacting)
	case "shell":
		var event shellEvent
		err := json.Unmarshal(params, &event)
		return b.shell(event), err
	case "shutdown":
		b.shutdown(ctx)
		return nil, nil
	}
	return nil, fmt.Errorf("the shim asked for %q, which this c4o lacks; restart OpenCode", method)
}

// sessionEvent is an event that names its session.
type sessionEvent interface{ sessionID() string }

func inSession[Event sessionEvent, Reply any](ctx context.Context, b *bridge, params []byte, handle func(context.Context, *session, Event) Reply) (any, error) {
	var event Event
	if err := json.Unmarshal(params, &event); err != nil {
		return nil, err
	}
	s, err := b.session(ctx, event.sessionID())
	if err != nil {
		return nil, err
	}
	return handle(ctx, s, event), nil
}

// inTurn is inSession for work that ends when the user interrupts the turn. A
// decision that was cut short is no answer, so it lets nothing through.
func inTurn[Event sessionEvent, Reply any](ctx context.Context, b *bridge, params []byte, handle func(context.Context, *session, Event) Reply) (any, error) {
	turn := ctx
	reply, err := inSession(ctx, b, params, func(ctx context.Context, s *session, event Event) Reply {
		turn = b.turnOf(ctx, s)
		return handle(turn, s, event)
	})
	return reply, cmp.Or(err, turn.Err())
}

// turnOf returns a context that ends when the user interrupts the session.
func (b *bridge) turnOf(ctx context.Context, s *session) context.Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.turn == nil || s.turn.Err() != nil {
		s.turn, s.interrupt = context.WithCancel(ctx)
	}
	return s.turn
}

func (b *bridge) locked(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}
