package cli

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/fixture"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/view"
)

func init() {
	longrunVerbs = append(longrunVerbs, newLongrunStatus, newLongrunReceipts, newLongrunExport)
}

func newLongrunStatus(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "Say what stands between the run and completion", Args: cobra.NoArgs}
	command.RunE = func(command *cobra.Command, _ []string) error {
		controller, err := l.open()
		if err != nil {
			return err
		}
		status, err := controller.Status(command.Context())
		if err != nil {
			return err
		}
		return l.show(status, view.Status(status))
	}
	return command
}

func newLongrunReceipts(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "receipts", Short: "List the results of checks, newest first", Args: cobra.NoArgs}
	var page longrun.Page
	command.Flags().IntVar(&page.Offset, "offset", 0, "how many of the newest to skip")
	command.Flags().IntVar(&page.Limit, "limit", 20, "how many to list")
	command.Flags().StringVar(&page.CheckID, "check", "", "list only this check's")
	command.RunE = func(command *cobra.Command, _ []string) error {
		controller, err := l.open()
		if err != nil {
			return err
		}
		receipts, err := controller.Receipts(command.Context(), page)
		if err != nil {
			return err
		}
		return l.show(receipts, view.Receipts(receipts)+"Logs are in "+controller.Run.Logs()+", named as --json gives them.\n")
	}
	return command
}

func newLongrunExport(l *longrunApp) *cobra.Command {
	command := &cobra.Command{Use: "export [FILE]", Short: "Write the contract, journal, logs and review as one zip file", Args: cobra.MaximumNArgs(1)}
	output := command.Flags().StringP("output", "o", "", "where to write it (default beside the run's records)")
	command.RunE = func(command *cobra.Command, args []string) error {
		controller, err := l.open()
		if err != nil {
			return err
		}
		dossier, err := controller.Dossier(command.Context())
		if err != nil {
			return err
		}
		var bundle bytes.Buffer
		if err := controller.Export(&bundle, view.Review(dossier)); err != nil {
			return err
		}
		path, err := filepath.Abs(cmp.Or(append(args, *output, filepath.Join(controller.Run.Dir, controller.Run.ID+".zip"))...))
		if err == nil {
			err = writeBundle(path, bundle.Bytes())
		}
		if err != nil {
			return err
		}
		if fixture.Within(path, controller.Project.Root) {
			l.Errorf("warning: the bundle is inside the project. Unless it is ignored it counts as source, and the evidence is stale until you move it.\n")
		}
		return l.show(map[string]string{"runId": controller.Run.ID, "path": path}, path+"\n")
	}
	return command
}

// writeBundle replaces an earlier bundle, and nothing else.
func writeBundle(path string, bundle []byte) error {
	if info, err := os.Stat(path); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) && !longrun.IsBundle(path) {
		return refusal.New("FILE_EXISTS", "%s exists and is not a bundle, so it was left as it is", path).Do("Give the path of a new file.")
	}
	return atomicfile.Write(path, bundle, 0o600)
}
