package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/bridge"
)

func init() { verbs = append(verbs, newBridge) }

func newBridge(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "bridge",
		Short:  "Serve OpenCode's shim on standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			// A reply to a host that has died must not end the bridge before its children.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			bridge.Serve(command.Context(), a.In, a.Out)
		},
	}
}
