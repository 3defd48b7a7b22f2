package core

import (
	"cmp"
	"slices"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/refusal"
)

// AllChecks asks for every check that lacks a pass.
const AllChecks = "*"

// The states of a criterion.
const (
	Satisfied        = "SATISFIED"
	Unverified       = "UNVERIFIED"
	Failed           = "FAILED"
	StaleCriterion   = "STALE"
	BlockedCriterion = "BLOCKED"
)

// standing is a check's status on the source that the evidence belongs to.
func (s *State) standing(evidence Evidence, checkID string) Status {
	if result, ok := evidence.Results[checkID]; ok {
		return result.Standing()
	}
	if s.Histories[checkID].Last != nil {
		return Stale
	}
	return NotRun
}

func (s *State) criterionState(evidence Evidence, criterion contract.Criterion) (state, reason string) {
	if len(criterion.Checks) == 0 {
		return Unverified, "NO_CHECK"
	}
	worstFirst := []string{Failed, BlockedCriterion, Unverified, StaleCriterion, Satisfied}
	state = Satisfied
	for _, id := range criterion.Checks {
		if own, why := s.proof(evidence, id, criterion.Class); slices.Index(worstFirst, own) < slices.Index(worstFirst, state) {
			state, reason = own, why
		}
	}
	return state, reason
}

// proof is what one check gives to a criterion that needs a class.
func (s *State) proof(evidence Evidence, checkID string, needed contract.Class) (state, reason string) {
	classes := evidence.Results[checkID].Classes
	switch status := s.standing(evidence, checkID); {
	case status == Fail || status == Timeout:
		return Failed, ""
	case status == Stale:
		return StaleCriterion, ""
	case status == NotRun:
		return Unverified, ""
	case status != Pass:
		return Unverified, string(status)
	case needed == "" || slices.Contains(classes, needed):
		return Satisfied, ""
	case len(classes) == 0:
		return BlockedCriterion, "UNKNOWN_CLASS"
	default:
		return BlockedCriterion, "CLASS_MISMATCH"
	}
}

func (s *State) loss(evidence Evidence) (loss float64) {
	for _, criterion := range s.Contract.Criteria {
		if state, _ := s.criterionState(evidence, criterion); criterion.Required && state != Satisfied {
			loss += criterion.Weight
		}
	}
	return loss
}

func (s *State) allPass(evidence Evidence) bool {
	for id := range s.Contract.Checks {
		if s.standing(evidence, id) != Pass {
			return false
		}
	}
	return true
}

// Missing lists the checks that another run could help on this source, cheapest first.
func (s *State) Missing(fingerprint string) []string { return s.missing(s.Ledger.Get(fingerprint)) }

func (s *State) missing(evidence Evidence) []string {
	ids := slices.DeleteFunc(s.Contract.CheckIDs(), func(id string) bool {
		state, _ := s.proof(evidence, id, s.Contract.DerivedClass(id))
		return state == Satisfied
	})
	cost := func(id string) int64 {
		if last := s.Histories[id].Last; last != nil && last.Status != Interrupted {
			return last.DurationMs
		}
		return s.Contract.Checks[id].TimeoutMs
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(cost(a), cost(b)) })
	return ids
}

func controlled(evidence Evidence, criterion contract.Criterion) bool {
	return slices.ContainsFunc(criterion.Checks, func(id string) bool { return evidence.Controls[id] })
}

// gaps lists what keeps the declared checks from being ready.
func (s *State) gaps(evidence Evidence) (gaps []*refusal.Refusal) {
	var gates, unproven, others []string
	covered := map[string]bool{}
	for _, criterion := range s.Contract.Criteria {
		if state, reason := s.criterionState(evidence, criterion); criterion.Required && state != Satisfied {
			unproven = append(unproven, criterion.ID+" is "+cmp.Or(reason, state))
			for _, id := range criterion.Checks {
				covered[id] = true
			}
		}
	}
	for _, id := range s.Contract.CheckIDs() {
		switch status := s.standing(evidence, id); {
		case s.Contract.Checks[id].Gate && (status == Fail || status == Timeout):
			gates = append(gates, id)
		case status != Pass && !covered[id]:
			others = append(others, id+" is "+string(status))
		}
	}
	if gates != nil {
		gaps = append(gaps, s.stepFor(evidence, gates[0], refusal.New("gate_failed", "a gate check fails: %s", List(gates))))
	}
	if unproven != nil {
		gaps = append(gaps, s.nextCheck(evidence, refusal.New("required_unverified", "required criteria lack current proof: %s", List(unproven))))
	}
	if others != nil {
		gaps = append(gaps, s.nextCheck(evidence, refusal.New("checks_not_passing", "every declared check must pass: %s", List(others))))
	}
	for _, criterion := range s.Contract.Criteria {
		if id := criterion.Checks; criterion.Control && !controlled(evidence, criterion) {
			return append(gaps, refusal.New("control_required", "criterion %q needs a negative control on the current source", criterion.ID).
				Do("Run `c4o longrun verify --check %s --patch FILE` with a patch that plants a defect.", contract.CommandLine(id[:1])).
				Model("Call longrun_verify with checkId %q, mode negative, and a patch that plants a defect.", id[0]))
		}
	}
	return gaps
}

// nextCheck points a gap at a failing check if there is one, else at the cheapest that is missing.
func (s *State) nextCheck(evidence Evidence, gap *refusal.Refusal) *refusal.Refusal {
	missing := s.missing(evidence)
	if i := slices.IndexFunc(missing, func(id string) bool { return evidence.Results[id].Failed }); i >= 0 {
		return s.stepFor(evidence, missing[i], gap)
	}
	if len(missing) > 0 {
		return s.stepFor(evidence, missing[0], gap)
	}
	for _, criterion := range s.Contract.Criteria {
		for _, id := range criterion.Checks {
			if state, _ := s.proof(evidence, id, criterion.Class); state == BlockedCriterion && criterion.Required {
				return gap.Do("Run `c4o longrun verify --check %s --evidence-class %s`, if the check is of that class.", contract.CommandLine([]string{id}), criterion.Class).
					Model("Call longrun_verify with checkId %q and evidenceClass %q, if the check is of that class.", id, criterion.Class)
			}
		}
	}
	return gap
}

func (s *State) stepFor(evidence Evidence, checkID string, gap *refusal.Refusal) *refusal.Refusal {
	result, word := evidence.Results[checkID], contract.CommandLine([]string{checkID})
	var first string
	switch status := s.standing(evidence, checkID); {
	case status == Fail || status == Timeout:
		first = "Fix what makes it fail."
	case status == Flaky:
		first = "It passed after failing on the same source, so it needs a fix or three passes in a row."
	case result.Reason == SourceChanged:
		first = "The source changed while it ran: stop that, or have git ignore what it writes."
	case status == Invalid:
		first = "Its result was invalid (" + result.Reason + "): fix that."
	default:
		return gap.Do("Run `c4o longrun verify --check %s`.", word).Model("When the work is in place, call longrun_verify with checkId %q.", checkID)
	}
	return gap.Do("Check %s: %s Then run `c4o longrun verify --check %s`.", word, first, word).
		Model("Check %q: %s Then call longrun_verify with checkId %q.", checkID, first, checkID)
}
