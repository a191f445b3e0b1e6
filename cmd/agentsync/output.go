package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// output remembers a write that failed, since a page does not check each line.
type output struct {
	io.Writer
	failure error
}

func (o *output) Write(data []byte) (int, error) {
	count, err := o.Writer.Write(data)
	o.failure = cmp.Or(o.failure, err)
	return count, err
}

func (a *app) printJSON(value any, indent string) error {
	encoded, err := text.JSON(model.WithLists(value), indent)
	if err == nil {
		_, err = io.WriteString(a.stdout, escapeControls(encoded))
	}
	return err
}

// escapeControls escapes what JSON allows in a string, but a terminal would obey.
func escapeControls(encoded string) string {
	isControl := func(r rune) bool { return r > '~' && text.IsControl(r) }
	if !strings.ContainsFunc(encoded, isControl) {
		return encoded
	}
	var escaped strings.Builder
	for _, r := range encoded {
		if isControl(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// show prints a result as JSON or as text.
func show[R any](a *app, result R, asText func(R)) error {
	if a.json {
		return a.printJSON(result, "  ")
	}
	asText(result)
	return a.output.failure
}

// report runs an operation and prints its result. What is printed counts as delivered.
func report[A, R any](a *app, cmd *cobra.Command, op api.Op[A, R], args A, asText func(R)) error {
	result, settle, err := client.Fetch(cmd.Context(), a.client, op, args)
	if err == nil {
		err = show(a, result, asText)
	}
	settle(err == nil)
	return err
}

// plainCommand is a command with no arguments or flags, which prints the node's answer.
// Its words are those that follow "agentsync".
func plainCommand[R any](a *app, words, short string, op api.Op[api.None, R], asText func(R)) *cobra.Command {
	return &cobra.Command{
		Use:     words[strings.LastIndex(words, " ")+1:],
		Short:   short,
		Example: "  agentsync " + words,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return report(a, cmd, op, api.None{}, asText) },
	}
}

// showAndFail is show for a result that may mean failure. Then the command exits with 1, and says no more.
func showAndFail[R any](a *app, result R, asText func(R), failed bool) error {
	if err := show(a, result, asText); err != nil || !failed {
		return err
	}
	return errReported
}
