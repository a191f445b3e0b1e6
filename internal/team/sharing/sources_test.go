package sharing_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/team/sharing"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

func from(draft model.Draft, sources ...string) model.Draft {
	draft.In = sources
	return draft
}

func TestWhereAFactComesFrom(t *testing.T) {
	t.Parallel()
	const settled, traveller, remote = "claude:settled", "claude:traveller", "claude:remote"
	tax, cart, old := model.TaskID("tax"), model.TaskID("cart"), model.TaskID("old")
	ann := servicetest.New(t, "ann")
	servicetest.Check(t, ann.Store.Publish(ann.Project,
		from(kv.Sessions.Put(model.Session{Ref: settled, Agent: "claude", ID: "settled"}), "/shop"),
		from(kv.Sessions.Put(model.Session{Ref: traveller, Agent: "claude", ID: "traveller"}),
			"/fork", "/edited", "visit:/read"),
		from(kv.Checkouts.Put(model.Checkout{ID: "c1", Branch: "spike"}), "/fork"),
		from(kv.Tasks.Put(model.Task{ID: tax, Name: "tax"}), "/fork"),
		from(kv.Tasks.Put(model.Task{ID: cart, Name: "cart"}), "/shop"),
		from(kv.Tasks.Put(model.Task{ID: old, Name: "old", Removed: true}), "/fork"),
		from(kv.Notes.Put(model.Note{ID: "earlier", By: model.Person("ann")}), "/fork"),
	))
	note := kv.Notes.Put
	for _, row := range []struct {
		name  string
		draft model.Draft
		want  model.Sources
	}{
		{"a person's note, from where it was written",
			from(note(model.Note{ID: "n"}), "/shop"), model.Sources{"/shop"}},
		{"a session's, also from its checkout and all that it has seen",
			from(note(model.Note{ID: "n", By: traveller}), "/shop"),
			model.Sources{"/fork", "/shop", "visit:/edited", "visit:/read"}},
		{"one about a task, also from where that does",
			from(note(model.Note{ID: "n", Task: tax}), "/shop"), model.Sources{"/fork", "/shop"}},
		{"one that is written again, from where it first did", note(model.Note{ID: "earlier"}), model.Sources{"/fork"}},
		{"a removal, from nothing that the writer has seen since",
			note(model.Note{ID: "earlier", By: traveller, Removed: true}), model.Sources{"/fork"}},
		{"a message, from both checkouts, and not from what its recipient has seen",
			kv.Messages.Put(model.Message{ID: "m", From: settled, To: traveller}), model.Sources{"/fork", "/shop"}},
		{"another host's session adds nothing",
			kv.Messages.Put(model.Message{ID: "m", From: settled, To: remote}), model.Sources{"/shop"}},
		{"a task's goal, also from the tasks that it comes after",
			kv.Queue.Put(model.QueueEntry{Task: cart, After: []string{tax}}), model.Sources{"/fork", "/shop"}},
		{"that of a task which is added anew, not from the removed one",
			from(kv.Queue.Put(model.QueueEntry{Task: old}), "/shop"), model.Sources{"/shop"}},
		{"a task's event, from the task of that name",
			model.Draft{Kind: model.KindTaskEvent, Data: model.TaskEvent{Task: "tax"}}, model.Sources{"/fork"}},
		{"a mute of a branch, from the checkouts on it",
			kv.Mutes.Put(model.Mute{Target: "spike"}), model.Sources{"/fork"}},
		{"a claim, from its checkout",
			kv.Claims.Put(model.Claim{ID: "c", Checkout: ann.CheckoutID(ann.Dir)}), model.Sources{ann.Dir}},
		{"a wait, also from the project and the other host's checkout that it is for",
			kv.Waits.Put(model.Wait{ID: "w", Session: settled, Kind: model.WaitLanded, Subject: "theirs"}),
			model.Sources{"/shop", "project:" + ann.Project, "remote:theirs"}},
		{"a withdrawal, from nowhere", from(kv.Sessions.Withdraw(model.Session{Ref: settled}), "/shop"), nil},
	} {
		t.Run(row.name, func(t *testing.T) {
			got := sharing.NewTracer(ann.Run).SourcesOf(ann.Project, row.draft)
			slices.Sort(got)
			slices.Sort(row.want)
			servicetest.Want(t, got, row.want)
		})
	}
}

func TestASourceStaysWithTheRepositoryThatWasInItsFolder(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	dir := repository(ann, "vault")
	vault := ann.ProjectOf(dir).ID
	ann.Publish(from(kv.Notes.Put(model.Note{ID: "n", By: model.Person("ann")}), dir))

	servicetest.Check(t, os.Rename(dir, filepath.Join(ann.Machine.Home, "moved")))
	ann.Git(ann.Dir, "clone", "--quiet", ann.Dir, dir)
	servicetest.Want(t, ann.CallFrom(dir, "").Project.ID, ann.Project)
	note, _ := kv.Notes.Get(ann.View, ann.Project, "n")
	project, _, _ := ann.Projects.TenantOf(ann.Ctx, note.Fact.In[0])
	servicetest.Want(t, project.ID, vault)
}
