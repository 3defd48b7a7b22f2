package translate

import (
	"cmp"
	"slices"
	"sync"

	"c4o/spec"
)

// Entry is one row of the drift catalogue, from which diagnostics,
// "c4o explain" and docs/drift.md all come.
type Entry struct {
	Code        spec.Code `json:"code"`
	Severity    Severity  `json:"severity"`
	Host        Host      `json:"host,omitempty"`      // 0 when it holds on both
	Invariant   string    `json:"invariant,omitempty"` // a row of docs/translation.md
	General     bool      `json:"general,omitempty"`   // it holds for most plugins or their files cannot show it, so it is no finding
	Summary     string    `json:"summary"`
	Explanation string    `json:"explanation"`
	Fix         string    `json:"fix"`
}

var catalogue = sync.OnceValue(func() []Entry {
	entries := slices.Concat(formatEntries, componentEntries, hookEntries, serverEntries, hostEntries, checkEntries)
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Code, b.Code) })
	return entries
})

// Catalogue lists every entry, by code.
func Catalogue() []Entry { return slices.Clone(catalogue()) }

// Lookup finds a code's entry.
func Lookup(code spec.Code) (Entry, bool) {
	i, found := slices.BinarySearchFunc(catalogue(), code, func(entry Entry, code spec.Code) int { return cmp.Compare(entry.Code, code) })
	if !found {
		return Entry{}, false
	}
	return catalogue()[i], true
}

// Diagnose ranks a problem of the named plugin by the catalogue.
func Diagnose(plugin string, problem spec.Problem) Diagnostic {
	entry, _ := Lookup(problem.Code)
	return Diagnostic{
		Code:     problem.Code,
		Severity: cmp.Or(entry.Severity, Warning),
		Plugin:   plugin,
		Position: problem.Position,
		Message:  problem.Message,
		Fix:      cmp.Or(problem.Fix, entry.Fix),
		Host:     entry.Host,
	}
}

// SortDiagnostics orders by plugin and place.
func SortDiagnostics(diagnostics []Diagnostic) {
	slices.SortFunc(diagnostics, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Plugin, b.Plugin), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Column, b.Column), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
}
