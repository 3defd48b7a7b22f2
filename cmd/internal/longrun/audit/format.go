package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	formatVersion = 1

	modeNormal   = "normal"
	modeNegative = "negative"

	statusPass    = "PASS"
	statusFail    = "FAIL"
	statusTimeout = "TIMEOUT"
	statusInvalid = "INVALID"
	statusFlaky   = "FLAKY"
	statusStale   = "STALE"
	statusNotRun  = "NOT_RUN"
)

type entry struct {
	V    int
	Seq  int
	Prev string
	At   time.Time
	Type string
	Data json.RawMessage
	Hash string

	line int
}

type started struct {
	RunID        string
	Contract     json.RawMessage
	ContractHash string
	Fingerprint  string
	Source       struct {
		Git      bool
		Excludes string
	}
	Memory []string
}

type contract struct {
	Criteria       []criterion
	CheckCatalogue map[string]declaredCheck
	Budgets        json.RawMessage
	Include        globs
	Outputs        globs
	Protected      globs
}

type criterion struct {
	ID            string
	Required      bool
	Checks        []string
	EvidenceClass string
	Control       bool
}

type declaredCheck struct {
	Command   []string
	TimeoutMs int64
	Protected globs
	Report    *struct{ Format, Path string }
	MinTests  int
}

type budgets struct {
	CandidateBudget int
	CommandAttempts int
	TimeBudgetHours float64
	DeadlineHours   float64
}

// launch is a "launched" entry, and the part of a receipt that repeats it.
type launch struct {
	Attempt       int
	CheckID       string
	Command       []string
	Mode          string
	Fingerprint   string
	ContractHash  string
	EvidenceClass string
	ClassAsserted bool
	TimeoutMs     int64
}

type receipt struct {
	launch
	Status           string
	ExitCode         int
	Termination      string
	FingerprintAfter string
	DurationMs       int64
	Log              string
	Tests            *testCounts
	Flaky            bool
	Control          *struct {
		OK, Valid, MutatedProduction bool
		Diff                         string
	}

	line int
}

func (r receipt) failed() bool { return r.Status == statusFail || r.Status == statusTimeout }

type testCounts struct{ Total, Failed, Skipped int }

type review struct{ ReviewID, Verdict, Basis, Fingerprint string }

type completion struct{ ReviewID, Basis, Fingerprint string }

type grant struct {
	Candidates, Attempts int
	CheckTimeMs          int64
	Deadline             time.Time
}

type globs []string

func (g globs) cover(path string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// canonicalHash hashes a value that is known to be encodable as canonical JSON.
func canonicalHash(value any) string {
	// A round trip through plain maps sorts the keys inside raw messages too.
	var plain any
	encoded, _ := json.Marshal(value)
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&plain)

	var canonical bytes.Buffer
	encoder := json.NewEncoder(&canonical)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(plain)
	return hashOf(bytes.TrimSuffix(canonical.Bytes(), []byte("\n")))
}

func short(hash string) string { return hash[:min(len(hash), 12)] }

func milliseconds(count int64) time.Duration { return time.Duration(count) * time.Millisecond }

func hours(count float64) time.Duration { return time.Duration(count * float64(time.Hour)) }
