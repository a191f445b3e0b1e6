package sessions

import (
	"context"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// Rounds returns all of a local session's rounds, with paths relative to its project.
func (s *Service) Rounds(ctx context.Context, session model.Session) ([]model.Round, error) {
	rounds, err := s.deps.Stores.Index.Rounds(ctx, session.Ref)
	return s.withRelativePaths(session, rounds), err
}

// Outline is Rounds, but may leave the words of all but the latest unread. With 0 it reads all.
func (s *Service) Outline(ctx context.Context, session model.Session, latest int) (rounds []model.Round, unread int, err error) {
	rounds, unread, err = s.deps.Stores.Index.Outline(ctx, session.Ref, latest)
	return s.withRelativePaths(session, rounds), unread, err
}

func (s *Service) withRelativePaths(session model.Session, rounds []model.Round) []model.Round {
	project, _ := s.env.Projects.ByID(session.ProjectID)
	relative := func(path string) string {
		if root, inside := git.RootHolding(project.Dirs, path); inside {
			path, _ = git.Place{Root: root}.Rel(path)
		}
		return path
	}
	for _, round := range rounds {
		for i := range round.Edits {
			edit := &round.Edits[i]
			edit.Path, edit.From = relative(edit.Path), relative(edit.From)
		}
		for i, path := range round.Reads {
			round.Reads[i] = relative(path)
		}
	}
	return rounds
}
