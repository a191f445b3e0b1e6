package handoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
	"agentsync/kv"
)

const (
	// requestLife is how long a request is worth answering: its asker waits no longer.
	requestLife = time.Minute
	// roundTrip is added to the model's time for the way there and back.
	roundTrip = 5 * time.Second
)

// remote returns what another host has published of its session. If a model
// could improve on that, it first asks the host.
func (s *Summaries) remote(ctx context.Context, session model.Session) model.Summary {
	if known, _ := s.env.View.SummaryOf(session); known.ByModel && !known.Stale {
		return known
	}
	why := s.request(ctx, session)
	known, published := s.env.View.SummaryOf(session)
	if !published || known.Covers == "" { // an answer may hold nothing but its reason
		why = cmp.Or(why, known.Why)
		known = ExtractSummary(session, nil)
		known.Rounds = session.Rounds
	}
	if !known.ByModel || known.Stale {
		known.Why = cmp.Or(why, known.Why)
	}
	return known
}

// request says why there was no answer, if there was none.
func (s *Summaries) request(ctx context.Context, session model.Session) (why string) {
	view, project := s.env.View, session.ProjectID
	hosts := kv.Hosts.All(view, project)
	i := slices.IndexFunc(hosts, func(host kv.Item[model.Host]) bool {
		return !host.Own && host.Fact.Host == session.Host && kv.IsOnline(host, time.Now())
	})
	if i < 0 || !s.deps.Team.Connected() {
		return session.Host + " is offline"
	}
	if level := hosts[i].Value.Level; level.Rank() < model.LevelSummaries.Rank() {
		return fmt.Sprintf("%s shares the project at level %s, which has no summaries", session.Host, level)
	}
	if err := s.env.Bus.Publish(project, kv.SummaryRequests.Put(model.SummaryRequest{ID: text.NewID(), Session: session.Ref})); err != nil {
		return err.Error()
	}
	ctx, cancel := context.WithTimeout(ctx, min(s.env.Config.Summaries.Timeout.Duration+roundTrip, requestLife))
	defer cancel()
	err := view.Wait(ctx, func() bool {
		// A later request takes the place of this one, and its answer will do.
		latest, _ := kv.SummaryRequests.Get(view, project, session.Ref)
		known, _ := view.SummaryOf(session)
		return known.Answers == latest.Value.ID
	})
	if err != nil {
		return session.Host + " did not answer in time"
	}
	return ""
}

// answerRequests deals with other hosts' new requests for sessions here.
func (s *Summaries) answerRequests(share model.Share) {
	if share.Level.Rank() < model.LevelSummaries.Rank() {
		return
	}
	for _, request := range kv.SummaryRequests.All(s.env.View, share.Project) {
		if _, heard := s.heard[request.Value.ID]; heard || request.Own || time.Since(request.Fact.Received) > requestLife {
			continue
		}
		if session, local := s.deps.Sessions.Get(request.Value.Session); local && s.deps.Team.IsShareable(session.Ref, share) {
			s.heard[request.Value.ID] = request.Fact.Received
			s.workers.Go(func() { s.env.Report(s.answer(session.Session, request)) })
		}
	}
}

// answer always publishes a summary that names the request, since the asker waits for one.
func (s *Summaries) answer(session model.Session, request kv.Item[model.SummaryRequest]) error {
	project := request.Fact.Project
	why, err := s.refresh(session, request)
	if err != nil {
		why = s.env.Host + " could not read the session"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	current := model.Summary{Session: session.Ref, Decisions: []string{}, Files: []string{}, NextSteps: []string{}}
	if kept, published := s.published(session); published && session.ProjectID == project {
		current = kept
	}
	current.Why, current.Answers = why, request.Value.ID
	if current.ByModel && !current.Stale {
		current.Why = ""
	}
	return errors.Join(err, s.env.Bus.Publish(project, kv.Summaries.Put(current)))
}

// refresh brings a session's summary up to date as far as the asker may have it, and says why no model did.
func (s *Summaries) refresh(session model.Session, request kv.Item[model.SummaryRequest]) (why string, err error) {
	switch {
	case session.ProjectID != request.Fact.Project:
		return "the session only reaches in from another project, and its summary stays with that", nil
	case s.env.IsOwners(request.Fact) || s.env.Config.Summaries.AllowOthers:
		fresh, err := s.fresh(s.workers.Ctx, session)
		why, _, _ = strings.Cut(fresh.Why, programSaid) // what a program printed stays here
		return why, err
	}
	_, err = s.extract(s.workers.Ctx, session)
	return fmt.Sprintf("%s runs a model only for its owner (summaries.allow_others)", s.env.Host), err
}
