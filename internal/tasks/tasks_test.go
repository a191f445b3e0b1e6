package tasks_test

import (
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/testkit/servicetest"
)

func TestATaskHoldsItsSessionsAndTheirNotes(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	s := h.Session(h.Dir, "Add VAT")
	task := servicetest.Must(h.Tasks.Add(s.Call(), api.TaskArgs{Name: " VAT "}))
	servicetest.Want(t, task.Sessions, []string{s.Ref})
	servicetest.Want(t, h.Tasks.Needs(s.Ref), true)

	note := model.Note{Kind: model.NoteDecision, Text: "Round half up"}
	servicetest.Must(h.Tasks.AddNotes(s.Call(), api.NoteArgs{Notes: []model.Note{note, note}}))
	notes := servicetest.Must(h.Tasks.ListNotes(h.Call(), api.NoteArgs{Task: "vat"})).Notes
	servicetest.Want(t, len(notes), 1)
	servicetest.Want(t, []string{notes[0].By, notes[0].Task}, []string{s.Ref, task.ID})

	servicetest.Must(h.Tasks.Finish(h.Call(), api.TaskArgs{}))
	servicetest.Want(t, h.Tasks.Open(h.Project), nil)
	servicetest.Must(h.Tasks.Remove(h.Call(), api.TaskArgs{Name: "VAT"}))
	servicetest.Want(t, h.Tasks.Needs(s.Ref), false)
}

func TestAnUnknownOrAmbiguousTaskListsTheOthers(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	for _, name := range []string{"VAT", "Shipping"} {
		servicetest.Must(h.Tasks.Add(h.Call(), api.TaskArgs{Name: name}))
	}
	_, err := h.Tasks.Pick(h.Call(), "")
	servicetest.WantError(t, err, `which task? Name one: the tasks are "Shipping"`)
	_, err = h.Tasks.Pick(h.Call(), "Tax")
	servicetest.WantError(t, err, `no task is named "Tax"`)
}

func TestAnUnknownAgentsNoteDoesNotPassForThePersons(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	c := h.Call()
	c.Request.MCP = &rpc.MCPCaller{}
	notes := servicetest.Must(h.Tasks.AddNotes(c, api.NoteArgs{Notes: []model.Note{{Kind: model.NoteConstraint, Text: "No new deps"}}})).Notes
	servicetest.Want(t, notes[0].By, "agent:unknown")
}
