package kv

import (
	"slices"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Task is a task with the refs of its sessions, in the order of their binding.
type Task struct {
	model.Task
	Sessions []string `json:"sessions"`

	Goal    string   `json:"goal"`
	Queued  bool     `json:"queued"`
	Number  int      `json:"number,omitempty"`   // its place in the queue
	After   []string `json:"after"`              // the names of the tasks before it
	WaitsOn []string `json:"waits_on,omitempty"` // those of them that are not done
	Ready   bool     `json:"ready"`              // queued, held by nobody, and waiting on nothing
	Holder  string   `json:"holder,omitempty"`
	// Provisional says that the hub has not confirmed the holder, and another may have come first.
	Provisional bool `json:"provisional,omitempty"`
	// WaitsOnIDs is for the node itself, since a redacted name does not tell which task it is.
	WaitsOnIDs []string `json:"-"`
}

// Board reads the tasks and notes in a view.
type Board struct{ view *View }

// NewBoard makes a board.
func NewBoard(view *View) Board { return Board{view} }

// All returns a project's tasks, the open ones first and then the latest.
// Who holds them, and which are ready, is for package tasks to say.
func (b Board) All(project string) []Task {
	members := map[string][]string{}
	for _, binding := range Bindings.Values(b.view, project) {
		if !binding.Removed {
			members[binding.Task] = append(members[binding.Task], binding.Session)
		}
	}
	all, entries := Tasks.Values(b.view, project), b.Entries(project)
	byID := model.KeyBy(all, func(task model.Task) string { return task.ID })
	var open, done []Task
	for _, task := range slices.Backward(all) {
		bound := withEntry(task, entries[task.ID], byID)
		bound.Sessions = model.NonNil(members[task.ID])
		switch {
		case task.Removed:
		case task.Done:
			done = append(done, bound)
		default:
			open = append(open, bound)
		}
	}
	return model.NonNil(append(open, done...))
}

// withEntry counts a task that was removed or withdrawn as out of the way.
// An unknown one is not still on its way, since it reached the hub before any entry that names it.
func withEntry(task model.Task, entry model.QueueEntry, byID map[string]model.Task) Task {
	joined := Task{Task: task, Goal: entry.Goal, Queued: entry.Number > 0, Number: entry.Number, After: []string{}}
	for _, id := range entry.After {
		earlier, known := byID[id]
		if !known || earlier.Removed {
			continue
		}
		joined.After = append(joined.After, earlier.Name)
		if !earlier.Done && !task.Done {
			joined.WaitsOn, joined.WaitsOnIDs = append(joined.WaitsOn, earlier.Name), append(joined.WaitsOnIDs, id)
		}
	}
	return joined
}

// Open returns the tasks that are not done.
func (b Board) Open(project string) []Task {
	return model.Filter(b.All(project), func(task Task) bool { return !task.Done })
}

// Of returns the tasks that a session is bound to, in the order of All.
func (b Board) Of(project, ref string) []Task {
	return model.Filter(b.All(project), func(task Task) bool { return slices.Contains(task.Sessions, ref) })
}

// CurrentID returns the id of the open task that a session works on, or "".
func (b Board) CurrentID(project, ref string) string {
	if bound := b.Of(project, ref); len(bound) > 0 && !bound[0].Done {
		return bound[0].ID
	}
	return ""
}

// Named takes a task's whole name, its id, or a redacted name that no other task has.
func (b Board) Named(project, typed string) (Task, bool) {
	id := model.TaskID(typed)
	var alike []Task
	for _, task := range b.All(project) {
		if task.ID == id || task.ID == typed {
			return task, true
		} else if task.IsRedacted() && model.TaskID(task.Name) == id {
			alike = append(alike, task)
		}
	}
	if len(alike) != 1 {
		return Task{}, false
	}
	return alike[0], true
}

// Notes returns those of a project's notes that pass a test, oldest first.
func (b Board) Notes(project string, test func(model.Note) bool) []model.Note {
	notes := []model.Note{}
	isWanted := func(note model.Note) bool { return !note.Removed && test(note) }
	for _, item := range Notes.Where(b.view, project, isWanted) {
		notes = append(notes, item.Value)
	}
	slices.SortStableFunc(notes, func(a, b model.Note) int { return a.Created.Compare(b.Created) })
	return notes
}

// Needs reports whether a task of any project holds a session, which keeps it in the index.
func (b Board) Needs(ref string) bool {
	isMember := func(binding model.Binding) bool { return binding.Session == ref && !binding.Removed }
	for _, project := range b.view.Projects() {
		for _, binding := range Bindings.Where(b.view, project, isMember) {
			if task, known := Tasks.Get(b.view, project, binding.Value.Task); known && !task.Value.Removed {
				return true
			}
		}
	}
	return false
}

// HandOver returns the facts by which one session takes over another's changes, claims and open tasks.
func (b Board) HandOver(project, from, to string) (drafts []model.Draft) {
	for _, task := range b.Of(project, from) {
		if !task.Done {
			drafts = append(drafts, Bind(task, to)...)
		}
	}
	return append(drafts, Takeovers.Put(model.Takeover{Session: from, Successor: to}))
}

// InheritedGoal describes a session that began with a brief, and so has no prompt to show.
func (b Board) InheritedGoal(project, ref string) string {
	taken := Takeovers.Where(b.view, project, func(t model.Takeover) bool { return t.Successor == ref })
	if len(taken) == 0 {
		return ""
	}
	if bound := b.Of(project, ref); len(bound) > 0 {
		return "Continue the task " + text.Line(bound[0].Name, 60)
	}
	return "Continue " + taken[0].Value.Session
}

// Entries returns the queue's entries for the tasks that are there, by id.
func (b Board) Entries(project string) map[string]model.QueueEntry {
	entries := map[string]model.QueueEntry{}
	Queue.Each(b.view, project, func(item Item[model.QueueEntry]) {
		if !item.Value.Removed {
			entries[item.Value.Task] = item.Value
		}
	})
	return entries
}

// Bind drafts a task as open, with sessions in it. Binding a session to a queued task again makes it the holder again.
func Bind(task Task, refs ...string) (drafts []model.Draft) {
	// Writing an open task of the queue again could undo a "done" that is on its way from another host.
	if task.Done || !task.Queued {
		task.Done = false
		drafts = append(drafts, Tasks.Put(task.Task))
	}
	for _, ref := range refs {
		if task.Queued || !slices.Contains(task.Sessions, ref) {
			drafts = append(drafts, Bindings.Put(model.Binding{Task: task.ID, Session: ref}))
		}
	}
	return drafts
}
