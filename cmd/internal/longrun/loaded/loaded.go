// Package loaded keeps the evidence that a host has really loaded longrun: a record for each MCP server, and the time of the last hook.
package loaded

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/version"
)

// Record is written by a server when a client first lists its tools.
type Record struct {
	Version    int       `json:"v"`
	Nonce      string    `json:"nonce"`
	PID        int       `json:"pid"`
	Executable string    `json:"executable"`
	C4OVersion string    `json:"c4oVersion"`
	Build      string    `json:"build"`
	Client     string    `json:"client"`
	Tools      []string  `json:"tools"`
	Test       bool      `json:"test"`
	Started    time.Time `json:"started"`
	Alive      bool      `json:"alive"` // set by Prove
}

func folder(home string) string { return filepath.Join(home, "servers") }

func activityFile(home string) string { return filepath.Join(folder(home), "last-hook") }

// Announce writes this process's record, and holds a lock beside it that ends with the process.
func Announce(home string, record Record) (withdraw func(), err error) {
	for _, old := range list(home) {
		if !old.Alive {
			remove(home, old.Nonce)
		}
	}
	record.Version, record.Nonce, record.PID, record.C4OVersion = 1, digest.Random(16), os.Getpid(), version.String()
	if record.Executable, err = os.Executable(); err != nil {
		return nil, err
	}
	record.Build = version.Build()
	base := filepath.Join(folder(home), record.Nonce)
	lock := flock.New(base + ".lock")
	withdraw = func() {
		_ = lock.Unlock()
		remove(home, record.Nonce)
	}
	if err := errors.Join(os.MkdirAll(folder(home), 0o700), lock.Lock(), atomicfile.Write(base+".json", digest.Compact(record), 0o600)); err != nil {
		withdraw()
		return nil, err
	}
	return withdraw, nil
}

func remove(home, nonce string) {
	_ = os.Remove(filepath.Join(folder(home), nonce+".json"))
	_ = os.Remove(filepath.Join(folder(home), nonce+".lock"))
}

func list(home string) (records []Record) {
	entries, _ := os.ReadDir(folder(home))
	for _, entry := range entries {
		nonce, isRecord := strings.CutSuffix(entry.Name(), ".json")
		data, _ := os.ReadFile(filepath.Join(folder(home), entry.Name()))
		var record Record
		if !isRecord || json.Unmarshal(data, &record) != nil || record.Version != 1 || record.Nonce != nonce {
			continue
		}
		lock := flock.New(filepath.Join(folder(home), nonce+".lock"))
		free, err := lock.TryRLock()
		_ = lock.Unlock()
		record.Alive = err == nil && !free
		records = append(records, record)
	}
	slices.SortFunc(records, func(a, b Record) int { return b.Started.Compare(a.Started) })
	return records
}

// NoteHook records that a hook ran, in one system call.
func NoteHook(home string) {
	now := time.Now()
	if os.Chtimes(activityFile(home), now, now) != nil && os.MkdirAll(folder(home), 0o700) == nil {
		_ = os.WriteFile(activityFile(home), nil, 0o600)
		_ = os.Chtimes(activityFile(home), now, now)
	}
}

// The states of a Proof.
const (
	Live            = "LIVE"
	AwaitingRestart = "AWAITING_RESTART"
	StaleLoadRecord = "STALE_LOAD_RECORD"
	NoHookActivity  = "NO_HOOK_ACTIVITY"
)

// Proof says whether longrun is at work in a running host.
type Proof struct {
	State    string    `json:"state"`
	Verdict  string    `json:"verdict"` // VERIFIED or NOT_VERIFIED
	Reason   string    `json:"reason"`
	Record   *Record   `json:"record,omitempty"`
	LastHook time.Time `json:"lastHook,omitzero"`
}

// Prove judges the best of the records.
func Prove(home string) Proof {
	var lastHook time.Time
	if info, err := os.Stat(activityFile(home)); err == nil {
		lastHook = info.ModTime()
	}
	proofs := []Proof{}
	for _, record := range list(home) {
		state, reason := judge(record, lastHook)
		proofs = append(proofs, Proof{state, "NOT_VERIFIED", reason, &record, lastHook})
	}
	if len(proofs) == 0 {
		return Proof{AwaitingRestart, "NOT_VERIFIED", "no running host has loaded longrun's server", nil, lastHook}
	}
	bestFirst := []string{Live, NoHookActivity, AwaitingRestart, StaleLoadRecord}
	best := slices.MinFunc(proofs, func(a, b Proof) int {
		return cmp.Compare(slices.Index(bestFirst, a.State), slices.Index(bestFirst, b.State))
	})
	if best.State == Live {
		best.Verdict = "VERIFIED"
	}
	return best
}

func judge(record Record, lastHook time.Time) (state, reason string) {
	switch {
	case !record.Alive:
		return StaleLoadRecord, fmt.Sprintf("the server that wrote the load record, process %d, is gone", record.PID)
	case record.Test:
		return AwaitingRestart, "the only running server belongs to a test"
	case len(record.Tools) != 2:
		return AwaitingRestart, "the running server did not build both tools"
	case record.Build != version.BuildOf(record.Executable) || record.C4OVersion != version.String():
		return AwaitingRestart, fmt.Sprintf("the host is executing another build (c4o %s) than the one installed (%s)", record.C4OVersion, version.String())
	case lastHook.Before(record.Started):
		return NoHookActivity, "the server is running, but no hook of longrun's has run since it started"
	}
	return Live, fmt.Sprintf("%s has both tools from c4o %s (process %d), and a hook last ran at %s", record.Client, record.C4OVersion, record.PID, lastHook.Format(time.DateTime))
}
