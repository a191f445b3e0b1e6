package api

import (
	"strconv"
	"strings"
	"time"

	"agentsync/internal/text"
)

// ToolRequest is a call that waits for the person. It holds as much as the agent's hooks have told.
type ToolRequest struct {
	Since    time.Time `json:"since,omitzero"`
	Tool     string    `json:"tool,omitempty"`
	Command  string    `json:"command,omitempty"`
	Paths    []string  `json:"paths,omitempty"` // of an edit
	Question string    `json:"question,omitempty"`
	Input    string    `json:"input,omitempty"` // the arguments of any other call, as JSON
}

// String says in one line what the call waits for.
func (r ToolRequest) String() string {
	quote := func(words string) string { return strconv.Quote(text.Line(words, 160)) }
	switch {
	case r.Question != "":
		return "an answer to " + quote(r.Question)
	case r.Command != "":
		return "permission to run " + quote(r.Command)
	case len(r.Paths) > 0:
		return "permission to edit " + quote(strings.Join(r.Paths, ", "))
	}
	return "permission to use " + text.Line(r.Tool+" "+r.Input, 160)
}
