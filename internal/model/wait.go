package model

import (
	"slices"
	"time"
)

// WaitKind says what a wait is for.
type WaitKind string

// The kinds of wait.
const (
	WaitTask   WaitKind = "task"   // to be done
	WaitReady  WaitKind = "ready"  // for any task to be
	WaitIdle   WaitKind = "idle"   // for a session's turn to end
	WaitLanded WaitKind = "landed" // for the target to have some work
	WaitFree   WaitKind = "free"   // for no other to claim a path
	WaitReply  WaitKind = "reply"  // to a message
)

// WaitKinds lists them.
func WaitKinds() []WaitKind {
	return []WaitKind{WaitTask, WaitReady, WaitIdle, WaitLanded, WaitFree, WaitReply}
}

// Wait says that a session waits for something.
type Wait struct {
	ID      string   `json:"id"`
	Session string   `json:"session"`
	Kind    WaitKind `json:"kind"`
	// Subject is the id of a task or a checkout, a session's ref, or the ids of messages with commas between them.
	Subject string `json:"subject,omitempty"`
	Name    string `json:"name,omitempty"`   // a claim's pattern, or a branch
	Commit  string `json:"commit,omitempty"` // the head of the work that is to land
	// Notify says that no call is open, and a message is to end the wait.
	Notify bool      `json:"notify,omitempty"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero"`
}

// Valid reports whether the wait names its session properly.
func (w Wait) Valid() bool { return w.ID != "" && ValidRef(w.Session) }

func (w Wait) sources(given Sources, t Tracer) Sources {
	sources := slices.Concat(given, t.Homes(w.Session), t.Project())
	switch w.Kind {
	case WaitLanded: // it names that checkout's branch
		return append(sources, t.Checkout(w.Subject)...)
	case WaitTask:
		return append(sources, t.Task(w.Subject)...)
	}
	return sources
}
