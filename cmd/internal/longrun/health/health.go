// Package health is "c4o longrun doctor": c4o's own checks, and those that only longrun needs.
package health

import (
	"context"
	"fmt"
	"os/exec"
	"slices"

	"c4o/cmd/internal/doctor"
	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/loaded"
	"c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/runs"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/version"
	"c4o/translate"
)

// Report is what the doctor found.
type Report struct {
	Version  string           `json:"version"`
	Healthy  bool             `json:"healthy"`
	Findings []doctor.Finding `json:"findings"`
	Live     *loaded.Proof    `json:"live,omitempty"`
}

// Examine works from any folder. With live it also asks whether a running host has loaded longrun.
func Examine(ctx context.Context, p paths.Paths, directory string, live bool) Report {
	onlyClaude := onPath("claude") && !onPath("opencode")
	findings := slices.DeleteFunc(doctor.Examine(ctx, p, directory), func(finding doctor.Finding) bool {
		return finding.Plugin != "" && finding.Plugin != plugin.Name || onlyClaude && finding.Check == "host" && finding.Status == doctor.Warning
	})
	report := Report{Version: version.String(), Findings: append(findings, installed(p, directory), git(), record(p, directory))}
	if live {
		report.Live = new(loaded.Prove(p.Longrun()))
		finding := doctor.Finding{Check: "live", Status: doctor.Problem, Message: fmt.Sprintf("%s, %s: %s", report.Live.State, report.Live.Verdict, report.Live.Reason)}
		switch report.Live.State {
		case loaded.Live:
			finding.Status = doctor.OK
		case loaded.NoHookActivity:
			finding.Fix = "Have the model use any tool, then look again."
		default:
			finding.Fix = "Restart the host and open a session. For OpenCode 2, run 'opencode service stop' first."
		}
		report.Findings = append(report.Findings, finding)
	}
	report.Healthy = doctor.Healthy(report.Findings)
	return report
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func installed(p paths.Paths, directory string) doctor.Finding {
	finding := doctor.Finding{Check: "longrun", Status: doctor.Problem, Fix: "Run 'c4o install longrun', or 'c4o enable longrun' if it is switched off."}
	active, err := generate.Load(p, directory)
	if err != nil {
		finding.Message = err.Error()
		return finding
	}
	i := slices.IndexFunc(active.Plugins, func(candidate translate.Plugin) bool { return candidate.Name == plugin.Name })
	if i < 0 {
		finding.Message = "the plugin is not installed, or not enabled, for OpenCode in this folder"
		return finding
	}
	found := active.Plugins[i]
	return doctor.Finding{Check: "longrun", Status: doctor.OK, Message: fmt.Sprintf("version %s is installed in %s; c4o %s is executing", found.Version, found.Root, version.String())}
}

func git() doctor.Finding {
	path, err := exec.LookPath("git")
	if err != nil {
		return doctor.Finding{Check: "git", Status: doctor.Warning, Fix: "Install git.",
			Message: "without git, ignore files do not apply, and a control cannot be made from a patch"}
	}
	return doctor.Finding{Check: "git", Status: doctor.OK, Message: path}
}

func record(p paths.Paths, directory string) doctor.Finding {
	message, err := describeRun(p, directory)
	switch refused := refusal.From(err); {
	case refused == nil:
		return doctor.Finding{Check: "run", Status: doctor.OK, Message: message}
	case refused.Code == runs.NoRun || refused.Code == "NO_PROJECT":
		return doctor.Finding{Check: "run", Status: doctor.OK, Message: "there is no run here"}
	default:
		return doctor.Finding{Check: "run", Status: doctor.Problem, Message: refused.Message, Fix: refused.Next}
	}
}

func describeRun(p paths.Paths, directory string) (string, error) {
	workspace, err := longrun.Locate(p.Longrun(), directory)
	if err != nil {
		return "", err
	}
	controller, err := workspace.Open("")
	if err != nil {
		return "", err
	}
	state, err := controller.Reconcile()
	if err != nil {
		return "", err
	}
	if state.Fault != nil {
		return "", state.Obstacle()
	}
	return fmt.Sprintf("%s is %s, and its journal is intact: %s", state.RunID, state.Lifecycle(), controller.Run.Journal()), nil
}
