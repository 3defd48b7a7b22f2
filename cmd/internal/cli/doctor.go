package cli

import (
	"os"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/doctor"
	"c4o/cmd/internal/terminal"
	"c4o/cmd/internal/version"
)

func init() { verbs = append(verbs, newDoctor) }

type doctorReport struct {
	Version  string           `json:"version"`
	Healthy  bool             `json:"healthy"`
	Findings []doctor.Finding `json:"findings"`
	Live     *doctor.Proof    `json:"live,omitempty"`
}

func newDoctor(app *app) *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Find what keeps plugins from working, and say how to fix it", Args: cobra.NoArgs}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	withLive := command.Flags().Bool("live", false, "also prove that a running OpenCode has loaded c4o, and show which hooks have fired")
	command.RunE = func(command *cobra.Command, _ []string) error {
		directory, err := os.Getwd()
		if err != nil {
			return err
		}
		report := doctorReport{Version: version.String(), Findings: doctor.Examine(command.Context(), app.paths, directory)}
		if *withLive {
			proof, err := doctor.Live(app.paths)
			report.Live, report.Findings = &proof, append(report.Findings, proof.Findings()...)
			if err != nil {
				report.Findings = append(report.Findings, doctor.Finding{Check: "live", Status: doctor.Unknown, Message: err.Error()})
			}
		}
		if report.Healthy = doctor.Healthy(report.Findings); *asJSON {
			return app.JSON(report)
		}
		printFindings(app, report.Findings)
		return nil
	}
	return command
}

func printFindings(app *app, findings []doctor.Finding) {
	for _, finding := range findings {
		message := finding.Message
		if finding.Plugin != "" {
			message = finding.Plugin + ": " + message
		}
		app.Printf("%-8s %-9s %s\n", finding.Status, finding.Check, terminal.Line(message))
		if finding.Fix != "" {
			app.Printf("%18s %s\n", "fix:", terminal.Line(finding.Fix))
		}
	}
}
