package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/cmd/internal/terminal"
	"c4o/cmd/internal/watch"
	"c4o/spec"
	"c4o/translate"
)

func init() { verbs = append(verbs, newWatch) }

func newWatch(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "watch",
		Short: "Follow edits to folder plugins, and print their diagnostics",
		Long: `Follow edits to folder plugins, and print their diagnostics, until interrupted.

In a project, each edit to a folder plugin that you have installed there is accepted as it is saved. Stop the command before you pull or check out code that you have not read.`,
		Args: cobra.NoArgs,
	}
	asJSON := command.Flags().Bool("json", false, "print a line of JSON for each change")
	command.RunE = func(command *cobra.Command, _ []string) error {
		installer, err := app.installer(command, &changeFlags{})
		if err != nil {
			return err
		}
		installer.User = author{installer.User}
		session := watchSession{app: app, ctx: command.Context(), installer: installer, asJSON: *asJSON}
		return session.run()
	}
	return command
}

// author has agreed, by running the verb, to whatever they save, and is asked nothing.
type author struct{ install.User }

func (author) Accept(*install.Plan) error                 { return nil }
func (author) Option(string, spec.Option) (string, error) { return "", nil }

type watchSession struct {
	*app
	ctx       context.Context
	installer *install.Installer
	asJSON    bool
	accepted  []install.Change // since the last report
	last      watchReport
}

// watchReport is the state after one change.
type watchReport struct {
	Time        time.Time              `json:"time"`
	Plugins     []string               `json:"plugins"`
	Accepted    []install.Change       `json:"accepted,omitempty"`
	Notices     []string               `json:"notices"`
	Diagnostics []translate.Diagnostic `json:"diagnostics"`
	Error       string                 `json:"error,omitempty"`
}

func (w *watchSession) run() error {
	warnings, err := install.Refresh(w.paths)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		w.Errorf("warning: %s\n", warning)
	}
	first, err := w.load()
	if err != nil {
		return err
	}
	w.report(first, nil)
	if err := watch.Follow(w.ctx, w.paths, w.installer.Directory, first, w.load, w.report); w.ctx.Err() == nil {
		return err
	}
	return nil
}

// load first accepts a project's edited folder plugins, of which a notice tells (S-3).
func (w *watchSession) load() (*generate.Active, error) {
	active, err := generate.Load(w.paths, w.installer.Directory)
	if err != nil || active.Project == "" || len(active.Notices) == 0 {
		return active, err
	}
	plan, err := w.installer.AcceptFolders(w.ctx)
	if err != nil {
		active.Notices = append(active.Notices, err.Error())
		return active, nil
	}
	w.accepted = append(w.accepted, plan.Plugins...)
	if active, err = generate.Load(w.paths, w.installer.Directory); err == nil {
		active.Notices = append(active.Notices, plan.Warnings...)
	}
	return active, err
}

func (w *watchSession) report(active *generate.Active, err error) {
	now := w.last
	if err != nil {
		now.Error = err.Error()
	} else {
		now = w.describe(active)
	}
	now.Time, now.Accepted, w.accepted = time.Now(), w.accepted, nil
	if w.asJSON {
		_ = w.JSONLine(now) // a closed pipe ends the process
	} else {
		w.Printf("%s", now.text(w.last))
	}
	w.last = now
}

// describe leaves out the diagnostics of what the user fetched, and so is not writing.
func (w *watchSession) describe(active *generate.Active) watchReport {
	report := watchReport{Plugins: []string{}, Notices: append([]string{}, active.Notices...), Diagnostics: []translate.Diagnostic{}}
	editable := map[string]bool{}
	for _, plugin := range active.Plugins {
		report.Plugins = append(report.Plugins, plugin.Name)
		editable[plugin.Name] = plugin.Scope == state.ProjectScope || !store.Open(w.paths).Holds(plugin.Root)
	}
	for _, diagnostic := range active.Diagnostics {
		if editable[diagnostic.Plugin] {
			report.Diagnostics = append(report.Diagnostics, diagnostic)
		}
	}
	if active.Off {
		report.Notices = append(report.Notices, "c4o is switched off; 'c4o enable --all' switches it on")
	}
	return report
}

// text gives what is new since last. The first report leaves out notes, which can be hundreds.
func (r watchReport) text(last watchReport) string {
	var text strings.Builder
	text.WriteString(r.Time.Format(time.TimeOnly) + " " + r.headline(last.Time.IsZero()) + "\n")
	for _, change := range r.Accepted {
		field(&text, "accepted", change.Name)
		field(&text, "runs", change.Executes...)
	}
	field(&text, "notice", r.Notices...)
	fresh := slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d translate.Diagnostic) bool {
		return slices.Contains(last.Diagnostics, d) || last.Time.IsZero() && d.Severity == translate.Note
	})
	for i := range fresh {
		fresh[i].File = fresh[i].Plugin + "/" + fresh[i].File
	}
	writeDiagnostics(&text, fresh)
	return text.String()
}

func (r watchReport) headline(first bool) string {
	if r.Error != "" {
		return "the plugins stay as they were: " + terminal.Line(r.Error)
	}
	counts := map[translate.Severity]int{}
	for _, diagnostic := range r.Diagnostics {
		counts[diagnostic.Severity]++
	}
	verb := "reloaded"
	if first {
		verb = "watching"
	}
	return fmt.Sprintf("%s (plugins: %d, errors: %d, warnings: %d)", verb, len(r.Plugins), counts[translate.Error], counts[translate.Warning])
}
