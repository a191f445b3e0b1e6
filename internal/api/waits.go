package api

import (
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
)

// Wait returns when something holds, never can, or has taken too long. A reply
// in its result counts as delivered once the client acknowledges it.
var Wait = Op[WaitArgs, Waited]{"wait"}

// WaitArgs say what to wait for.
type WaitArgs struct {
	What    model.WaitKind `json:"what"`
	Name    string         `json:"name,omitempty"`
	Session string         `json:"session,omitempty"` // who waits, if not the caller
	Until   time.Time      `json:"until,omitzero"`    // zero for no limit
	// Notify returns at once, and has a message wake the session when the wait is over.
	Notify bool `json:"notify,omitempty"`
}

// Check refuses an unknown kind of wait, and one that lacks its name.
func (a WaitArgs) Check() error {
	named := strings.TrimSpace(a.Name) != ""
	switch {
	case !slices.Contains(model.WaitKinds(), a.What):
		return Usagef("cannot wait for %q: use task NAME, ready, idle REF, landed REF, free PATH or reply ID", a.What)
	case a.What == model.WaitReady && named:
		return UsageError("a wait for ready takes no name: it ends when any task can start")
	case a.What != model.WaitReady && !named:
		return Usagef("a wait for %s needs a name", a.What)
	}
	return nil
}

// Waited is how a wait ended.
type Waited struct {
	Done   bool   `json:"done"`
	Reason string `json:"reason"`
	// Pending says that the wait goes on, and a message will end it.
	Pending  bool  `json:"pending,omitempty"`
	TimedOut bool  `json:"timed_out,omitempty"`
	Reply    *Mail `json:"reply,omitempty"`
	// Unwakeable says why no message would wake the session that waits. It comes with Pending or TimedOut.
	Unwakeable string `json:"unwakeable,omitempty"`
}

// Answered is a question that was sent, and how the wait for its answer ended.
type Answered struct {
	MessageList
	Waited
}
