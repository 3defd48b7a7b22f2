// Package contract holds what a run promises: its criteria, checks and budgets.
package contract

import (
	"maps"
	"math"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"c4o/cmd/internal/longrun/digest"
)

// Contract is frozen when a run starts. Parse fills in every default.
type Contract struct {
	Request      string           `json:"request"`
	Criteria     []Criterion      `json:"criteria"`
	Checks       map[string]Check `json:"checkCatalogue"`
	Budgets      Budgets          `json:"budgets"`
	AutoContinue bool             `json:"autoContinue"`
	Baseline     bool             `json:"baseline,omitempty"`  // run every check at start
	Include      Globs            `json:"include,omitempty"`   // ignored files that count as source
	Outputs      Globs            `json:"outputs,omitempty"`   // untracked files that do not
	Protected    Globs            `json:"protected,omitempty"` // files that must not change
}

// Criterion is one thing that must be true at the end.
type Criterion struct {
	ID       string   `json:"id"`
	Required bool     `json:"required"`
	Weight   float64  `json:"weight"`
	Checks   []string `json:"checks"`
	Class    Class    `json:"evidenceClass,omitempty"`
	Control  bool     `json:"control,omitempty"` // one of its checks must be shown to fail on a planted defect
}

// Check is a declared command.
type Check struct {
	Command   []string `json:"command"`
	Kind      string   `json:"kind"`
	TimeoutMs int64    `json:"timeoutMs"`
	Gate      bool     `json:"gate,omitempty"`
	Inputs    Globs    `json:"inputs,omitempty"`
	Protected Globs    `json:"protected,omitempty"`
	Report    *Report  `json:"report,omitempty"`
	MinTests  int      `json:"minTests,omitempty"`
}

// Report says where a check lists its tests. With no path, that is its standard output.
type Report struct {
	Format string `json:"format"`
	Path   string `json:"path,omitempty"`
}

// The formats of a report.
const (
	JUnit  = "junit"
	TAP    = "tap"
	GoJSON = "go-json"
)

// Budgets are a run's limits before any grant.
type Budgets struct {
	Candidates    int     `json:"candidateBudget"`
	TimeHours     float64 `json:"timeBudgetHours"`
	DeadlineHours float64 `json:"deadlineHours"`
	Attempts      int     `json:"commandAttempts"`
	SameFailure   int     `json:"sameFailureLimit"`
	NoProgress    int     `json:"noProgressLimit"`
	Turns         int     `json:"turnLimit"`
}

// DefaultBudgets apply to each budget that a contract leaves out.
var DefaultBudgets = Budgets{Candidates: 40, TimeHours: 4, DeadlineHours: 24, Attempts: 400, SameFailure: 3, NoProgress: 5, Turns: 25}

const defaultTimeoutMs = 10 * 60 * 1000

// Milliseconds converts a budget in hours.
func Milliseconds(hours float64) int64 { return max(1, int64(math.Round(hours*3600*1000))) }

// Class is a kind of evidence. Classes have no rank.
type Class string

// Classes lists every class.
var Classes = []Class{"STATIC", "UNIT", "INTEGRATION", "SYSTEM", "BROWSER", "VISION", "HUMAN/EXTERNAL"}

// Hash identifies the contract in every receipt.
func (c *Contract) Hash() string { return digest.Value(c) }

// CheckIDs lists the catalogue in a fixed order.
func (c *Contract) CheckIDs() []string { return slices.Sorted(maps.Keys(c.Checks)) }

// DerivedClass is the one class that the criteria mapping a check ask for, else none.
func (c *Contract) DerivedClass(checkID string) Class {
	var derived Class
	for _, criterion := range c.Criteria {
		if criterion.Class == "" || !slices.Contains(criterion.Checks, checkID) {
			continue
		}
		if derived != "" && derived != criterion.Class {
			return ""
		}
		derived = criterion.Class
	}
	return derived
}

// IsProtected reports whether a change to path refuses verification.
func (c *Contract) IsProtected(path string) bool {
	for _, check := range c.Checks {
		if check.Protected.Cover(path) {
			return true
		}
	}
	return c.Protected.Cover(path)
}

// CommandLine writes a command as a shell would take it, so that word boundaries and hidden characters show.
func CommandLine(command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i], _ = syntax.Quote(word, syntax.LangBash) // fails only for NUL, which Parse refuses
	}
	return strings.Join(words, " ")
}
