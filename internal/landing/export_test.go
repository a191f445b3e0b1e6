package landing

import (
	"context"
	"time"

	"agentsync/internal/git"
)

// These are the steps that the services take by themselves once they are started.

func (s *Service) Publish(ctx context.Context, project string) error {
	return s.publish(ctx, project, time.Time{})
}

func (s *Service) ReturnBorrowed(project string) error { return s.returnBorrowed(project) }

func (s *Service) Trim(ctx context.Context, now time.Time) error { return s.trim(ctx, now) }

func (s *Trials) Scheduler() (tryIfDue func(project string) error) {
	return (&scheduler{Trials: s, tried: map[string]string{}}).tryIfDue
}

// JournalOf returns the journal of a checkout's takes.
func (s *Service) JournalOf(project string, place git.Place) Journal {
	return s.journal(project, place)
}
