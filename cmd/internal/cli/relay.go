package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/atomicfile"
	"c4o/mcp"
)

func init() { verbs = append(verbs, newRelay) }

func newRelay(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "relay",
		Short:  "Stand in for an MCP server, over stdio (started by OpenCode)",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return mcp.Relay(command.Context(), os.Getenv(mcp.RelayVariable), a.In, a.Out, a.Err, func(hostName, tool string) {
				// The bridge reads it, to show hooks the full name.
				if err := atomicfile.WriteDerived(a.paths.FullToolName(hostName), strings.NewReader(tool), 0o600); err != nil {
					a.Errorf("c4o: hooks will see %s under its short name: %v\n", tool, err)
				}
			})
		},
	}
}
