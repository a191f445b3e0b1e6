package tasks

import (
	"fmt"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Board finds tasks as a person names them.
type Board struct {
	kv.Board
	view *kv.View
}

// NewBoard makes a board.
func NewBoard(view *kv.View) Board { return Board{kv.NewBoard(view), view} }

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
