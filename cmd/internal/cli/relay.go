package cli

import (
	"os"

	"github.com/spf13/cobra"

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
			return mcp.Relay(command.Context(), os.Getenv(mcp.RelayVariable), a.In, a.Out, a.Err)
		},
	}
}
