package checkouts

import (
	"context"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
)

const (
	// fewCheckouts is how many a project may have for each hook to look at them all.
	fewCheckouts = 8
	// An idle checkout is looked at every few ticks, or less often where that would make too many in one.
	idleTicks, idlePerTick = 4, 16
	// idleSweep is the least time between two sweeps of a shared checkout in which no session is at work.
	idleSweep = 30 * time.Second
)

// Inspect brings the records of a project's checkouts up to date for a command,
// and tells it of those that are not followed in full. A sweep also asks git for
// changed files that are not known yet.
func (s *Service) Inspect(c *service.Call, project string, sweep bool, roots ...string) {
	followed := s.Follow(project, roots...)
	s.CatchUp(c.Ctx, followed, sweep)
	if err := s.unlisted(project); err != nil {
		c.Notice("a work tree of this project may be missed: %v", err)
	}
	for _, checkout := range followed {
		if notice := checkout.Notice(); notice != "" {
			c.Notice("%s", notice)
		}
	}
}

// InspectHere is Inspect for the caller's own project and checkout.
func (s *Service) InspectHere(c *service.Call, sweep bool) {
	s.Inspect(c, c.Project.ID, sweep, c.Place.Root)
}

// CatchUp returns when the checkouts' records show all that was done before the
// call, or when the context ends. One that fails keeps a notice of why.
func (s *Service) CatchUp(ctx context.Context, followed []*Checkout, sweep bool) {
	for _, c := range followed {
		if c.owedSweep.Stop() || sweep || c.OwesSweep() {
			c.needSweep()
		}
	}
	s.await(ctx, followed)
}

// CatchUpFor is CatchUp for a session's hook. Among many checkouts it waits only
// for the session's own: the others have hooks and a timer to keep them current.
// A new turn also looks for new work trees.
func (s *Service) CatchUpFor(ctx context.Context, session sessions.Local, newTurn bool) {
	for _, project := range session.Projects {
		followed := s.Of(project)
		if len(followed) == 0 || newTurn && (len(followed) <= fewCheckouts || s.workTreesChanged(project)) {
			followed = s.Follow(project)
		}
		if len(followed) > fewCheckouts {
			followed = s.atAll(session.Roots)
		}
		s.await(ctx, followed)
	}
}

func (s *Service) await(ctx context.Context, followed []*Checkout) {
	var runs []*jobs.Run
	for _, c := range followed {
		runs = append(runs, c.refresh.Request(), c.neededSweep.Load())
	}
	_ = s.env.Jobs.Await(ctx, runs...) // the caller has the context's error too
}

// poll follows the checkouts of live sessions, sweeps those in which a session
// is at work, and looks at some of the others.
func (s *Service) poll(tick int) {
	working := s.followLive()
	for _, project := range s.Projects() {
		// Other hosts ask only for the checkouts that they have heard of.
		if tick%2 == 0 && s.deps.Sharing.IsShared(project) && s.workTreesChanged(project) {
			s.Follow(project)
		}
	}
	all := s.all()
	period := max(idleTicks, len(all)/idlePerTick)
	for i, c := range all {
		switch atWork := working[c.Place.Root]; {
		case !atWork && (i+tick)%period != 0:
		case !git.IsFolder(c.Place.Root):
			s.Follow(c.Project)
		case (atWork || c.OwesSweep()) && c.maySweep(len(working)),
			// Other hosts hear of an edit by hand only after a sweep.
			time.Since(c.lastSweep.Load().end) > idleSweep && c.maySweep(len(all)) &&
				s.deps.Sharing.IsShared(c.Project):
			c.sweep.Request()
		default:
			c.refresh.Request()
		}
	}
}

// followLive returns the roots in which a session is at work.
func (s *Service) followLive() map[string]bool {
	working := map[string]bool{}
	for _, live := range s.deps.Sessions.Where(model.Session.Live) {
		for _, root := range live.Roots {
			if live.State == model.StateWorking {
				working[root] = true
			}
			if c := s.At(root); c != nil {
				s.Use(c.Project)
				c.NoteWaits(s.isWaiting)
			} else if git.IsFolder(root) {
				s.Follow(s.env.ProjectOf(root).ID)
			}
		}
	}
	return working
}
