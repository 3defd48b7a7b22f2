package longrun

import (
	"context"
	"time"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
)

// Summary is a status cut down for a model, with the next step first.
type Summary struct {
	Next       string                 `json:"next"`
	RunID      string                 `json:"runId"`
	State      core.Lifecycle         `json:"state"`
	Blockers   []string               `json:"blockers"`
	Why        string                 `json:"why,omitempty"` // the first blocker, in words
	Loss       float64                `json:"currentLoss"`
	Ready      bool                   `json:"declaredChecksReady"`
	Checks     map[string]checkStatus `json:"checks"`
	Candidates core.Candidates        `json:"candidates"`
	Rejection  string                 `json:"rejection,omitempty"`
}

type checkStatus struct {
	Status core.Status `json:"status"`
}

// Summarize cuts an assessment down for a model.
func Summarize(status *core.Assessment) Summary {
	step := status.NextStep()
	summary := Summary{
		Next: step.StepForModel(), RunID: status.RunID, State: status.State, Blockers: status.Blockers, Why: step.Message,
		Loss: status.Loss, Ready: status.Ready, Checks: map[string]checkStatus{}, Candidates: status.Candidates,
	}
	for id, check := range status.Checks {
		summary.Checks[id] = checkStatus{check.Status}
	}
	if status.Review.State == "REJECTED" {
		summary.Rejection = status.Review.Reason
	}
	return summary
}

// Packet is all that a session with no memory of the run needs to carry on.
type Packet struct {
	Summary
	Token       string                 `json:"token,omitempty"`
	Request     string                 `json:"request"`
	Criteria    []core.CriterionStatus `json:"criteria"`
	Commands    map[string]string      `json:"commands"`
	Failures    map[string]string      `json:"failures,omitempty"` // each check's last output, where it did not pass
	Plan        string                 `json:"plan,omitempty"`
	Notes       []string               `json:"notes,omitempty"`
	Usage       core.Usage             `json:"usage"`
	BudgetLimit core.BudgetLimit       `json:"budgetLimit"`
}

// Next returns the recovery packet, with the token that a resume needs. It changes no owner.
func (c *Controller) Next(ctx context.Context, session string) (*Packet, error) {
	state, err := c.update(func(state *core.State, _ time.Time) ([]core.Event, error) {
		return state.Brief(digest.Random(12)), nil
	})
	if err != nil {
		return nil, err
	}
	if state.Fault != nil {
		return nil, state.Obstacle()
	}
	status := c.assessAnyway(ctx, state)
	packet := &Packet{
		Summary: Summarize(status), Request: status.Request, Criteria: status.Criteria, Plan: state.Plan, Notes: state.Notes,
		Usage: status.Usage, BudgetLimit: status.BudgetLimit, Commands: map[string]string{}, Failures: map[string]string{},
	}
	for id, check := range state.Contract.Checks {
		packet.Commands[id] = contract.CommandLine(check.Command)
		if last := state.Histories[id].Last; last != nil && last.Status != core.Pass && status.Checks[id].Status != core.Pass {
			packet.Failures[id] = last.Tail
		}
	}
	if state.Ended == "" {
		packet.Token = state.Token
		detached := !state.Binds(session) || state.Compaction != "" || state.Pause != nil
		if detached && (state.Pause == nil || state.Pause.Cause == core.ByModel) {
			packet.Next = `Call longrun with action resume and token "` + state.Token + `".`
		}
	}
	return packet, nil
}
