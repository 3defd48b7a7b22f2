package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/terminal"
	"c4o/hooks"
)

func init() { verbs = append(verbs, newHook) }

func newHook(a *app) *cobra.Command {
	return group("hook", "Try the installed hooks, and see which ones ran", newHookRun(a), newHookLog(a))
}

func newHookLog(a *app) *cobra.Command {
	var (
		asJSON bool
		limit  uint
		plugin string
	)
	command := &cobra.Command{
		Use:   "log",
		Short: "List recent hook runs, oldest first",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			entries, err := hooks.ReadLog(a.paths.HookLog())
			if err != nil {
				return err
			}
			entries = slices.DeleteFunc(entries, func(entry hooks.LogEntry) bool { return plugin != "" && entry.Plugin != plugin })
			if limit > 0 && uint(len(entries)) > limit {
				entries = entries[uint(len(entries))-limit:]
			}
			if asJSON {
				return a.JSON(entries)
			}
			a.Printf("%s", hookRunTable(entries))
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().UintVarP(&limit, "limit", "n", 50, "how many runs to list; 0 is all that are kept")
	command.Flags().StringVar(&plugin, "plugin", "", "list only this plugin's runs")
	return command
}

func hookRunTable(entries []hooks.LogEntry) string {
	if len(entries) == 0 {
		return "No hook runs are logged.\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TIME\tPLUGIN\tEVENT\tHANDLER\tDURATION\tDECISION")
	for _, entry := range entries {
		fmt.Fprintf(table, "%s\t%s\n", entry.Time.Local().Format(time.DateTime), strings.Join(hookRunCells(entry), "\t"))
	}
	table.Flush()
	return text.String()
}

func hookRunCells(entry hooks.LogEntry) []string {
	event, outcome := strings.TrimSuffix(entry.Event+":"+entry.Subject, ":"), entry.Decision
	if entry.Problem != "" {
		outcome += " (" + entry.Problem + ")"
	}
	if entry.Async {
		outcome += ", async"
	}
	cells := []string{entry.Plugin, event, entry.Handler, fmt.Sprintf("%.1f ms", entry.Milliseconds), outcome}
	for i, cell := range cells {
		cells[i] = terminal.Line(cell)
	}
	return cells
}
