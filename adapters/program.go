package adapters

import "context"

// Identifier works out which of an agent's sessions is calling.
type Identifier interface {
	// Identify returns a session's id only on evidence, never on a guess.
	Identify(Caller) (session string, ok bool)
}

// Forwarder is for agents that may give the result of an MCP call to a subagent or a script.
type Forwarder interface {
	// MayForward reports whether this call's result may miss the session's own model.
	MayForward(Caller) bool
}

// Bufferer is for agents that write their transcripts a moment late.
type Bufferer interface {
	// ShowsOpenCall reports whether a session's transcript ends in a call without a result, and so has all that came before that.
	ShowsOpenCall(session string) bool
}

// Caller is what an MCP server or a command knows of who started it.
type Caller struct {
	Vars      map[string]string `json:"vars,omitempty"`
	Ancestors []int             `json:"ancestors,omitempty"` // process ids, the parent first
	MCP       bool              `json:"mcp,omitempty"`       // a server, whose Vars may be stale
	Client    string            `json:"client,omitempty"`    // the MCP client's name
	Meta      map[string]any    `json:"meta,omitempty"`      // the MCP request's _meta
}

// Launcher starts an agent on the user's terminal. It returns argument lists.
type Launcher interface {
	// Launch opens a new session whose first prompt is prompt.
	Launch(prompt string) []string
	// Resume reopens a session; nil if the agent cannot.
	Resume(session string) []string
}

// Summariser runs an agent once with a cheap model, without tools or hooks,
// and so that it leaves no session.
type Summariser interface {
	// Summarise returns a command that reads text on standard input and
	// prints the model's answer.
	Summarise(instructions string) []string
}

// Waker is for agents that have a command to start a turn in an idle session.
// Others are woken through a PhaseSleep hook.
type Waker interface {
	// Wake returns the command, which queues a prompt.
	Wake(session, text string) []string
	// StartTurn takes its place after an interrupted turn, which pauses that queue. It calls compose for the
	// prompt once nothing stands in the way, and starts nothing for "". Its error is shown to the sender.
	StartTurn(ctx context.Context, session string, compose func() string) error
	// IsOneShot reports whether the process that runs a session's latest turn exits with it.
	IsOneShot(ctx context.Context, session string) bool
}
