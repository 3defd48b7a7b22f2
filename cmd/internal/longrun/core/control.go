package core

import (
	"slices"
	"strings"
	"time"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/refusal"
)

const attachStep = "Call longrun with action next, then with action resume and its token."

// Open refuses a run that is over or cannot be trusted.
func (s *State) Open() error {
	if state := s.Lifecycle(); state == Blocked || state.Terminal() {
		return s.Obstacle()
	}
	return nil
}

// Allows refuses what Open refuses, and a model whose session does not own the run.
func (s *State) Allows(actor Actor) error {
	if err := s.Open(); err != nil {
		return err
	}
	if actor.Role == Model && !s.Binds(actor.Session) {
		return refusal.New("NOT_OWNER", "run %s is not attached to this session", s.RunID).Either(attachStep)
	}
	return nil
}

// Obstacle says why the run's state allows no work. It is nil while the run is working.
func (s *State) Obstacle() *refusal.Refusal {
	switch s.Lifecycle() {
	case Blocked:
		blocked := refusal.New("RUN_BLOCKED", "the journal of run %s cannot be trusted: %s", s.RunID, s.Fault.Message)
		if s.Fault.Newer {
			return blocked.Do("Upgrade c4o.")
		}
		return blocked.Do("Restore the journal, or run `c4o longrun repair`, which keeps what is intact and voids the evidence.")
	case Complete, Cancelled:
		return refusal.New("RUN_ENDED", "run %s is %s", s.RunID, s.Ended).
			Do("For more work, run `c4o longrun start --contract FILE`.").Model("Tell the user. More work needs a new run.")
	case Paused:
		return s.pauseObstacle()
	case Compacting, RecoveryRequired:
		return refusal.New("RECOVERY_REQUIRED", "the session was compacted, and must read the run again").
			Do("Type /longrun:resume in the session, or run `c4o longrun resume`.").Model(attachStep)
	case Verifying:
		return s.checkRunning()
	case NeedsReplan:
		return refusal.New("NEEDS_REPLAN", "the run has stalled: %s", s.Stall).
			Do("Let the model write a new plan, or run `c4o longrun resume`.").Model("Call longrun with action checkpoint and a new, different plan.")
	case Ready:
		return refusal.New("NOT_ATTACHED", "no session has attached to run %s", s.RunID).Do("Type /longrun:resume in a session.").Model(attachStep)
	}
	return nil
}

func (s *State) pauseObstacle() *refusal.Refusal {
	if spent := s.spent(s.Pause.Limit == CandidatesSpent); spent != nil && s.Pause.Cause == ByBudget {
		return refusal.New("RUN_PAUSED", "the run is paused: %s (%s)", spent.Message, spent.Code).Do("%s", spent.Next)
	}
	why := map[Cause]string{
		ByModel: "by the model", ByRunner: "by the dispatch runner", ByOperator: "by the operator",
		ByRejection: "after a rejection", ByStall: "after a second stall", ByBudget: "since a budget ran out; more has been granted",
	}[s.Pause.Cause]
	if s.Pause.Reason != "" {
		why += ": " + strings.TrimSpace(s.Pause.Reason)
	}
	paused := refusal.New("RUN_PAUSED", "the run is paused %s", why).Do("Run `c4o longrun resume`.")
	if s.Pause.Cause == ByModel {
		return paused.Model("When you are to carry on: %s", attachStep)
	}
	return paused
}

func (s *State) checkRunning() *refusal.Refusal {
	return refusal.New("CHECK_RUNNING", "check %q is running", s.Attempt.CheckID).
		Do("Wait for it to end. `c4o longrun pause` stops it.").Model("Call longrun_verify with checkId %q to wait for it.", s.Attempt.CheckID)
}

// PauseBy decides on a pause. A run that is already paused at least as firmly needs no event.
func (s *State) PauseBy(actor Actor, reason string) ([]Event, error) {
	if err := s.Allows(actor); err != nil {
		return nil, err
	}
	cause := Cause(actor.Role)
	if s.Pause != nil && (cause != ByOperator || s.Pause.Cause.rank() >= ByBudget.rank()) {
		return nil, nil
	}
	return []Event{&Pause{Cause: cause, Reason: reason}}, nil
}

// Resume decides who may carry on. The fingerprint matters only after a pause at the candidate limit.
func (s *State) Resume(actor Actor, token, fingerprint string) ([]Event, error) {
	if err := s.Open(); err != nil {
		return nil, err
	}
	if s.Pause != nil {
		if actor.Role != Operator && s.Pause.Cause != Cause(actor.Role) {
			return nil, s.Obstacle()
		}
		newSource := s.Pause.Limit == CandidatesSpent && !s.Ledger.Get(fingerprint).Counted
		if spent := s.spent(newSource); spent != nil && (s.Pause.Cause == ByBudget || s.expired()) {
			return nil, spent
		}
	}
	switch {
	case actor.Role == Model && (token == "" || token != s.Token):
		return nil, refusal.New("STALE_TOKEN", "resume needs the token from the latest next").Either(attachStep)
	case actor.Role == Runner && s.Pause == nil:
		return nil, nil
	case actor.Role == Operator && s.Pause == nil && s.Compaction == "" && s.Stall == "" && s.Turns == 0:
		return nil, nil
	}
	return []Event{&Resumed{By: actor.Role, Session: actor.Session}}, nil
}

// Brief decides on handing out a recovery packet, which also settles a compaction.
func (s *State) Brief(token string) []Event {
	switch {
	case s.Open() != nil:
		return nil
	case s.Compaction == Compacting:
		return []Event{&CompactionEnded{}, &Briefed{token}}
	}
	return []Event{&Briefed{token}}
}

