package core

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/digest"
)

// Evidence is what the receipts on one fingerprint add up to.
type Evidence struct {
	Counted  bool              `json:"counted,omitempty"` // paid for as a candidate, or the starting source
	Results  map[string]Result `json:"results,omitempty"`
	Controls map[string]bool   `json:"controls,omitempty"` // whether each check's newest control was ok
}

// Result is one check on one fingerprint.
type Result struct {
	Status  Status           `json:"status"` // of the newest receipt
	Reason  string           `json:"reason,omitempty"`
	Attempt int              `json:"attempt"`
	Failed  bool             `json:"failed,omitempty"`
	Passes  int              `json:"passes,omitempty"` // in a row
	Classes []contract.Class `json:"classes,omitempty"`
	Tests   *Tests           `json:"tests,omitempty"`
}

// PassesToTrust is how many passes in a row outweigh a failure on the same source.
const PassesToTrust = 3

// Standing is the status that counts: Flaky for a pass that is not trusted yet.
func (r Result) Standing() Status {
	if r.Status == Pass && r.Failed && r.Passes < PassesToTrust {
		return Flaky
	}
	return r.Status
}

// Ledger maps fingerprints to evidence. It stays encoded, a line for each, so that
// asking about one fingerprint costs the same however long the run has been.
type Ledger struct {
	stored  []byte
	changed map[string]Evidence
}

// LedgerFrom takes what Encode returned.
func LedgerFrom(encoded []byte) Ledger { return Ledger{stored: encoded} }

// Get returns the evidence on a fingerprint.
func (l *Ledger) Get(fingerprint string) Evidence {
	evidence, ok := l.changed[fingerprint]
	if ok {
		return evidence
	}
	if _, rest, found := bytes.Cut(l.stored, []byte("\n"+fingerprint+" ")); found {
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		if json.Unmarshal(line, &evidence) != nil {
			return Evidence{}
		}
	}
	return evidence
}

func (l *Ledger) update(fingerprint string, change func(*Evidence)) {
	evidence := l.Get(fingerprint)
	change(&evidence)
	put(&l.changed, fingerprint, evidence)
}

// Encode writes the ledger, sorted by fingerprint.
func (l *Ledger) Encode() []byte {
	if len(l.changed) == 0 {
		return l.stored
	}
	var lines [][]byte
	for line := range bytes.SplitSeq(l.stored, []byte("\n")) {
		fingerprint, _, _ := bytes.Cut(line, []byte(" "))
		if _, replaced := l.changed[string(fingerprint)]; !replaced && len(line) > 0 {
			lines = append(lines, line)
		}
	}
	for fingerprint := range maps.Keys(l.changed) {
		lines = append(lines, append([]byte(fingerprint+" "), digest.Compact(l.changed[fingerprint])...))
	}
	slices.SortFunc(lines, bytes.Compare)
	return append([]byte("\n"), bytes.Join(lines, []byte("\n"))...)
}

// forget drops every result, and remembers which fingerprints were paid for.
func (l *Ledger) forget() {
	for line := range bytes.SplitSeq(l.Encode(), []byte("\n")) {
		if fingerprint, _, ok := bytes.Cut(line, []byte(" ")); ok {
			l.update(string(fingerprint), func(e *Evidence) { *e = Evidence{Counted: e.Counted} })
		}
	}
}

func put[V any](into *map[string]V, key string, value V) {
	if *into == nil {
		*into = map[string]V{}
	}
	(*into)[key] = value
}
