package handoff

import (
	"context"
	"maps"
	"math"
	"sync"
	"time"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// SummariesDeps are what the service uses.
type SummariesDeps struct {
	Sharing  *sharing.State
	Stores   *index.Stores
	Sessions *sessions.Service
	Gate     *team.Gate
	Peers    *team.Peers
	Team     *team.Service
}

// Summaries publishes summaries.
type Summaries struct {
	env     *service.Env
	deps    SummariesDeps
	workers *service.Workers
	// runsByDay counts the model's runs, by this host's calendar.
	runsByDay kv.MemoTable[string, uint]

	// mu also makes each read, change and write of a published summary one step.
	mu   sync.Mutex
	runs map[string]*run // by ref: under way, or failed a moment ago
}

// NewSummaries makes the service.
func NewSummaries(env *service.Env, deps SummariesDeps) *Summaries {
	s := &Summaries{
		env: env, deps: deps, workers: service.NewWorkers(env.Ctx), runs: map[string]*run{},
		runsByDay: kv.NewMemoTable[string, uint](env.Memo, "summaries", 48*time.Hour),
	}
	deps.Peers.AnswerSummariesWith(s.forPeer)
	deps.Team.OnPrepare(s.Publish)
	return s
}

// Start brings the summaries of shared projects up to date as turns end, for the
// hosts that cannot read the transcripts. It runs no model.
func (s *Summaries) Start() {
	s.workers.Every(service.Tick, func(int) {
		for _, share := range s.deps.Sharing.Shares() {
			s.publishSome(share, 20) // a first share may have hundreds to do
		}
		s.prune()
	})
}

// Close stops the service, and any model that it runs.
func (s *Summaries) Close() { s.workers.Close() }

func (s *Summaries) prune() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.runs, func(_ string, r *run) bool { return !r.ended.IsZero() && time.Since(r.ended) >= failureKept })
}

// Of returns the best summary of a session that can be had, from a model if one may run.
func (s *Summaries) Of(ctx context.Context, session model.Session) (model.Summary, error) {
	if session.Remote {
		return s.remote(ctx, session), nil
	}
	return s.fresh(ctx, session)
}

// Publish brings all of a shared project's summaries up to date.
func (s *Summaries) Publish(share model.Share) { s.publishSome(share, math.MaxInt) }

func (s *Summaries) publishSome(share model.Share, limit int) {
	if !share.Level.Covers(model.LevelSummaries) || s.deps.Stores.Reader.Skimming() {
		return
	}
	resting := func(m model.Session) bool { return m.State != model.StateWorking && m.ProjectID == share.Project }
	for _, session := range s.deps.Sessions.Where(resting) {
		published, known := s.published(session.Session)
		current := known && !published.Updated.Before(session.Updated)
		if current || !session.Indexed || !s.deps.Gate.Shows(session.Ref, share) {
			continue
		}
		_, err := s.extract(s.workers.Ctx, session.Session)
		s.env.Report(err)
		limit--
		if limit == 0 {
			return
		}
	}
}

// published returns the summary that this node keeps of one of its sessions.
func (s *Summaries) published(session model.Session) (model.Summary, bool) {
	item, known := kv.Summaries.Get(s.env.View, session.ProjectID, session.Ref)
	return item.Value, known
}

// extract makes a local session's summary without a model, and publishes it
// together with what a model last wrote.
func (s *Summaries) extract(ctx context.Context, session model.Session) (model.Summary, error) {
	rounds, _, err := s.deps.Sessions.Outline(ctx, session, 1)
	extracted := ExtractSummary(session, rounds)
	if err != nil || session.ProjectID == "" {
		return extracted, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier, _ := s.published(session)
	return extracted, s.env.Bus.Publish(session.ProjectID, kv.Summaries.Put(CarrySummary(extracted, earlier)))
}
