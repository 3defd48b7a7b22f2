// Package audit checks a run's record against a checkout.
//
// It is a second implementation, written from docs/longrun-format.md alone. It
// repeats the hashing, the fingerprint and the rules of evidence on purpose and
// must not import them: a fault in shared code would pass both sides unseen.
package audit

import (
	"context"
	"fmt"
	"io/fs"
	"time"
)

// The codes of findings.
const (
	JournalDamaged    = "JOURNAL_DAMAGED"
	BundleMismatch    = "BUNDLE_MISMATCH"
	LogMismatch       = "LOG_MISMATCH"
	WrongContractHash = "WRONG_CONTRACT_HASH"
	CommandSwapped    = "COMMAND_SWAPPED"
	ReceiptMismatch   = "RECEIPT_MISMATCH"
	UnearnedPass      = "UNEARNED_PASS"
	UnearnedControl   = "UNEARNED_CONTROL"
	MarkRemoved       = "MARK_REMOVED"
	Backdated         = "BACKDATED"
	OverLimit         = "OVER_LIMIT"
	WrongBasis        = "WRONG_BASIS"
	UnearnedComplete  = "UNEARNED_COMPLETION"
	StaleEvidence     = "STALE_EVIDENCE"
	ProtectedChanged  = "PROTECTED_CHANGED"
	NotComplete       = "NOT_COMPLETE"
	RerunFailed       = "RERUN_FAILED"
)

// Outcomes of a run, as far as the auditor tells them apart.
const (
	Open      = "OPEN"
	Complete  = "COMPLETE"
	Cancelled = "CANCELLED"
)

// Options says what to hold a record against.
type Options struct {
	Checkout        string // the root of the source
	RunID           string // if set, the run that the record must be of
	ContractHash    string // if set, the contract that the caller agreed to
	RequireComplete bool
	Rerun           bool
	// Starting, if set, is told of each command before a rerun starts it.
	Starting func(checkID string, command []string)
}

// Finding is one way in which the record is not to be believed.
type Finding struct {
	Code    string `json:"code"`
	Entry   int    `json:"entry,omitempty"` // the journal's line
	Message string `json:"message"`
}

// Check is what the record proves about one check on the checkout.
type Check struct {
	ID      string   `json:"id"`
	Command []string `json:"command"`
	Status  string   `json:"status"` // a receipt's, or FLAKY, STALE or NOT_RUN
	Rerun   *Rerun   `json:"rerun,omitempty"`
}

// Report is the result of an audit.
type Report struct {
	OK           bool      `json:"ok"`
	RunID        string    `json:"runId"`
	Outcome      string    `json:"outcome"`
	ContractHash string    `json:"contractHash"`
	Fingerprint  string    `json:"fingerprint"` // of the checkout
	Entries      int       `json:"entries"`
	Checks       []Check   `json:"checks"`
	Findings     []Finding `json:"findings"`
	Notes        []string  `json:"notes"`
}

func (r *Report) find(code string, entry int, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{code, entry, fmt.Sprintf(format, args...)})
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Run audits a record, which is a bundle or a run's own folder. An error means
// that the audit could not be made; a record that is wrong gives findings.
func Run(ctx context.Context, record fs.FS, options Options) (*Report, error) {
	report := &Report{Outcome: Open, Checks: []Check{}, Findings: []Finding{}, Notes: []string{}}
	entries, err := readJournal(record, report)
	if err != nil {
		return nil, err
	}
	run := replay(entries, time.Now(), report)
	if run == nil {
		return report, nil
	}
	if options.RunID != "" && options.RunID != report.RunID {
		report.find(BundleMismatch, 1, "this is the record of %s, not of %s", report.RunID, options.RunID)
	}
	if options.ContractHash != "" && options.ContractHash != report.ContractHash {
		report.find(WrongContractHash, 1, "the run's contract has the hash %s, not the expected %s", report.ContractHash, options.ContractHash)
	}
	atStart := run.checkFiles(record)
	believable := len(report.Findings) == 0
	checkout, err := run.scan(ctx, options.Checkout)
	if err != nil {
		return nil, err
	}
	run.checkCheckout(atStart, checkout)
	if options.RequireComplete && report.Outcome != Complete {
		report.find(NotComplete, 0, "the run is %s", report.Outcome)
	}
	switch {
	case options.Rerun && believable:
		if err := run.rerun(ctx, options, checkout); err != nil {
			return nil, err
		}
	case options.Rerun:
		report.note("Nothing was run again: commands are taken only from a record that passes the audit.")
	}
	report.OK = len(report.Findings) == 0
	return report, nil
}
