package cli

import (
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/terminal"
	"c4o/translate"
)

func init() { verbs = append(verbs, newList) }

// components holds the full names of a plugin's parts. No list is nil, so each is an array in JSON.
type components struct {
	Commands   []string `json:"commands"`
	Skills     []string `json:"skills"`
	Agents     []string `json:"agents"`
	MCPServers []string `json:"mcpServers"`
	LSPServers []string `json:"lspServers"`
}

func componentsOf(plugin *translate.Plugin) components {
	names := components{[]string{}, []string{}, []string{}, []string{}, []string{}}
	for i := range plugin.Skills {
		if skill := &plugin.Skills[i]; skill.IsCommand {
			names.Commands = append(names.Commands, skill.Name)
		} else {
			names.Skills = append(names.Skills, skill.Name)
		}
	}
	for i := range plugin.Agents {
		names.Agents = append(names.Agents, plugin.Agents[i].Name)
	}
	for _, server := range plugin.MCPServers {
		names.MCPServers = append(names.MCPServers, server.Name)
	}
	for _, server := range plugin.LSPServers {
		names.LSPServers = append(names.LSPServers, plugin.Name+":"+server.Key)
	}
	return names
}

// listed is one element of "c4o list --json".
type listed struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Marketplace string `json:"marketplace"`
	Version     string `json:"version"`
	Scope       string `json:"scope"`
	Enabled     bool   `json:"enabled"`
	Status      string `json:"status"`
	Auto        bool   `json:"auto,omitempty"`
	Root        string `json:"root"`
	Commit      string `json:"commit,omitempty"`
	Hash        string `json:"hash,omitempty"`
	components
}

func listedOf(plugin *generate.Installed, off bool) listed {
	status := "enabled"
	switch {
	case !plugin.Receipt.Enabled:
		status = "disabled"
	case off:
		status = "switched off"
	case plugin.Shadowed:
		status = "overridden"
	case plugin.Unreadable:
		status = "unreadable"
	}
	return listed{
		ID: plugin.Receipt.ID(), Name: plugin.Name, Marketplace: plugin.Marketplace, Version: plugin.Version, Scope: plugin.Scope,
		Enabled: plugin.Receipt.Enabled && !off && !plugin.Shadowed, Status: status, Auto: plugin.Receipt.Auto,
		Root: plugin.Root, Commit: plugin.Receipt.Commit, Hash: plugin.Receipt.Hash, components: componentsOf(&plugin.Plugin),
	}
}

// installedHere lists the plugins for the working folder, and prints what the user should know of them.
func installedHere(app *app) (installed []generate.Installed, off bool, err error) {
	installed, notices, err := generate.List(app.paths, ".")
	if off = app.browser().SwitchedOff(); off {
		notices = append(notices, "c4o is switched off; 'c4o enable --all' switches it on")
	}
	for _, notice := range notices {
		app.Errorf("%s\n", terminal.Line(notice))
	}
	return installed, off, err
}

func newList(app *app) *cobra.Command {
	command := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the plugins installed for this folder", Args: cobra.NoArgs}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(*cobra.Command, []string) error {
		installed, off, err := installedHere(app)
		if err != nil {
			return err
		}
		all := make([]listed, len(installed))
		for i := range installed {
			all[i] = listedOf(&installed[i], off)
		}
		if *asJSON {
			return app.JSON(all)
		}
		if len(all) == 0 {
			app.Printf("No plugin is installed. Install one with 'c4o install SOURCE'.\n")
			return nil
		}
		rows := [][]string{{"PLUGIN", "VERSION", "SCOPE", "STATUS", "CONTENTS"}}
		for i, plugin := range all {
			rows = append(rows, []string{plugin.ID, plugin.Version, plugin.Scope, plugin.Status, contents(&installed[i].Plugin)})
		}
		app.Printf("%s", table(rows))
		return nil
	}
	return command
}

func table(rows [][]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = terminal.Line(row[i])
		}
		_, _ = columns.Write([]byte(strings.Join(row, "\t") + "\n")) // a Builder takes everything
	}
	_ = columns.Flush()
	return text.String()
}
