package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/live"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/version"
	"c4o/hooks"
	"c4o/translate"
)

// The states of a Proof.
const (
	Loaded          = "LOADED"            // a living host has loaded what is installed
	AwaitingRestart = "AWAITING_RESTART"  // none has yet
	StaleLoadRecord = "STALE_LOAD_RECORD" // one had, and its process is gone
)

// Proof is the evidence that a host has really loaded c4o.
type Proof struct {
	State  string     `json:"state"`
	Reason string     `json:"reason,omitempty"` // unless Loaded
	Hosts  []LiveHost `json:"hosts"`
}

// LiveHost is a load record, judged.
type LiveHost struct {
	live.Record
	Behind string         `json:"behind,omitempty"` // how it differs from what is installed
	Hooks  []HookActivity `json:"hooks"`            // every event that a loaded plugin handles
}

// HookActivity counts the runs of one plugin's handlers for one event, in one host.
type HookActivity struct {
	Plugin   string    `json:"plugin"`
	Event    string    `json:"event"`
	Runs     int       `json:"runs"`
	Last     time.Time `json:"last,omitzero"`
	Decision string    `json:"decision,omitempty"` // of the last run
	Problem  string    `json:"problem,omitempty"`  // likewise
}

// Live gathers the proof from load records, their processes and the hook log.
// The error says what could not be read; the rest is still returned.
func Live(p paths.Paths) (Proof, error) {
	records, listErr := live.List(p)
	log, logErr := hooks.ReadLog(p.HookLog())
	proof := Proof{State: AwaitingRestart, Reason: "no running OpenCode has loaded c4o", Hosts: []LiveHost{}}
	for _, record := range records {
		host := LiveHost{Record: record, Hooks: []HookActivity{}}
		if record.Alive {
			host.judge(p, log)
		}
		proof.Hosts = append(proof.Hosts, host)
	}
	if len(records) > 0 {
		last := records[len(records)-1]
		proof.State, proof.Reason = StaleLoadRecord, fmt.Sprintf("the process %d that loaded c4o in %s is gone", last.PID, last.Directory)
	}
	for _, host := range proof.Hosts {
		if host.Alive && proof.State != Loaded {
			if proof.State, proof.Reason = Loaded, host.Behind; host.Behind != "" {
				proof.State = AwaitingRestart
			}
		}
	}
	return proof, errors.Join(listErr, logErr)
}

func (h *LiveHost) judge(p paths.Paths, log []hooks.LogEntry) {
	active, err := generate.Load(p, h.Directory)
	if err != nil {
		h.Behind = err.Error()
		return
	}
	h.Hooks = activity(h.Record, active.Plugins, log)
	same := func(loaded translate.Identity, plugin translate.Plugin) bool { return loaded == plugin.Identity }
	running, _ := os.Stat(h.Executable)
	switch private, _ := os.Stat(p.Binary()); {
	case !os.SameFile(running, private):
		h.Behind = fmt.Sprintf("the process %d runs %s, not the c4o that is installed for OpenCode", h.PID, h.Executable)
	case h.Build != version.BuildOf(p.Binary()):
		h.Behind = fmt.Sprintf("the OpenCode in %s runs an earlier build of c4o (%s)", h.Directory, h.C4OVersion)
	case !slices.EqualFunc(h.Loaded, active.Plugins, same):
		h.Behind = fmt.Sprintf("the OpenCode in %s has not taken up the latest change of plugins", h.Directory)
	}
}

// activity counts only the host's own runs: not another's, nor those of "c4o hook run".
func activity(record live.Record, plugins []translate.Plugin, log []hooks.LogEntry) []HookActivity {
	byHook := map[[2]string]HookActivity{}
	for _, plugin := range plugins {
		for _, hook := range plugin.Hooks {
			byHook[[2]string{plugin.Name, hook.Event}] = HookActivity{Plugin: plugin.Name, Event: hook.Event}
		}
	}
	for _, run := range log {
		if key := [2]string{run.Plugin, run.Event}; run.Plugin != "" && run.PID == record.PID && !run.Time.Before(record.Started) {
			byHook[key] = HookActivity{run.Plugin, run.Event, byHook[key].Runs + 1, run.Time, run.Decision, run.Problem}
		}
	}
	list := slices.AppendSeq([]HookActivity{}, maps.Values(byHook))
	slices.SortFunc(list, func(a, b HookActivity) int {
		return cmp.Or(cmp.Compare(a.Plugin, b.Plugin), cmp.Compare(a.Event, b.Event))
	})
	return list
}

// Findings words the proof.
func (proof Proof) Findings() []Finding {
	const restart = "Restart OpenCode and open a session. For OpenCode 2, run 'opencode service stop' first."
	found := findings{check: "live"}
	if proof.State != Loaded {
		found.add(Problem, restart, "%s, NOT_VERIFIED: %s", proof.State, proof.Reason)
	}
	for _, host := range proof.Hosts {
		found.plugin = ""
		name := cmp.Or(host.HostVersion, fmt.Sprint(host.Host))
		switch {
		case !host.Alive:
		case host.Behind == "":
			found.add(OK, "", "OpenCode %s has loaded c4o in %s (process %d; plugins: %d)", name, host.Directory, host.PID, len(host.Loaded))
		case host.Behind != proof.Reason:
			found.add(Warning, restart, "%s", host.Behind)
		}
		if host.Alive && host.HostVersion != "" && host.Host.Untested(name) != "" {
			found.add(Warning, "If a hook that should have fired has not, use OpenCode "+translate.TestedVersions[host.Host]+".", "OpenCode %s is outside the tested range", name)
		}
		for _, hook := range host.Hooks {
			found.plugin = hook.Plugin
			hook.describe(&found)
		}
	}
	return found.list
}

func (h HookActivity) describe(found *findings) {
	last := h.Last.Local().Format(time.DateTime)
	switch {
	case h.Runs == 0:
		found.add(Unknown, "", "%s has not fired yet", h.Event)
	case h.Problem != "":
		found.add(Warning, "Try it with 'c4o hook run "+h.Event+"'.", "%s has fired (runs: %d), and failed at %s: %s", h.Event, h.Runs, last, h.Problem)
	default:
		found.add(OK, "", "%s has fired (runs: %d; last at %s)", h.Event, h.Runs, last)
	}
}
