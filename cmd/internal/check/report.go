// Package check finds what in a plugin is broken or will not carry over to
// OpenCode, and what has moved in a project or an installation. It runs no
// plugin code and changes nothing.
package check

import (
	"cmp"
	"slices"

	"c4o/spec"
	"c4o/translate"
)

// Options are what every kind of check takes.
type Options struct {
	Host  translate.Host // 0 for both
	Fetch bool           // download what is not on this machine
}

// Report is the result of one check.
type Report struct {
	Plugins  []Plugin  `json:"plugins"`
	Findings []Finding `json:"diagnostics"`
	Accepted int       `json:"accepted,omitempty"` // findings that a baseline took out
}

// Status sums up one plugin.
type Status string

// The verdicts on a plugin; a project's are Unchanged or Changed.
const (
	Works     Status = "works"
	Differs   Status = "works with differences"
	Broken    Status = "broken"
	Unchecked Status = "unchecked"
	Unchanged Status = "unchanged"
	Changed   Status = "changed"
)

// Plugin is one line of a report's summary.
type Plugin struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Status  Status `json:"status"`
	Counts
}

// Counts holds the number of findings of each severity.
type Counts struct {
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	Notes    int `json:"notes"`
}

// Finding is a diagnostic with all that it takes to show it.
type Finding struct {
	Code     spec.Code          `json:"code"`
	Severity translate.Severity `json:"severity"`
	Plugin   string             `json:"plugin"`
	File     string             `json:"file"` // from the checked folder; from the plugin's if that lies elsewhere
	Line     int                `json:"line"` // 1 when the finding is about the whole file
	Column   int                `json:"column,omitempty"`
	Length   int                `json:"length,omitempty"`
	Message  string             `json:"message"`
	Fix      string             `json:"fix"`
	Host     translate.Host     `json:"host,omitempty"`

	path   string // absolute; "" for a file that was fetched into memory
	source string // the text of its line
}

func count(findings []Finding) (counts Counts) {
	for i := range findings {
		switch findings[i].Severity {
		case translate.Error:
			counts.Errors++
		case translate.Warning:
			counts.Warnings++
		default:
			counts.Notes++
		}
	}
	return counts
}

// Fails reports whether there is an error, or with strict a warning.
func (r *Report) Fails(strict bool) bool {
	counts := count(r.Findings)
	return counts.Errors > 0 || strict && counts.Warnings > 0
}

// result is one plugin's share of a report.
type result struct {
	Plugin
	findings []Finding
	prefix   string // of its components, if it was loaded
}

// newReport keeps the findings that hold on the host, and gives a status to each
// plugin that has none yet. general holds findings about no one plugin.
func newReport(general []Finding, results []result, host translate.Host) *Report {
	report := &Report{Plugins: make([]Plugin, 0, len(results)), Findings: append([]Finding{}, general...)}
	slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(a.Name, b.Name) })
	for _, result := range results {
		findings := slices.DeleteFunc(result.findings, func(f Finding) bool { return host != 0 && f.Host != 0 && f.Host != host })
		slices.SortStableFunc(findings, func(a, b Finding) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
		})
		result.Counts = count(findings)
		switch {
		case result.Status == Unchanged && result.Errors > 0:
			result.Status = Changed
		case result.Status == Unchanged:
		case result.Errors > 0:
			result.Status = Broken
		case result.Status == Unchecked:
		case result.Warnings > 0:
			result.Status = Differs
		default:
			result.Status = Works
		}
		report.Plugins = append(report.Plugins, result.Plugin)
		report.Findings = append(report.Findings, findings...)
	}
	return report
}
