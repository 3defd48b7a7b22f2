package longrun

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"c4o/cmd/internal/longrun/contract"
)

// Actions are those of the model's main tool.
var Actions = []string{
	"help", "start", "status", "receipts", "next", "checkpoint", "verify", "pause", "resume", "complete", "cancel", "reconcile",
	"memory_init", "memory_refresh", "memory_status",
}

// Reads reports whether an action leaves the run's state as it is, so that any session may use it, guarded or not.
func Reads(action string) bool {
	return slices.Contains([]string{"help", "status", "receipts", "next", "memory_status"}, action)
}

// callFields are the arguments that are not part of a contract. Some models send every argument, wanted or not.
var callFields = []string{"action", "ticket", "runId", "token", "checkId", "evidenceClass", "mode", "fixture", "patch", "notes", "plan", "reason", "offset", "limit"}

// ContractOf reads the contract in the arguments of a start.
func ContractOf(arguments map[string]any) (*contract.Contract, error) {
	fields := maps.Clone(arguments)
	maps.DeleteFunc(fields, func(name string, _ any) bool { return slices.Contains(callFields, name) })
	// Small models often send a list, an object or a switch as text.
	for name, value := range fields {
		if text, isText := value.(string); isText && name != "request" && json.Valid([]byte(text)) {
			fields[name] = json.RawMessage(text)
		} else if text == "" && isText {
			delete(fields, name)
		}
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	return contract.Parse(data)
}

// HostFolder is the folder that a host was opened in, as its hooks and servers see it.
// A host that has none reports the top folder.
func HostFolder() string {
	if folder := os.Getenv("CLAUDE_PROJECT_DIR"); folder != "" && filepath.Dir(folder) != folder {
		return folder
	}
	return "."
}
