package audit

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

const (
	// futureSlack allows for the auditor's clock being another machine's.
	futureSlack = 5 * time.Minute
	// driftSlack allows for a duration and two dates coming from different clocks.
	driftSlack = 2 * time.Second
)

// history is what the entries so far establish.
type history struct {
	report   *Report
	start    started
	contract contract

	last         entry
	open         *openAttempt
	attempt      int
	receipts     []receipt
	evidence     map[subject][]receipt
	evidenceHead string
	grants       []string
	review       *review
	completion   *completion
	memory       map[string]bool
	allowance    allowance
}

type openAttempt struct {
	launch
	at time.Time
}

// replay judges each entry by those before it. It returns nil if no run starts in them.
func replay(entries []entry, now time.Time, report *Report) *history {
	if len(entries) == 0 || entries[0].Type != "started" {
		report.find(JournalDamaged, 1, "the journal does not begin with the start of a run")
		return nil
	}
	h := &history{report: report, last: entries[0], evidence: map[subject][]receipt{}, memory: map[string]bool{}}
	if err := h.begin(entries[0]); err != nil {
		report.find(JournalDamaged, 1, "its data cannot be read: %v", err)
		return nil
	}
	for _, next := range entries[1:] {
		h.checkOrder(next)
		if err := h.apply(next); err != nil {
			report.find(JournalDamaged, next.line, "its data cannot be read: %v", err)
		}
		h.last = next
	}
	if h.last.At.After(now.Add(futureSlack)) {
		report.find(Backdated, h.last.line, "it is dated %s, which is in the future", h.last.At.Format(time.RFC3339))
	}
	return h
}

func (h *history) begin(first entry) error {
	var limits budgets
	if err := json.Unmarshal(first.Data, &h.start); err != nil {
		return err
	}
	if err := json.Unmarshal(h.start.Contract, &h.contract); err != nil {
		return err
	}
	if err := json.Unmarshal(h.contract.Budgets, &limits); err != nil {
		return err
	}
	h.report.RunID, h.report.ContractHash = h.start.RunID, canonicalHash(h.start.Contract)
	if h.report.ContractHash != h.start.ContractHash {
		h.report.find(WrongContractHash, first.line, "the contract has the hash %s, but the run was started with %s",
			short(h.report.ContractHash), short(h.start.ContractHash))
	}
	h.remember(h.start.Memory)
	h.allowance = newAllowance(limits, first.At, h.start.Fingerprint)
	return nil
}

func (h *history) checkOrder(next entry) {
	if next.At.Before(h.last.At) && next.Type != "clock_stepped" {
		h.report.find(Backdated, next.line, "it is dated %s before the entry that it follows", h.last.At.Sub(next.At))
	}
	if h.report.Outcome != Open && !slices.Contains([]string{"finished", "clock_stepped", "noted", "rebound"}, next.Type) {
		h.report.find(JournalDamaged, next.line, "%q follows the end of the run", next.Type)
	}
}

func (h *history) apply(next entry) error {
	switch next.Type {
	case "launched":
		return handle(next, h.launched)
	case "finished":
		return handle(next, h.finished)
	case "reviewed":
		return handle(next, h.reviewed)
	case "completed":
		return handle(next, h.completed)
	case "clock_stepped":
		return handle(next, h.clockStepped)
	case "granted":
		h.grants = append(h.grants, next.Hash)
		return handle(next, func(_ entry, g grant) { h.allowance.add(g) })
	case "memory_written":
		return handle(next, func(_ entry, data struct{ Blocks []string }) { h.remember(data.Blocks) })
	case "repaired":
		h.repaired(next)
	case "cancelled":
		h.report.Outcome = Cancelled
	case "paused", "resumed", "briefed", "checkpointed", "compacting", "compacted", "continued", "expired", "noted", "rebound":
	default:
		h.report.find(JournalDamaged, next.line, "an entry of type %q cannot stand here", next.Type)
	}
	return nil
}

func handle[T any](next entry, judge func(entry, T)) error {
	var data T
	err := json.Unmarshal(next.Data, &data)
	if err == nil {
		judge(next, data)
	}
	return err
}

func (h *history) remember(blocks []string) {
	for _, block := range blocks {
		h.memory[block] = true
	}
}

// clockStepped must account for all the time that it takes back, or it would be a way to backdate.
func (h *history) clockStepped(e entry, step struct{ BackMs int64 }) {
	back := milliseconds(step.BackMs)
	if taken := h.last.At.Sub(e.At); back < 0 || taken > back+driftSlack {
		h.report.find(Backdated, e.line, "the clock goes back by %s, but a step of %s is recorded", taken, back)
	}
	h.allowance.deadline = h.allowance.deadline.Add(-back)
	if h.open != nil {
		h.open.at = time.Time{} // its two dates no longer bound its duration
	}
	h.report.note("The clock went back by %s at entry %d.", back, e.line)
}

func (h *history) repaired(e entry) {
	clear(h.evidence)
	h.open, h.review, h.evidenceHead, h.attempt = nil, nil, e.Hash, unknownAttempt
	h.report.note("The operator repaired a damaged journal at entry %d. No receipt before it counts.", e.line)
}

func (h *history) basis(fingerprint string) string {
	basis := map[string]any{
		"runId":        h.start.RunID,
		"contractHash": h.start.ContractHash,
		"fingerprint":  fingerprint,
		"limits":       h.contract.Budgets,
		"evidenceHead": h.evidenceHead,
	}
	if len(h.grants) > 0 {
		basis["grants"] = h.grants
	}
	return canonicalHash(basis)
}

func (h *history) reviewed(e entry, r review) {
	if r.Basis != h.basis(r.Fingerprint) {
		h.report.find(WrongBasis, e.line, "review %q was given for another contract, source, budget or evidence than the journal holds", r.ReviewID)
	}
	h.review = &r
}

func (h *history) completed(e entry, c completion) {
	h.report.Outcome, h.completion = Complete, &c
	for _, id := range h.checkIDs() {
		switch status := h.status(id, c.Fingerprint); status {
		case statusPass:
		case statusStale:
			h.report.find(StaleEvidence, e.line, "the run was completed although %s has run only on other source", id)
		default:
			h.report.find(UnearnedComplete, e.line, "the run was completed while %s was %s", id, status)
		}
	}
	for _, gap := range h.criterionGaps(c.Fingerprint) {
		h.report.find(UnearnedComplete, e.line, "the run was completed although %s", gap)
	}
	if h.open != nil {
		h.report.find(UnearnedComplete, e.line, "the run was completed while %s was running", h.open.CheckID)
	}
	basis := h.basis(c.Fingerprint)
	if h.review == nil || h.review.Verdict != "accept" || h.review.Basis != basis || h.review.ReviewID != c.ReviewID || c.Basis != basis {
		h.report.find(UnearnedComplete, e.line, "the run was completed with no standing acceptance of this source and evidence")
	}
}

func (h *history) checkIDs() []string { return slices.Sorted(maps.Keys(h.contract.CheckCatalogue)) }
