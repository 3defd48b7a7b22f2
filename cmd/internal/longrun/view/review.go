package view

import (
	"fmt"
	"maps"
	"slices"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/changes"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/terminal"
)

// Review opens with the ways in which green checks could mislead, and ends with the diff.
func Review(d *longrun.Dossier) string {
	var p page
	if d.Ready && slices.Equal(d.Blockers, []string{core.ReviewRequired}) {
		p.line("%s waits for your verdict: its checks pass, but %s [%s]", d.RunID, terminal.Line(d.Details[0].Message), core.ReviewRequired)
	} else {
		p.headline(d.Assessment)
	}
	p.heading("Look at these first")
	for _, file := range d.Inputs {
		p.line("  ! %s was %s, and it decides what the checks test [input_changed]", terminal.Line(file.Path), file.Kind)
	}
	for _, concern := range d.Concerns {
		p.line("  ! %s [%s]", terminal.Line(concern.Message), concern.Code)
	}
	if len(d.Inputs)+len(d.Concerns) == 0 {
		p.line("  Nothing: no test or config changed, and no result looks doubtful.")
	}
	p.diffs("Changed tests and config", d.Inputs)

	agreed := "agreed by the operator, with `c4o longrun start`"
	if d.Agreement == core.AgreedAtPrompt {
		agreed = "written by the model, agreed at the host's prompt"
	}
	p.heading("Contract (" + agreed + ")")
	p.WriteString(Contract(d.Contract))
	p.evidence(d.Assessment)
	p.budgets(d.Assessment)
	p.history(d)
	p.diffs("Other changes since the start", d.Changes)
	if len(d.Inputs)+len(d.Changes) == 0 {
		p.heading("The source is as it was at the start.")
	}
	p.heading("Basis: " + d.ReviewBasis)
	return p.String()
}

func (p *page) diffs(title string, files []changes.File) {
	if len(files) > 0 {
		p.heading(fmt.Sprintf("%s (%d)", title, len(files)))
	}
	for _, file := range files {
		p.quote(file.Diff)
	}
}

func (p *page) history(d *longrun.Dossier) {
	for _, grant := range d.Grants {
		p.heading("Grant " + terminal.Line(grant.ID) + ": " + Grant(grant.Granted))
		p.quote(grant.Authorization)
		p.quote(grant.Reason)
	}
	for _, review := range d.Reviews[:max(0, len(d.Reviews)-1)] {
		p.heading("Earlier review " + terminal.Line(review.ID) + ": " + review.Verdict)
		p.quote(review.Reason)
	}
	for _, kind := range slices.Sorted(maps.Keys(d.Facts)) {
		p.heading("Noted (" + terminal.Line(kind) + "): " + terminal.Line(d.Facts[kind]))
	}
}

// Grant says what a grant adds.
func Grant(grant core.Granted) string {
	return notes(when(grant.Candidates > 0, counted(grant.Candidates, "more candidate")), when(grant.Attempts > 0, counted(grant.Attempts, "more attempt")),
		when(grant.CheckTimeMs > 0, duration(grant.CheckTimeMs)+" more check time"), when(!grant.Deadline.IsZero(), "a deadline of "+moment(grant.Deadline)))
}

// Started announces a new run, with what its baseline found.
func Started(baseline []core.Receipt, status *core.Assessment) string {
	var p page
	p.heading("Started " + status.RunID + ".")
	for _, receipt := range baseline {
		p.receipt(receipt, receipt.Status, "baseline")
	}
	for _, criterion := range status.Criteria {
		if criterion.GreenFirst {
			p.line("warning: criterion %s is green before any work, so by itself it cannot show that the work was done [green_at_start]", criterion.ID)
		}
	}
	if status.Predecessor != nil {
		p.budgets(status)
	}
	p.line("Next: Type /longrun:resume in a session, or do the work yourself and run `c4o longrun verify`.")
	return p.String()
}
