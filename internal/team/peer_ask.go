package team

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// transcriptHost finds the host that shares a remote session's transcript,
// and prefers one that is online.
func (s *Peers) transcriptHost(session model.Session) (found kv.Item[model.Host], err error) {
	level := model.Level("unknown")
	publishers := kv.Sessions.Where(s.env.View, session.ProjectID, func(m model.Session) bool { return m.Ref == session.Ref })
	for _, host := range kv.Hosts.All(s.env.View, session.ProjectID) {
		if !slices.ContainsFunc(publishers, func(p kv.Item[model.Session]) bool { return p.Fact.Writer() == host.Fact.Writer() }) {
			continue
		}
		level = host.Value.Level
		if level == model.LevelTranscripts && !kv.IsOnline(found, time.Now()) {
			found = host
		}
	}
	if found.Value.Level == "" {
		err = fmt.Errorf("%s is on %s, which shares the project at level %s; "+
			"this needs level transcripts (`agentsync share --level transcripts` there, or --own-level for its own hosts)",
			session.Ref, session.Host, text.Line(string(level), 20))
	}
	return found, err
}

// CanAsk reports whether a remote session's host is there to be asked about it.
func (s *Peers) CanAsk(session model.Session) bool {
	host, _ := s.transcriptHost(session)
	return kv.IsOnline(host, time.Now())
}

func (s *Peers) ask(ctx context.Context, session model.Session, q question) ([]byte, error) {
	host, err := s.transcriptHost(session)
	if err != nil {
		return nil, err
	}
	if !kv.IsOnline(host, time.Now()) {
		return nil, fmt.Errorf("%s is offline", session.Host)
	}
	q.Session = session.Ref
	asked, _ := json.Marshal(q) // strings alone
	answer, err := s.deps.Team.Ask(ctx, session.ProjectID, host.Fact.Writer(), asked)
	if err != nil {
		return nil, fmt.Errorf("ask %s: %w", session.Host, err)
	}
	return answer, nil
}

// Rounds asks a session's host for its rounds, or else takes those that it last published.
func (s *Peers) Rounds(c *service.Call, session model.Session) (rounds []model.Round, err error) {
	if _, err := s.transcriptHost(session); err != nil {
		return nil, err
	}
	answer, err := s.ask(c.Ctx, session, question{Want: wantRounds})
	if err == nil {
		err = json.Unmarshal(answer, &rounds)
	}
	if err != nil {
		published := kv.Rounds.Where(s.env.View, session.ProjectID, func(r model.RecentRounds) bool { return r.Session == session.Ref })
		if len(published) == 0 {
			return nil, fmt.Errorf("%w, and no round of %s had ended before", err, session.Ref)
		}
		rounds = slices.Clone(published[len(published)-1].Value.Rounds)
		c.Notice("%v, so %s has only the last %s of %d", err, session.Ref, text.Count(len(rounds), "round"), session.Rounds)
	}
	for i := range rounds {
		// A path from another host must never name a file on this one.
		rounds[i].Images = slices.Clone(model.NonNil(rounds[i].Images))
		for j := range rounds[i].Images {
			rounds[i].Images[j].Path = ""
		}
	}
	return rounds, nil
}

// Image asks a session's host for one of its images.
func (s *Peers) Image(ctx context.Context, session model.Session, hash string) ([]byte, error) {
	return s.ask(ctx, session, question{Want: wantImage, Image: hash})
}

// Snapshot asks a host for the present work of one of its checkouts. The answer lacks its pack if that is the one named by have.
func (s *Peers) Snapshot(ctx context.Context, project, writer, checkout, have string) (work model.SharedSnapshot, err error) {
	asked, _ := json.Marshal(question{Want: wantSnapshot, Checkout: checkout, Have: have}) // strings alone
	answer, err := s.deps.Team.Ask(ctx, project, writer, asked)
	if err == nil {
		err = json.Unmarshal(answer, &work)
	}
	return work, err
}
