package translate

import "c4o/spec"

// Host is a major version of OpenCode.
type Host int

// The hosts that c4o serves.
const (
	V1 Host = 1
	V2 Host = 2
)

// Severity ranks a diagnostic.
type Severity string

// What each severity says of the component.
const (
	Error   Severity = "error"   // broken
	Warning Severity = "warning" // lost, or changed in meaning
	Note    Severity = "note"    // harmlessly different
)

// Diagnostic is a problem ranked by the drift catalogue.
type Diagnostic struct {
	Code     spec.Code `json:"code"`
	Severity Severity  `json:"severity"`
	Plugin   string    `json:"plugin"`
	spec.Position
	Message string `json:"message"`
	Fix     string `json:"fix"`
	Host    Host   `json:"host,omitempty"` // 0 when it holds on both
}
