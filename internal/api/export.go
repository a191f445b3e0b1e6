package api

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"agentsync/internal/model"
)

// Operations that copy what people wrote out of a project, and into one.
var (
	Export = Op[None, []Record]{"export"}
	Import = Op[[]Record, Imported]{"import"}
)

// Record is one line of an export. Kind says which of the other fields is set.
type Record struct {
	Kind    model.Kind        `json:"kind"`
	Note    *model.Note       `json:"note,omitempty"`
	Task    *model.Task       `json:"task,omitempty"`
	Binding *model.Binding    `json:"binding,omitempty"`
	Queue   *model.QueueEntry `json:"queue,omitempty"`
	Message *model.Message    `json:"message,omitempty"`
	State   model.Delivery    `json:"state,omitempty"` // of a message
	// Project is the id of the project that it comes from. In any other it keeps that one's protection.
	Project string `json:"project,omitempty"`
	// Local marks a record that was kept from the project's other hosts.
	Local bool `json:"local,omitempty"`
}

// Imported counts the records that were new, by kind, and those that were not.
type Imported struct {
	Added   map[model.Kind]int `json:"added"`
	Present int                `json:"present"`
}

// Check says what is wrong with a record.
func (r Record) Check() error {
	const maxMessage = 64 << 10
	require := func(holds bool, complaint string) error {
		if holds {
			return nil
		}
		return errors.New(complaint)
	}
	switch {
	case r.Kind == model.KindNote && r.Note != nil:
		return cmp.Or(r.Note.Check(), require(r.Note.Valid(), `the note needs an "id", and a ref in "by"`))
	case r.Kind == model.KindTask && r.Task != nil:
		if r.Task.IsRedacted() && r.Task.Valid() {
			return nil
		}
		return cmp.Or(
			model.CheckTaskName(r.Task.Name),
			require(r.Task.Valid(), `the "id" of a task of that name must be `+model.TaskID(r.Task.Name)),
		)
	case r.Kind == model.KindQueue && r.Queue != nil:
		return r.Queue.Check()
	case r.Kind == model.KindBinding && r.Binding != nil:
		return require(r.Binding.Valid(), `the binding needs a "task", and a ref in "session"`)
	case r.Kind == model.KindMessage && r.Message != nil:
		return cmp.Or(
			require(r.Message.ID != "" && r.Message.Valid(), `the message needs an "id", and refs in "from" and "to"`),
			require(strings.TrimSpace(r.Message.Text) != "" && len(r.Message.Text) <= maxMessage, "the message is empty, or over 64 KiB"),
			require(
				r.State == "" || r.State == model.Queued || r.State.Rank() >= model.Approved.Rank(),
				`the "state" must be queued, approved, delivered or seen`,
			),
		)
	}
	return fmt.Errorf(`"kind" is %q, and must be note, task, queue, binding or message, with an object of that name beside it`, r.Kind)
}
