package hooks

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// maxOutput bounds what is kept of a handler's answer. It leaves room for an
// updatedInput that holds a large file.
const maxOutput = 4 << 20

var errTimeout = errors.New("timed out")

// run is one handler at work on one event.
type run struct {
	*event
	handler  *handler
	verdicts chan<- verdict
	answered sync.Once
	detached atomic.Bool // the event no longer waits for it
	limit    atomic.Int64
	timer    *time.Timer
}

// reply is what a handler of any type gave back.
type reply struct {
	stdout, stderr string
	exit           int
	truncated      bool
	objection      *string // a model's reason for "no"
	err            error
}

func (r *run) answer(v verdict) { r.answered.Do(func() { r.verdicts <- v }) }

// detach lets the event go on. At the end of a session nobody would be left to wait.
func (r *run) detach() {
	if r.Event != "SessionEnd" {
		r.detached.Store(true)
		r.answer(verdict{})
	}
}

func (r *run) execute(caller context.Context) {
	started := time.Now()
	ctx, cancel := context.WithCancelCause(r.session.alive)
	defer cancel(nil)
	r.limit.Store(int64(r.handler.timeLimit()))
	r.timer = time.AfterFunc(r.handler.timeLimit(), func() { cancel(errTimeout) })
	defer r.timer.Stop()
	if r.handler.Async || r.handler.AsyncRewake {
		r.detach()
	}
	defer context.AfterFunc(caller, func() {
		if !r.detached.Load() {
			cancel(context.Canceled)
		}
	})()

	got := r.invoke(ctx)
	if got.err != nil && ctx.Err() != nil {
		got.err = context.Cause(ctx)
	}
	var v verdict
	switch {
	case errors.Is(got.err, context.Canceled):
		v = r.interrupted()
	case r.detached.Load():
		v = r.judgeLate(got)
	default:
		v = r.judge(got)
	}
	if r.handler.Once && r.handler.inSkill && got.err == nil && got.exit == 0 {
		r.engine.spend(r.session, r.handler)
	}
	r.engine.log(r.logEntry(started, got, v))
	r.answer(v)
	if deliver := r.engine.config.Services.Deliver; deliver != nil && r.detached.Load() && r.session.alive.Err() == nil && len(v.context)+len(v.notices) > 0 {
		deliver(r.SessionID, Decision{Block: v.wake && r.Event == "Stop", Context: reminders(v.context), Notices: v.notices}, v.wake)
	}
}

func (r *run) invoke(ctx context.Context) reply {
	if r.payloadErr != nil {
		return reply{err: fmt.Errorf("cannot write its input: %w", r.payloadErr)}
	}
	switch r.handler.Type {
	case "command":
		return r.runCommand(ctx)
	case "http":
		return r.post(ctx)
	case "prompt", "agent":
		return r.askModel(ctx)
	case "mcp_tool":
		return r.callTool(ctx)
	}
	return reply{err: fmt.Errorf("its type %q is unknown", r.handler.Type)}
}

// interrupted refuses what the handler was guarding: it never got to answer.
func (r *run) interrupted() verdict {
	var v verdict
	if r.rules.block == blockRefusesCall || r.rules.block == blockDropsPrompt {
		r.block(&v, "the hook of "+r.handler.plugin+" was interrupted before it answered")
	}
	return v
}
