package runs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/journal"
	"c4o/cmd/internal/longrun/stamp"
)

// Run is one run's folder.
type Run struct {
	Project Project
	ID      string
	Dir     string
}

// Journal is the record of the run.
func (r Run) Journal() string { return filepath.Join(r.Dir, "journal.jsonl") }

// Manifest lists the starting source.
func (r Run) Manifest() string { return filepath.Join(r.Dir, "start.manifest") }

// Originals holds starting contents, for the review's diff.
func (r Run) Originals() string { return filepath.Join(r.Dir, "start.zip") }

// Heartbeat describes the running check.
func (r Run) Heartbeat() string { return filepath.Join(r.Dir, "heartbeat") }

// Logs holds output by its hash.
func (r Run) Logs() string { return filepath.Join(r.Dir, "logs") }

// StoreLog keeps output and returns its hash.
func (r Run) StoreLog(content []byte) (string, error) {
	hash := digest.Bytes(content)
	if path := filepath.Join(r.Logs(), hash); !exists(path) {
		return hash, atomicfile.Write(path, content, 0o600)
	}
	return hash, nil
}

// Read passes the journal's intact entries to visit.
func (r Run) Read(visit func(core.Stamp, core.Event)) (journal.End, error) {
	file, err := os.Open(r.Journal())
	if errors.Is(err, fs.ErrNotExist) {
		return journal.End{Fault: &core.Fault{Message: "it is missing"}}, nil
	} else if err != nil {
		return journal.End{}, err
	}
	defer file.Close()
	return journal.Read(file, visit)
}

// Receipts lists a check's receipts, or all for "", newest first.
func (r Run) Receipts(checkID string) ([]journal.ReceiptLine, error) {
	data, err := os.ReadFile(r.Journal())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// A current snapshot vouches for the journal, which spares hashing and decoding all of it.
	if r.Peek() == nil {
		end, _ := journal.Read(bytes.NewReader(data), func(core.Stamp, core.Event) {})
		data = data[:end.Intact]
	}
	lines := journal.ReceiptLines(data, checkID)
	slices.Reverse(lines)
	return lines, nil
}

// Writer appends to a run. Whoever has one holds the writer lock.
type Writer struct {
	State *core.State
	run   Run
	end   journal.End
}

// Begin is the writer of a run that has no journal yet.
func (r Run) Begin() *Writer { return &Writer{State: &core.State{}, run: r} }

// Edit loads the run for a caller that holds the writer lock. With distrust it ignores the snapshot.
// A journal that cannot be trusted is no error: the state has a Fault.
func (r Run) Edit(distrust bool) (*Writer, error) {
	cached, current := r.readSnapshot(true)
	if current && !distrust {
		return &Writer{State: cached, run: r}, nil
	}
	before, _ := stamp.Of(r.Journal())
	w := r.Begin()
	var err error
	if w.end, err = r.Read(w.State.Apply); err != nil {
		return nil, err
	}
	if lost := w.entriesLost(cached); lost > 0 && w.end.Fault == nil {
		w.end.Fault = &core.Fault{Message: fmt.Sprintf("it is cut short: %d of its entries are gone", lost)}
	}
	if w.State.Fault = w.end.Fault; w.State.Fault != nil {
		w.State.RunID = r.ID
		if cached != nil {
			w.State.Owner, w.State.Usage = cached.Owner, w.State.Usage.AtLeast(cached.Usage)
			w.State.Fault.AfterEnd = cached.Ended != ""
		}
		return w, nil
	}
	if w.end.Torn {
		if err := w.setAside("torn"); err != nil {
			return nil, err
		}
		before, _ = stamp.Of(r.Journal())
	}
	r.writeSnapshot(w.State, before)
	return w, nil
}

// entriesLost compares the journal with the snapshot, which is written only after the journal is on disk.
func (w *Writer) entriesLost(cached *core.State) int64 {
	if cached == nil {
		return 0
	}
	lost := cached.Head.Seq - w.State.Head.Seq
	// Setting a torn entry aside must not bring back the acceptance that it overruled.
	last := w.State.LastReview()
	overruled := last != nil && last.Verdict == core.Accept && len(cached.Reviews)+len(cached.Grants) > len(w.State.Reviews)+len(w.State.Grants)
	if w.end.Torn && !overruled {
		return lost - 1
	}
	return lost
}

// setAside moves what follows the intact entries to a file of its own.
func (w *Writer) setAside(kind string) error {
	data, err := os.ReadFile(w.run.Journal())
	if err != nil {
		return err
	}
	rest := data[min(w.end.Intact, int64(len(data))):]
	aside := filepath.Join(w.run.Dir, "journal."+kind+"-"+digest.Short(digest.Bytes(rest)))
	if err := atomicfile.Write(aside, rest, 0o600); err != nil {
		return err
	}
	return os.Truncate(w.run.Journal(), w.end.Intact)
}

// Append records events durably and applies them to State.
func (w *Writer) Append(at time.Time, events ...core.Event) error {
	if len(events) == 0 {
		return nil
	}
	if w.State.Fault != nil {
		return w.State.Obstacle()
	}
	if err := journal.Append(w.run.Journal(), w.apply(at, events)); err != nil {
		return err
	}
	w.snapshot()
	return nil
}

func (w *Writer) apply(at time.Time, events []core.Event) (lines []byte) {
	for _, event := range events {
		line, head := journal.Encode(w.State.Head, at, event)
		w.State.Apply(head, event)
		lines = append(lines, line...)
	}
	return lines
}

func (w *Writer) snapshot() {
	if written, err := stamp.Of(w.run.Journal()); err == nil {
		w.run.writeSnapshot(w.State, written)
	}
}

// Repair replaces a damaged journal, in one step, with its intact start and the events given.
// With no intact start it sets the whole run aside.
func (w *Writer) Repair(at time.Time, events ...core.Event) error {
	if w.State.Contract == nil {
		return os.Rename(w.run.Dir, w.run.Dir+".damaged")
	}
	data, err := os.ReadFile(w.run.Journal())
	if err != nil {
		return err
	}
	aside := filepath.Join(w.run.Dir, "journal.damaged-"+digest.Short(digest.Bytes(data)))
	if err := atomicfile.Write(aside, data, 0o600); err != nil {
		return err
	}
	if err := atomicfile.Write(w.run.Journal(), append(data[:w.end.Intact], w.apply(at, events)...), 0o600); err != nil {
		return err
	}
	// The state carries an owner and a usage from the old snapshot, so the next one comes from the journal.
	if err := os.Remove(w.run.snapshotFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
