// Command c4o installs Claude Code plugins and runs them on OpenCode.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"c4o/cmd/internal/cli"
	"c4o/cmd/internal/terminal"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks the verb to clean up; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, terminal.System(), os.Args[1:]))
}
