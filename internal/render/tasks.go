package render

import (
	"strconv"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Notes prints notes in full, since briefs send their readers here.
func (p Page) Notes(list api.NoteList) {
	if len(list.Notes) == 0 {
		p.Printf("No notes. `agentsync context --decision TEXT` records one.")
	}
	for _, note := range list.Notes {
		kind := string(note.Kind) + when(note.Done, " (done)")
		p.Styled(Cyan, "%s  %s  by %s, %s ago, for %s", note.ID, kind, model.ShortRef(note.By), Ago(note.Created), belonging(note, list))
		p.Printf("%s", text.Quote(note.Text))
	}
}

func belonging(note model.Note, list api.NoteList) string {
	var owners []string
	if note.Session != "" {
		owners = append(owners, model.ShortRef(note.Session))
	}
	if name := list.Tasks[note.Task]; name != "" {
		owners = append(owners, "the task "+text.Inline(name, 60))
	}
	if len(owners) == 0 {
		return "the project"
	}
	return strings.Join(owners, " and ")
}

// NotesChanged confirms what was done to notes: "Recorded", say.
func (p Page) NotesChanged(verb string, list api.NoteList) {
	for _, note := range list.Notes {
		p.Printf("%s %s note %s, for %s.", verb, note.Kind, note.ID, belonging(note, list))
	}
}

// Tasks prints a table of tasks.
func (p Page) Tasks(list api.TaskList) {
	if len(list.Tasks) == 0 {
		p.Printf("No tasks. %s binds sessions into one.", p.Hint("task add NAME REF...", "session_task"))
		return
	}
	var rows [][]Cell
	for _, task := range list.Tasks {
		name, waitsOn := task.Name, text.List(task.WaitsOn, 3)
		if p.ForModel {
			name, waitsOn = text.Inline(name, model.MaxTaskName), taskNames(task.WaitsOn)
		}
		rows = append(rows, []Cell{
			{name, Cyan}, taskState(task), {Text: Ago(task.Created)}, {Text: task.Owner},
			{Text: holderOf(task)}, {Text: waitsOn}, {Text: shortRefs(task.Sessions)},
		})
	}
	p.Table([]string{"TASK", "STATE", "AGE", "OWNER", "HELD BY", "WAITS ON", "SESSIONS"}, 3, rows)
}

func taskState(task api.Task) Cell {
	switch {
	case task.Done:
		return Cell{"done", Dim}
	case task.Holder != "":
		return Cell{"held", Cyan}
	case task.Ready:
		return Cell{"ready", Green}
	case task.Queued:
		return Cell{"waiting", Yellow}
	}
	return Cell{"open", Green}
}

func holderOf(task api.Task) string {
	return model.ShortRef(task.Holder, task.Sessions...) + when(task.Provisional, " (provisional)")
}

func taskNames(names []string) string {
	quoted := model.Map(names, func(name string) string { return text.Inline(name, 60) })
	return text.List(quoted, 5)
}

// Assignment prints the brief of a task that was taken, or why none was.
func (p Page) Assignment(taken api.Assignment) {
	switch {
	case taken.Task != nil:
		p.Printf("%s", strings.TrimRight(taken.Brief, "\n"))
	case taken.Left == 0:
		p.Printf("Nothing to take: %s. %s adds to it.", taken.Reason, p.Hint("task add NAME --queue", "session_task with queue"))
	default:
		p.Printf("Nothing to take, as %s. %s waits for one.", taken.Reason, p.Hint("wait ready", "wait_for what=ready"))
	}
}

// Waited says how a wait ended, with the reply if it brought one.
func (p Page) Waited(waited api.Waited) {
	switch {
	case waited.Pending && waited.Unwakeable != "":
		p.Printf("Waiting for %s, but this session may not wake, since %s. The message then arrives with its next step or prompt. "+
			"To go on as soon as the wait is over, do not end your turn: wait without notify.", waited.Reason, waited.Unwakeable)
	case waited.Pending:
		p.Printf("Waiting for %s. End your turn: a message will wake this session.", waited.Reason)
	case waited.Done:
		p.Printf("Done: %s.", waited.Reason)
	default:
		p.Printf("Not done: %s.", waited.Reason)
	}
	switch {
	case waited.TimedOut && p.ForModel && waited.Unwakeable != "":
		p.Printf("Call wait_for to go on waiting.")
	case waited.TimedOut && p.ForModel:
		p.Printf("Call wait_for to go on waiting; with notify you can end your turn meanwhile.")
	case waited.Reply != nil && p.ForModel:
		p.Printf("%s", mail.Word([]api.Mail{*waited.Reply}, 0))
	case waited.Reply != nil:
		p.Messages(api.MessageList{Messages: []api.Mail{*waited.Reply}})
	}
}

// openTasks ends the first screen: which tasks, how to bind, how to resume.
func (p Page) openTasks(tasks []api.Task) {
	const shown = 8
	p.Printf("")
	if len(tasks) == 0 {
		p.Printf("No open tasks.")
	} else {
		p.Tasks(api.TaskList{Tasks: tasks[:min(len(tasks), shown)]})
	}
	if len(tasks) > shown {
		p.Styled(Dim, "%d of %d open tasks shown; `agentsync task list` has them all.", shown, len(tasks))
	}
	p.Styled(Dim, "Bind sessions into a task: %s", p.Hint("task add NAME REF...", "session_task"))
	p.Styled(Dim, "Resume a task or session:  %s", p.Hint("resume TASK|REF --in AGENT", "session_task_resume, session_handoff"))
}

// TaskChanged says how a task stands after a change.
func (p Page) TaskChanged(task api.Task) {
	switch name := text.Inline(task.Name, model.MaxTaskName); {
	case task.Removed:
		p.Printf("Removed the task %s. Its sessions and notes stay.", name)
	case task.Done:
		p.Printf("The task %s is done.", name)
	case task.Queued && task.Holder != "":
		p.Printf("The task %s is queued, and held by %s.", name, holderOf(task))
	case task.Queued && len(task.WaitsOn) > 0:
		p.Printf("The task %s is queued, and waits on %s.", name, taskNames(task.WaitsOn))
	case task.Queued:
		p.Printf("The task %s is queued, and ready for %s.", name, p.Hint("task next", "next_task"))
	default:
		p.Printf("The task %s has %s%s.", name, text.Count(len(task.Sessions), "session"), prefixed(": ", shortRefs(task.Sessions)))
		p.Styled(Dim, "%s continues it.", p.Hint("resume "+task.Handle(), "session_task_resume"))
	}
}

// TaskDetail prints a task's timeline, notes, diffstat and commits.
func (p Page) TaskDetail(detail api.TaskDetail) {
	task := detail.Task
	p.Styled(Bold, "%s: %s, %s", task.Name, taskState(task).Text, text.Count(len(task.Sessions), "session"))
	for _, line := range []string{
		prefixed("Goal: ", task.Goal), prefixed("After: ", taskNames(task.After)), prefixed("Held by: ", holderOf(task)),
	} {
		if line != "" {
			p.Printf("%s", line)
		}
	}
	var moments, files [][]Cell
	for _, moment := range detail.Timeline {
		at, by := moment.Time.Local().Format("2006-01-02 15:04"), model.ShortRef(moment.By, task.Sessions...)
		moments = append(moments, []Cell{{at, Dim}, {by, Cyan}, {Text: moment.What}})
	}
	p.Table([]string{"WHEN", "WHO", "WHAT"}, 2, moments)
	if len(detail.Notes) > 0 {
		p.Printf("")
		p.Notes(api.NoteList{Notes: detail.Notes, Tasks: map[string]string{task.ID: task.Name}})
	}
	added, removed := 0, 0
	for _, file := range detail.Files {
		added, removed = added+file.Added, removed+file.Removed
		plus, minus := Cell{"+" + strconv.Itoa(file.Added), Green}, Cell{"-" + strconv.Itoa(file.Removed), Red}
		files = append(files, []Cell{{Text: file.Path}, plus, minus, {Text: text.List(file.Symbols, 4)}})
	}
	if p.Printf(""); len(files) > 0 {
		p.Table([]string{"FILE", "", "", "SYMBOLS"}, 3, files)
	}
	p.Printf("%s changed, +%d -%d, %s", text.Count(len(files), "file"), added, removed, text.Count(len(detail.Commits), "commit"))
	for _, commit := range detail.Commits {
		p.Printf("  %s  %s", commit.ID, text.Line(commit.Subject, 100))
	}
	for _, missing := range detail.Missing {
		p.Styled(Yellow, "not available: %s", missing)
	}
}
