package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// untilInterrupted gives up on a read at Ctrl-C, since the read itself cannot be stopped.
func untilInterrupted[T any](ctx context.Context, read func() (T, error)) (none T, err error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err = <-done:
		return value, cmp.Or(ctx.Err(), err)
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func readAll(ctx context.Context, input io.Reader, limit int64) ([]byte, error) {
	return untilInterrupted(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(input, limit)) })
}

// ask puts a question on the terminal, and returns the answer in lower case.
func (a *app) ask(cmd *cobra.Command, question string) (string, error) {
	fmt.Fprint(a.stderr, question, " ")
	return untilInterrupted(cmd.Context(), func() (string, error) {
		line, err := bufio.NewReader(a.stdin).ReadString('\n')
		if err != nil && line == "" { // the end of input
			return "no", nil
		}
		return strings.ToLower(strings.TrimSpace(line)), nil
	})
}

// confirm asks a question whose answer is no unless the person says yes.
func (a *app) confirm(cmd *cobra.Command, question string) bool {
	answer, _ := a.ask(cmd, question+" [y/N]")
	return answer == "y" || answer == "yes"
}

// offer asks a question whose answer is yes if the person only presses Enter.
func (a *app) offer(cmd *cobra.Command, question string) bool {
	answer, err := a.ask(cmd, question+" [Y/n]")
	return err == nil && (answer == "" || answer == "y" || answer == "yes")
}