// Compact decides on a compaction of a session's context. A paused run stays as it is.
func (s *State) Compact(session string) []Event {
	if !s.Binds(session) || s.Fault != nil || s.Pause != nil || s.Compaction == Compacting {
		return nil
	}
	return []Event{&CompactionBegan{}}
}

const maxNoteBytes = 4000

// Checkpoint decides on notes and a plan. A stalled run takes only a plan that is new.
func (s *State) Checkpoint(actor Actor, notes, plan string) ([]Event, error) {
	if err := s.Allows(actor); err != nil {
		return nil, err
	}
	notes, plan = strings.TrimSpace(notes), strings.TrimSpace(plan)
	switch {
	case s.Lifecycle() == NeedsReplan && (plan == "" || plan == s.Plan):
		return nil, s.Obstacle()
	case notes == "" && plan == "" || max(len(notes), len(plan)) > maxNoteBytes:
		return nil, refusal.New("INVALID_ARGUMENTS", "a checkpoint needs notes or a plan, each of at most %d bytes", maxNoteBytes).Either("Call it again with short notes or a short plan.")
	}
	return []Event{&Checkpointed{Notes: notes, Plan: plan}}, nil
}

// Cancel decides on ending the run. Ending it releases the session, so a model cannot use it to escape a person's pause.
func (s *State) Cancel(actor Actor, reason string) ([]Event, error) {
	if err := s.Allows(actor); err != nil {
		return nil, err
	}
	if actor.Role != Operator && s.Pause != nil && s.Pause.Cause.rank() >= ByOperator.rank() {
		return nil, refusal.New("RUN_PAUSED", "the operator paused this run, so only the operator can end it").Do("Run `c4o longrun cancel`.")
	}
	return []Event{&Cancellation{By: actor.Role, Reason: reason}}, nil
}

// Launch is a request to run a declared check.
type Launch struct {
	Actor       Actor
	CheckID     string
	Mode        Mode
	Class       contract.Class // empty to derive it
	Fingerprint string
	Protected   []string // protected paths that differ from the start
}

// Admissible checks the part of a launch that needs no look at the source.
func (s *State) Admissible(actor Actor, checkID string) error {
	if err := s.Allows(actor); err != nil {
		return err
	}
	if _, declared := s.Contract.Checks[checkID]; !declared && checkID != AllChecks {
		return refusal.New("UNKNOWN_CHECK", "%q is not a check of this run; only declared checks count", checkID).
			Either("Use one of: %s, or * for all that are missing.", strings.Join(s.Contract.CheckIDs(), ", "))
	}
	if state := s.Lifecycle(); !state.Working() && state != Ready {
		return s.Obstacle()
	}
	return nil
}

// Admit decides on a launch. A spent budget gives both a pause to record and a refusal.
func (s *State) Admit(launch Launch, now time.Time) ([]Event, error) {
	if err := s.Admissible(launch.Actor, launch.CheckID); err != nil {
		return nil, err
	}
	if len(launch.Protected) > 0 {
		return nil, protectedChanged(launch.Protected)
	}
	newSource := launch.Mode == Normal && !s.Ledger.Get(launch.Fingerprint).Counted
	if spent := s.spent(newSource); spent != nil {
		paused := *s
		paused.Pause = &Pause{Cause: ByBudget, Limit: spent.Code}
		return []Event{paused.Pause}, paused.spent(newSource)
	}
	check, limits, derived := s.Contract.Checks[launch.CheckID], s.Limits(), s.Contract.DerivedClass(launch.CheckID)
	launched := &Launched{
		Attempt: s.Usage.Attempts + 1, CheckID: launch.CheckID, Command: check.Command, Mode: launch.Mode,
		Fingerprint: launch.Fingerprint, ContractHash: s.ContractHash, Class: derived,
		TimeoutMs: max(1, min(check.TimeoutMs, limits.CheckTimeMs-s.Usage.CheckTimeMs, limits.Deadline.Sub(now).Milliseconds())),
	}
	if launch.Class != "" && launch.Class != derived {
		launched.Class, launched.ClassAsserted = launch.Class, true
	}
	return []Event{launched}, nil
}

func protectedChanged(paths []string) *refusal.Refusal {
	return refusal.New("PROTECTED_CHANGED", "protected files differ from the start: %s", List(paths)).Either("Put them back as they were, then verify again.")
}

// Finish decides on a receipt. Only the open attempt can be closed, and only once.
func (s *State) Finish(receipt Receipt) []Event {
	if s.Fault != nil || s.Attempt == nil || s.Attempt.Attempt != receipt.Attempt {
		return nil
	}
	receipt.Launched = *s.Attempt
	receipt.Flaky = receipt.Mode == Normal && receipt.Status == Pass && s.Ledger.Get(receipt.Fingerprint).Results[receipt.CheckID].Failed
	return []Event{&receipt}
}

// List names a few of many things.
func List(names []string) string {
	const shown = 8
	if len(names) > shown {
		names = append(slices.Clone(names[:shown]), "and more")
	}
	return strings.Join(names, ", ")
}

// Continue decides whether the Stop hook may add a turn. Recovery is supervised, and a stall needs thought, so both let go.
func (s *State) Continue(session string) []Event {
	state := s.Lifecycle()
	if !s.Binds(session) || !state.Working() && state != Verifying || !s.Contract.AutoContinue || s.Turns >= s.Contract.Budgets.Turns {
		return nil
	}
	return []Event{&Continued{}}
}
