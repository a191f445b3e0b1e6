package handoff

import (
	"slices"
	"strings"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// noteBrief remembers which checkouts a brief is about, since a person may paste it into any session.
func (s *Service) noteBrief(c *service.Call, about subject, work Work, brief string) error {
	roots := s.rootsBehind(about, work)
	s.deps.Sessions.Show(c, roots...)
	earlier, _ := s.briefRoots.Get(briefKey(brief))
	return s.briefRoots.Set(briefKey(brief), model.Union(earlier, roots...))
}

// rootsBehind returns the checkouts that the words of some work could be about: its sessions', its goal and its notes.
func (s *Service) rootsBehind(about subject, work Work) []string {
	sessions := model.Map(work.Parts, func(part Part) model.Session { return part.Session })
	notes := slices.Clone(work.Notes)
	for _, earlier := range work.Before {
		notes = append(notes, earlier.Notes...)
	}
	sources := s.deps.Gate.GoalSources(about.project, about.task.ID)
	for _, note := range notes {
		sources = model.Union(sources, s.env.View.Sources(about.project, model.KindNote, note.ID)...)
	}
	return model.Union(s.deps.Sessions.RootsIn(about.project, sources), s.deps.Sessions.RootsBehind(sessions...)...)
}

// briefKey stands for the task or session that a brief's first line names.
func briefKey(brief string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(brief, model.BriefOpening), QuoteWarning)
	return text.Hash(first)
}

// TraceBriefs counts a brief in a transcript as a visit to all that it is about.
// It must see an update before the sessions are published.
func (s *Service) TraceBriefs(update index.Update) {
	for _, entry := range update.Entries {
		if entry.Kind != model.EntryInjected {
			continue
		}
		for _, brief := range strings.Split(entry.Text, model.BriefOpening)[1:] {
			roots, _ := s.briefRoots.Get(briefKey(brief))
			s.deps.Sessions.Visit(entry.Ref, roots...)
		}
	}
}
