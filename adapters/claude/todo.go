package claude

import (
	"cmp"
	"slices"

	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

// task is an item of the plan. The plan is rebuilt from the transcript, which
// spares watching the folder tasks/ as well.
type task struct {
	ID string `json:"id,omitempty"`
	model.Todo
}

func isPlanningTool(tool string) bool {
	return tool == "TodoWrite" || tool == "TaskCreate" || tool == "TaskUpdate"
}

// replan applies a successful call of a planning tool.
func replan(tasks []task, tool string, input, result storefile.Value) []task {
	switch tool {
	case "TodoWrite":
		tasks = []task{}
		for item := range input.Get("todos").Items() {
			tasks = append(tasks, task{Todo: model.Todo{Text: item.Get("content").Str(), Done: item.Get("status").Is("completed")}})
		}
	case "TaskCreate":
		tasks = append(tasks, task{ID: result.Get("task").Get("id").Scalar(), Todo: model.Todo{Text: input.Get("subject").Str()}})
	case "TaskUpdate":
		id := input.Get("taskId").Scalar()
		if i := slices.IndexFunc(tasks, func(t task) bool { return t.ID == id }); i >= 0 {
			tasks[i].Text = cmp.Or(input.Get("subject").Str(), tasks[i].Text)
			if status := input.Get("status").Str(); status == "deleted" {
				tasks = slices.Delete(tasks, i, i+1)
			} else if status != "" {
				tasks[i].Done = status == "completed"
			}
		}
	}
	return tasks
}
