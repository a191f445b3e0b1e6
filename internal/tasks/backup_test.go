package tasks_test

import (
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func TestAnImportRestoresAnExportOnce(t *testing.T) {
	t.Parallel()
	from, to := servicetest.New(t, "ann"), servicetest.New(t, "bob")
	s := from.Session(from.Dir, "Add VAT")
	servicetest.Must(from.Tasks.Add(s.Call(), api.TaskArgs{Name: "VAT"}))
	servicetest.Must(from.Tasks.AddNotes(s.Call(), api.NoteArgs{Notes: []model.Note{{Kind: model.NoteTodo, Text: "Test it"}}}))
	servicetest.Must(from.Mail.Send(from.Call(), api.SendArgs{Text: "Go on"}))
	records := servicetest.Must(from.Backup.Export(from.Call(), api.None{}))

	restorer := to.Backup
	added := map[model.Kind]int{model.KindTask: 1, model.KindBinding: 1, model.KindNote: 1, model.KindMessage: 1}
	servicetest.Want(t, servicetest.Must(restorer.Import(to.Call(), records)), api.Imported{Added: added})
	servicetest.Want(t, servicetest.Must(restorer.Import(to.Call(), records)), api.Imported{Present: 4})
	for i := range records {
		records[i].Project = to.Project
	}
	servicetest.Want(t, servicetest.Must(restorer.Export(to.Call(), api.None{})), records)
}

func TestOneBadRecordImportsNothing(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	good := api.Record{Kind: model.KindTask, Task: &model.Task{ID: model.TaskID("VAT"), Name: "VAT"}}
	_, err := h.Backup.Import(h.Call(), []api.Record{good, {Kind: "memo"}})
	servicetest.WantError(t, err, "record 2: ")
	servicetest.Want(t, h.Tasks.All(h.Project), nil)
}

func TestTheQueueIsExportedAndABadOneIsRefused(t *testing.T) {
	t.Parallel()
	from, to := servicetest.New(t, "ann"), servicetest.New(t, "bob")
	for _, args := range []api.TaskArgs{{Name: "a", Queue: true}, {Name: "b", Queue: true}, {Name: "c", After: []string{"a"}, Goal: "See"}} {
		servicetest.Must(from.Tasks.Add(from.Call(), args))
	}
	records := servicetest.Must(from.Backup.Export(from.Call(), api.None{}))
	restorer := to.Backup
	for cause, after := range map[string]string{`cycle: "a" after "c" after "a"`: model.TaskID("c"), `the task "x"`: "x"} {
		bad := api.Record{Kind: model.KindQueue, Queue: &model.QueueEntry{Task: model.TaskID("a"), Number: 1, After: []string{after}}}
		_, err := restorer.Import(to.Call(), append([]api.Record{bad}, records...))
		servicetest.WantError(t, err, cause)
	}
	servicetest.Must(restorer.Import(to.Call(), records))
	for _, task := range from.Tasks.Standing(from.Project) {
		servicetest.Want(t, to.Tasks.StandingOf(to.Project, task.ID), task)
	}
}
