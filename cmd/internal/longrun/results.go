package longrun

import (
	"fmt"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/refusal"
)

// Standing is a new receipt's status as it counts: a pass that is not trusted yet is FLAKY.
func Standing(receipt core.Receipt, status *core.Assessment) core.Status {
	if receipt.Flaky && status.Checks[receipt.CheckID].Status == core.Flaky {
		return core.Flaky
	}
	return receipt.Status
}

// Overall is the first result of a verification that is no pass. With no receipts, nothing was missing.
func Overall(receipts []core.Receipt, status *core.Assessment) core.Status {
	for _, receipt := range receipts {
		if standing := Standing(receipt, status); standing != core.Pass {
			return standing
		}
	}
	return core.Pass
}

// WithResults adds to a refusal the output of the check that ran just before it.
func WithResults(err error, receipts []core.Receipt) error {
	if len(receipts) == 0 || receipts[len(receipts)-1].Status == core.Pass {
		return err
	}
	refused, last := *refusal.From(err), receipts[len(receipts)-1]
	refused.Message += fmt.Sprintf("\nCheck %s ended with %s:\n%s", last.CheckID, last.Status, last.Tail)
	return &refused
}
