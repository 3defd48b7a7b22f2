// Package ticket carries a session's id from the guard, which knows it, to the server, which does not.
// A ticket is a file that only the guard writes, so a model cannot make one up, and a call
// without one shows that the guard is not loaded.
package ticket

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/digest"
)

// Field is the argument in which the guard passes a ticket's id.
const Field = "ticket"

// lifetime is long enough for a permission prompt that is answered the next morning.
const lifetime = 48 * time.Hour

// Ticket vouches for one call.
type Ticket struct {
	Version int    `json:"v"`
	Session string `json:"session"`
	Action  string `json:"action"`
	Agreed  string `json:"agreed,omitempty"` // the hash of the contract that the user was asked about
}

// Issue stores a ticket and returns its id.
func Issue(home string, ticket Ticket) (string, error) {
	ticket.Version = 1
	id := digest.Random(32)
	return id, atomicfile.WriteDerived(filepath.Join(home, "tickets", id), bytes.NewReader(digest.Compact(ticket)), 0o600)
}

// Redeem returns the ticket for this action, once.
func Redeem(home, id, action string) (ticket Ticket, ok bool) {
	if len(id) != 32 || strings.Trim(id, "0123456789abcdef") != "" {
		return Ticket{}, false
	}
	path := filepath.Join(home, "tickets", id)
	data, err := os.ReadFile(path)
	if err != nil || os.Remove(path) != nil || json.Unmarshal(data, &ticket) != nil || ticket.Version != 1 || ticket.Action != action {
		return Ticket{}, false
	}
	return ticket, ticket.Session != ""
}

// Prune removes the tickets of calls that were never made.
func Prune(home string) {
	entries, _ := os.ReadDir(filepath.Join(home, "tickets"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.Remove(filepath.Join(home, "tickets", entry.Name()))
		}
	}
}
