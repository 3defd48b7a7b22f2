// Package doctor looks for what keeps installed plugins from working. Each check
// can be called alone, runs no plugin code, and names the fix for what it finds.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
	"c4o/translate"
)

// Status ranks a finding.
type Status string

// What each status says.
const (
	OK      Status = "ok"
	Warning Status = "warning" // it may not work as meant
	Problem Status = "problem" // it does not work
	Unknown Status = "unknown" // it could not be checked
)

// Finding is one result of a check.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Plugin  string `json:"plugin,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// findings collects the results of one check.
type findings struct {
	check, plugin string // plugin is the one being looked at, if any
	list          []Finding
}

func (f *findings) add(status Status, fix, format string, args ...any) {
	if finding := (Finding{f.check, status, f.plugin, fmt.Sprintf(format, args...), fix}); !slices.Contains(f.list, finding) {
		f.list = append(f.list, finding)
	}
}

// orOK returns the findings, or the good news if there are none.
func (f *findings) orOK(format string, args ...any) []Finding {
	if len(f.list) == 0 {
		f.plugin = ""
		f.add(OK, "", format, args...)
	}
	return f.list
}

// Healthy reports whether none of the findings is a problem.
func Healthy(list []Finding) bool {
	return !slices.ContainsFunc(list, func(finding Finding) bool { return finding.Status == Problem })
}

// Examine runs every check but Live, for what applies in a folder.
func Examine(ctx context.Context, p paths.Paths, directory string) []Finding {
	hosts := FindHosts(ctx)
	list := Hosts(p, directory, hosts)
	installed, err := state.Read(p)
	var active *generate.Active
	if err == nil {
		active, err = generate.Load(p, directory)
	}
	if err != nil {
		return append(list, Finding{"plugins", Problem, "", "the installation cannot be read, so nothing more was checked", err.Error()})
	}
	list = append(list, Plugins(active)...)
	if !installed.HasPlugins() {
		return list
	}
	return slices.Concat(list, Shim(p), Binary(p), Store(p, installed), Programs(directory, active.Plugins), Settings(p, directory, active.Plugins))
}

// Plugins reports what is switched off, waits for consent, or is broken.
func Plugins(active *generate.Active) []Finding {
	found := findings{check: "plugins"}
	if active.Off {
		found.add(Warning, "Run 'c4o enable --all'.", "every plugin is switched off")
	}
	for _, notice := range active.Notices {
		found.add(Warning, "", "%s", notice) // a notice holds its own next step
	}
	for _, diagnostic := range active.Diagnostics {
		if found.plugin = diagnostic.Plugin; diagnostic.Severity == translate.Error {
			found.add(Problem, diagnostic.Fix, "%s:%d: %s", diagnostic.File, max(diagnostic.Line, 1), diagnostic.Message)
		}
	}
	return found.orOK("%d in use in this folder", len(active.Plugins))
}
