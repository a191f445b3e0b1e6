package model

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// Limits of a queued task.
const (
	MaxGoal  = 4000 // characters
	MaxAfter = 200  // tasks
)

// QueueEntry puts a task in the queue. It is a record apart from the Task, which each change rewrites whole.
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

func (e QueueEntry) sources(given Sources, t Tracer) Sources {
	if e.Removed { // it must reach all who have the task, whatever its writer has seen since
		return t.Task(e.Task)
	}
	for _, id := range append([]string{e.Task}, e.After...) {
		given = append(given, t.Task(id)...)
	}
	return given
}

func (e QueueEntry) removal() (any, bool) { return QueueEntry{Task: e.Task, Removed: true}, e.Removed }

func (e QueueEntry) blank() (blanked QueueEntry, hadText bool) {
	return QueueEntry{Task: e.Task, Removed: true}, e.Goal != ""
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

func (h Hold) sources(given Sources, t Tracer) Sources { return append(given, t.Task(h.Task)...) }
