package audit

import "time"

// allowance is what is left of a run's limits.
type allowance struct {
	candidates, attempts int
	checkTime            time.Duration
	deadline             time.Time
	counted              map[string]bool // fingerprints that cost no further candidate
}

func newAllowance(limits budgets, start time.Time, fingerprint string) allowance {
	return allowance{
		candidates: limits.CandidateBudget,
		attempts:   limits.CommandAttempts,
		checkTime:  hours(limits.TimeBudgetHours),
		deadline:   start.Add(hours(limits.DeadlineHours)),
		counted:    map[string]bool{fingerprint: true},
	}
}

func (a *allowance) add(g grant) {
	a.candidates += g.Candidates
	a.attempts += g.Attempts
	a.checkTime += milliseconds(g.CheckTimeMs)
	if !g.Deadline.IsZero() {
		a.deadline = g.Deadline
	}
}

// admit charges a launch, and says which limit should have stopped it.
func (a *allowance) admit(l launch, at time.Time) (exceeded string) {
	a.attempts--
	if l.Mode == modeNormal && !a.counted[l.Fingerprint] {
		a.counted[l.Fingerprint] = true
		if a.candidates--; a.candidates < 0 {
			return "on new source with no candidate left"
		}
	}
	switch {
	case a.attempts < 0:
		return "with no attempt left"
	case a.checkTime <= 0:
		return "with no check time left"
	case at.After(a.deadline):
		return "after the deadline"
	}
	return ""
}
