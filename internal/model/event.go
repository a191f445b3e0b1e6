package model

import (
	"cmp"
	"strings"
	"time"
)

// Event is one line of `tail`, or one mark of the dashboard's timeline.
type Event struct {
	Kind    string    `json:"kind"`
	Time    time.Time `json:"time"`
	Host    string    `json:"host"`
	Project string    `json:"project"`
	Session string    `json:"session"`

	Path     string       `json:"path,omitempty"`
	Op       Op           `json:"op,omitempty"`
	From     string       `json:"from,omitempty"`
	Symbols  []string     `json:"symbols,omitzero"`
	State    State        `json:"state,omitempty"`
	ID       string       `json:"id,omitempty"`
	Conflict ConflictKind `json:"conflict,omitempty"`
	Sessions []string     `json:"sessions,omitempty"`
	To       string       `json:"to,omitempty"`
	Text     string       `json:"text,omitempty"`
	Branch   string       `json:"branch,omitempty"`
	Commit   string       `json:"commit,omitempty"`
	Target   string       `json:"target,omitempty"`
	Files    int          `json:"files,omitempty"`
	Task     string       `json:"task,omitempty"`
	Action   string       `json:"action,omitempty"`
}

// EventRule says how a kind of fact appears as an event.
type EventRule struct {
	Name string // "" if it does not
	read func(Fact) (Event, bool)
}

func shownAs[T any](name string, describe func(T) Event) *EventRule {
	return &EventRule{name, func(fact Fact) (Event, bool) {
		value, valid := ValueOf[T](fact)
		return describe(value), valid
	}}
}

// Event returns the fact as an event without its Project. It returns false for bad data, or a kind that is no event.
func (f Fact) Event() (Event, bool) {
	rule := f.Kind.Spec().Event
	if rule.Name == "" {
		return Event{}, false
	}
	event, valid := rule.read(f)
	// A copy of the host, or the event could keep the fact's whole message in memory.
	event.Kind, event.Host, event.Time = rule.Name, strings.Clone(f.Host), cmp.Or(event.Time, f.Time)
	return event, valid
}
