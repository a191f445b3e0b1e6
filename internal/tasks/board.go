package tasks

import (
	"fmt"
	"slices"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Board reads the tasks and notes in a view.
type Board struct{ view *kv.View }

// NewBoard makes a board.
func NewBoard(view *kv.View) Board { return Board{view} }

// All returns a project's tasks, the open ones first and then the latest.
// Who holds them, and which are ready, is for Service.Standing to say.
func (b Board) All(project string) []api.Task {
	members := map[string][]string{}
	for _, binding := range kv.Bindings.Values(b.view, project) {
		if !binding.Removed {
			members[binding.Task] = append(members[binding.Task], binding.Session)
		}
	}
	all, entries, byID := kv.Tasks.Values(b.view, project), b.entries(project), map[string]model.Task{}
	for _, task := range all {
		byID[task.ID] = task
	}
	var open, done []api.Task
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
func withEntry(task model.Task, entry model.QueueEntry, byID map[string]model.Task) api.Task {
	joined := api.Task{Task: task, Goal: entry.Goal, Queued: entry.Number > 0, Number: entry.Number, After: []string{}}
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
func (b Board) Open(project string) []api.Task {
	return model.Filter(b.All(project), func(task api.Task) bool { return !task.Done })
}

// Of returns the tasks that a session is bound to, in the order of All.
func (b Board) Of(project, ref string) []api.Task {
	return model.Filter(b.All(project), func(task api.Task) bool { return slices.Contains(task.Sessions, ref) })
}

// CurrentID returns the id of the open task that a session works on, or "".
func (b Board) CurrentID(project, ref string) string {
	if bound := b.Of(project, ref); len(bound) > 0 && !bound[0].Done {
		return bound[0].ID
	}
	return ""
}

// Named takes a task's whole name, its id, or a redacted name that no other task has.
func (b Board) Named(project, typed string) (api.Task, bool) {
	id := model.TaskID(typed)
	var alike []api.Task
	for _, task := range b.All(project) {
		if task.ID == id || task.ID == typed {
			return task, true
		} else if task.IsRedacted() && model.TaskID(task.Name) == id {
			alike = append(alike, task)
		}
	}
	if len(alike) != 1 {
		return api.Task{}, false
	}
	return alike[0], true
}

// Find is Named, with an error that lists the tasks.
func (b Board) Find(project, typed string) (api.Task, error) {
	if task, known := b.Named(project, typed); known {
		return task, nil
	}
	alike := model.Filter(b.All(project), func(task api.Task) bool { return model.TaskID(task.Name) == model.TaskID(typed) })
	if len(alike) > 1 {
		return api.Task{}, fmt.Errorf("several tasks are named %q, so give an id; %s", typed, Describe(alike))
	}
	return api.Task{}, fmt.Errorf("no task is named %q; %s", typed, Describe(b.All(project)))
}

// Pick is Find in the caller's project. Given no name, it takes the only open task, and says so.
func (b Board) Pick(c *service.Call, name string) (api.Task, error) {
	if name != "" {
		return b.Find(c.Project.ID, name)
	}
	for _, project := range b.view.Projects() {
		if project != c.Project.ID && c.Caller != "" && b.CurrentID(project, c.Caller) != "" {
			return api.Task{}, api.Usagef("which task? This session has one in another project: name it, with --project")
		}
	}
	open := b.Open(c.Project.ID)
	switch {
	case len(open) == 0:
		return api.Task{}, fmt.Errorf("no task is open in %s; `agentsync task list` shows them all", c.Project.Name)
	case len(open) > 1:
		return api.Task{}, api.Usagef("which task? Name one: %s", Describe(open))
	}
	c.Notice("taking %s, the only open task here", text.Inline(open[0].Name, 60))
	return open[0], nil
}

// Describe names some tasks, for an error.
func Describe(all []api.Task) string {
	if len(all) == 0 {
		return "this project has no task, and `agentsync task add NAME` makes one"
	}
	var names []string
	for _, task := range all {
		name := text.Inline(task.Name, model.MaxTaskName)
		if task.IsRedacted() {
			name += " (" + task.ID + ")"
		}
		names = append(names, name)
	}
	return "the tasks are " + text.List(names, 10)
}

// Notes returns those of a project's notes that pass a test, oldest first.
func (b Board) Notes(project string, test func(model.Note) bool) []model.Note {
	notes := []model.Note{}
	for _, item := range kv.Notes.Where(b.view, project, func(note model.Note) bool { return !note.Removed && test(note) }) {
		notes = append(notes, item.Value)
	}
	slices.SortStableFunc(notes, func(a, b model.Note) int { return a.Created.Compare(b.Created) })
	return notes
}

// Needs reports whether a task of any project holds a session, which keeps it in the index.
func (b Board) Needs(ref string) bool {
	isMember := func(binding model.Binding) bool { return binding.Session == ref && !binding.Removed }
	for _, project := range b.view.Projects() {
		for _, binding := range kv.Bindings.Where(b.view, project, isMember) {
			if task, known := kv.Tasks.Get(b.view, project, binding.Value.Task); known && !task.Value.Removed {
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
	return append(drafts, kv.Takeovers.Put(model.Takeover{Session: from, Successor: to}))
}

// InheritedGoal describes a session that began with a brief, and so has no prompt to show.
func (b Board) InheritedGoal(project, ref string) string {
	taken := kv.Takeovers.Where(b.view, project, func(t model.Takeover) bool { return t.Successor == ref })
	if len(taken) == 0 {
		return ""
	}
	if bound := b.Of(project, ref); len(bound) > 0 {
		return "Continue the task " + text.Line(bound[0].Name, 60)
	}
	return "Continue " + taken[0].Value.Session
}
