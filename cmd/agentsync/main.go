// Command agentsync lets coding agents that share a project warn, message and
// hand over to each other.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"agentsync/internal/api"
	"agentsync/internal/client"
	_ "agentsync/internal/hookclient" // serves `agentsync hook` before main runs
	"agentsync/internal/text"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, newApp(os.Stdin, os.Stdout, os.Stderr), os.Args[1:]))
}

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

// run is the one place that chooses an exit status.
func run(ctx context.Context, a *app, args []string) int {
	root := newRoot(a)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[api.UsageError](err)
	_, hasOutcome := errors.AsType[client.InterruptedError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		if hasOutcome {
			fmt.Fprintln(a.stderr, "agentsync:", text.Plain(err.Error()))
		}
		return 130
	case errors.Is(err, errReported):
		return 1
	}
	fmt.Fprintln(a.stderr, "agentsync:", text.Plain(err.Error()))
	if !a.running {
		fmt.Fprintf(a.stderr, "See `%s --help`.\n", command.CommandPath())
	}
	if misused || !a.running {
		return 2
	}
	return 1
}
