package tasks

import (
	"errors"
	"fmt"

	"agentsync/internal/api"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team"
	"agentsync/internal/text"
	"agentsync/kv"
)

// BackupDeps are what the service uses.
type BackupDeps struct {
	Gate *team.Gate
	Mail *mail.Service
}

// Backup exports and imports.
type Backup struct {
	env   *service.Env
	board Board
	deps  BackupDeps
}

// NewBackup makes the service.
func NewBackup(env *service.Env, deps BackupDeps) *Backup {
	return &Backup{env: env, board: NewBoard(env.View), deps: deps}
}

// Export returns the records of the caller's project.
func (s *Backup) Export(c *service.Call, _ api.None) ([]api.Record, error) {
	project, records, held := c.Project.ID, []api.Record{}, 0
	for _, task := range s.board.All(project) {
		records = append(records, api.Record{Kind: model.KindTask, Task: &task.Task})
		if entry, has := kv.Queue.Get(s.env.View, project, task.ID); has && !entry.Value.Removed {
			entry.Value.After = s.standing(project, entry.Value.After)
			records = append(records, api.Record{Kind: model.KindQueue, Queue: &entry.Value})
		}
		for _, ref := range task.Sessions {
			records = append(records, api.Record{Kind: model.KindBinding, Binding: &model.Binding{Task: task.ID, Session: ref}})
		}
	}
	for _, note := range s.board.Notes(project, func(model.Note) bool { return true }) {
		records = append(records, api.Record{Kind: model.KindNote, Note: &note})
	}
	for _, m := range s.env.View.Mail(project, func(model.Message) bool { return true }) {
		switch {
		case m.State == model.Expired, m.Value.From == model.NodeRef:
		case m.State == model.Held || s.deps.Mail.IsHeld(m):
			held++ // imported, it would count as the owner's own, and need no approval
		default:
			records = append(records, api.Record{Kind: model.KindMessage, Message: &m.Value, State: m.State})
		}
	}
	for i, record := range records {
		draft := draftOf(record)
		draft.In = s.env.View.Sources(project, draft.Kind, draft.Key)
		records[i].Project, records[i].Local = project, s.deps.Gate.Withheld(project, draft) != ""
		if s.deps.Gate.KeepsFrom(c, project, draft.In) {
			return nil, errors.New("only the user can export this project, since some of its words must not leave this host")
		}
	}
	if held > 0 {
		c.Notice("left out: %s awaiting approval; `agentsync inbox` shows them", text.Count(held, "message"))
	}
	return records, nil
}

// standing leaves out the tasks that were removed, which an export does not have.
func (s *Backup) standing(project string, ids []string) []string {
	return model.Filter(ids, func(id string) bool {
		task, known := kv.Tasks.Get(s.env.View, project, id)
		return known && !task.Value.Removed
	})
}

// checkQueue refuses entries that name an unknown task, or make a cycle.
func (s *Backup) checkQueue(project string, drafts []model.Draft) error {
	names := map[string]string{}
	var entries []model.QueueEntry
	for _, draft := range drafts {
		switch value := draft.Data.(type) {
		case model.Task:
			names[value.ID] = value.Name
		case model.QueueEntry:
			entries = append(entries, value)
		}
	}
	for _, entry := range entries {
		for _, id := range append([]string{entry.Task}, entry.After...) {
			if _, known := kv.Tasks.Get(s.env.View, project, id); !known && names[id] == "" {
				return fmt.Errorf("the queue names the task %q, which is neither in the file nor in the project", text.Cut(id, 40))
			}
		}
	}
	return s.board.CheckCycles(project, entries, names)
}

// Import adds what the project has never had. What it has, or had and removed, stays as it is.
func (s *Backup) Import(c *service.Call, records []api.Record) (api.Imported, error) {
	type place struct {
		kind model.Kind
		key  string
	}
	result := api.Imported{Added: map[model.Kind]int{}}
	var drafts []model.Draft
	taken := map[place]bool{}
	for i, record := range records {
		if err := record.Check(); err != nil {
			return result, fmt.Errorf("record %d: %w", i+1, err)
		}
		draft := draftOf(record)
		_, present := kv.Untyped(draft.Kind).Get(s.env.View, c.Project.ID, draft.Key)
		if present || taken[place{draft.Kind, draft.Key}] {
			result.Present++
			continue
		}
		taken[place{draft.Kind, draft.Key}] = true
		result.Added[draft.Kind]++
		// The receipt goes first, or a hook could deliver the message again.
		if record.Kind == model.KindMessage && record.State.Rank() > 0 {
			drafts = append(drafts, s.imported(c, record, kv.Receipts.Put(model.Receipt{Message: record.Message.ID, State: record.State})))
		}
		drafts = append(drafts, s.imported(c, record, draft))
	}
	if err := s.checkQueue(c.Project.ID, drafts); err != nil {
		return api.Imported{}, fmt.Errorf("nothing was imported: %w", err)
	}
	return result, s.deps.Gate.PublishFor(c, s.env.Bus, c.Project.ID, drafts...)
}

// imported gives a record's draft the caller's sources and those that the file names.
func (s *Backup) imported(c *service.Call, record api.Record, draft model.Draft) model.Draft {
	draft = s.deps.Gate.Written(c, draft)[0]
	if record.Project != "" && !c.Project.IsCalled(record.Project) {
		draft.In = append(draft.In, model.ProjectSource+record.Project)
	}
	if record.Local {
		draft.In = append(draft.In, model.KeptSource)
	}
	return draft
}

func draftOf(record api.Record) model.Draft {
	switch record.Kind {
	case model.KindTask:
		return kv.Tasks.Put(*record.Task)
	case model.KindQueue:
		return kv.Queue.Put(*record.Queue)
	case model.KindBinding:
		return kv.Bindings.Put(*record.Binding)
	case model.KindNote:
		return kv.Notes.Put(*record.Note)
	}
	return kv.Messages.Put(mail.Imported(*record.Message))
}
