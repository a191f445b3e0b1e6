package model

import (
	"fmt"
	"slices"
	"time"
	"unicode/utf8"
)

// Limits of a queued task.
const (
	MaxGoal  = 4000 // characters
	MaxAfter = 200  // tasks
)

// QueueEntry puts a task in the queue. It is a record apart from the Task,
// which a node that knows of no queue rewrites whole.
type QueueEntry struct {
	Task    string   `json:"task"`
	Goal    string   `json:"goal,omitempty"`
	After   []string `json:"after,omitempty"` // ids of the tasks that must be done first
	Number  int      `json:"number"`          // its place in the queue; 0 for a task that only has a goal
	Removed bool     `json:"removed,omitempty"`
}

// Check says what is wrong with the entry.
func (e QueueEntry) Check() error {
	switch length := utf8.RuneCountInString(e.Goal); {
	case length > MaxGoal:
		return fmt.Errorf("the goal is too long: %d characters, and the limit is %d; put the detail in a file and name its path",
			length, MaxGoal)
	case len(e.After) > MaxAfter:
		return fmt.Errorf("a task can come after at most %d others", MaxAfter)
	case e.Task == "" || e.Number < 0 || slices.Contains(e.After, ""):
		return fmt.Errorf(`an entry of the queue needs a "task", a "number" from 0, and ids in "after"`)
	}
	return nil
}

// Valid allows for a goal that redaction has made longer.
func (e QueueEntry) Valid() bool {
	e.Goal = ""
	return e.Check() == nil
}

// Hold is one taking of a queued task. Of those that stand, the first on the hub has it.
// Holds share a stream with tasks, so whoever sees that one is released also sees whether its task was done.
type Hold struct {
	ID     string `json:"id"`
	Task   string `json:"task"`
	Holder string `json:"holder"`
	// Replaces names the holds that had lapsed, and must not count again when their hosts come back.
	Replaces []string `json:"replaces,omitempty"`
	Released bool     `json:"released,omitempty"`
}

// Valid reports whether the hold names its holder properly.
func (h Hold) Valid() bool { return h.ID != "" && h.Task != "" && ValidRef(h.Holder) }

// TaskEvent is a step in the life of a task.
type TaskEvent struct {
	Session string `json:"session"`
	Task    string `json:"task"`   // its name
	Action  string `json:"action"` // queued, taken, released, done or removed
}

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
