package longrun

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/runs"
)

// binding leads a hook from a session to the run that it last attached to, wherever
// the session's shell has gone since. Only the run says whether it still owns it.
type binding struct {
	Version int    `json:"v"`
	Root    string `json:"root"`
	RunID   string `json:"runId"`
}

func bindingFile(home, session string) string {
	return filepath.Join(home, "sessions", digest.Bytes([]byte(session))[:32])
}

// bind comes before the event that attaches a session, so that no owner goes unguarded.
func (w Workspace) bind(session, runID string) error {
	if session == "" {
		return nil
	}
	return atomicfile.Write(bindingFile(w.Home, session), digest.Compact(binding{1, w.Project.Root, runID}), 0o600)
}

// HasAttached reports whether a session has ever attached to a run.
func HasAttached(home, session string) bool {
	_, err := os.Lstat(bindingFile(home, session))
	return err == nil
}

// ForSession returns the controller of the run that a session last attached to, or nil.
func ForSession(home, session string) (*Controller, error) {
	file := bindingFile(home, session)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var bound binding
	if err != nil || json.Unmarshal(data, &bound) != nil || bound.Version != 1 {
		return nil, fmt.Errorf("%s is damaged or from a newer c4o; upgrade c4o, or remove it and attach again", file)
	}
	controller, err := Workspace{Home: home, Project: runs.At(home, bound.Root)}.Open(bound.RunID)
	if refusal.Is(err, "UNKNOWN_RUN") {
		return nil, nil
	}
	return controller, err
}

// CheckMarker is set, to the run's id, in the environment of every check.
const CheckMarker = "LONGRUN_CHECK"

// DispatchMarker is set, to the run's id, in the environment of a host that the dispatch runner starts.
const DispatchMarker = "LONGRUN_DISPATCH"

var markers = []string{CheckMarker, DispatchMarker, "CLAUDECODE", "CLAUDE_CODE_SESSION_ID"}

// RequireOperator refuses inside an agent's shell or a check. Each verb that changes a run calls it.
func RequireOperator() error {
	for _, marker := range markers {
		if os.Getenv(marker) != "" {
			return refusal.New("OPERATOR_ONLY", "only a person may do this, and %s shows that an agent or a check is running it", marker).
				Do("The user runs it in a terminal of their own.")
		}
	}
	return nil
}
