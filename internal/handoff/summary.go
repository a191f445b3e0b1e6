package handoff

import (
	"slices"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// Summary returns a session's summary, with its notes and its conflicts.
func (s *Service) Summary(c *service.Call, args api.RefArgs) (result api.SessionSummary, err error) {
	session, err := s.deps.Sessions.Open(c, args.Ref)
	if err != nil {
		return result, err
	}
	result = api.SessionSummary{Host: session.Host, SessionState: session.State}
	if result.Summary, err = s.deps.Summaries.Of(c.Ctx, session); err != nil {
		return result, err
	}
	if session.ProjectID != "" {
		s.deps.Checkouts.Inspect(c, session.ProjectID, false)
	}
	refs := []string{session.Ref}
	if result.Conflicts, err = s.conflictsAmong(c, s.projectsAround(c, session.ProjectID, refs), refs); err != nil {
		return result, err
	}
	result.Files = slices.Clone(result.Files)
	if result.MoreFiles == 0 {
		for _, file := range s.creditedFiles(session) {
			result.Files = model.Union(result.Files, file.Path)
		}
	}
	result.Covers = ""
	addNotes(&result.Summary, s.board.Notes(session.ProjectID, func(note model.Note) bool { return note.Session == session.Ref }))
	return result, nil
}

// addNotes puts what was recorded on purpose before what was inferred. Notes
// travel on their own, so a published summary does not repeat them.
func addNotes(summary *model.Summary, notes []model.Note) {
	decisions, todos := []string{}, []model.Todo{}
	for _, note := range notes {
		switch {
		case note.Kind == model.NoteTodo:
			todos = append(todos, model.Todo{Text: note.Text, Done: note.Done})
		case note.Done:
		case note.Kind == model.NoteDecision:
			decisions = append(decisions, note.Text)
		case note.Kind == model.NoteClosing && !summary.ByModel:
			summary.State = note.Text
		}
	}
	summary.Decisions = model.Union(decisions, summary.Decisions...)
	summary.Todos = append(todos, summary.Todos...)
	summary.Files, summary.NextSteps = model.NonNil(summary.Files), model.NonNil(summary.NextSteps)
}
