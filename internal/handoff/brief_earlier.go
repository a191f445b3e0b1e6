package handoff

import (
	"slices"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Earlier is a task that the work comes after.
type Earlier struct {
	Name  string
	Done  bool
	Where string // the product's own words on whether its work has landed
	Notes []model.Note
	Files []api.BriefFile
}

// earlierEntries has one line for each task, with where its work is and what it changed.
func (w Work) earlierEntries() (entries []entry) {
	for _, task := range w.Before {
		paths := model.Map(task.Files, func(file api.BriefFile) string { return file.Path })
		entries = append(entries, func(l level) string {
			line := "- " + text.Inline(task.Name, 60) + " is done."
			if !task.Done {
				line = "- " + text.Inline(task.Name, 60) + " is not done yet."
			}
			if len(paths) == 0 {
				return line + " No change of it is known."
			}
			return line + " " + task.Where + " Changed: " + names(paths, [levels]int{every, 12, 3}[l])
		})
	}
	return entries
}

// earlierNoteEntries has what binds the later work first, and the latest of each kind first.
func (w Work) earlierNoteEntries() (entries []entry) {
	for _, kind := range []model.NoteKind{model.NoteConstraint, model.NoteDecision, model.NoteDeadEnd, model.NoteClosing} {
		for _, task := range w.Before {
			label := "- " + text.Inline(task.Name, 60) + ", " + string(kind) + ":"
			for _, note := range slices.Backward(task.Notes) {
				isShown := slices.ContainsFunc(w.Notes, func(own model.Note) bool { return own.ID == note.ID })
				if note.Kind == kind && !note.Done && !isShown {
					entries = append(entries, graded(600, 160, func(limit int) string { return quote(label, note.Text, limit) }))
				}
			}
		}
	}
	return entries
}
