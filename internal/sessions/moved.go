package sessions

import (
	"cmp"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/kv"
)

// An agent may go on with a conversation under a new id. That session replaces the former one, and takes its work over.

// beginMove gives a session the sources of its former id, before anything of that is published under the new one.
func (s *Service) beginMove(from, to string) {
	s.inherit(index.Session{Session: model.Session{Ref: to, ForkedFrom: from}})
}

// finishMove hands over the former id's changes, claims and tasks.
func (s *Service) finishMove(from, to string) {
	former, _ := s.Get(from)
	for _, project := range former.Projects {
		s.env.Report(s.env.Bus.Publish(project, kv.NewBoard(s.env.View).HandOver(project, from, to)...))
	}
}

// nameAfterFormer keeps what a moved conversation was about, since its transcript has only the later rounds as its own.
// The caller holds mu.
func (s *Service) nameAfterFormer(described *model.Session, from string) {
	if former := s.byRef[from]; former != nil {
		described.Title = cmp.Or(described.Title, former.published.Title)
		described.Preview = cmp.Or(former.published.Preview, described.Preview)
		described.Goal = cmp.Or(former.published.Goal, described.Goal)
	}
}
