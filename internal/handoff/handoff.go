package handoff

import (
	"sync"

	"agentsync/internal/alerts"
	"agentsync/internal/checkouts"
	"agentsync/internal/index"
	"agentsync/internal/landing"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/tasks"
	"agentsync/internal/team"
	"agentsync/kv"
)

// Deps are what the service uses.
type Deps struct {
	Stores    *index.Stores
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Gate      *team.Gate
	Peer      *team.Peers
	Tasks     *tasks.Service
	Landing   *landing.Service
	Alerts    *alerts.Service
	Summaries *Summaries
}

// Service writes briefs, and hands work over.
type Service struct {
	env      *service.Env
	deps     Deps
	board    tasks.Board
	workers  *service.Workers
	tickets  kv.MemoTable[string, ticket]
	launches kv.MemoTable[launchKey, launch]
	// briefRoots has, by briefKey, the checkouts that a brief was about.
	briefRoots kv.MemoTable[string, []string]

	mu sync.Mutex // makes redeeming a ticket one step
	// unredeemed has, by a ticket's id, the successor whose handover failed and is to be tried again.
	unredeemed map[string]string
}

// New makes the service.
func New(env *service.Env, deps Deps) *Service {
	s := &Service{
		env: env, deps: deps, board: tasks.NewBoard(env.View), workers: service.NewWorkers(env.Ctx), unredeemed: map[string]string{},
		tickets:  kv.NewMemoTable[string, ticket](env.Memo, "ticket", model.RecordsKept),
		launches: kv.NewMemoTable[launchKey, launch](env.Memo, "launch", launchWindow),

		briefRoots: kv.NewMemoTable[string, []string](env.Memo, "brief roots", model.RecordsKept),
	}
	deps.Stores.OnUpdate(index.Early, s.TraceBriefs)
	deps.Stores.OnUpdate(index.Normal, s.Update)
	return s
}

// Start retries failed handovers, and removes old images.
func (s *Service) Start() {
	s.workers.Every(10*service.Tick, func(count int) {
		s.retryHandovers()
		if count%6 == 1 {
			s.expireImages()
		}
	})
}

// Close stops the service.
func (s *Service) Close() { s.workers.Close() }
