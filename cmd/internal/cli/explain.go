package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"c4o/spec"
	"c4o/translate"
)

func init() { verbs = append(verbs, newExplain) }

func newExplain(application *app) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "explain [CODE]",
		Short:   "Say what a diagnostic's code means, or list the codes",
		Example: "  c4o explain unknown-tool",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return diagnosticCodes(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listCodes(application, asJSON)
			}
			return explainCode(application, strings.ToLower(strings.Trim(args[0], "[] ")), asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func diagnosticCodes() (codes []string) {
	for _, entry := range translate.Catalogue() {
		codes = append(codes, string(entry.Code))
	}
	return codes
}

func listCodes(application *app, asJSON bool) error {
	if asJSON {
		return application.JSON(translate.Catalogue())
	}
	for _, entry := range translate.Catalogue() {
		application.Printf("%-22s %-8s %s\n", entry.Code, entry.Severity, entry.Summary)
	}
	return nil
}

func explainCode(application *app, code string, asJSON bool) error {
	entry, known := translate.Lookup(spec.Code(code))
	if !known {
		return fmt.Errorf("%q is not a code. %s", code, strings.TrimSpace(spec.Suggest(code, diagnosticCodes())+" 'c4o explain' lists them all."))
	}
	if asJSON {
		return application.JSON(entry)
	}
	application.Printf("%s (%s): %s\n\n%s\n\nFix: %s\n", entry.Code, entry.Severity, entry.Summary, entry.Explanation, entry.Fix)
	if entry.Host != 0 {
		application.Printf("Host: OpenCode %d only\n", entry.Host)
	}
	if entry.General {
		application.Printf("It is never a finding: it holds for most plugins, or their files cannot show it.\n")
	}
	if entry.Invariant != "" {
		application.Printf("Invariant: %s, in docs/translation.md\n", entry.Invariant)
	}
	return nil
}
