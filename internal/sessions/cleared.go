package sessions

import (
	"slices"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
)

const mostReplaced = 8

// followProcess notes which process holds a session, and ends the session that was cleared to begin it. The caller holds mu.
func (s *Service) followProcess(kept *session, event adapters.HookEvent) {
	if event.Process == "" {
		return
	}
	kept.evidence.Process = event.Process
	if event.MovedFrom != "" {
		kept.evidence.MovedFrom = model.Ref(kept.Agent, event.MovedFrom)
	}
	if last := s.clearedFor(kept, event); last != nil && last.evidence.ReplacedBy != kept.Ref {
		s.replace(last, kept.Ref)
	}
	s.env.Report(s.evidence.Set(kept.Ref, kept.evidence))
}

// replace ends a session whose terminal has gone on to another, which gets its mail. The caller holds mu.
func (s *Service) replace(last *session, ref string) {
	unknown, _ := s.evidence.Get(ref) // a new session may have no hook and no transcript before its first prompt
	next := &unknown
	if kept := s.byRef[ref]; kept != nil {
		next = &kept.evidence
	}
	replaced := model.Union([]string{last.Ref}, slices.Concat(last.evidence.Replaces, next.Replaces)...)
	replaced = slices.DeleteFunc(replaced, func(former string) bool { return former == ref })
	next.Replaces = replaced[:min(len(replaced), mostReplaced)]
	s.env.Report(s.evidence.Set(ref, *next))

	if last.published.Live() {
		last.evidence.leave(time.Now())
	}
	for _, former := range replaced {
		if kept := s.byRef[former]; kept == last || kept != nil && kept.evidence.ReplacedBy == last.Ref {
			kept.evidence.ReplacedBy = ref
			s.env.Report(s.evidence.Set(former, kept.evidence))
			s.publish(kept)
		}
	}
}

// clearedFor returns the session whose place a new one takes, or nil if there is none or it cannot be told.
func (s *Service) clearedFor(kept *session, event adapters.HookEvent) *session {
	if event.MovedFrom != "" {
		return s.byRef[kept.evidence.MovedFrom]
	}
	begins := event.Phase == adapters.PhaseStart && len(kept.evidence.Replaces) == 0 // the user's hooks and a project's may both run
	if !event.Cleared || !begins && event.Phase != adapters.PhasePrompt {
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
