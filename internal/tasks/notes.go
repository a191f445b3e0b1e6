package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// unknownAgent is the author of a note from an agent that does not say which
// session is calling. Its words must not pass for the person's.
const unknownAgent = "agent:unknown"

// noteOwner is the session and task that a request names, and their project.
type noteOwner struct {
	project, session string
	task             api.Task
}

func (s *Service) noteOwner(c *service.Call, args api.NoteArgs) (owner noteOwner, err error) {
	owner.project = c.Project.ID
	if args.Session != "" {
		find := s.deps.Sessions.Find
		if len(args.Notes) == 0 { // its notes are about to be read
			find = s.deps.Sessions.Open
		}
		session, err := find(c, args.Session)
		if err != nil {
			return owner, err
		}
		owner.project, owner.session = cmp.Or(session.ProjectID, owner.project), session.Ref
	}
	if args.Task != "" {
		owner.task, err = s.Find(owner.project, args.Task)
	}
	return owner, err
}

func (s *Service) noteList(project string, notes []model.Note) api.NoteList {
	list := api.NoteList{Notes: notes, Tasks: map[string]string{}}
	for _, note := range notes {
		if task, known := kv.Tasks.Get(s.view, project, note.Task); known {
			list.Tasks[note.Task] = task.Value.Name
		}
	}
	return list
}

// ListNotes returns the notes of a project, or of one of its sessions or tasks.
func (s *Service) ListNotes(c *service.Call, args api.NoteArgs) (api.NoteList, error) {
	owner, err := s.noteOwner(c, args)
	if err != nil {
		return api.NoteList{}, err
	}
	notes := s.Notes(owner.project, func(note model.Note) bool {
		ofSession := owner.session == "" || note.Session == owner.session
		ofTask := owner.task.ID == "" || note.Task == owner.task.ID || slices.Contains(owner.task.Sessions, note.Session)
		return ofSession && ofTask
	})
	return s.noteList(owner.project, slices.DeleteFunc(notes, func(note model.Note) bool {
		return s.deps.Gate.KeepsFrom(c, owner.project, s.view.Sources(owner.project, model.KindNote, note.ID))
	})), nil
}

// AddNotes records notes.
func (s *Service) AddNotes(c *service.Call, args api.NoteArgs) (api.NoteList, error) {
	owner, err := s.noteOwner(c, args)
	if err != nil {
		return api.NoteList{}, err
	}
	by := c.Author(s.env)
	if c.Caller == "" && c.ViaMCP() {
		by = cmp.Or(owner.session, unknownAgent)
	}
	session := cmp.Or(owner.session, c.Caller)
	task := cmp.Or(owner.task.ID, s.CurrentID(owner.project, session))
	if held := s.heldBy(owner.project, session); owner.task.ID == "" && len(held) > 0 {
		task = held[0].ID
	}
	notes := []model.Note{}
	var drafts []model.Draft
	for _, given := range args.Notes {
		note := model.Note{Kind: given.Kind, Text: strings.TrimSpace(given.Text), By: by, Created: time.Now().UTC(), Session: session, Task: task}
		// Agents repeat themselves, and the same note twice is one note.
		note.ID = text.Hash(string(note.Kind), note.Text, note.Session, note.Task)[:10]
		notes = append(notes, note)
		drafts = append(drafts, kv.Notes.Put(note))
	}
	written := s.deps.Gate.Written(c, drafts...)
	return s.noteList(owner.project, notes), s.deps.Gate.PublishFor(c, s.env.Bus, owner.project, written...)
}

// CloseNotes ticks notes off, or removes them.
func (s *Service) CloseNotes(c *service.Call, args api.CloseNotesArgs) (api.NoteList, error) {
	project, notes := c.Project.ID, []model.Note{}
	var drafts []model.Draft
	for _, id := range args.IDs {
		found := s.Notes(project, func(note model.Note) bool { return id != "" && strings.HasPrefix(note.ID, id) })
		if len(found) != 1 {
			return api.NoteList{}, fmt.Errorf("%q matches %s; `agentsync context` shows their ids", id, text.Count(len(found), "note"))
		}
		note := found[0]
		note.Done, note.Removed = !args.Reopen && (note.Done || !args.Remove), args.Remove
		notes = append(notes, note)
		if note.Removed {
			note.Text = ""
		}
		drafts = append(drafts, kv.Notes.Put(note))
	}
	return s.noteList(project, notes), s.deps.Gate.PublishFor(c, s.env.Bus, project, drafts...)
}
