// Package view writes a run for a person to read, with what blocks it first.
package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/terminal"
)

// page collects text. What a model or a check wrote goes through terminal.Line or quote, so it cannot pass for longrun's own words.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(terminal.Plain(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) heading(title string) { p.line("\n%s", title) }

func (p *page) quote(text string) {
	for line := range strings.Lines(strings.TrimRight(text, "\r\n")) {
		p.line("  | %s", strings.TrimRight(line, "\r\n"))
	}
}

func (p *page) table(rows [][]string) {
	var aligned strings.Builder
	writer := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(writer, "  "+strings.Join(row, "\t"))
	}
	writer.Flush()
	for line := range strings.Lines(aligned.String()) {
		p.line("%s", strings.TrimRight(line, " \n"))
	}
}

func (p *page) headline(status *core.Assessment) {
	step := status.NextStep()
	switch {
	case status.SourceMoved:
		p.line("%s is COMPLETE. The source has changed since, and the evidence is for the source as it was.", status.RunID)
	case status.State.Terminal():
		p.line("%s is %s.", status.RunID, status.State)
	case step.Code == "":
		p.line("%s is %s, and accepted.", status.RunID, status.State)
	default:
		p.line("%s is %s. Not done: %s [%s]", status.RunID, status.State, terminal.Line(step.Message), step.Code)
		for _, other := range status.Details[1:] {
			p.line("Also: %s [%s]", terminal.Line(other.Message), other.Code)
		}
	}
	p.line("Next: %s", step.Next)
}

// Headline is the state, the blockers and the next step.
func Headline(status *core.Assessment) string {
	var p page
	p.headline(status)
	return p.String()
}

// Status is the headline, then the checks, criteria and budgets.
func Status(status *core.Assessment) string {
	var p page
	p.headline(status)
	if status.ContractHash != "" {
		p.line("\nRequest: %s", terminal.Line(status.Request))
		p.evidence(status)
		p.budgets(status)
	}
	return p.String()
}

func (p *page) evidence(status *core.Assessment) {
	p.heading("Checks")
	var rows [][]string
	for _, id := range slices.Sorted(maps.Keys(status.Checks)) {
		rows = append(rows, []string{string(status.Checks[id].Status), id, checkNotes(status, id)})
	}
	p.table(rows)
	p.heading(fmt.Sprintf("Criteria (loss %v)", status.Loss))
	rows = nil
	for _, criterion := range status.Criteria {
		rows = append(rows, []string{criterion.State, criterion.ID, notes(
			criterion.Reason, fmt.Sprintf("weight %v", criterion.Weight), when(!criterion.Required, "optional"), when(criterion.GreenFirst, "green before any work"))})
	}
	p.table(rows)
	if review := status.Review; review.State != "NONE" {
		p.heading("Review: " + review.State)
		p.quote(review.Reason)
	}
}

func checkNotes(status *core.Assessment, id string) string {
	check := status.Checks[id]
	return notes(when(status.Running != nil && status.Running.CheckID == id, "running now"), check.Reason,
		when(check.Was != "", "was "+string(check.Was)+" on other source"), when(check.Gate, "gate"), when(check.Flaky, "flaky"), testCounts(check.Tests),
		when(check.Control != nil && *check.Control, "shown to fail on a planted defect"))
}

func testCounts(tests *core.Tests) string {
	if tests == nil {
		return ""
	}
	return fmt.Sprintf("%s, %d failed, %d skipped", counted(tests.Total, "test"), tests.Failed, tests.Skipped)
}

