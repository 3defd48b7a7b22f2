package audit

import (
	"fmt"
	"slices"
)

// unknownAttempt stands after a repair, which may have dropped numbered attempts.
const unknownAttempt = -1

func (h *history) launched(e entry, l launch) {
	if h.open != nil {
		h.report.find(ReceiptMismatch, e.line, "attempt %d has no receipt", h.open.Attempt)
	}
	if h.attempt != unknownAttempt && l.Attempt != h.attempt+1 {
		h.report.find(ReceiptMismatch, e.line, "attempt %d comes where attempt %d should", l.Attempt, h.attempt+1)
	}
	h.open, h.attempt = &openAttempt{l, e.At}, l.Attempt
	h.checkDeclared(e, l)
	if l.Mode == modeNormal && !l.ClassAsserted && l.EvidenceClass != h.derivedClass(l.CheckID) {
		h.report.find(MarkRemoved, e.line, "%s has the class %q, which the contract does not give it, and is not marked as asserted", l.CheckID, l.EvidenceClass)
	}
	if exceeded := h.allowance.admit(l, e.At); exceeded != "" {
		h.report.find(OverLimit, e.line, "%s was started %s", l.CheckID, exceeded)
	}
}

func (h *history) checkDeclared(e entry, l launch) {
	declared, known := h.contract.CheckCatalogue[l.CheckID]
	switch {
	case !known:
		h.report.find(CommandSwapped, e.line, "the contract has no check %q", l.CheckID)
	case !slices.Equal(l.Command, declared.Command):
		h.report.find(CommandSwapped, e.line, "%s ran %q, but the contract says %q", l.CheckID, l.Command, declared.Command)
	case l.TimeoutMs > declared.TimeoutMs:
		h.report.find(OverLimit, e.line, "%s was given %d ms, but the contract allows %d", l.CheckID, l.TimeoutMs, declared.TimeoutMs)
	}
	if l.ContractHash != h.start.ContractHash {
		h.report.find(WrongContractHash, e.line, "%s ran under contract %s, but the run's is %s", l.CheckID, short(l.ContractHash), short(h.start.ContractHash))
	}
}

func (h *history) finished(e entry, r receipt) {
	r.line = e.line
	h.checkDeclared(e, r.launch)
	h.checkAgainstLaunch(e, r)
	if fault := h.passFault(r); fault != "" {
		h.report.find(UnearnedPass, e.line, "%s is recorded as PASS, but %s", r.CheckID, fault)
	}
	if fault := controlFault(r); fault != "" {
		h.report.find(UnearnedControl, e.line, "the control on %s is recorded as a detection, but %s", r.CheckID, fault)
	}
	about := subject{r.CheckID, r.Fingerprint, r.Mode}
	if r.Mode == modeNormal && r.Status == statusPass && !r.Flaky && slices.ContainsFunc(h.evidence[about], receipt.failed) {
		h.report.find(MarkRemoved, e.line, "%s passed after failing on the same source, and is not marked as flaky", r.CheckID)
	}
	h.allowance.checkTime -= milliseconds(r.DurationMs)
	h.open, h.evidenceHead = nil, e.Hash
	h.receipts, h.evidence[about] = append(h.receipts, r), append(h.evidence[about], r)
}

func (h *history) checkAgainstLaunch(e entry, r receipt) {
	l := h.open
	switch {
	case l == nil || l.Attempt != r.Attempt:
		h.report.find(ReceiptMismatch, e.line, "attempt %d has a receipt but was never started", r.Attempt)
	case l.CheckID != r.CheckID || l.Mode != r.Mode || l.EvidenceClass != r.EvidenceClass || l.ClassAsserted != r.ClassAsserted:
		h.report.find(ReceiptMismatch, e.line, "the receipt names another check, mode or class than attempt %d was started with", r.Attempt)
	case l.Fingerprint != r.Fingerprint:
		h.report.find(StaleEvidence, e.line, "%s ran on source %s, but its receipt claims %s", r.CheckID, short(l.Fingerprint), short(r.Fingerprint))
	case r.DurationMs < 0 || (!l.at.IsZero() && milliseconds(r.DurationMs) > e.At.Sub(l.at)+driftSlack):
		h.report.find(Backdated, e.line, "%s took %s, but its receipt is dated %s after its start", r.CheckID, milliseconds(r.DurationMs), e.At.Sub(l.at))
	}
}

func (h *history) passFault(r receipt) string {
	declared := h.contract.CheckCatalogue[r.CheckID]
	switch {
	case r.Status != statusPass:
		return ""
	case r.ExitCode != 0:
		return fmt.Sprintf("it exited with %d", r.ExitCode)
	case r.Termination != "exit":
		return fmt.Sprintf("it ended by %q", r.Termination)
	case r.FingerprintAfter != r.Fingerprint:
		return "the source changed while it ran"
	case declared.Report != nil:
		return r.Tests.fault(declared.MinTests)
	}
	return ""
}

// fault says why a report does not allow a pass.
func (t *testCounts) fault(minTests int) string {
	switch {
	case t == nil:
		return "its test report is missing or incomplete"
	case t.Failed > 0:
		return fmt.Sprintf("%d of its tests failed", t.Failed)
	case t.Total-t.Skipped < minTests:
		return fmt.Sprintf("it ran %d tests where %d are required", t.Total-t.Skipped, minTests)
	}
	return ""
}

func controlFault(r receipt) string {
	switch {
	case r.Control == nil || !r.Control.OK:
		return ""
	case r.Mode != modeNegative || !r.Control.Valid:
		return "it is not a valid control"
	case r.Status != statusFail:
		return "the check's result was " + r.Status
	case r.Control.MutatedProduction || r.FingerprintAfter != r.Fingerprint:
		return "it changed the project"
	}
	return ""
}
