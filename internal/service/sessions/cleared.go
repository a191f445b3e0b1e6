package sessions

import (
	"slices"
	"time"

	"agentsync/adapters"
	"agentsync/internal/base/model"
)

const mostReplaced = 8

// followProcess notes which process holds a session, and ends the session that was cleared to begin it. The caller holds mu.
func (s *Service) followProcess(kept *session, event adapters.HookEvent) {
	if event.Process == "" {
		return
	}
	kept.evidence.Process = event.Process
	if last := s.clearedFor(kept, event); last != nil {
		replaced := append([]string{last.Ref}, last.evidence.Replaces...)
		kept.evidence.Replaces = replaced[:min(len(replaced), mostReplaced)]
		if last.published.Live() {
			last.evidence.leave(time.Now())
			s.publish(last)
		}
	}
	s.env.Report(s.evidence.Set(kept.Ref, kept.evidence))
}

// clearedFor returns the session whose place a new one takes, or nil if there is none or it cannot be told.
func (s *Service) clearedFor(kept *session, event adapters.HookEvent) *session {
	if !event.Cleared || len(kept.evidence.Replaces) > 0 { // the user's hooks and a project's may both run
		return nil
	}
	var candidates []*session
	var replaced []string
	for _, other := range s.byRef {
		if other != kept && other.Agent == kept.Agent && other.evidence.Process == event.Process {
			candidates, replaced = append(candidates, other), append(replaced, other.evidence.Replaces...)
		}
	}
	if at := event.ClearedAt; !at.IsZero() {
		candidates = slices.DeleteFunc(candidates, func(other *session) bool {
			isReplaced := slices.Contains(replaced, other.Ref) && !other.published.Live()
			return isReplaced || other.Cwd != kept.Cwd || !other.restedAt(at)
		})
		if len(candidates) > 1 {
			return nil
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	return slices.MaxFunc(candidates, func(a, b *session) int { return a.evidence.Used.Compare(b.evidence.Used) })
}

// restedAt reports whether a session was open at some time, and has had no turn since.
func (s *session) restedAt(at time.Time) bool {
	e := s.evidence
	return (e.Ended.IsZero() || e.Ended.After(at)) && e.TurnBegan.IsZero() && s.prompted.Before(at)
}

// followTerminal ends a session that its terminal has left, unless it has been at work since.
func (s *session) followTerminal(left time.Time) {
	if s.published.State == model.StateIdle && s.Updated.Before(left) && s.evidence.Hooked.Before(left) {
		s.evidence.leave(time.Now())
	}
}
