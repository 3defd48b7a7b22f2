package server

import (
	"context"
	"fmt"
	"time"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
)

// verification is a request whose result no call has collected yet.
type verification struct {
	done     chan struct{}
	receipts []core.Receipt
	err      error
}

// result is a receipt cut down for a model.
type result struct {
	CheckID  string         `json:"checkId"`
	Status   core.Status    `json:"status"`
	Reason   string         `json:"reason,omitempty"`
	Mode     core.Mode      `json:"mode"`
	ExitCode int            `json:"exitCode"`
	Class    contract.Class `json:"evidenceClass,omitempty"`
	Tests    *core.Tests    `json:"tests,omitempty"`
	Changed  []string       `json:"changed,omitempty"`
	Tail     string         `json:"tail,omitempty"`
}

type verified struct {
	Status core.Status `json:"status"`
	longrun.Summary
	Control *core.Control `json:"control,omitempty"`
	Results []result      `json:"results,omitempty"`
}

func (c *call) request() (longrun.Verification, error) {
	class, err := contract.ParseClass(c.EvidenceClass)
	request := longrun.Verification{Actor: c.actor(), CheckID: c.CheckID, Class: class, Fixture: c.Fixture, Patch: c.Patch}
	if err != nil {
		return request, invalid("%v", err)
	}
	if _, given := c.raw["command"]; given {
		return request, invalid("verification takes a checkId from the contract, never a command")
	}
	return request, request.InMode(c.Mode)
}

func (c *call) verify(ctx context.Context) (any, error) {
	request, err := c.request()
	if err != nil {
		return nil, err
	}
	key := digest.Value([]any{c.controller.Run.ID, request})
	pending := c.begin(ctx, key, request)
	if !c.await(ctx, pending) {
		summary, err := c.summary(ctx)
		summary.Next = fmt.Sprintf("The check is still running. Call longrun_verify again with the same arguments (checkId %q). Do not edit.", request.CheckID)
		return verified{Status: "RUNNING", Summary: summary}, err
	}
	c.mutex.Lock()
	if c.pending[key] == pending {
		delete(c.pending, key)
	}
	c.mutex.Unlock()
	if pending.err != nil {
		return nil, longrun.WithResults(pending.err, pending.receipts)
	}
	status, err := c.controller.Outcome(ctx)
	if err != nil {
		return nil, err
	}
	answer := verified{Status: longrun.Overall(pending.receipts, status), Summary: longrun.Summarize(status)}
	for _, receipt := range pending.receipts {
		if receipt.Status == core.Pass {
			receipt.Tail = ""
		}
		answer.Control = receipt.Control
		answer.Results = append(answer.Results, result{
			receipt.CheckID, longrun.Standing(receipt, status), receipt.Reason, receipt.Mode, receipt.ExitCode, receipt.Class, receipt.Tests, receipt.Changed, receipt.Tail,
		})
	}
	return answer, nil
}

// begin starts a verification, unless the same one is under way or has ended unseen on the source as it still is.
func (c *call) begin(ctx context.Context, key string, request longrun.Verification) *verification {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if pending := c.pending[key]; pending != nil && !c.outdated(ctx, pending) {
		return pending
	}
	pending := &verification{done: make(chan struct{})}
	if c.pending == nil {
		c.pending = map[string]*verification{}
	}
	c.pending[key] = pending
	go func() {
		defer close(pending.done)
		pending.receipts, pending.err = c.controller.Verify(context.WithoutCancel(ctx), request)
	}()
	return pending
}

func (c *call) outdated(ctx context.Context, pending *verification) bool {
	select {
	case <-pending.done:
	default:
		return false
	}
	status, err := c.controller.Status(ctx)
	if err != nil || len(pending.receipts) == 0 {
		return true
	}
	last := pending.receipts[len(pending.receipts)-1]
	return last.Status == core.Interrupted || last.FingerprintAfter != status.Fingerprint || last.Attempt != status.Usage.Attempts
}

func (c *call) await(ctx context.Context, pending *verification) (ended bool) {
	began := time.Now()
	limit, ticker := time.NewTimer(c.Patience), time.NewTicker(c.Patience/9)
	defer limit.Stop()
	defer ticker.Stop()
	for {
		select {
		case <-pending.done:
			return true
		case <-ctx.Done():
			return false
		case <-limit.C:
			return false
		case <-ticker.C:
			if c.progress != nil {
				c.progress(time.Since(began))
			}
		}
	}
}
