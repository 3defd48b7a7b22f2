package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/terminal"
	"c4o/spec"
	"c4o/translate"
)

func init() { verbs = append(verbs, newInfo) }

// details is "c4o info --json".
type details struct {
	listed
	Installed    bool                   `json:"installed"`
	Description  string                 `json:"description"`
	Source       string                 `json:"source"`
	Data         string                 `json:"data,omitempty"`
	Dependencies []spec.Dependency      `json:"dependencies"`
	Options      []spec.Option          `json:"options"`
	Executes     []string               `json:"executes"`
	Diagnostics  []translate.Diagnostic `json:"diagnostics"`
}

func newInfo(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:               "info PLUGIN",
		Short:             "Show what a plugin holds, what it runs and what does not carry over",
		Long:              "Show what a plugin holds, what it runs and what does not carry over.\nPLUGIN is installed, or is one that a known marketplace has.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeInstalled(app),
	}
	flags := &changeFlags{}
	command.Flags().BoolVar(&flags.asJSON, "json", false, "print JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		installed, off, err := installedHere(app)
		if err != nil {
			return err
		}
		installer, err := app.installer(command, flags)
		if err != nil {
			return err
		}
		found, err := installer.Inspect(command.Context(), strings.TrimSpace(args[0]))
		if err != nil {
			return err
		}
		about := detailsOf(found, installed, off)
		if flags.asJSON {
			return app.JSON(about)
		}
		app.Printf("%s", detailsText(about, &found.Plugin))
		return nil
	}
	return command
}

func detailsOf(found *install.Inspection, installed []generate.Installed, off bool) details {
	about := details{
		listed: listedOf(&generate.Installed{Plugin: found.Plugin, Receipt: found.Receipt}, off), Description: found.Plugin.Description, Source: found.Source,
		Dependencies: append([]spec.Dependency{}, found.Receipt.Dependencies...), Options: append([]spec.Option{}, found.Plugin.Options...),
		Executes:    append([]string{}, translate.Summarize(found.Spec).Executes()...),
		Diagnostics: append([]translate.Diagnostic{}, found.Diagnostics...),
	}
	for i, option := range about.Options {
		if option.Sensitive {
			about.Options[i].Default = nil
		}
	}
	index := slices.IndexFunc(installed, func(plugin generate.Installed) bool {
		return plugin.Receipt.ID() == about.ID && plugin.Scope == about.Scope
	})
	if about.Installed = index >= 0; about.Installed {
		about.listed, about.Data = listedOf(&installed[index], off), found.Plugin.Data
	} else {
		about.Status, about.Enabled, about.Scope, about.Root = "not installed", false, "", ""
	}
	return about
}

func detailsText(about details, plugin *translate.Plugin) string {
	var text strings.Builder
	text.WriteString(terminal.Line(fmt.Sprintf("%s %s (%s)", about.ID, statedVersion(about.Version), joined([]string{enclosed("", about.Scope, " scope"), about.Status}))) + "\n")
	field(&text, "about", about.Description)
	field(&text, "from", about.Source+enclosed(" at ", shortCommit(about.Commit), ""))
	field(&text, "folder", about.Root)
	field(&text, "data", about.Data)
	var needs, options, forModel []string
	for _, dependency := range about.Dependencies {
		needs = append(needs, dependency.Name+"@"+dependency.Marketplace+" "+dependency.Version)
	}
	for _, option := range about.Options {
		options = append(options, fmt.Sprintf("%s.%s (%s)%s", about.Name, option.Key, option.Type, enclosed(": ", option.Title, "")))
	}
	for _, skill := range plugin.Skills {
		if !skill.UserInvocable {
			forModel = append(forModel, skill.Name+" (for the model only)")
		}
	}
	field(&text, "needs", needs...)
	field(&text, "options", options...)
	field(&text, "type", typed(plugin)...)
	field(&text, "skills", forModel...)
	field(&text, "agents", about.Agents...)
	field(&text, "runs", about.Executes...)
	writeDiagnostics(&text, about.Diagnostics)
	return text.String()
}
