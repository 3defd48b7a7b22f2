package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/terminal"
)

func init() { verbs = append(verbs, newSearch) }

func newSearch(app *app) *cobra.Command {
	command := &cobra.Command{Use: "search TEXT...", Short: "Find plugins in the known marketplaces, offline", Args: cobra.MinimumNArgs(1)}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		text := strings.Join(args, " ")
		matches, warnings, err := app.browser().Search(command.Context(), text)
		if err != nil {
			return err
		}
		for _, warning := range warnings {
			app.Errorf("warning: %s\n", warning)
		}
		if *asJSON {
			return app.JSON(matches)
		}
		if len(matches) == 0 {
			app.Printf("No plugin of a known marketplace matches %q. Add a marketplace with 'c4o marketplace add SOURCE'.\n", text)
		}
		var out strings.Builder
		for _, match := range matches {
			out.WriteString(terminal.Line(match.ID + " " + match.Version))
			if match.Installed {
				out.WriteString(" (installed)")
			}
			out.WriteString(enclosed("\n  ", terminal.Line(match.Description), "") + "\n")
		}
		app.Printf("%s", out.String())
		return nil
	}
	return command
}
