package client

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/internal/model"
)

// Event is one line of the timeline.
type Event struct {
	Kind    string    `json:"kind"`
	Time    time.Time `json:"time"`
	Host    string    `json:"host"`
	Project string    `json:"project"`
	Session string    `json:"session"`

	Path     string             `json:"path,omitempty"`
	Op       model.Op           `json:"op,omitempty"`
	From     string             `json:"from,omitempty"`
	Symbols  []string           `json:"symbols,omitzero"`
	State    model.State        `json:"state,omitempty"`
	ID       string             `json:"id,omitempty"`
	Conflict model.ConflictKind `json:"conflict,omitempty"`
	Sessions []string           `json:"sessions,omitempty"`
	To       string             `json:"to,omitempty"`
	Text     string             `json:"text,omitempty"`
	Branch   string             `json:"branch,omitempty"`
	Commit   string             `json:"commit,omitempty"`
	Target   string             `json:"target,omitempty"`
	Files    int                `json:"files,omitempty"`
	Task     string             `json:"task,omitempty"`
	Action   string             `json:"action,omitempty"`

	own     bool // from this node, so its Time is on this machine's clock
	arrival int  // orders events of one time
}

func eventOf(fact model.Fact) (Event, bool) {
	// Copies, or an event would keep its whole message in memory.
	event := Event{Kind: strings.Clone(string(fact.Kind)), Time: fact.Time, Host: strings.Clone(fact.Host)}
	if fact.Kind == model.KindEdit {
		event.setEdit(gjson.ParseBytes(fact.Data))
		return event, event.Path != ""
	}
	value, _ := fact.Value() // a bad fact is no event
	switch value := value.(type) {
	case model.StatusEvent:
		event.Session, event.State = value.Session, value.State
	case model.ConflictEvent:
		event.setConflict(value)
	case model.ClearedEvent:
		event.setConflict(model.ConflictEvent(value))
	case model.CommitEvent:
		event.Session, event.Branch, event.Commit, event.Files = value.Session, value.Branch, value.Commit, value.Files
	case model.LandedEvent:
		event.Session, event.Branch, event.Target, event.Files = value.Session, value.Branch, value.Target, value.Files
	case model.TaskEvent:
		event.Kind, event.Session, event.Task, event.Action = "task", value.Session, value.Task, value.Action
	case model.Message:
		event.Session, event.ID, event.To, event.Text = value.From, value.ID, value.To, value.Text
	default:
		return event, false
	}
	return event, true
}

func (e *Event) setConflict(conflict model.ConflictEvent) {
	e.Session, e.Sessions, e.ID = conflict.Session, conflict.Sessions, conflict.ID
	e.Conflict, e.Path, e.Symbols = conflict.Kind, conflict.Path, model.NonNil(conflict.Symbols)
}

// setEdit reads a model.EditEvent. Nearly all events are edits, and encoding/json takes three times as long.
func (e *Event) setEdit(edit gjson.Result) {
	e.Symbols = []string{}
	edit.ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "session":
			e.Session = value.Str
		case "path":
			e.Path = value.Str
		case "op":
			e.Op = model.Op(value.Str)
		case "from":
			e.From = value.Str
		case "time":
			e.Time, _ = time.Parse(time.RFC3339, value.Str)
		case "symbols":
			for _, symbol := range value.Array() {
				e.Symbols = append(e.Symbols, symbol.Str)
			}
		}
		return true
	})
}
