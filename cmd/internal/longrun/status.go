package longrun

import (
	"context"
	"time"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/fingerprint"
	"c4o/cmd/internal/longrun/refusal"
)

// Status measures the run against the source as it is now.
func (c *Controller) Status(ctx context.Context) (*core.Assessment, error) {
	state, err := c.State()
	if err != nil {
		return nil, err
	}
	return c.assess(ctx, state)
}

// Outcome is Status after an action that has succeeded. A source that cannot be read is then a blocker, not a failure.
func (c *Controller) Outcome(ctx context.Context) (*core.Assessment, error) {
	state, err := c.State()
	if err != nil {
		return nil, err
	}
	return c.assessAnyway(ctx, state), nil
}

func (c *Controller) assessAnyway(ctx context.Context, state *core.State) *core.Assessment {
	status, err := c.assess(ctx, state)
	if err != nil {
		status = state.Assess("", nil)
		status.Block(0, refusal.From(err))
	}
	return status
}

func (c *Controller) assess(ctx context.Context, state *core.State) (*core.Assessment, error) {
	if state.Fault != nil {
		return state.Assess("", nil), nil
	}
	source, err := c.tree(state).Take(ctx)
	if err != nil {
		return nil, err
	}
	return c.assessOn(state, source)
}

func (c *Controller) assessOn(state *core.State, source *fingerprint.Manifest) (*core.Assessment, error) {
	protected, err := c.protectedChanges(state, source)
	if err != nil {
		return nil, err
	}
	return state.Assess(source.Fingerprint, protected), nil
}

// Page asks for some receipts, newest first.
type Page struct {
	Offset, Limit int
	CheckID       string // "" for all
}

// Receipt is a receipt as it reads today.
type Receipt struct {
	core.Receipt
	At       time.Time   `json:"at"`
	Recorded core.Status `json:"recordedStatus"` // Status is STALE once the source has changed
	Stale    bool        `json:"stale"`
}

// Receipts is one page.
type Receipts struct {
	RunID      string    `json:"runId"`
	Total      int       `json:"total"`
	NextOffset int       `json:"nextOffset,omitempty"`
	Receipts   []Receipt `json:"receipts"`
}

// Receipts pages through the run's receipts.
func (c *Controller) Receipts(ctx context.Context, page Page) (*Receipts, error) {
	if page.Offset < 0 || page.Limit < 1 {
		return nil, refusal.New("INVALID_ARGUMENTS", "the offset cannot be negative, and the limit is at least 1").Either("Correct that and ask again.")
	}
	status, err := c.Status(ctx)
	if err != nil {
		return nil, err
	}
	if page.CheckID == core.AllChecks {
		page.CheckID = ""
	}
	if _, declared := status.Checks[page.CheckID]; !declared && page.CheckID != "" {
		return nil, refusal.New("UNKNOWN_CHECK", "%q is not a check of this run", page.CheckID).Either("Leave the check out to list every receipt.")
	}
	all, err := c.Run.Receipts(page.CheckID)
	if err != nil {
		return nil, err
	}
	rest := all[min(page.Offset, len(all)):]
	result := &Receipts{RunID: status.RunID, Total: len(all), Receipts: []Receipt{}}
	if len(rest) > page.Limit {
		rest, result.NextOffset = rest[:page.Limit], page.Offset+page.Limit
	}
	for _, line := range rest {
		recorded, at, err := line.Decode()
		if err != nil {
			return nil, err
		}
		receipt := Receipt{recorded, at, recorded.Status, recorded.Fingerprint != status.Fingerprint}
		// A check that changed the source is invalid, which says more than stale.
		if receipt.Stale && receipt.Reason != core.SourceChanged {
			receipt.Status = core.Stale
		}
		result.Receipts = append(result.Receipts, receipt)
	}
	return result, nil
}
