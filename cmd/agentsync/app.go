package main

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/term"

	"agentsync/internal/client"
	"agentsync/internal/render"
	"agentsync/internal/text"
)

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	output         output // stdout, as page writes to it
	page           render.Page
	client         client.Client
	json           bool
	project        string
	running        bool // the command line was understood
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, output: output{Writer: stdout}}
	a.page.Out = &a.output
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

// optional returns the first argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
