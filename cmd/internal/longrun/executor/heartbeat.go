package executor

import (
	"bytes"
	"encoding/json"
	"os"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/digest"
)

// Heartbeat is what others know of a check if its worker dies.
type Heartbeat struct {
	Version   int      `json:"v"`
	Attempt   int      `json:"attempt"`
	ElapsedMs int64    `json:"elapsedMs"`
	WorkerPID int      `json:"workerPid"`
	Check     Identity `json:"check"`
}

// Identity tells a process from a later one that was given the same id.
type Identity struct {
	PID     int    `json:"pid"`
	Started string `json:"started"`
	Boot    string `json:"boot"`
}

// Write may fail unnoticed: the check then costs what the last heartbeat said.
func (h Heartbeat) Write(path string) {
	h.Version, h.WorkerPID = 1, os.Getpid()
	_ = atomicfile.WriteDerived(path, bytes.NewReader(digest.Compact(h)), 0o600)
}

// LastHeartbeat is the attempt's, or zero if it had none.
func LastHeartbeat(path string, attempt int) (heartbeat Heartbeat) {
	data, _ := os.ReadFile(path)
	if json.Unmarshal(data, &heartbeat) != nil || heartbeat.Version != 1 || heartbeat.Attempt != attempt {
		return Heartbeat{}
	}
	return heartbeat
}

// KillIfSame kills the process and its group, if it is still the one that was identified.
func (i Identity) KillIfSame() {
	if i.PID > 1 && i.Started != "" && i.Boot != "" && Identify(i.PID) == i {
		killGroup(i.PID)
	}
}
