package core

import (
	"slices"
	"time"

	"c4o/cmd/internal/longrun/contract"
)

// Event is one entry of the journal. docs/longrun-format.md describes each.
type Event interface {
	Type() string
	apply(*State)
}

// NewEvent returns an empty event to decode into, or nil for an unknown type.
func NewEvent(name string) Event {
	for _, event := range []Event{
		new(Launched), new(Receipt), new(Started), new(Pause), new(Resumed), new(Briefed), new(Checkpointed),
		new(CompactionBegan), new(CompactionEnded), new(Continued), new(Reviewed), new(Granted), new(Expired),
		new(ClockStepped), new(MemoryWritten), new(Noted), new(Rebound), new(Repaired), new(Completed), new(Cancellation),
	} {
		if event.Type() == name {
			return event
		}
	}
	return nil
}

// Started opens a run.
type Started struct {
	RunID        string             `json:"runId"`
	Root         string             `json:"root"`
	Contract     *contract.Contract `json:"contract"`
	ContractHash string             `json:"contractHash"`
	Fingerprint  string             `json:"fingerprint"`
	Source       Source             `json:"source"`
	Memory       []string           `json:"memory,omitempty"` // hashes of the managed blocks that are not source
	Hidden       []string           `json:"hidden,omitempty"` // folders that their own .gitignore hid already
	Commit       string             `json:"commit,omitempty"`
	Agreement    string             `json:"agreement"`
	Predecessor  *Predecessor       `json:"predecessor,omitempty"`
}

// How a person agreed to the contract.
const (
	AgreedByOperator = "operator"
	AgreedAtPrompt   = "prompt"
)

// Source is how files are listed, frozen so that a later ignore rule hides nothing.
type Source struct {
	Git      bool   `json:"git"`
	Excludes string `json:"excludes,omitempty"`
}

// Predecessor is the cancelled run before this one, with what it and its own predecessors spent.
type Predecessor struct {
	RunID string `json:"runId"`
	Usage Usage  `json:"usage"`
}

func (*Started) Type() string { return "started" }
func (e *Started) apply(s *State) {
	s.Started, s.StartedAt = *e, s.Head.At
	s.BestLoss = s.loss(Evidence{})
	s.Ledger.update(e.Fingerprint, func(evidence *Evidence) { evidence.Counted = true })
}

// Cause is why a run is paused. It decides who may resume.
type Cause string

// The causes.
const (
	ByModel     Cause = "model"
	ByRunner    Cause = "runner"
	ByOperator  Cause = "operator"
	ByRejection Cause = "rejection"
	ByStall     Cause = "stall"
	ByBudget    Cause = "budget"
)

// Pause stops the run, and any check in flight.
type Pause struct {
	Cause  Cause  `json:"cause"`
	Limit  string `json:"limit,omitempty"` // the code of the budget that ran out
	Reason string `json:"reason,omitempty"`
}

// rank orders causes by who can lift them, so that a later pause never makes resuming easier.
func (c Cause) rank() int {
	return slices.Index([]Cause{ByModel, ByRunner, ByStall, ByBudget, ByOperator, ByRejection}, c)
}

func (*Pause) Type() string { return "paused" }
func (e *Pause) apply(s *State) {
	if s.Pause == nil || e.Cause.rank() >= s.Pause.Cause.rank() {
		s.Pause = e
	}
	s.Revision++
}

// Resumed lifts a pause or ends a recovery, and may hand the run to a session.
type Resumed struct {
	By      Role   `json:"by"`
	Session string `json:"session,omitempty"`
}

func (*Resumed) Type() string { return "resumed" }
func (e *Resumed) apply(s *State) {
	s.Pause = nil
	s.Revision++
	switch e.By {
	case Model:
		s.Owner, s.Token, s.Begun, s.Compaction = e.Session, "", true, ""
	case Operator:
		s.Compaction, s.Stall, s.Turns = "", "", 0
	}
}

// Briefed gives out the token that the next resume by a model needs.
type Briefed struct {
	Token string `json:"token"`
}

func (*Briefed) Type() string     { return "briefed" }
func (e *Briefed) apply(s *State) { s.Token = e.Token }

