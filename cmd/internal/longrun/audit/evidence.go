package audit

import (
	"fmt"
	"slices"
)

// passesAfterFailure is how many passes in a row outweigh a failure on the same source.
const passesAfterFailure = 3

// subject is what a receipt is about.
type subject struct{ checkID, fingerprint, mode string }

func (h *history) status(checkID, fingerprint string) string {
	receipts := h.evidence[subject{checkID, fingerprint, modeNormal}]
	if len(receipts) == 0 {
		for about := range h.evidence {
			if about.checkID == checkID && about.mode == modeNormal {
				return statusStale
			}
		}
		return statusNotRun
	}
	newest := receipts[len(receipts)-1]
	if newest.Status == statusPass && slices.ContainsFunc(receipts, receipt.failed) && len(closingPasses(receipts)) < passesAfterFailure {
		return statusFlaky
	}
	return newest.Status
}

func closingPasses(receipts []receipt) []receipt {
	first := len(receipts)
	for first > 0 && receipts[first-1].Status == statusPass {
		first--
	}
	return receipts[first:]
}

// derivedClass is the one class that the criteria give a check, or "".
func (h *history) derivedClass(checkID string) (class string) {
	for _, c := range h.contract.Criteria {
		if c.EvidenceClass == "" || !slices.Contains(c.Checks, checkID) {
			continue
		}
		if class != "" && class != c.EvidenceClass {
			return ""
		}
		class = c.EvidenceClass
	}
	return class
}

// criterionGaps lists what the criteria demand beyond passing checks, and lack.
func (h *history) criterionGaps(fingerprint string) (gaps []string) {
	for _, c := range h.contract.Criteria {
		if c.Required && len(c.Checks) == 0 {
			gaps = append(gaps, fmt.Sprintf("no check stands for %s", c.ID))
		}
		controlled := false
		for _, id := range c.Checks {
			passes := closingPasses(h.evidence[subject{id, fingerprint, modeNormal}])
			hasClass := slices.ContainsFunc(passes, func(r receipt) bool { return r.EvidenceClass == c.EvidenceClass })
			if c.Required && c.EvidenceClass != "" && len(passes) > 0 && !hasClass {
				gaps = append(gaps, fmt.Sprintf("%s needs %s evidence from %s", c.ID, c.EvidenceClass, id))
			}
			if controls := h.evidence[subject{id, fingerprint, modeNegative}]; len(controls) > 0 {
				newest := controls[len(controls)-1].Control
				controlled = controlled || (newest != nil && newest.OK)
			}
		}
		if c.Control && !controlled {
			gaps = append(gaps, fmt.Sprintf("%s has no negative control on this source", c.ID))
		}
	}
	return gaps
}
