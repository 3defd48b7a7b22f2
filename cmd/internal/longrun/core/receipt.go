package core

import (
	"fmt"
	"slices"

	"c4o/cmd/internal/longrun/contract"
)

// Status is the result of a check.
type Status string

// A receipt has one of the first five. The others are computed on reading.
const (
	Pass        Status = "PASS"
	Fail        Status = "FAIL"
	Timeout     Status = "TIMEOUT"
	Invalid     Status = "INVALID"
	Interrupted Status = "INTERRUPTED"
	Flaky       Status = "FLAKY"
	Stale       Status = "STALE"
	NotRun      Status = "NOT_RUN"
)

// Mode is what a launch is for.
type Mode string

// Only Normal is evidence. Clean shows that a copy passes before a defect is planted in it.
const (
	Normal   Mode = "normal"
	Negative Mode = "negative"
	Clean    Mode = "clean"
)

// The reasons that a receipt gives for its status.
const (
	SourceChanged    = "SOURCE_CHANGED"
	SourceUnreadable = "SOURCE_UNREADABLE"
	LaunchFailed     = "LAUNCH_FAILED"
	TooFewTests      = "TOO_FEW_TESTS"
	ReportUnreadable = "REPORT_UNREADABLE"
	ReportedFailures = "REPORTED_FAILURES"
	Stopped          = "STOPPED"
	WorkerDied       = "WORKER_DIED"
)

// Launched is journalled before a check starts, so that no attempt goes unpaid.
type Launched struct {
	Attempt       int            `json:"attempt"`
	CheckID       string         `json:"checkId"`
	Command       []string       `json:"command"`
	Mode          Mode           `json:"mode"`
	Fingerprint   string         `json:"fingerprint"`
	ContractHash  string         `json:"contractHash"`
	TimeoutMs     int64          `json:"timeoutMs"`
	Class         contract.Class `json:"evidenceClass,omitempty"`
	ClassAsserted bool           `json:"classAsserted,omitempty"`
}

func (*Launched) Type() string { return "launched" }
func (e *Launched) apply(s *State) {
	s.Attempt, s.Begun = e, true
	s.Usage.Attempts++
	if e.Mode == Normal && !s.Ledger.Get(e.Fingerprint).Counted {
		s.Ledger.update(e.Fingerprint, func(evidence *Evidence) { evidence.Counted = true })
		s.Usage.Candidates++
		s.SinceProgress++
	}
}

// Receipt closes an attempt.
type Receipt struct {
	Launched
	Status           Status   `json:"status"`
	Reason           string   `json:"reason,omitempty"`
	ExitCode         int      `json:"exitCode"`
	Termination      string   `json:"termination"`
	DurationMs       int64    `json:"durationMs"`
	FingerprintAfter string   `json:"fingerprintAfter,omitempty"`
	Changed          []string `json:"changed,omitempty"`
	Touched          []string `json:"touched,omitempty"`
	Log              string   `json:"log,omitempty"`
	Tail             string   `json:"tail,omitempty"`
	Tests            *Tests   `json:"tests,omitempty"`
	Signature        string   `json:"signature,omitempty"`
	Flaky            bool     `json:"flaky,omitempty"`
	Executable       string   `json:"executable,omitempty"`
	Platform         string   `json:"platform,omitempty"`
	Control          *Control `json:"control,omitempty"`
}

// Tests is the count in a check's report.
type Tests struct {
	Total   int      `json:"total"`
	Failed  int      `json:"failed"`
	Skipped int      `json:"skipped"`
	Failing []string `json:"failing,omitempty"`
}

// Control is the outcome of running a check on a copy with a planted defect.
type Control struct {
	Kind              string   `json:"kind"`
	Mode              Mode     `json:"mode"`
	Expected          Status   `json:"expected"`
	Observed          Status   `json:"observed"`
	OK                bool     `json:"ok"`
	Valid             bool     `json:"valid"`
	Reason            string   `json:"reason,omitempty"`
	MutatedProduction bool     `json:"mutatedProduction"`
	ExitCode          int      `json:"exitCode"`
	Termination       string   `json:"termination"`
	FingerprintBefore string   `json:"fingerprintBefore"`
	FingerprintAfter  string   `json:"fingerprintAfter"`
	Files             []string `json:"files,omitempty"`
	Diff              string   `json:"diff,omitempty"`
}

