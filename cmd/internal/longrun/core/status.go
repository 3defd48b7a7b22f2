package core

import (
	"slices"
	"strings"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/refusal"
)

// Assessment is a run measured against the current source. Nothing in it is stored.
type Assessment struct {
	RunID    string    `json:"runId"`
	State    Lifecycle `json:"state"`
	Blockers []string  `json:"blockers"`
	// Details has each blocker with its next step, the most pressing first.
	Details         []*refusal.Refusal     `json:"blockerDetails"`
	Loss            float64                `json:"currentLoss"`
	Ready           bool                   `json:"declaredChecksReady"`
	Criteria        []CriterionStatus      `json:"criteria"`
	Checks          map[string]CheckStatus `json:"checks"`
	StaleEvidence   []string               `json:"staleEvidence"`
	Review          ReviewStatus           `json:"review"`
	Pause           *Pause                 `json:"pause,omitempty"`
	Running         *Launched              `json:"running,omitempty"`
	Candidates      Candidates             `json:"candidates"`
	Usage           Usage                  `json:"usage"`
	Budgets         contract.Budgets       `json:"budgets"`
	BudgetLimit     BudgetLimit            `json:"budgetLimit"`
	Predecessor     *Predecessor           `json:"predecessor,omitempty"`
	CombinedUsage   *Usage                 `json:"combinedUsage,omitempty"`
	Receipts        int                    `json:"receiptCount"`
	Request         string                 `json:"request"`
	Project         string                 `json:"project"`
	Owner           string                 `json:"owner,omitempty"`
	Fingerprint     string                 `json:"fingerprint"`
	ContractHash    string                 `json:"contractHash"`
	ReviewBasis     string                 `json:"reviewBasis"`
	AmendmentBasis  string                 `json:"amendmentBasis"`
	ControlRevision int                    `json:"controlRevision"`
	// SourceMoved says that the source is no longer the one on which the run completed.
	SourceMoved bool `json:"sourceChangedSinceCompletion,omitempty"`
}

// CriterionStatus is one criterion on the current source.
type CriterionStatus struct {
	ID         string   `json:"id"`
	State      string   `json:"state"`
	Reason     string   `json:"reason,omitempty"`
	Required   bool     `json:"required"`
	Weight     float64  `json:"weight"`
	Checks     []string `json:"checks"`
	GreenFirst bool     `json:"greenAtStart,omitempty"`
}

// CheckStatus is one check on the current source.
type CheckStatus struct {
	Status  Status           `json:"status"`
	Reason  string           `json:"reason,omitempty"`
	Was     Status           `json:"was,omitempty"` // the result that went stale
	Gate    bool             `json:"gate,omitempty"`
	Flaky   bool             `json:"flaky,omitempty"`
	Classes []contract.Class `json:"evidenceClasses,omitempty"`
	Tests   *Tests           `json:"tests,omitempty"`
	Control *bool            `json:"controlOk,omitempty"`
}

