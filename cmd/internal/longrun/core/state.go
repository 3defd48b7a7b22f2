// Package core is longrun's state machine. It reads no clock and no file: State.Apply
// folds events into a state, and the decisions turn a request into events or a refusal.
package core

import (
	"time"

	"c4o/cmd/internal/longrun/contract"
)

// Lifecycle is where a run stands.
type Lifecycle string

// The states of a run.
const (
	Ready            Lifecycle = "READY"
	Implementing     Lifecycle = "IMPLEMENTING"
	Verifying        Lifecycle = "VERIFYING"
	Repairing        Lifecycle = "REPAIRING"
	NeedsReplan      Lifecycle = "NEEDS_REPLAN"
	Compacting       Lifecycle = "COMPACTING"
	RecoveryRequired Lifecycle = "RECOVERY_REQUIRED"
	Paused           Lifecycle = "PAUSED"
	Blocked          Lifecycle = "BLOCKED"
	Complete         Lifecycle = "COMPLETE"
	Cancelled        Lifecycle = "CANCELLED"
)

// Working reports whether the owner may edit and run things.
func (l Lifecycle) Working() bool { return l == Implementing || l == Repairing }

// Terminal reports whether the run is over.
func (l Lifecycle) Terminal() bool { return l == Complete || l == Cancelled }

// Role is who acts.
type Role string

// The roles. Runner is the dispatch runner.
const (
	Model    Role = "model"
	Operator Role = "operator"
	Runner   Role = "runner"
)

// Actor is a role and, for the model, its session.
type Actor struct {
	Role    Role   `json:"role"`
	Session string `json:"session,omitempty"`
}

// Stamp places an event in the journal.
type Stamp struct {
	Seq  int64     `json:"seq"`
	At   time.Time `json:"at"`
	Hash string    `json:"hash"`
}

// Usage is what a run has spent. It never falls.
type Usage struct {
	Candidates  int   `json:"candidates"`
	Attempts    int   `json:"attempts"`
	CheckTimeMs int64 `json:"checkTimeMs"`
}

// Plus adds two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{u.Candidates + other.Candidates, u.Attempts + other.Attempts, u.CheckTimeMs + other.CheckTimeMs}
}

// AtLeast is the greater of two usages, part by part.
func (u Usage) AtLeast(other Usage) Usage {
	return Usage{max(u.Candidates, other.Candidates), max(u.Attempts, other.Attempts), max(u.CheckTimeMs, other.CheckTimeMs)}
}

// State is a run after some events. Only Ledger grows with the number of receipts.
type State struct {
	Started
	StartedAt time.Time `json:"startedAt"`
	Head      Stamp     `json:"head"`
	Revision  int       `json:"revision"` // counts changes of control: pause, resume, review, grant, end

	// The conditions overlap, as when a run is paused during a check. Lifecycle ranks them.
	Fault      *Fault     `json:"-"` // found when loading; never part of the record
	Ended      Lifecycle  `json:"ended,omitempty"`
	Pause      *Pause     `json:"pause,omitempty"`
	Compaction Lifecycle  `json:"compaction,omitempty"`
	Attempt    *Launched  `json:"attempt,omitempty"`
	Stall      string     `json:"stall,omitempty"` // why the run needs a new plan
	Begun      bool       `json:"begun,omitempty"`
	Failing    bool       `json:"failing,omitempty"`
	Completion *Completed `json:"completion,omitempty"`

	Owner string            `json:"owner,omitempty"`
	Token string            `json:"token,omitempty"`
	Turns int               `json:"turns,omitempty"` // added by the Stop hook since the operator last resumed
	Plan  string            `json:"plan,omitempty"`
	Notes []string          `json:"notes,omitempty"`
	Facts map[string]string `json:"facts,omitempty"` // the last Noted of each kind

	Usage         Usage     `json:"usage"`
	Grants        []Grant   `json:"grants,omitempty"`
	SteppedBackMs int64     `json:"steppedBackMs,omitempty"`
	Expired       time.Time `json:"expired,omitzero"` // the deadline, as set, that was seen to pass

	BestLoss      float64 `json:"bestLoss"`
	SinceProgress int     `json:"sinceProgress,omitempty"` // candidates
	Stalls        int     `json:"stalls,omitempty"`        // since the last progress

	Receipts     int                `json:"receipts,omitempty"`
	EvidenceHead string             `json:"evidenceHead,omitempty"`
	Histories    map[string]History `json:"histories,omitempty"`
	Reviews      []Reviewed         `json:"reviews,omitempty"`
	Repairs      int                `json:"repairs,omitempty"`
	Ledger       Ledger             `json:"-"`
}

// Fault is why a journal cannot be trusted.
type Fault struct {
	Message  string
	Newer    bool // written by a later c4o, so it must be left alone
	AfterEnd bool // the run was known to be over
}

// History is what a check has done over the whole run.
type History struct {
	Last       *Receipt       `json:"last,omitempty"` // the newest normal receipt
	Passed     bool           `json:"passed,omitempty"`
	GreenFirst bool           `json:"greenFirst,omitempty"` // passed on the starting source
	Flaky      bool           `json:"flaky,omitempty"`
	Asserted   contract.Class `json:"asserted,omitempty"`
	Alike      int            `json:"alike,omitempty"` // failures in a row with Signature
	Signature  string         `json:"signature,omitempty"`
	MostTests  int            `json:"mostTests,omitempty"`
	FirstTests *Tests         `json:"firstTests,omitempty"`
}

// Lifecycle is the state that the record puts the run in.
func (s *State) Lifecycle() Lifecycle {
	switch {
	case s.Fault != nil:
		return Blocked
	case s.Ended != "":
		return s.Ended
	case s.Pause != nil:
		return Paused
	case s.Compaction != "":
		return s.Compaction
	case s.Attempt != nil:
		return Verifying
	case s.Stall != "":
		return NeedsReplan
	case !s.Begun:
		return Ready
	case s.Failing:
		return Repairing
	default:
		return Implementing
	}
}

// Binds reports whether the run is open and belongs to this session.
func (s *State) Binds(session string) bool {
	return session != "" && s.Owner == session && s.Ended == "" && (s.Fault == nil || !s.Fault.AfterEnd)
}

// Apply moves the state past one event.
func (s *State) Apply(stamp Stamp, event Event) {
	s.Head = stamp
	event.apply(s)
}

// LastReview is the verdict in force, or nil.
func (s *State) LastReview() *Reviewed {
	if len(s.Reviews) == 0 {
		return nil
	}
	return &s.Reviews[len(s.Reviews)-1]
}