func counted(count int, noun string) string {
	return fmt.Sprintf("%d %s%s", count, noun, when(count != 1, "s"))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func notes(items ...string) string {
	return strings.Join(slices.DeleteFunc(items, func(item string) bool { return item == "" }), ", ")
}

func duration(ms int64) string {
	if ms >= 10_000 {
		ms = ms / 1000 * 1000
	}
	text := (time.Duration(ms) * time.Millisecond).String()
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(text)
}

func moment(at time.Time) string { return at.Local().Format("2006-01-02 15:04:05 MST") }

func (p *page) budgets(status *core.Assessment) {
	limit, used := status.BudgetLimit, status.Usage
	granted := cmp.Or(limit.Granted, &core.Limits{})
	p.heading("Budgets")
	p.table([][]string{
		{"candidates", fmt.Sprintf("%d of %d", used.Candidates, limit.Effective.Candidates),
			when(granted.Candidates > 0, fmt.Sprintf("%d original + %d granted", limit.Original.Candidates, granted.Candidates))},
		{"attempts", fmt.Sprintf("%d of %d", used.Attempts, limit.Effective.Attempts),
			when(granted.Attempts > 0, fmt.Sprintf("%d original + %d granted", limit.Original.Attempts, granted.Attempts))},
		{"check time", duration(used.CheckTimeMs) + " of " + duration(limit.Effective.CheckTimeMs),
			when(granted.CheckTimeMs > 0, duration(limit.Original.CheckTimeMs)+" original + "+duration(granted.CheckTimeMs)+" granted")},
		{"deadline", moment(limit.Effective.Deadline), when(!granted.Deadline.IsZero(), "granted; the original was "+moment(limit.Original.Deadline))},
	})
	if combined := status.CombinedUsage; combined != nil {
		p.line("  With the cancelled run %s and any before it: %d candidates, %d attempts, %s of check time",
			status.Predecessor.RunID, combined.Candidates, combined.Attempts, duration(combined.CheckTimeMs))
	}
}

// Contract is what a person agrees to.
func Contract(c *contract.Contract) string {
	var p page
	p.line("Request: %s", terminal.Line(c.Request))
	var rows [][]string
	for _, id := range c.CheckIDs() {
		rows = append(rows, []string{id + ":", contract.CommandLine(c.Checks[id].Command)})
	}
	p.line("Commands:")
	p.table(rows)
	p.line("Criteria:")
	for _, criterion := range c.Criteria {
		p.line("  %s: %s", criterion.ID, notes(strings.Join(criterion.Checks, " and "), string(criterion.Class), when(!criterion.Required, "optional"), when(criterion.Control, "needs a control")))
	}
	globs := func(label string, globs contract.Globs) {
		if len(globs) > 0 {
			p.line("%s: %s", label, contract.CommandLine(globs))
		}
	}
	globs("Not counted as source, unless tracked", c.Outputs)
	globs("Counted as source, even if ignored", c.Include)
	globs("Protected", c.Protected)
	for _, id := range c.CheckIDs() {
		globs("Protected by "+id, c.Checks[id].Protected)
		globs("The only files treated as tests and config of "+id, c.Checks[id].Inputs)
	}
	b := c.Budgets
	p.line("Limits: %d candidates, %d attempts, %s of check time, %s in all%s", b.Candidates, b.Attempts, duration(contract.Milliseconds(b.TimeHours)),
		duration(contract.Milliseconds(b.DeadlineHours)), when(c.AutoContinue, fmt.Sprintf(", up to %d automatic turns", b.Turns)))
	return p.String()
}

// Findings is what lint found, two lines each.
func Findings(findings []contract.Finding) string {
	var p page
	for _, finding := range findings {
		p.line("warning: %s [%s]\n  fix: %s", terminal.Line(finding.Message), finding.Code, finding.Fix)
	}
	return p.String()
}

// Verified is the result of a verification, with the output of what did not pass.
func Verified(receipts []core.Receipt, status *core.Assessment) string {
	var p page
	if len(receipts) == 0 {
		p.line("Every check already passes on this source.")
	}
	for _, receipt := range receipts {
		p.receipt(receipt, longrun.Standing(receipt, status), "")
	}
	p.line("")
	p.headline(status)
	return p.String()
}

// Receipts is one page of receipts.
func Receipts(receipts *longrun.Receipts) string {
	var p page
	for _, receipt := range receipts.Receipts {
		p.receipt(receipt.Receipt, receipt.Status, notes(when(receipt.Status == core.Stale, "was "+string(receipt.Recorded)), moment(receipt.At)))
	}
	p.line("%d of %d receipts, newest first.%s", len(receipts.Receipts), receipts.Total, when(receipts.NextOffset > 0, fmt.Sprintf(" For more, add --offset %d.", receipts.NextOffset)))
	return p.String()
}

func (p *page) receipt(receipt core.Receipt, standing core.Status, more string) {
	p.line("%s %s (%s)", standing, receipt.CheckID, notes(
		receipt.Reason, when(receipt.Mode == core.Clean, "on the copy before the patch"), when(receipt.Mode == core.Negative, "negative control"),
		fmt.Sprintf("attempt %d", receipt.Attempt), when(receipt.ExitCode > 0, fmt.Sprintf("exit %d", receipt.ExitCode)),
		duration(receipt.DurationMs), string(receipt.Class), testCounts(receipt.Tests), more))
	if len(receipt.Changed) > 0 {
		p.line("  changed while it ran: %s", contract.CommandLine(receipt.Changed))
	}
	if standing != core.Pass && standing != core.Stale {
		p.quote(receipt.Tail)
	}
	switch control := receipt.Control; {
	case control == nil:
	case control.OK:
		p.line("  The control is ok: the check caught the defect.")
	case control.Valid:
		p.line("  The control is not ok: the check missed the defect (%s).", control.Reason)
	default:
		p.line("  The control is invalid, and shows nothing (%s).", control.Reason)
	}
}
