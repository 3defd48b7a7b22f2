// Package live keeps a load record for each running bridge.
//
// A bridge holds a file lock beside its record for as long as it runs. The system
// drops the lock when the process ends, however it ends, so a record is never
// taken for alive because another process has been given the same pid.
package live

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/version"
	"c4o/translate"
)

const formatVersion = 1

// Record says what one bridge has loaded. Start fills in the second group of fields.
type Record struct {
	Host        translate.Host     `json:"host"`
	HostVersion string             `json:"hostVersion,omitempty"`
	Directory   string             `json:"directory"`
	Plugins     []translate.Plugin `json:"-"` // stored as Loaded

	Version    int                  `json:"version"`
	Nonce      string               `json:"nonce"`
	PID        int                  `json:"pid"`
	Executable string               `json:"executable"`
	C4OVersion string               `json:"c4oVersion"`
	Build      string               `json:"build"` // see version.BuildOf
	Started    time.Time            `json:"started"`
	Loaded     []translate.Identity `json:"loaded"`
	Roots      []string             `json:"roots"` // of every plugin loaded so far: a session's history may name any
	Alive      bool                 `json:"alive"` // set by List
}

// Handle is a running bridge's hold on its record.
type Handle struct {
	mutex  sync.Mutex
	file   string
	lock   *flock.Flock
	record Record
}

// Start writes this process's record, and clears those of dead processes.
func Start(p paths.Paths, record Record) (*Handle, error) {
	if err := os.MkdirAll(p.Live(), 0o700); err != nil {
		return nil, err
	}
	others, _ := List(p) // a record that cannot be read is left alone
	for _, other := range others {
		if !other.Alive {
			_ = remove(recordFile(p, other.Nonce))
		}
	}
	record.Version, record.Nonce, record.PID = formatVersion, rand.Text(), os.Getpid()
	record.C4OVersion, record.Build, record.Started = version.String(), version.Build(), time.Now().UTC()
	record.Executable, _ = os.Executable()
	handle := &Handle{file: recordFile(p, record.Nonce), record: record}
	handle.lock = flock.New(lockFile(handle.file))
	// The lock comes first, so that nobody sees the record without it.
	if err := handle.lock.Lock(); err != nil {
		return nil, fmt.Errorf("cannot lock the load record in %s: %w", p.Live(), err)
	}
	if err := handle.Update(record.Plugins); err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}

// Update records the plugins that are loaded now.
func (h *Handle) Update(plugins []translate.Plugin) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.record.Loaded = make([]translate.Identity, len(plugins))
	for i, plugin := range plugins {
		h.record.Loaded[i] = plugin.Identity
		h.record.Roots = append(h.record.Roots, plugin.Root)
	}
	slices.Sort(h.record.Roots)
	h.record.Roots = slices.Compact(h.record.Roots)
	return h.write()
}

// SetHostVersion records the host's version, which OpenCode 1 gives only with its first session.
func (h *Handle) SetHostVersion(version string) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.record.HostVersion = version
	return h.write()
}

func (h *Handle) write() error {
	if !h.lock.Locked() {
		return nil
	}
	data, err := json.Marshal(h.record)
	if err != nil {
		return err
	}
	return atomicfile.WriteDerived(h.file, bytes.NewReader(data), 0o600)
}

// Close removes the record.
func (h *Handle) Close() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return errors.Join(h.lock.Close(), remove(h.file))
}

// List returns the records, oldest first, with Alive set. Those that it cannot
// read are named in the error, and the rest are still returned.
func List(p paths.Paths) ([]Record, error) {
	entries, err := os.ReadDir(p.Live())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var records []Record
	for _, entry := range entries {
		nonce, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord {
			continue
		}
		record, readErr := read(p, nonce)
		if readErr == nil {
			records = append(records, record)
		} else if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
	}
	slices.SortFunc(records, func(a, b Record) int { return a.Started.Compare(b.Started) })
	return records, err
}

// Roots returns the plugin folders that a running bridge has ever loaded.
func Roots(p paths.Paths) (map[string]bool, error) {
	records, err := List(p)
	roots := map[string]bool{}
	for _, record := range records {
		for _, root := range record.Roots {
			roots[root] = roots[root] || record.Alive
		}
	}
	return roots, err
}

func read(p paths.Paths, nonce string) (Record, error) {
	file := recordFile(p, nonce)
	data, err := os.ReadFile(file)
	if err != nil {
		return Record{}, err
	}
	var record Record
	err = json.Unmarshal(data, &record)
	record.Nonce, record.Alive = nonce, isHeld(lockFile(file))
	switch {
	case record.Alive && record.Version > formatVersion:
		return Record{}, fmt.Errorf("%s was written by a newer c4o that is still running; upgrade c4o", file)
	case record.Alive && err != nil:
		return Record{}, fmt.Errorf("%s is damaged (%w); restart OpenCode", file, err)
	}
	return record, nil
}

func isHeld(file string) bool {
	probe := flock.New(file, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

func recordFile(p paths.Paths, nonce string) string { return filepath.Join(p.Live(), nonce+".json") }

func lockFile(record string) string { return strings.TrimSuffix(record, ".json") + ".lock" }

func remove(record string) error {
	return errors.Join(os.RemoveAll(record), os.RemoveAll(lockFile(record)))
}
