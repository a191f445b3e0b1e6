package sessions

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/kv"
)

// staleness is how far a published session may lag when only its time has moved.
const staleness = 10 * time.Second

// Describe completes what the index has of a session.
func (s *Service) Describe(stored index.Session) model.Session {
	stored = s.identify(stored)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.describe(cmp.Or(s.byRef[stored.Ref], &session{Session: stored}))
}

func (s *Service) describe(kept *session) model.Session {
	described := kept.Session.Session
	described.Host, described.Owner, described.Resumed = s.env.Host, s.env.Owner, kept.evidence.Resumed
	described.State, described.Waiting = kept.evidence.State(kept.Updated, kept.Busy, kept.asks(), time.Now())
	described.Unhooked = described.Live() && (!kept.hooksRun() || !kept.evidence.HasInformed && !kept.evidence.Informs)
	if !described.Live() {
		described.ReplacedBy = kept.evidence.ReplacedBy
	}
	s.nameAfterFormer(&described, kept.evidence.MovedFrom)
	if len(kept.Roots) == 0 {
		return described
	}
	project, _ := s.projectAt(kept.Roots[0], kept.Session)
	described.Project, described.ProjectID, described.Checkout = project.Name, project.ID, s.env.CheckoutID(kept.Roots[0])
	if described.Goal == "" {
		described.Goal = kv.NewBoard(s.env.View).InheritedGoal(project.ID, kept.Ref)
	}
	checkout, _ := kv.Checkouts.Get(s.env.View, project.ID, described.Checkout)
	if described.Live() && checkout.Value.Branch != "" {
		described.Branch = checkout.Value.Branch
	}
	return described
}

// projectAt returns the project that a root belonged to when a session was in it.
func (s *Service) projectAt(root string, stored index.Session) (model.Project, bool) {
	return s.env.Projects.Known(s.env.Projects.During(root, stored.Started, stored.Updated)[0])
}

func (s *Service) projectsOf(stored index.Session) (ids []string) {
	for _, root := range stored.Roots {
		if project, known := s.projectAt(root, stored); known {
			ids = model.Union(ids, project.ID)
		}
	}
	return ids
}

// publish puts a session on the bus if it has changed. The caller holds mu.
func (s *Service) publish(kept *session) {
	now, before, projects := s.describe(kept), kept.published, s.projectsOf(kept.Session)
	sources := s.sourcesOf(kept)
	if before.State == model.StateEnded && now.Live() {
		kept.evidence.Resumed = cmp.Or(kept.wroteAgain, time.Now()).UTC()
		now.Resumed = kept.evidence.Resumed
	}
	kept.wroteAgain = time.Time{}
	if now.State == model.StateEnded {
		kept.calls = openCalls{}
	}
	s.saveWaiting(kept.Ref, kept.calls.waiting)
	if before.State != now.State {
		s.env.Report(s.evidence.Set(kept.Ref, kept.evidence))
	}
	if now.State == model.StateWorking && now.Updated.Sub(before.Updated) < staleness {
		before.Updated, before.ContextUsed = now.Updated, now.ContextUsed
	}
	if reflect.DeepEqual(now, before) && slices.Equal(projects, kept.publishedTo) && slices.Equal(sources, kept.publishedIn) {
		return
	}
	drafts := []model.Draft{kv.Sessions.Put(now)}
	if now.State != before.State && (now.Live() || before.Live()) {
		drafts = append(drafts, model.Draft{Kind: model.KindStatus, Data: model.StatusEvent{Session: kept.Ref, State: now.State}})
	}
	for _, project := range projects {
		if err := s.env.Bus.Publish(project, model.From(sources, drafts...)...); err != nil {
			s.env.Report(err)
			return
		}
	}
	for _, project := range kept.publishedTo {
		if !slices.Contains(projects, project) {
			s.withdraw(project, kept.Ref)
		}
	}
	kept.published, kept.publishedTo, kept.publishedIn = now, projects, sources
}

// republish is for when a checkout has moved to another project.
func (s *Service) republish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kept := range s.byRef {
		s.publish(kept)
	}
}

// drop forgets a session in memory and on the bus. The caller holds mu.
func (s *Service) drop(kept *session) {
	for _, project := range kept.publishedTo {
		s.withdraw(project, kept.Ref)
	}
	delete(s.byRef, kept.Ref)
	s.saveWaiting(kept.Ref, nil)
}

func (s *Service) withdraw(project, ref string) {
	s.env.Report(s.env.Bus.Publish(project,
		kv.Sessions.Withdraw(model.Session{Ref: ref}),
		kv.Summaries.Withdraw(model.Summary{Session: ref}),
		kv.Rounds.Withdraw(model.RecentRounds{Session: ref})))
}

func (s *Service) withdrawEverywhere(ref string) {
	for _, project := range s.env.View.Projects() {
		s.withdraw(project, ref)
	}
}
