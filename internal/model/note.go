package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agentsync/internal/text"
)

// MaxNote is a note's limit in characters. A note is pinned to every brief, so it must be short.
const MaxNote = 4000

// NoteKind says what a note records.
type NoteKind string

// The kinds of note.
const (
	NoteDecision   NoteKind = "decision"
	NoteDeadEnd    NoteKind = "dead-end"
	NoteConstraint NoteKind = "constraint"
	NoteTodo       NoteKind = "todo"
	NoteClosing    NoteKind = "closing" // a session's own closing summary
)

// Note is something recorded on purpose. Writing it again replaces it.
type Note struct {
	ID      string    `json:"id"`
	Kind    NoteKind  `json:"kind"`
	Text    string    `json:"text"`
	By      string    `json:"by"`
	Created time.Time `json:"created"`
	Session string    `json:"session,omitempty"`
	Task    string    `json:"task,omitempty"` // a task's id
	Done    bool      `json:"done,omitempty"`
	Removed bool      `json:"removed,omitempty"`
}

// Check says what is wrong with a note's kind or text.
func (n Note) Check() error {
	switch length := utf8.RuneCountInString(n.Text); {
	case !slices.Contains([]NoteKind{NoteDecision, NoteDeadEnd, NoteConstraint, NoteTodo, NoteClosing}, n.Kind):
		return fmt.Errorf("unknown kind of note %q: use decision, dead-end, constraint or todo", text.Cut(string(n.Kind), 40))
	case strings.TrimSpace(n.Text) == "":
		return errors.New("the note is empty")
	case length > MaxNote:
		return fmt.Errorf("the note is too long: %d characters, and the limit is %d; put the detail in a file and note its path", length, MaxNote)
	}
	return nil
}

// Valid reports whether the note names its author and session properly.
func (n Note) Valid() bool {
	return n.ID != "" && ValidRef(":"+n.ID) && ValidRef(n.By) && (n.Session == "" || ValidRef(n.Session))
}

func (n Note) sources(given Sources, t Tracer) Sources {
	if n.Removed { // it must reach all who have an earlier version, whatever its writer has seen since
		return given
	}
	return slices.Concat(given, t.Homes(n.By, n.Session), t.Visits(n.By, n.Session), t.Task(n.Task))
}

func (n Note) removal() (any, bool) {
	return Note{ID: n.ID, By: n.By, Created: n.Created, Removed: true}, n.Removed
}

func (n Note) blank() (blanked Note, hadText bool) {
	blanked = n
	blanked.Text, blanked.Removed = "", true
	return blanked, n.Text != ""
}
