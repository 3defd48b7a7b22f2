package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"c4o/cmd/internal/longrun/core"
)

const pollEvery = 200 * time.Millisecond

// prompt has no quotation marks, which OpenCode 1 would escape.
const prompt = `Carry on with longrun run %s. Nobody is here to answer questions.
1. Call longrun with action next, and read all of its answer.
2. If it tells you to, call longrun with action resume and the token.
3. Change the source, then call longrun_verify. Follow next in every answer.
4. When declaredChecksReady is true and no rejection is left to answer, stop. A person will review.
Do not start another run.`

const idlePrompt = "\nThe last turn changed no file and ran no check. Words count for nothing: use the tools."

// Turn is one prompt and what came of it.
type Turn struct {
	Session       string `json:"session,omitempty"`
	Counted       bool   `json:"counted"`
	Receipts      int    `json:"receipts"`
	SourceChanged bool   `json:"sourceChanged"`
	Compacted     bool   `json:"compacted,omitempty"` // it ended before the model had recovered
	TimedOut      bool   `json:"timedOut,omitempty"`
	Stopped       bool   `json:"stopped,omitempty"` // by the runner, because the run could not go on
	Failure       string `json:"failure,omitempty"`

	said string
}

func (t Turn) explain() string {
	switch {
	case t.Failure != "":
		return fmt.Sprintf("OpenCode reported %.300q", t.Failure)
	case t.TimedOut:
		return "it was stopped at --turn-timeout"
	case t.Stopped:
		return "it was stopped with the run"
	case t.Compacted:
		return "it ended before the model had recovered from a compaction"
	case t.said != "":
		return fmt.Sprintf("the model said %.300q", t.said)
	}
	return "the model said nothing"
}

func (t Turn) String() string {
	switch {
	case !t.Counted:
		return "no credit; " + t.explain()
	case t.SourceChanged:
		return fmt.Sprintf("source changed, %d receipt(s); %s", t.Receipts, t.explain())
	}
	return fmt.Sprintf("%d receipt(s); %s", t.Receipts, t.explain())
}

func (r *runner) takeTurn(ctx context.Context, model string, before *core.Assessment) error {
	r.Progress(fmt.Sprintf("Turn %d: %s", len(r.turns)+1, cmp.Or(r.Session, "new session")))
	end, err := r.send(ctx, model)
	if err != nil {
		return err
	}
	r.turns = append(r.turns, Turn{Session: end.session, TimedOut: end.timedOut, Stopped: end.stopped, Failure: end.failure, said: end.said})
	turn := &r.turns[len(r.turns)-1]
	// A session that made the host fail, as when it outgrew the context, would do so again.
	if r.Session = end.session; r.Fresh || end.failure != "" {
		r.Session = ""
	}
	if err := r.awaitChecks(ctx); err != nil {
		return err
	}
	after, err := r.run.Status(ctx)
	if err != nil {
		return err
	}
	turn.Receipts, turn.SourceChanged = after.Receipts-before.Receipts, after.Fingerprint != before.Fingerprint
	turn.Compacted = after.State == core.Compacting || after.State == core.RecoveryRequired
	if turn.Counted = turn.Receipts > 0 || turn.SourceChanged; turn.Counted {
		r.counted, r.idleInARow = r.counted+1, 0
	} else {
		r.idleInARow++
	}
	r.Progress(fmt.Sprintf("Turn %d: %s", len(r.turns), turn))
	if turn.Compacted {
		return r.pause(ctx, "the turn ended in a compaction")
	}
	return nil
}

// send runs the host until it exits, its time is up, or the run stops.
func (r *runner) send(ctx context.Context, model string) (turnEnd, error) {
	text := fmt.Sprintf(prompt, r.run.Run.ID)
	if r.idleInARow > 0 {
		text += idlePrompt
	}
	ctx, stop := context.WithTimeout(ctx, r.TurnTimeout)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		defer stop()
		_ = poll(ctx, r.stopped) // it ends with the turn
	}()
	defer func() { stop(); <-watched }()
	return r.host.turn(ctx, "longrun "+r.run.Run.ID, r.Session, model, text)
}

// stopped is true once only a person can move the run. The guard is not enough
// here: it holds neither a session that has not attached nor one whose run is over.
func (r *runner) stopped() bool {
	state, err := r.run.Glance()
	return err == nil && (state.Open() != nil || (state.Pause != nil && state.Pause.Cause != core.ByModel))
}

// awaitChecks waits for a worker, which outlives the host and is bounded by its check's timeout.
func (r *runner) awaitChecks(ctx context.Context) error {
	return poll(ctx, func() bool { return !r.run.Project.Checks().Held() })
}

func poll(ctx context.Context, done func() bool) error {
	for ctx.Err() == nil && !done() {
		select {
		case <-ctx.Done():
		case <-time.After(pollEvery):
		}
	}
	return ctx.Err()
}