// ReviewStatus is the last verdict, and whether it still stands.
type ReviewStatus struct {
	State  string `json:"state"` // NONE, ACCEPTED, LAPSED or REJECTED
	ID     string `json:"reviewId,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Candidates sets the candidates used against the limit in force.
type Candidates struct {
	Used      int `json:"used"`
	Effective int `json:"effective"`
}

// BudgetLimit sets the contract's limits beside the grants.
type BudgetLimit struct {
	Original  Limits  `json:"original"`
	Granted   *Limits `json:"granted,omitempty"`
	Effective Limits  `json:"effective"`
}

// Assess measures the run against a source. protected lists the protected paths that differ from the start.
func (s *State) Assess(fingerprint string, protected []string) *Assessment {
	a := &Assessment{
		RunID: s.RunID, State: s.Lifecycle(), Project: s.Root, Owner: s.Owner, Fingerprint: fingerprint,
		Blockers: []string{}, Details: []*refusal.Refusal{}, Criteria: []CriterionStatus{}, Checks: map[string]CheckStatus{}, StaleEvidence: []string{},
		Review: ReviewStatus{State: "NONE"}, Usage: s.Usage, Receipts: s.Receipts, ControlRevision: s.Revision,
	}
	var evidence Evidence
	if s.Fault == nil {
		evidence = s.Ledger.Get(fingerprint)
	}
	if s.Contract != nil { // else not even the journal's first entry could be read
		a.Request, a.ContractHash = s.Contract.Request, s.ContractHash
		a.ReviewBasis = s.Basis(fingerprint)
		a.AmendmentBasis = a.ReviewBasis
		a.SourceMoved = s.Completion != nil && s.Completion.Fingerprint != fingerprint
		s.assessEvidence(a, evidence)
		s.assessControl(a)
	}
	for _, blocker := range s.blockers(a, evidence, protected) {
		a.Block(len(a.Blockers), blocker)
	}
	return a
}

// Block adds a blocker at a position in the list.
func (a *Assessment) Block(position int, blocker *refusal.Refusal) {
	blocker.Code = strings.ToLower(blocker.Code)
	a.Blockers, a.Details = slices.Insert(a.Blockers, position, blocker.Code), slices.Insert(a.Details, position, blocker)
}

func (s *State) assessEvidence(a *Assessment, evidence Evidence) {
	a.Loss, a.Ready = s.loss(evidence), len(s.gaps(evidence)) == 0
	for _, criterion := range s.Contract.Criteria {
		state, reason := s.criterionState(evidence, criterion)
		green := len(criterion.Checks) > 0 && !slices.ContainsFunc(criterion.Checks, func(id string) bool { return !s.Histories[id].GreenFirst })
		a.Criteria = append(a.Criteria, CriterionStatus{criterion.ID, state, reason, criterion.Required, criterion.Weight, criterion.Checks, green})
	}
	for _, id := range s.Contract.CheckIDs() {
		result, history := evidence.Results[id], s.Histories[id]
		check := CheckStatus{
			Status: s.standing(evidence, id), Reason: result.Reason, Gate: s.Contract.Checks[id].Gate,
			Flaky: result.Failed && result.Status == Pass, Classes: result.Classes, Tests: result.Tests,
		}
		if last := history.Last; check.Status == Stale && last.Reason == SourceChanged && last.FingerprintAfter == a.Fingerprint {
			// The check's own writes made this source, and "stale" would hide that.
			check.Status, check.Reason = Invalid, SourceChanged
		} else if check.Status == Stale {
			check.Was, a.StaleEvidence = last.Status, append(a.StaleEvidence, id)
		}
		if ok, tried := evidence.Controls[id]; tried {
			check.Control = &ok
		}
		a.Checks[id] = check
	}
}

func (s *State) assessControl(a *Assessment) {
	limits := s.Limits()
	a.Running, a.Budgets = s.Attempt, s.Contract.Budgets
	a.Candidates = Candidates{s.Usage.Candidates, limits.Candidates}
	a.BudgetLimit = BudgetLimit{Original: s.OriginalLimits(), Effective: limits}
	if s.Ended == "" {
		a.Pause = s.Pause
	}
	if len(s.Grants) > 0 {
		a.BudgetLimit.Granted = new(s.GrantedLimits())
	}
	if s.Predecessor != nil {
		a.Predecessor, a.CombinedUsage = s.Predecessor, new(s.Usage.Plus(s.Predecessor.Usage))
	}
	switch last := s.LastReview(); {
	case last == nil:
	case last.Verdict == Reject:
		a.Review = ReviewStatus{"REJECTED", last.ID, last.Reason}
	case s.Fault == nil && (last.Basis == a.ReviewBasis || s.Ended == Complete):
		a.Review = ReviewStatus{"ACCEPTED", last.ID, last.Reason}
	default:
		a.Review = ReviewStatus{"LAPSED", last.ID, last.Reason}
	}
}

// blockers lists what stands between the run and completion.
func (s *State) blockers(a *Assessment, evidence Evidence, protected []string) (found []*refusal.Refusal) {
	switch a.State {
	case Complete:
		return nil
	case Blocked, Cancelled:
		return append(found, s.Obstacle())
	}
	accepted := a.Review.State == "ACCEPTED"
	// Finished work needs only a review, whatever stopped further checks.
	finished := a.Ready && s.Attempt == nil && (accepted || s.Pause == nil && s.Compaction == "" || s.Pause != nil && s.Pause.Cause != ByRejection)
	if obstacle := s.Obstacle(); obstacle != nil && a.State != Ready && !finished {
		found = append(found, obstacle)
	}
	if len(protected) > 0 {
		found = append(found, protectedChanged(protected))
	}
	if spent := s.spent(!evidence.Counted); spent != nil && !a.Ready && s.Attempt == nil {
		found = append(found, spent)
	}
	found = append(found, s.gaps(evidence)...)
	if !accepted {
		found = append(found, s.reviewGap(a.Fingerprint))
	}
	return found
}

// NextStep is the one thing to do now, for the operator and for the model.
func (a *Assessment) NextStep() *refusal.Refusal {
	step := &refusal.Refusal{}
	switch {
	case a.State == Complete:
		return step.Do("Nothing is left. `c4o longrun export` writes the evidence.").Model("The run is complete. Tell the user.")
	case len(a.Details) == 0:
		return step.Do("Run `c4o longrun complete`.").Model("The work is accepted. Call longrun with action complete.")
	}
	return a.Details[0]
}
