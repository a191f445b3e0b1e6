package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/render"
	"agentsync/internal/text"
)

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	page           render.Page
	client         client.Client
	json           bool
	project        string
	running        bool // the command line was understood
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, page: render.Page{Out: stdout}}
	if file, ok := stdout.(*os.File); ok && isTerminal(file) {
		a.page.Width, _, _ = term.GetSize(int(file.Fd()))
		a.page.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && enableColour(file)
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		a.page.Width = columns
	}
	return a
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// interactive reports whether a person can be asked.
func (a *app) interactive() bool { return isTerminal(a.stdin) && isTerminal(a.stderr) }

func (a *app) connect() (err error) {
	a.client, err = client.New()
	a.client.Project, a.client.Notice, a.client.Progress = a.project, a.notice, a.progress()
	return err
}

func (a *app) notice(message string) { fmt.Fprintln(a.stderr, "note:", text.Plain(message)) }

// progress rewrites one line on a terminal, and elsewhere prints a line now and then.
func (a *app) progress() func(string) {
	count := 0
	return func(message string) {
		if count++; isTerminal(a.stderr) {
			fmt.Fprintf(a.stderr, "\r%-60s\r", message)
		} else if message != "" && count%10 == 2 {
			fmt.Fprintln(a.stderr, message)
		}
	}
}

// ask puts a question on the terminal, and returns the answer in lower case.
func (a *app) ask(cmd *cobra.Command, question string) (string, error) {
	fmt.Fprint(a.stderr, question, " ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	}
}

// confirm asks a question whose answer is no unless the person says yes.
func (a *app) confirm(cmd *cobra.Command, question string) bool {
	answer, _ := a.ask(cmd, question+" [y/N]")
	return answer == "y" || answer == "yes"
}

func (a *app) printJSON(value any, indent string) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// show prints a result as JSON or as text.
func show[R any](a *app, result R, asText func(R)) error {
	if a.json {
		return a.printJSON(result, "  ")
	}
	asText(result)
	return nil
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

// optional returns the first argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
