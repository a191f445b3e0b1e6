package api

import (
	"time"

	"agentsync/internal/model"
	"agentsync/kv"
)

// Operations on notes and tasks.
var (
	Notes      = Op[NoteArgs, NoteList]{"notes"}
	AddNotes   = Op[NoteArgs, NoteList]{"notes.add"}
	CloseNotes = Op[CloseNotesArgs, NoteList]{"notes.close"}

	Tasks      = Op[TaskListArgs, TaskList]{"tasks"}
	AddTask    = Op[TaskArgs, Task]{"task.add"}
	ShowTask   = Op[TaskArgs, TaskDetail]{"task.show"}
	FinishTask = Op[TaskArgs, Task]{"task.done"}
	RemoveTask = Op[TaskArgs, Task]{"task.remove"}
	// NextTask takes a task, which counts as given once the client acknowledges it.
	NextTask = Op[NextTaskArgs, Assignment]{"task.next"}
)

// NoteArgs say whose notes to list or add. Only Kind and Text are taken from Notes.
type NoteArgs struct {
	Notes   []model.Note `json:"notes,omitempty"`
	Session string       `json:"session,omitempty"`
	Task    string       `json:"task,omitempty"`
}

// CloseNotesArgs name notes, by prefixes of their ids, to tick off or remove.
type CloseNotesArgs struct {
	IDs    []string `json:"ids"`
	Remove bool     `json:"remove,omitempty"`
	Reopen bool     `json:"reopen,omitempty"` // takes the tick off again
}

// NoteList is notes, oldest first.
type NoteList struct {
	Notes []model.Note      `json:"notes"`
	Tasks map[string]string `json:"task_names,omitempty"` // by id
}

// TaskArgs name a task, and sessions to bind to it or take out of it.
type TaskArgs struct {
	Name string   `json:"name"`
	Refs []string `json:"refs,omitempty"`
	// The rest is for AddTask. A task that is queued binds only the sessions named.
	Queue bool     `json:"queue,omitempty"`
	Goal  string   `json:"goal,omitempty"`
	After []string `json:"after,omitempty"` // names of tasks, added to those that it comes after
}

// Queues reports whether the task is to be in the queue.
func (a TaskArgs) Queues() bool { return a.Queue || len(a.After) > 0 }

// TaskListArgs select tasks.
type TaskListArgs struct {
	Ready bool `json:"ready,omitempty"` // only those that can start, the oldest first
}

// NextTaskArgs say who takes a task, if not the caller, and the budget of its brief.
type NextTaskArgs struct {
	Session string `json:"session,omitempty"`
	Budget  string `json:"budget,omitempty"`
}

// Check refuses an unknown budget.
func (a NextTaskArgs) Check() error { return BriefArgs{Budget: a.Budget}.Check() }

// Assignment is a task that was taken, with its brief. With no task, Reason says why.
type Assignment struct {
	Task   *Task  `json:"task"`
	Brief  string `json:"brief"`
	Reason string `json:"reason,omitempty"`
	Left   int    `json:"left"` // the queued tasks that are not done, this one among them
}

// Task is a task with the refs of its sessions, in the order of their binding.
type Task = kv.Task

// TaskList is a project's tasks, the open ones first and then the latest.
type TaskList struct {
	Tasks []Task `json:"tasks"`
}

// TaskDetail is what has happened in a task.
type TaskDetail struct {
	Task     Task          `json:"task"`
	Timeline []Moment      `json:"timeline"`
	Notes    []model.Note  `json:"notes"`
	Files    []BriefFile   `json:"files"`
	Commits  []BriefCommit `json:"commits"`
	Missing  []string      `json:"missing"` // what could not be read, and why
}

// Moment is one line of a task's timeline.
type Moment struct {
	Time time.Time `json:"time"`
	By   string    `json:"by"`
	What string    `json:"what"`
}
