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

// questionTimeout is for the questions that run no model.
const questionTimeout = 30 * time.Second

// hostsOf lists the hosts that publish a remote session.
func (s *Peers) hostsOf(session model.Session) []kv.Item[model.Host] {
	isIt := func(other model.Session) bool { return other.Ref == session.Ref }
	published := kv.Sessions.Where(s.env.View, session.ProjectID, isIt)
	writers := model.SetOf(published, func(item kv.Item[model.Session]) string { return item.Fact.Writer() })
	hosts := kv.Hosts.All(s.env.View, session.ProjectID)
	return slices.DeleteFunc(hosts, func(host kv.Item[model.Host]) bool { return !writers[host.Fact.Writer()] })
}

// transcriptHost finds the host that shares a remote session's transcript,
// and prefers one that is online.
func (s *Peers) transcriptHost(session model.Session) (found kv.Item[model.Host], err error) {
	level := model.Level("unknown")
	for _, host := range s.hostsOf(session) {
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

func (s *Peers) put(ctx context.Context, project, writer string, q question, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	asked, _ := json.Marshal(q) // strings alone
	return s.deps.Sharing.Ask(ctx, project, writer, asked)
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
	answer, err := s.put(ctx, session.ProjectID, host.Fact.Writer(), q, questionTimeout)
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
	q := question{Want: wantSnapshot, Checkout: checkout, Have: have}
	answer, err := s.put(ctx, project, writer, q, questionTimeout)
	if err == nil {
		err = json.Unmarshal(answer, &work)
	}
	return work, err
}
