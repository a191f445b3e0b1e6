package alerts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/checkouts"
	"agentsync/internal/index"
	"agentsync/internal/jobs"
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
	Claims    *tasks.Claims
	Landing   *landing.Service
}

// Snapshot is a project's conflicts at one moment, or those in its world's focus. Nothing in it may be changed.
type Snapshot struct {
	World     conflicts.World
	Conflicts []model.Conflict // the gravest first
	// Resolutions are those that are recent enough to be told.
	Resolutions []model.Resolution
	began       map[string]time.Time
	version     uint64 // of the inputs that it was computed from
	failure     error  // of git, which the rules then took for an object that is not here
}

// Began says since when a conflict has stood without a break.
func (s *Snapshot) Began(id string) time.Time { return s.began[id] }

// HasChanges reports whether a session has changed a file in a checkout.
func (s *Snapshot) HasChanges(ref, checkout string) bool {
	return slices.ContainsFunc(s.World.Checkouts, func(c conflicts.Checkout) bool { return c.ID == checkout && hasTouched(c, ref) })
}

// Service keeps the snapshots.
type Service struct {
	env      *service.Env
	deps     Deps
	workers  *service.Workers
	episodes kv.MemoTable[string, episodes]

	mu       sync.Mutex
	projects map[string]*project
}

type project struct {
	id       string
	compute  *jobs.Job
	snapshot atomic.Pointer[Snapshot]
	focused  sync.Map // of *Snapshot, by focus: those newer than snapshot
	timeline timeline

	// mu guards the rules' inputs, and is never held while git runs.
	mu      sync.Mutex
	stamp   string
	version uint64
	world   conflicts.World
	objects *checkouts.Objects
}

// New makes the service.
func New(env *service.Env, deps Deps) *Service {
	return &Service{
		env: env, deps: deps, workers: service.NewWorkers(env.Ctx), projects: map[string]*project{},
		episodes: kv.NewMemoTable[string, episodes](env.Memo, "episodes", model.RecordsKept),
	}
}

// Start keeps the snapshots up to date as facts arrive.
func (s *Service) Start() { s.workers.OnChange(s.env.View, service.Burst, s.refresh) }

// Close stops the service.
func (s *Service) Close() { s.workers.Close() }

func (s *Service) refresh() {
	defer s.workers.Rest(time.Now())
	followed := s.deps.Checkouts.Projects()
	for _, id := range followed {
		s.await(s.workers.Ctx, id)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.projects, func(id string, _ *project) bool { return !slices.Contains(followed, id) })
}

func (s *Service) project(id string) *project {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.projects[id] == nil {
		p := &project{id: id}
		p.compute = s.env.Jobs.NewJob(func() error { return s.compute(p) })
		p.snapshot.Store(&Snapshot{Conflicts: []model.Conflict{}})
		p.timeline.episodes, p.timeline.seen = s.recallEpisodes(id), map[string]uint64{}
		s.projects[id] = p
	}
	return s.projects[id]
}

// World returns what the rules know of a project now. It waits for nothing, and must not be changed.
func (s *Service) World(id string) conflicts.World {
	s.deps.Checkouts.Use(id)
	world, _ := s.inputs(s.project(id))
	return world
}

func (s *Service) await(ctx context.Context, id string) (_ *Snapshot, current bool) {
	p := s.project(id)
	_, version := s.inputs(p)
	if p.snapshot.Load().version < version {
		_ = s.env.Jobs.Await(ctx, p.compute.Request()) // the version tells how that went
	}
	snapshot := p.snapshot.Load()
	return snapshot, snapshot.version >= version
}

// Conflicts returns a project's conflicts for a command, which sees all that was written before it.
func (s *Service) Conflicts(c *service.Call, project string) ([]model.Conflict, error) {
	s.deps.Checkouts.Use(project)
	snapshot, err := s.current(c.Ctx, project)
	if snapshot.failure != nil {
		c.Notice("conflicts may be missed, or may have landed: %v", snapshot.failure)
	}
	return snapshot.Conflicts, err
}

// IfFollowed returns a project's conflicts as the facts stand, or none if its
// checkouts are not followed. It does not count as a use that keeps them so.
func (s *Service) IfFollowed(ctx context.Context, project string) ([]model.Conflict, error) {
	if !slices.Contains(s.deps.Checkouts.Projects(), project) {
		return nil, nil
	}
	snapshot, err := s.current(ctx, project)
	return snapshot.Conflicts, err
}

// current returns an empty snapshot with an error.
func (s *Service) current(ctx context.Context, project string) (*Snapshot, error) {
	snapshot, current := s.await(ctx, project)
	if !current {
		failure := fmt.Errorf("the conflicts could not be worked out; see %s", s.env.Home.Log())
		return &Snapshot{}, cmp.Or(ctx.Err(), failure)
	}
	return snapshot, nil
}

func (s *Service) compute(p *project) error {
	world, version := s.inputs(p)
	if version == p.snapshot.Load().version {
		return nil
	}
	snapshot := s.find(p, world, version)
	p.snapshot.Store(snapshot)
	p.focused.Range(func(focus, older any) bool {
		if older.(*Snapshot).version <= version {
			p.focused.CompareAndDelete(focus, older)
		}
		return true
	})
	events, kept, changed := p.timeline.drain(snapshot.Conflicts)
	if !changed {
		return nil
	}
	return errors.Join(s.episodes.Set(p.id, kept), s.env.Bus.Publish(p.id, events...))
}

func (s *Service) find(p *project, world conflicts.World, version uint64) *Snapshot {
	found := conflicts.Find(world)
	began := p.timeline.advance(found, world.Focus, version)
	return &Snapshot{
		World: world, Conflicts: found, Resolutions: s.recentResolutions(p.id),
		began: began, version: version, failure: gitFailure(world),
	}
}

// gitFailure says why git has left a question of the rules unanswered, or is nil. The next inputs ask again.
func gitFailure(world conflicts.World) error { return world.Objects.(*checkouts.Objects).Err() }
