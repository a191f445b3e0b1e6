package sessions

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"agentsync/adapters"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/proc"
	"agentsync/internal/service"
)

// terminal is the process in which the person opened a session.
type terminal struct {
	PID     int
	Started string // tells that process from others with its id
	Opened  time.Time
	Closed  time.Time // when the process was found gone
}

// after takes in a probe. What is known of an opening stays, since its traces do not last.
func (t terminal) after(seen adapters.Liveness) terminal {
	isSame := seen.Opened.Equal(t.Opened) && t.PID != 0 && (!seen.Opened.IsZero() || seen.Terminal == t.PID)
	if !seen.Alive || isSame {
		return t
	}
	return terminal{PID: seen.Terminal, Started: proc.Start(seen.Terminal), Opened: seen.Opened}
}

func (t terminal) runs() bool { return proc.Alive(t.PID) && proc.Start(t.PID) == t.Started }

// FollowTerminals finds out now which sessions their terminals have left.
func (s *Service) FollowTerminals() { s.probeTerminals() }

func (s *Service) probeTerminals() map[string]adapters.Liveness {
	found := s.probe()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followTerminals(found, time.Now())
	return found
}

// AwaitTerminal is FollowTerminals, and waits while it may yet turn out that a session's terminal has left it.
func (s *Service) AwaitTerminal(ctx context.Context, ref string) {
	for {
		found := s.probeTerminals()
		isLater := func(other adapters.Liveness) bool { return other.Pending && other.Opened.After(found[ref].Opened) }
		inDoubt := !found[ref].Opened.IsZero() && slices.ContainsFunc(slices.Collect(maps.Values(found)), isLater)
		if !inDoubt || jobs.Sleep(ctx, service.Tick) != nil {
			return
		}
	}
}

// followTerminals ends the sessions that their terminals have left, and brings back those that they show again. The caller holds mu.
func (s *Service) followTerminals(found map[string]adapters.Liveness, now time.Time) {
	shown := s.shownByTerminal(found)
	for ref, kept := range s.byRef {
		e, seen, current := &kept.evidence, found[ref], shown[kept.evidence.Terminal.PID]
		s.followSuccessor(kept, found, current)
		if e.Terminal.PID == 0 || !kept.published.Live() && !seen.Alive {
			continue
		}
		isHeld := seen.Alive && !seen.Opened.IsZero()
		switch next := found[e.ReplacedBy]; {
		case !e.Terminal.runs():
			if e.Terminal.Closed = cmp.Or(e.Terminal.Closed, now); isHeld && kept.hasRestedSince(e.Terminal.Closed) {
				e.leave(now)
				s.publish(kept)
			}
		case next.Terminal == 0 && next.Opened.After(seen.Opened): // a hook has told what the probe cannot
		case current == ref && (seen.Opened.After(e.Ended) || now.Sub(e.Ended) > lateWrites):
			e.comeBack()
		case current == ref, current == "":
		case isHeld && kept.hasRestedSince(found[current].Opened), !seen.Alive && e.Alive:
			s.replace(kept, current)
		}
	}
}

// shownByTerminal notes each session's terminal, and returns the session that each terminal opened last.
func (s *Service) shownByTerminal(found map[string]adapters.Liveness) map[int]string {
	shown := map[int]string{}
	for ref, seen := range found {
		pid := seen.Terminal
		if kept := s.byRef[ref]; kept != nil {
			if latest := kept.evidence.Terminal.after(seen); latest != kept.evidence.Terminal {
				kept.evidence.Terminal = latest
				s.env.Report(s.evidence.Set(ref, kept.evidence))
			}
			pid = kept.evidence.Terminal.PID
		}
		if seen.Alive && pid != 0 && (shown[pid] == "" || seen.Opened.After(found[shown[pid]].Opened)) {
			shown[pid] = ref
		}
	}
	return shown
}

// followSuccessor gives up a successor that cannot get a session's mail: it is in another project, or was left before it had a prompt.
func (s *Service) followSuccessor(kept *session, found map[string]adapters.Liveness, current string) {
	e := &kept.evidence
	switch next := s.byRef[e.ReplacedBy]; {
	case e.ReplacedBy == "":
	case next == nil && current != "" && current != e.ReplacedBy && current != kept.Ref && e.Terminal.runs():
		s.replace(kept, current)
	case next == nil && (!found[e.ReplacedBy].Alive || !e.Terminal.runs() && !proc.Alive(found[e.ReplacedBy].Terminal)),
		next != nil && next.published.ProjectID != "" && next.published.ProjectID != kept.published.ProjectID:
		e.ReplacedBy = ""
		s.env.Report(s.evidence.Set(kept.Ref, *e))
		s.publish(kept)
	}
}

// hasRestedSince reports whether a session is idle, with no sign that the person has had it before them since some time.
// One that was left in mid-turn goes on working, and ends with that turn.
func (s *session) hasRestedSince(left time.Time) bool {
	return s.published.State == model.StateIdle && !s.published.Waiting && s.evidence.Chosen.Before(left) && s.prompted.Before(left)
}
