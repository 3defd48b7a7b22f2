package audit

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// checkFiles holds the files beside the journal against it, and returns the
// starting source, or nil if its manifest is not to be believed.
func (h *history) checkFiles(record fs.FS) manifest {
	h.checkBundle(record)
	seen := map[string]bool{"": true}
	for _, r := range h.receipts {
		logs := []string{r.Log}
		if r.Control != nil {
			logs = append(logs, r.Control.Diff)
		}
		for _, log := range logs {
			if !seen[log] {
				h.checkNamedFile(record, "logs/"+log, log, LogMismatch, r.line)
			}
			seen[log] = true
		}
	}
	return parseManifest(h.checkNamedFile(record, "start.manifest", h.start.Fingerprint, BundleMismatch, 1))
}

// checkNamedFile returns a file's content if it has the hash that the journal gives it.
func (h *history) checkNamedFile(record fs.FS, name, hash, code string, line int) []byte {
	data, err := readFile(record, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		h.report.find(code, line, "%s is missing", name)
	case err != nil:
		h.report.find(code, line, "%s cannot be read: %v", name, err)
	case hashOf(data) != hash:
		h.report.find(code, line, "%s is not the file that the journal names", name)
	default:
		return data
	}
	return nil
}

func (h *history) checkBundle(record fs.FS) {
	if _, isBundle := record.(*Bundle); !isBundle {
		return
	}
	var cover struct{ RunID, Head, State string }
	data, err := readFile(record, "bundle.json")
	if err == nil {
		err = json.Unmarshal(data, &cover)
	}
	ended := cover.State == Complete || cover.State == Cancelled || h.report.Outcome != Open
	switch {
	case err != nil:
		h.report.find(BundleMismatch, 0, "bundle.json cannot be read: %v", err)
	case cover.RunID != h.start.RunID || cover.Head != h.last.Hash:
		h.report.find(BundleMismatch, 0, "the journal does not end where bundle.json says")
	case ended && cover.State != h.report.Outcome:
		h.report.find(BundleMismatch, 0, "bundle.json says %s, but by the journal the run is %s", cover.State, h.report.Outcome)
	}
	h.checkNamedFile(record, "contract.json", h.start.ContractHash, WrongContractHash, 0)
}

// checkCheckout says what the receipts prove about the source at hand.
func (h *history) checkCheckout(atStart, checkout manifest) {
	fingerprint := checkout.fingerprint()
	h.report.Fingerprint = fingerprint
	protected := slices.Clone(h.contract.Protected)
	var stale []string
	for _, id := range h.checkIDs() {
		declared, status := h.contract.CheckCatalogue[id], h.status(id, fingerprint)
		h.report.Checks = append(h.report.Checks, Check{ID: id, Command: declared.Command, Status: status})
		protected = append(protected, declared.Protected...)
		if status == statusStale {
			stale = append(stale, id)
		}
	}
	switch {
	case h.completion != nil && h.completion.Fingerprint != fingerprint:
		h.report.find(StaleEvidence, 0, "the run was completed on source %s, but this checkout is %s", short(h.completion.Fingerprint), short(fingerprint))
	case h.completion == nil && len(stale) > 0:
		h.report.find(StaleEvidence, 0, "the receipts of %s are for other source than this checkout", list(stale))
	}
	if atStart == nil {
		return
	}
	if changed := slices.DeleteFunc(atStart.differences(checkout), func(path string) bool { return !protected.cover(path) }); len(changed) > 0 {
		h.report.find(ProtectedChanged, 0, "protected files differ from the start: %s", list(changed))
	}
}

func list(names []string) string {
	const most = 10
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}
