package handoffs

import (
	"strings"

	"agentsync/internal/base/model"
	"agentsync/internal/base/text"
	"agentsync/internal/core/handoff"
	"agentsync/internal/core/index"
	"agentsync/internal/service"
)

// noteBrief remembers which checkouts a brief is about, since a person may paste it into any session.
func (s *Service) noteBrief(c *service.Call, project string, parts []handoff.Part, brief string) error {
	about := []model.Session{{ProjectID: project}}
	for _, part := range parts {
		about = append(about, part.Session)
	}
	roots := s.deps.Sessions.RootsBehind(about...)
	s.deps.Sessions.Show(c, roots...)
	earlier, _ := s.briefRoots.Get(briefKey(brief))
	return s.briefRoots.Set(briefKey(brief), model.Union(earlier, roots...))
}

// briefKey stands for the task or session that a brief's first line names.
func briefKey(brief string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(brief, model.BriefOpening), handoff.QuoteWarning)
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