// Checkpointed keeps the model's notes for the recovery packet. It is never evidence.
type Checkpointed struct {
	Notes string `json:"notes,omitempty"`
	Plan  string `json:"plan,omitempty"`
}

const notesKept = 5

func (*Checkpointed) Type() string { return "checkpointed" }
func (e *Checkpointed) apply(s *State) {
	if e.Notes != "" {
		s.Notes = append(s.Notes[max(0, len(s.Notes)-notesKept+1):], e.Notes)
	}
	if e.Plan != "" && e.Plan != s.Plan {
		s.Plan, s.Stall = e.Plan, ""
	}
}

// CompactionBegan says that the owner is about to lose its context.
type CompactionBegan struct{}

func (*CompactionBegan) Type() string   { return "compacting" }
func (*CompactionBegan) apply(s *State) { s.Compaction, s.Token = Compacting, "" }

// CompactionEnded says that it has lost it.
type CompactionEnded struct{}

func (*CompactionEnded) Type() string   { return "compacted" }
func (*CompactionEnded) apply(s *State) { s.Compaction = RecoveryRequired }

// Continued is a turn that the Stop hook added.
type Continued struct{}

func (*Continued) Type() string   { return "continued" }
func (*Continued) apply(s *State) { s.Turns++ }

// Expired records that the deadline passed, so that setting the clock back cannot undo it.
type Expired struct {
	Deadline time.Time `json:"deadline"`
}

func (*Expired) Type() string { return "expired" }
func (e *Expired) apply(s *State) {
	s.Expired = e.Deadline
	(&Pause{Cause: ByBudget, Limit: DeadlinePassed}).apply(s)
}

// ClockStepped records that the wall clock went back.
type ClockStepped struct {
	BackMs int64 `json:"backMs"`
}

func (*ClockStepped) Type() string     { return "clock_stepped" }
func (e *ClockStepped) apply(s *State) { s.SteppedBackMs += e.BackMs }

// MemoryWritten comes before managed blocks are written, so that they never count as source.
type MemoryWritten struct {
	Blocks []string `json:"blocks"`
}

func (*MemoryWritten) Type() string     { return "memory_written" }
func (e *MemoryWritten) apply(s *State) { s.Memory = slices.Concat(s.Memory, e.Blocks) }

// Noted is a fact for the review that decides nothing.
type Noted struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

func (*Noted) Type() string     { return "noted" }
func (e *Noted) apply(s *State) { put(&s.Facts, e.Kind, e.Text) }

// Rebound follows a project that moved.
type Rebound struct {
	Root string `json:"root"`
}

func (*Rebound) Type() string     { return "rebound" }
func (e *Rebound) apply(s *State) { s.Root = e.Root }

// Repaired follows the intact start of a damaged journal. What was lost may have
// held failures, so no earlier pass or verdict counts.
type Repaired struct {
	Fault string `json:"fault"`
	Usage Usage  `json:"usage"` // the most that any record showed
}

func (*Repaired) Type() string { return "repaired" }
func (e *Repaired) apply(s *State) {
	s.Usage = s.Usage.AtLeast(e.Usage)
	s.Attempt, s.Reviews, s.EvidenceHead = nil, nil, s.Head.Hash
	s.Repairs++
	s.Ledger.forget()
	(&Pause{Cause: ByOperator, Reason: "the journal was repaired"}).apply(s)
}

// Completed ends a run on accepted evidence.
type Completed struct {
	By          Role   `json:"by"`
	Basis       string `json:"basis"`
	Fingerprint string `json:"fingerprint"`
	ReviewID    string `json:"reviewId"`
}

func (*Completed) Type() string { return "completed" }
func (e *Completed) apply(s *State) {
	s.Ended, s.Completion = Complete, e
	s.Revision++
}

// Cancellation ends a run without it.
type Cancellation struct {
	By     Role   `json:"by"`
	Reason string `json:"reason,omitempty"`
}

func (*Cancellation) Type() string { return "cancelled" }
func (*Cancellation) apply(s *State) {
	s.Ended = Cancelled
	s.Revision++
}
