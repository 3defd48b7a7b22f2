package core

import (
	"cmp"
	"strings"
	"time"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/refusal"
)

// The codes of the budgets that only a grant extends.
const (
	CandidatesSpent = "CANDIDATE_BUDGET_EXHAUSTED"
	AttemptsSpent   = "ATTEMPT_BUDGET_EXHAUSTED"
	TimeSpent       = "TIME_BUDGET_EXHAUSTED"
	DeadlinePassed  = "DEADLINE_EXCEEDED"
)

// Limits is the most that a run may spend, and until when.
type Limits struct {
	Usage
	Deadline time.Time `json:"deadline,omitzero"`
}

// OriginalLimits are the contract's.
func (s *State) OriginalLimits() Limits {
	b := s.Contract.Budgets
	return Limits{
		Usage{b.Candidates, b.Attempts, contract.Milliseconds(b.TimeHours)},
		s.StartedAt.Add(milliseconds(contract.Milliseconds(b.DeadlineHours))),
	}
}

// GrantedLimits is the sum of the grants, with the last deadline granted.
func (s *State) GrantedLimits() (granted Limits) {
	for _, grant := range s.Grants {
		granted.Usage = granted.Plus(Usage{grant.Candidates, grant.Attempts, grant.CheckTimeMs})
		granted.Deadline = cmp.Or(grant.Deadline, granted.Deadline)
	}
	return granted
}

// Limits are those in force. A clock that stepped back brings the deadline back with it, so no time is refunded.
func (s *State) Limits() Limits {
	deadline, steppedBackMs := s.deadlineAsSet()
	return Limits{s.OriginalLimits().Plus(s.GrantedLimits().Usage), deadline.Add(-milliseconds(steppedBackMs))}
}

func (s *State) deadlineAsSet() (deadline time.Time, steppedBackSinceMs int64) {
	deadline, steppedBackSinceMs = s.OriginalLimits().Deadline, s.SteppedBackMs
	for _, grant := range s.Grants {
		if !grant.Deadline.IsZero() {
			deadline, steppedBackSinceMs = grant.Deadline, s.SteppedBackMs-grant.SteppedBackMs
		}
	}
	return deadline, steppedBackSinceMs
}

func (s *State) expired() bool {
	deadline, _ := s.deadlineAsSet()
	return s.Expired.Equal(deadline)
}

// Tick returns what the passing of time adds to the record. It comes before every decision.
func (s *State) Tick(now time.Time) []Event {
	if s.Fault != nil {
		return nil
	}
	if back := s.Head.At.Sub(now); back > 0 {
		return []Event{&ClockStepped{BackMs: max(1, back.Milliseconds())}}
	}
	if s.Ended == "" && !s.expired() && !now.Before(s.Limits().Deadline) {
		deadline, _ := s.deadlineAsSet()
		return []Event{&Expired{Deadline: deadline}}
	}
	return nil
}

// spent names the budget that refuses another launch, or is nil.
func (s *State) spent(newSource bool) *refusal.Refusal {
	limits := s.Limits()
	var found *refusal.Refusal
	var flag string
	switch {
	case s.expired():
		found, flag = refusal.New(DeadlinePassed, "the deadline passed at %s", limits.Deadline.Format(time.RFC3339)), "--new-deadline TIME"
	case s.Usage.Attempts >= limits.Attempts:
		found, flag = refusal.New(AttemptsSpent, "all %d command attempts are used", limits.Attempts), "--additional-attempts N"
	case s.Usage.CheckTimeMs >= limits.CheckTimeMs:
		found, flag = refusal.New(TimeSpent, "all %v of check time is used", milliseconds(limits.CheckTimeMs)), "--additional-hours N"
	case newSource && s.Usage.Candidates >= limits.Candidates:
		found, flag = refusal.New(CandidatesSpent, "all %d candidates are used, and this source is a new one", limits.Candidates), "--additional-candidates N"
	default:
		return nil
	}
	if s.Pause == nil {
		return found.Do("Run `c4o longrun pause`, grant more with `c4o longrun amend %s`, then `c4o longrun resume`.", flag)
	}
	return found.Do("Grant more with `c4o longrun amend %s`, then run `c4o longrun resume`.", flag)
}

func milliseconds(count int64) time.Duration { return time.Duration(count) * time.Millisecond }

