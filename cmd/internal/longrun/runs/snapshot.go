package runs

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/stamp"
)

const snapshotVersion = 1

// snapshot is the file's first line, after its checksum. The encoded ledger
// follows, so the guard can stop reading before the part that grows.
type snapshot struct {
	Version   int         `json:"v"`
	Journal   stamp.Stamp `json:"journal"`
	LedgerSum uint32      `json:"ledgerSum"`
	State     *core.State `json:"state"`
}

func (r Run) snapshotFile() string { return filepath.Join(r.Dir, "snapshot") }

// Cached returns the state without a lock, or nil if the journal has to be read.
func (r Run) Cached() *core.State { return r.currentSnapshot(true) }

// Peek is Cached without the ledger.
func (r Run) Peek() *core.State { return r.currentSnapshot(false) }

func (r Run) currentSnapshot(withLedger bool) *core.State {
	if state, current := r.readSnapshot(withLedger); current {
		return state
	}
	return nil
}

// readSnapshot returns an intact snapshot's state, and whether the journal is still the file that it was made from.
func (r Run) readSnapshot(withLedger bool) (state *core.State, current bool) {
	file, err := os.Open(r.snapshotFile())
	if err != nil {
		return nil, false
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, 16<<10)
	line, _ := reader.ReadBytes('\n')
	sum, body, _ := bytes.Cut(line, []byte(" "))
	var read snapshot
	if string(sum) != checksum(body) || json.Unmarshal(body, &read) != nil || read.Version != snapshotVersion || read.State == nil {
		return nil, false
	}
	if withLedger {
		info, err := file.Stat()
		if err != nil {
			return nil, false
		}
		ledger := make([]byte, max(0, info.Size()-int64(len(line))))
		if _, err := io.ReadFull(reader, ledger); err != nil || crc32.ChecksumIEEE(ledger) != read.LedgerSum {
			return nil, false
		}
		read.State.Ledger = core.LedgerFrom(ledger)
	}
	journal, err := stamp.Of(r.Journal())
	return read.State, err == nil && journal == read.Journal
}

// writeSnapshot may fail unnoticed: the journal is the truth, and is read when the snapshot is not current.
func (r Run) writeSnapshot(state *core.State, journal stamp.Stamp) {
	ledger := state.Ledger.Encode()
	state.Ledger = core.LedgerFrom(ledger)
	body := append(digest.Compact(snapshot{snapshotVersion, journal, crc32.ChecksumIEEE(ledger), state}), '\n')
	content := io.MultiReader(bytes.NewReader(append([]byte(checksum(body)+" "), body...)), bytes.NewReader(ledger))
	_ = atomicfile.WriteDerived(r.snapshotFile(), content, 0o600)
	r.writePermit(state, journal)
}

func checksum(data []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)) }
