package core_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/journal"
)

const twoChecks = `{
	"request": "r", "autoContinue": true,
	"criteria": [{"id": "must", "checks": ["a"]}, {"id": "may", "required": false, "checks": ["b"]}],
	"checkCatalogue": {"a": {"command": ["a"]}, "b": {"command": ["b"]}},
	"budgets": {"candidateBudget": 2, "commandAttempts": 30, "deadlineHours": 5}
}`

// world drives a run at random, and keeps its own plain account of what has been earned.
type world struct {
	state   core.State
	journal []byte
	now     time.Time
	source  string

	results  map[[2]string][]core.Status // by source and check, oldest first
	accepted string                      // the source of an acceptance that nothing has followed
}

func (w *world) record(events []core.Event, _ ...error) {
	for _, event := range events {
		line, stamp := journal.Encode(w.state.Head, w.now, event)
		w.state.Apply(stamp, event)
		w.journal = append(w.journal, line...)
		switch event := event.(type) {
		case *core.Receipt:
			if key := [2]string{event.Fingerprint, event.CheckID}; event.Mode == core.Normal {
				w.results[key] = append(w.results[key], event.Status)
			}
			w.accepted = ""
		case *core.Granted:
			w.accepted = ""
		case *core.Reviewed:
			if w.accepted = ""; event.Verdict == core.Accept {
				w.accepted = event.Fingerprint
			}
		}
	}
}

func (w *world) passes(check string) bool {
	needed, streak := 1, 0
	for _, status := range w.results[[2]string{w.source, check}] {
		if streak++; status != core.Pass {
			streak = 0
		}
		if status == core.Fail || status == core.Timeout {
			needed = 3
		}
	}
	return streak >= needed
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "") }

func anyone(t *rapid.T) core.Actor {
	return pick(t, core.Actor{Role: core.Operator}, core.Actor{Role: core.Model, Session: "one"}, core.Actor{Role: core.Model, Session: "two"}, core.Actor{Role: core.Runner})
}

func (w *world) launch(actor core.Actor, check string, mode core.Mode) {
	w.record(w.state.Admit(core.Launch{Actor: actor, CheckID: check, Mode: mode, Fingerprint: w.source}, w.now))
}

func (w *world) finish(status core.Status) {
	if w.state.Attempt != nil {
		w.record(w.state.Finish(core.Receipt{Launched: *w.state.Attempt, Status: status, DurationMs: 5, Signature: string(status)}))
	}
}

func (w *world) review(verdict string) {
	review := core.Reviewed{ID: fmt.Sprint(w.state.Head.Seq), Verdict: verdict, Basis: w.state.Basis(w.source), Fingerprint: w.source, Reason: "r"}
	w.record(w.state.Review(review, nil, false))
}

func (w *world) moves() map[string]func(*rapid.T) {
	s := &w.state
	return map[string]func(*rapid.T){
		"edit":   func(t *rapid.T) { w.source = pick(t, "s0", "s1", "s2", "s3") },
		"wait":   func(t *rapid.T) { w.now = w.now.Add(pick(t, time.Second, 2*time.Hour, -time.Hour)) },
		"launch": func(t *rapid.T) { w.launch(anyone(t), pick(t, "a", "b"), pick(t, core.Normal, core.Negative)) },
		"finish": func(t *rapid.T) {
			w.finish(pick(t, core.Pass, core.Fail, core.Timeout, core.Invalid, core.Interrupted))
		},
		// Single steps would seldom get as far as an acceptance.
		"earn": func(*rapid.T) {
			for _, check := range []string{"a", "b"} {
				w.launch(core.Actor{Role: core.Operator}, check, core.Normal)
				w.finish(core.Pass)
			}
			w.review(core.Accept)
		},
		"review":  func(t *rapid.T) { w.review(pick(t, core.Accept, core.Reject)) },
		"pause":   func(t *rapid.T) { w.record(s.PauseBy(anyone(t), "")) },
		"compact": func(t *rapid.T) { w.record(s.Compact(anyone(t).Session)) },
		"replan":  func(t *rapid.T) { w.record(s.Checkpoint(anyone(t), "", pick(t, "p", "q"))) },
		"resume": func(t *rapid.T) {
			actor, pause := anyone(t), s.Pause
			w.record(s.Brief("token"))
			w.record(s.Resume(actor, "token", w.source))
			if pause != nil && s.Pause == nil && actor.Role != core.Operator && string(pause.Cause) != string(actor.Role) {
				t.Fatalf("the %s lifted a pause by %s", actor.Role, pause.Cause)
			}
		},
		"amend": func(t *rapid.T) {
			w.record(s.Amend(core.Granted{ID: fmt.Sprint(s.Head.Seq), Basis: s.Basis(w.source), Revision: s.Revision,
				Candidates: 1, Deadline: pick(t, time.Time{}, w.now.Add(9*time.Hour)), Authorization: "a", Reason: "r"}, w.source, w.now))
		},
	}
}

func TestRandomRunsEarnTheirCompletion(t *testing.T) {
	agreed, err := contract.Parse([]byte(twoChecks))
	if err != nil {
		t.Fatal(err)
	}
	completions := 0
	rapid.Check(t, func(t *rapid.T) {
		w := &world{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), source: "s0", results: map[[2]string][]core.Status{}}
		w.record([]core.Event{&core.Started{RunID: "run", Contract: agreed, ContractHash: agreed.Hash(), Fingerprint: w.source}})
		var used core.Usage
		moves := w.moves()
		moves[""] = func(t *rapid.T) {
			w.record(w.state.Tick(w.now))
			usage, limits := w.state.Usage, w.state.Limits()
			if usage.AtLeast(used) != usage || usage.Candidates > limits.Candidates || usage.Attempts > limits.Attempts {
				t.Fatalf("usage went from %+v to %+v, under %+v", used, usage, limits)
			}
			used = usage
			_, refused := w.state.Complete(core.Actor{Role: core.Operator}, w.source)
			if earned := w.passes("a") && w.passes("b") && w.accepted == w.source && w.state.Attempt == nil; earned != (refused == nil) {
				t.Fatalf("earned is %t, and completing answers: %v", earned, refused)
			} else if earned {
				completions++
			}
			if status := w.state.Assess(w.source, nil); (len(status.Blockers) == 0) != (refused == nil) || status.NextStep().Next == "" {
				t.Fatalf("completing answers %v, and status has %s", refused, digest.Compact(status.Details))
			}
			w.state.Ledger = core.LedgerFrom(w.state.Ledger.Encode()) // as after a snapshot
		}
		t.Repeat(moves)

		var replayed core.State
		if end, err := journal.Read(bytes.NewReader(w.journal), replayed.Apply); err != nil || end.Fault != nil {
			t.Fatalf("reading the journal: %+v, %v", end.Fault, err)
		}
		if !bytes.Equal(digest.Compact(replayed), digest.Compact(w.state)) || !bytes.Equal(replayed.Ledger.Encode(), w.state.Ledger.Encode()) {
			t.Fatalf("replayed: %s\nlive:     %s", digest.Compact(replayed), digest.Compact(w.state))
		}
	})
	if completions == 0 {
		t.Error("no run came as far as completing")
	}
}
