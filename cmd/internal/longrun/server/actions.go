package server

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/memory"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/ticket"
)

type arguments struct {
	Action, Ticket, RunID, Token                 string
	CheckID, EvidenceClass, Mode, Fixture, Patch string
	Notes, Plan, Reason                          string
	Offset, Limit                                count
}

// count is a whole number, which small models often send as text.
type count int

func (c *count) UnmarshalJSON(data []byte) error {
	return json.Unmarshal([]byte(cmp.Or(strings.Trim(string(data), `"`), "0")), (*int)(c))
}

// call is one use of a tool.
type call struct {
	*Server
	arguments
	raw      map[string]any
	progress func(waited time.Duration) // nil if the client wants none

	ticket     ticket.Ticket
	workspace  longrun.Workspace
	controller *longrun.Controller
}

func (c *call) actor() core.Actor { return core.Actor{Role: core.Model, Session: c.ticket.Session} }

func (c *call) run(ctx context.Context) (answer any, err error) {
	if !slices.Contains(longrun.Actions, c.Action) {
		return nil, refusal.New("UNKNOWN_ACTION", "there is no action %q, and none that approves a run or adds budget", c.Action).
			Either("Use one of: %s.", strings.Join(longrun.Actions, ", "))
	}
	var seen bool
	if c.ticket, seen = ticket.Redeem(c.Home, c.Ticket, c.Action); !seen && !longrun.Reads(c.Action) {
		return nil, refusal.New("GUARD_NOT_LOADED", "longrun's guard did not see this call, so its hooks are not running").Do("Run `c4o longrun doctor --live`.")
	}
	if c.Action == "help" {
		return help, nil
	}
	if c.workspace, err = longrun.Locate(c.Home, c.Folder); err != nil {
		return nil, err
	}
	switch c.Action {
	case "start":
		return c.start(ctx)
	case "memory_status":
		return memoryAnswer(c.workspace.MemoryStatus(ctx))
	case "memory_init", "memory_refresh":
		return memoryAnswer(c.workspace.WriteMemory(ctx, c.actor(), c.Action == "memory_init"))
	}
	if c.controller, err = c.workspace.Open(c.RunID); err != nil {
		return nil, err
	}
	return c.onRun(ctx)
}

func (c *call) onRun(ctx context.Context) (answer any, err error) {
	switch c.Action {
	case "status":
		return c.status(ctx)
	case "receipts":
		return c.controller.Receipts(ctx, longrun.Page{Offset: int(c.Offset), Limit: min(cmp.Or(int(c.Limit), 5), 20), CheckID: c.CheckID})
	case "next":
		return c.controller.Next(ctx, c.ticket.Session)
	case "verify":
		return c.verify(ctx)
	case "checkpoint":
		_, err = c.controller.Checkpoint(c.actor(), c.Notes, c.Plan)
	case "pause":
		_, err = c.controller.Pause(ctx, c.actor(), c.Reason)
	case "resume":
		_, err = c.controller.Resume(ctx, c.actor(), strings.TrimSpace(c.Token))
	case "complete":
		_, err = c.controller.Complete(ctx, c.actor())
	case "cancel":
		_, err = c.controller.Cancel(ctx, c.actor(), c.Reason)
	case "reconcile":
		_, err = c.controller.Reconcile()
	}
	if err != nil {
		return nil, err
	}
	return c.summary(ctx)
}

func (c *call) summary(ctx context.Context) (longrun.Summary, error) {
	status, err := c.controller.Outcome(ctx)
	if err != nil {
		return longrun.Summary{}, err
	}
	return longrun.Summarize(status), nil
}

// status leaves out what only the operator uses, which would cost a small model its attention.
func (c *call) status(ctx context.Context) (any, error) {
	status, err := c.controller.Status(ctx)
	if err != nil {
		return nil, err
	}
	summary := longrun.Summarize(status)
	if session := c.ticket.Session; session != "" && session != status.Owner && status.State.Working() {
		summary.Next = "This session does not own the run. Only if the user wants you to work on it, call longrun with action next."
	}
	return struct {
		longrun.Summary
		Checks        map[string]core.CheckStatus `json:"checks"`
		Criteria      []core.CriterionStatus      `json:"criteria"`
		StaleEvidence []string                    `json:"staleEvidence"`
		Review        core.ReviewStatus           `json:"review"`
		Usage         core.Usage                  `json:"usage"`
		BudgetLimit   core.BudgetLimit            `json:"budgetLimit"`
		CombinedUsage *core.Usage                 `json:"combinedUsage,omitempty"`
		Revision      int                         `json:"controlRevision"`
		Basis         string                      `json:"amendmentBasis"`
	}{summary, status.Checks, status.Criteria, status.StaleEvidence, status.Review, status.Usage, status.BudgetLimit, status.CombinedUsage, status.ControlRevision, status.AmendmentBasis}, nil
}

func (c *call) start(ctx context.Context) (any, error) {
	agreed, err := longrun.ContractOf(c.raw)
	if err != nil {
		return nil, err
	}
	if agreed.Hash() != c.ticket.Agreed {
		return nil, refusal.New("CONTRACT_NOT_AGREED", "this is not the contract that the user was asked about").Either("Call start again.")
	}
	if c.controller, err = c.workspace.Start(ctx, c.actor(), agreed); err != nil {
		return nil, err
	}
	if agreed.Baseline {
		c.arguments = arguments{CheckID: core.AllChecks}
		return c.verify(ctx)
	}
	return c.summary(ctx)
}

func memoryAnswer(files []memory.File, err error) (any, error) {
	next := "Nothing more is needed."
	has := func(state string) bool {
		return slices.ContainsFunc(files, func(file memory.File) bool { return file.State == state })
	}
	if has(memory.Missing) || len(files) == 0 {
		next = "Call longrun with action memory_init to write the missing files."
	} else if has(memory.Stale) {
		next = "Call longrun with action memory_refresh."
	}
	return struct {
		Next  string        `json:"next"`
		Files []memory.File `json:"files"`
	}{next, append([]memory.File{}, files...)}, err
}
