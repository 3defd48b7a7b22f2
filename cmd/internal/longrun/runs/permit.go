package runs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/stamp"
)

// A permit answers the guard's usual question in one short line. Decoding the
// snapshot would cost every tool call more than all the guard's other work.
func (r Run) permitFile() string { return filepath.Join(r.Dir, "permit") }

func permitFor(session string, journal stamp.Stamp) string {
	return fmt.Sprintf("longrun-permit-1 %q %d %d %d %d", session, journal.Size, journal.Modified, journal.Changed, journal.Inode)
}

// writePermit may fail unnoticed, and never has to revoke: a permit lapses with any change to the journal.
func (r Run) writePermit(state *core.State, journal stamp.Stamp) {
	if state.Owner != "" && state.Lifecycle().Working() {
		line := fmt.Sprintf("%s %d %d\n", permitFor(state.Owner, journal), state.Head.At.UnixMilli(), state.Limits().Deadline.UnixMilli())
		_ = atomicfile.WriteDerived(r.permitFile(), strings.NewReader(line), 0o600)
	}
}

// Permits reports whether the session is known to own the run, and the run to be working. When it is not, ask the state.
func (r Run) Permits(session string, now time.Time) bool {
	line, _ := os.ReadFile(r.permitFile())
	journal, err := stamp.Of(r.Journal())
	times, current := strings.CutPrefix(string(line), permitFor(session, journal))
	if err != nil || !current {
		return false
	}
	var from, until int64
	_, err = fmt.Sscanf(times, " %d %d\n", &from, &until)
	return err == nil && times[0] == ' ' && from <= now.UnixMilli() && now.UnixMilli() < until
}