func (*Receipt) Type() string { return "finished" }
func (r *Receipt) apply(s *State) {
	s.Attempt, s.EvidenceHead = nil, s.Head.Hash
	s.Receipts++
	s.Usage.CheckTimeMs += r.DurationMs
	switch r.Mode {
	case Negative:
		s.Ledger.update(r.Fingerprint, func(e *Evidence) { put(&e.Controls, r.CheckID, r.Control != nil && r.Control.OK) })
	case Normal:
		s.Ledger.update(r.Fingerprint, func(e *Evidence) { put(&e.Results, r.CheckID, e.Results[r.CheckID].after(r)) })
		s.learnFrom(r, s.Ledger.Get(r.Fingerprint))
	}
}

func (old Result) after(r *Receipt) Result {
	next := Result{Status: r.Status, Reason: r.Reason, Attempt: r.Attempt, Tests: r.counts()}
	next.Failed = old.Failed || r.Status == Fail || r.Status == Timeout
	if r.Status == Pass {
		next.Passes, next.Classes = old.Passes+1, old.Classes
		if r.Class != "" && !slices.Contains(next.Classes, r.Class) {
			next.Classes = append(next.Classes, r.Class)
		}
	}
	return next
}

func (r *Receipt) counts() *Tests {
	if r.Tests == nil {
		return nil
	}
	return &Tests{Total: r.Tests.Total, Failed: r.Tests.Failed, Skipped: r.Tests.Skipped}
}

// learnFrom updates the check's history, and finds progress or a stall.
func (s *State) learnFrom(r *Receipt, evidence Evidence) {
	history := s.Histories[r.CheckID]
	result := evidence.Results[r.CheckID]
	passes, loss := result.Standing() == Pass, s.loss(evidence)
	progress := loss < s.BestLoss || passes && !history.Passed
	history.record(r, result, r.Fingerprint == s.Fingerprint)
	s.Failing = !passes && r.Status != Interrupted

	budgets := s.Contract.Budgets
	switch {
	case progress:
		s.BestLoss, s.SinceProgress, s.Stalls = min(loss, s.BestLoss), 0, 0
	case history.Alike >= budgets.SameFailure:
		s.stall(fmt.Sprintf("check %q failed the same way %d times in a row", r.CheckID, history.Alike))
		history.Alike = 0
	case s.SinceProgress >= budgets.NoProgress && r.Status != Interrupted && !s.allPass(evidence):
		s.stall(fmt.Sprintf("%d candidates brought no progress", s.SinceProgress))
	}
	put(&s.Histories, r.CheckID, history)
}

func (h *History) record(r *Receipt, result Result, startingSource bool) {
	h.Last = r
	switch {
	case r.Status == Pass:
		h.Alike, h.Signature = 0, ""
		h.Flaky = h.Flaky || result.Failed
		h.Passed = h.Passed || result.Standing() == Pass
		h.GreenFirst = h.GreenFirst || startingSource
	case r.Status == Interrupted:
	case r.Signature == h.Signature:
		h.Alike++
	default:
		h.Alike, h.Signature = 1, r.Signature
	}
	if r.ClassAsserted {
		h.Asserted = r.Class
	}
	if r.Tests != nil {
		h.MostTests = max(h.MostTests, r.Tests.Total)
		if h.FirstTests == nil {
			h.FirstTests = r.counts()
		}
	}
}

// stall asks for a new plan, or for a person if the last new plan brought nothing.
func (s *State) stall(why string) {
	s.SinceProgress = 0
	if s.Stalls++; s.Stalls == 1 {
		s.Stall = why
		return
	}
	(&Pause{Cause: ByStall, Reason: why}).apply(s)
}