// Granted extends a run's limits.
type Granted struct {
	Schema        int       `json:"schema"`
	ID            string    `json:"amendmentId"`
	Basis         string    `json:"basis"`
	Revision      int       `json:"revision"`
	Candidates    int       `json:"candidates,omitempty"`
	Attempts      int       `json:"attempts,omitempty"`
	CheckTimeMs   int64     `json:"checkTimeMs,omitempty"`
	Deadline      time.Time `json:"deadline,omitzero"`
	Authorization string    `json:"authorization"`
	Reason        string    `json:"reason"`
}

// Grant is a Granted event and its place in the record.
type Grant struct {
	Granted
	Entry         string `json:"entry"`
	SteppedBackMs int64  `json:"steppedBackMs,omitempty"`
}

func (*Granted) Type() string { return "granted" }
func (e *Granted) apply(s *State) {
	s.Grants = append(s.Grants, Grant{*e, s.Head.Hash, s.SteppedBackMs})
	s.Revision++
}

// The most that one grant adds.
const (
	MaxGrantedCandidates = 1000
	maxGrantedAttempts   = 100_000
	maxGrantedHours      = 1000
)

// Amend decides on a grant. It returns no event for an identical repeat.
func (s *State) Amend(grant Granted, fingerprint string, now time.Time) ([]Event, error) {
	grant.Schema, grant.Deadline = 1, grant.Deadline.UTC()
	for _, earlier := range s.Grants {
		if earlier.ID != grant.ID || s.Fault != nil {
			continue
		}
		// A script that reads status again before it retries has a newer basis, and still means the same grant.
		repeat := grant
		repeat.Basis, repeat.Revision = earlier.Basis, earlier.Revision
		if repeat == earlier.Granted {
			return nil, nil
		}
		return nil, refusal.New("AMENDMENT_ID_CONFLICT", "amendment %q was already applied with other content", grant.ID).Do("Use a new --amendment-id.")
	}
	if err := s.Amendable(grant, now); err != nil {
		return nil, err
	}
	const again = "Read `c4o longrun status --json` again, and decide on what it shows."
	switch {
	case grant.ID == "" || strings.TrimSpace(grant.Authorization) == "" || strings.TrimSpace(grant.Reason) == "":
		return nil, refusal.New("INVALID_AMENDMENT", "a grant needs an id, an authorization and a reason").Do("Give all three; the texts cannot be empty.")
	case grant.Basis != s.Basis(fingerprint):
		return nil, refusal.New("AMENDMENT_BASIS_CHANGED", "the source, the evidence or the limits are not those of --expected-basis").Do(again)
	case grant.Revision != s.Revision:
		return nil, refusal.New("AMENDMENT_REVISION_CHANGED", "the run is at revision %d, not %d", s.Revision, grant.Revision).Do(again)
	}
	return []Event{&grant}, nil
}

// Amendable checks the run and the amounts, which can be done before a person is asked anything.
func (s *State) Amendable(grant Granted, now time.Time) error {
	if err := s.Open(); err != nil {
		return err
	}
	invalid := func(format string, args ...any) error {
		return refusal.New("INVALID_AMENDMENT", format, args...).Do("Correct that and amend again.")
	}
	dated := !grant.Deadline.IsZero()
	switch deadline := s.Limits().Deadline; {
	case s.Pause == nil:
		return refusal.New("RUN_NOT_PAUSED", "only a paused run can be amended, and this one is %s", s.Lifecycle()).Do("Run `c4o longrun pause` first.")
	case s.Attempt != nil:
		return s.checkRunning()
	case grant.Candidates == 0 && grant.Attempts == 0 && grant.CheckTimeMs == 0 && !dated:
		return invalid("the grant adds nothing: give --additional-candidates, --additional-attempts, --additional-hours or --new-deadline")
	case grant.Candidates < 0 || grant.Candidates > MaxGrantedCandidates:
		return invalid("a grant adds 1 to %d candidates", MaxGrantedCandidates)
	case grant.Attempts < 0 || grant.Attempts > maxGrantedAttempts:
		return invalid("a grant adds 1 to %d attempts", maxGrantedAttempts)
	case grant.CheckTimeMs < 0 || grant.CheckTimeMs > contract.Milliseconds(maxGrantedHours):
		return invalid("a grant adds up to %d hours of check time", maxGrantedHours)
	case dated && !grant.Deadline.After(now):
		return invalid("the new deadline is not in the future")
	case dated && !grant.Deadline.After(deadline):
		return invalid("the new deadline is not later than the present one, %s", deadline.Format(time.RFC3339))
	}
	return nil
}
