package harness

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// Turn is a live view of what follows one input of the user's, up to their next.
type Turn struct {
	SessionID string
	ExitCode  int // under Run

	world     *World
	session   *Session // nil under Run
	output    string   // under Run
	sent      chan error
	from      int // index of the first request
	next      *Turn
	shownFrom int
}

// Run sends one prompt through "opencode run". The host's flags, such as "--continue", go before it.
func (w *World) Run(flagsAndPrompt []string, steps ...Step) *Turn {
	w.t.Helper()
	args := slices.Concat([]string{"run", "--title", "test"}, w.Host.dialect.runFlags(), flagsAndPrompt)
	turn := &Turn{world: w, from: w.Model.script(anySession, steps)}
	out, err := w.Command(w.machine.program, args...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		turn.ExitCode, err = exit.ExitCode(), nil
	}
	must(w.t, err)
	requests := w.Model.Requests()
	if len(requests) > turn.from {
		turn.SessionID = requests[turn.from].Session
	}
	turn.output, turn.next = string(out), &Turn{from: len(requests)}
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("opencode %q exited with %d:\n%s", args, turn.ExitCode, shorten(turn.output, 2000))
		}
	})
	return turn
}

// Wait returns when the host is idle.
func (t *Turn) Wait() *Turn {
	t.world.t.Helper()
	must(t.world.t, <-t.sent)
	must(t.world.t, t.world.Host.dialect.wait(t.session))
	return t
}

// AwaitRequests waits for work that starts after the host went idle, such as a
// Stop hook's continuation on OpenCode 1, until the turn has made n requests.
func (t *Turn) AwaitRequests(n int) *Turn {
	t.world.t.Helper()
	Eventually(t.world.t, fmt.Sprintf("request %d of the turn", n), func() bool { return len(t.Requests()) >= n })
	if t.session != nil {
		must(t.world.t, t.world.Host.dialect.wait(t.session))
	}
	return t
}

func (t *Turn) window() []Request {
	requests := t.world.Model.Requests()
	if t.next != nil {
		requests = requests[:t.next.from]
	}
	return slices.DeleteFunc(requests[t.from:], Request.asksForTitle)
}

// Requests returns the session's requests in this turn, without those for a title.
func (t *Turn) Requests() []Request {
	return slices.DeleteFunc(t.window(), func(r Request) bool { return r.Session != t.SessionID })
}

// Child returns the part of the turn that the first other session played, such as a subagent.
func (t *Turn) Child() *Turn {
	t.world.t.Helper()
	for _, request := range t.window() {
		if request.Session != t.SessionID {
			child := *t
			child.SessionID = request.Session
			return &child
		}
	}
	t.world.t.Fatal("no other session called the model")
	return nil
}

// Request returns the turn's i-th request, counted from 0.
func (t *Turn) Request(i int) Request {
	t.world.t.Helper()
	requests := t.Requests()
	if i < 0 || i >= len(requests) {
		t.world.t.Fatalf("the turn made only %d requests", len(requests))
	}
	return requests[i]
}

// First returns the turn's first request.
func (t *Turn) First() Request {
	t.world.t.Helper()
	return t.Request(0)
}

// Last returns the turn's latest request.
func (t *Turn) Last() Request {
	t.world.t.Helper()
	return t.Request(len(t.Requests()) - 1)
}

// Result returns what the model was told of the turn's i-th tool call, counted from 0.
func (t *Turn) Result(i int) string {
	t.world.t.Helper()
	var callIDs []string
	for _, request := range t.Requests() {
		for _, message := range request.Messages {
			if i < len(callIDs) && message.CallID == callIDs[i] {
				return message.Text
			}
		}
		callIDs = append(callIDs, request.callIDs...)
	}
	t.world.t.Fatalf("the model never got the result of tool call %d", i)
	return ""
}

// Shown returns the notices and errors that the user has seen since the turn began.
// Under Run it is the program's output.
func (t *Turn) Shown() string {
	if t.session == nil {
		return t.output
	}
	return strings.Join(t.session.client.server.shownSince(t.shownFrom), "\n")
}

// Shows waits until the user has seen each part.
func (t *Turn) Shows(parts ...string) {
	t.world.t.Helper()
	within(Patience/4, func() bool {
		shown := t.Shown()
		return t.session == nil || !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(shown, part) })
	})
	Contains(t.world.t, t.Shown(), parts...)
}

// Shown returns every notice and error that the serving host has shown in this test.
func (w *World) Shown() string { return strings.Join(w.server().shownSince(0), "\n") }
