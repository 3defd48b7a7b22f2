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
			return mcp.Relay(command.Context(), os.Getenv(mcp.RelayVariable), a.In, a.Out, a.Err, func(server string, tools []string) {
				list := strings.NewReader(strings.Join(tools, "\n"))
				if err := atomicfile.WriteDerived(a.paths.RelayedTools(mcp.HostToolName(server, "")), list, 0o600); err != nil {
					a.Errorf("c4o: hooks will see the long tool names of %s shortened: %v\n", server, err)
				}
			})
		},
	}
}
