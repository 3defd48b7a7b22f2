package core

import (
	"strings"

	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/refusal"
)

// The verdicts.
const (
	Accept = "accept"
	Reject = "reject"
)

// Reviewed binds a person's verdict to a basis.
type Reviewed struct {
	ID           string   `json:"reviewId"`
	Verdict      string   `json:"verdict"`
	Basis        string   `json:"basis"`
	Fingerprint  string   `json:"fingerprint"`
	Reason       string   `json:"reason"`
	Acknowledged []string `json:"acknowledgedInputs,omitempty"`
}

func (*Reviewed) Type() string { return "reviewed" }
func (e *Reviewed) apply(s *State) {
	s.Reviews = append(s.Reviews, *e)
	if e.Verdict == Reject {
		s.Pause = &Pause{Cause: ByRejection, Reason: e.Reason}
	}
	s.Revision++
}

// Basis covers everything that a verdict or a grant rests on. State, revision and time are left out, so a pause keeps an acceptance.
func (s *State) Basis(fingerprint string) string {
	basis := map[string]any{
		"runId": s.RunID, "contractHash": s.ContractHash, "fingerprint": fingerprint,
		"limits": s.Contract.Budgets, "evidenceHead": s.EvidenceHead,
	}
	var grants []string
	for _, grant := range s.Grants {
		grants = append(grants, grant.Entry)
	}
	if grants != nil {
		basis["grants"] = grants
	}
	return digest.Value(basis)
}

// Accepted reports whether an acceptance stands for this source.
func (s *State) Accepted(fingerprint string) bool {
	last := s.LastReview()
	return last != nil && last.Verdict == Accept && last.Basis == s.Basis(fingerprint)
}

// Review decides on a verdict. It returns no event for an identical repeat.
// changedInputs are the checks' inputs that differ from the start.
func (s *State) Review(review Reviewed, changedInputs []string, acknowledged bool) ([]Event, error) {
	for _, earlier := range s.Reviews {
		if earlier.ID != review.ID || s.Fault != nil {
			continue
		}
		if earlier.Verdict == review.Verdict && earlier.Basis == review.Basis && earlier.Reason == review.Reason {
			return nil, nil
		}
		return nil, refusal.New("REVIEW_ID_CONFLICT", "review %q was already recorded with other content", review.ID).Do("Use a new --review-id.")
	}
	if err := s.Open(); err != nil {
		return nil, err
	}
	switch {
	case review.Verdict != Accept && review.Verdict != Reject || review.ID == "" || strings.TrimSpace(review.Reason) == "":
		return nil, refusal.New("INVALID_REVIEW", "a review needs the verdict accept or reject, an id and a reason").Do("Give all three; the reason cannot be empty.")
	case review.Basis != s.Basis(review.Fingerprint):
		return nil, refusal.New("REVIEW_BASIS_CHANGED", "the source, the evidence or the limits are not those that were reviewed").Do("Read `c4o longrun review` again.")
	case review.Verdict == Reject:
		return []Event{&review}, nil
	}
	if err := s.proven(review.Fingerprint); err != nil {
		return nil, err
	}
	if len(changedInputs) > 0 && !acknowledged {
		return nil, refusal.New("INPUTS_NOT_ACKNOWLEDGED", "files that decide what the checks test have changed: %s", List(changedInputs)).
			Do("Read their diff in `c4o longrun review`, then add --acknowledge-inputs.")
	}
	review.Acknowledged = changedInputs
	return []Event{&review}, nil
}

// proven refuses a source on which the declared checks are not ready.
func (s *State) proven(fingerprint string) error {
	if s.Attempt != nil {
		return s.checkRunning()
	}
	gaps := s.gaps(s.Ledger.Get(fingerprint))
	if len(gaps) == 0 {
		return nil
	}
	first := gaps[0]
	return refusal.New("CHECKS_NOT_READY", "%s (%s)", first.Message, first.Code).Do("%s", first.Next).Model("%s", first.ModelNext)
}

// Complete decides on finishing. Limits gate new checks only, so a paused or expired run may complete.
func (s *State) Complete(actor Actor, fingerprint string) ([]Event, error) {
	if err := s.Allows(actor); err != nil {
		return nil, err
	}
	if actor.Role == Model && s.Pause == nil && s.Compaction != "" {
		return nil, s.Obstacle()
	}
	if err := s.proven(fingerprint); err != nil {
		return nil, err
	}
	if !s.Accepted(fingerprint) {
		missing := s.reviewGap(fingerprint)
		missing.Code = strings.ToUpper(missing.Code)
		missing.Message += " (" + ReviewRequired + ")"
		return nil, missing
	}
	return []Event{&Completed{By: actor.Role, Basis: s.Basis(fingerprint), Fingerprint: fingerprint, ReviewID: s.LastReview().ID}}, nil
}

// ReviewRequired is the blocker of a run with no standing acceptance.
const ReviewRequired = "completion_review_required"

func (s *State) reviewGap(fingerprint string) *refusal.Refusal {
	switch last := s.LastReview(); {
	case last == nil:
		return refusal.New(ReviewRequired, "nobody has accepted this evidence").Do("Run `c4o longrun review`.")
	case last.Verdict == Accept:
		return refusal.New(ReviewRequired, "the acceptance lapsed when the source, the evidence or the limits moved").Do("Run `c4o longrun review` again.")
	case last.Fingerprint == fingerprint:
		return refusal.New(ReviewRequired, "this source was rejected: %s", strings.TrimSpace(last.Reason)).
			Do("Have that fixed, then run `c4o longrun review` again.").Model("Fix what the rejection names, then verify again.")
	default:
		return refusal.New(ReviewRequired, "nobody has accepted the work done since the rejection").Do("Run `c4o longrun review` again.")
	}
}
