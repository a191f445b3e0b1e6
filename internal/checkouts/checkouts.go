package checkouts

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team/sharing"
)

// projectIdle is how long a project that is not shared is followed after its last use.
const projectIdle = 15 * time.Minute

// Deps are what the service uses.
type Deps struct {
	Sharing  *sharing.State
	Stores   *index.Stores
	Sessions *sessions.Service
}

// Service follows the checkouts of the projects that have a live session, are
// shared, or that a command has asked about.
type Service struct {
	env     *service.Env
	deps    Deps
	workers *service.Workers
	shared  *Shared

	mu       sync.Mutex
	projects map[string]*project
	byRoot   map[string]*Checkout
	fetches  map[fetchKey]fetch
}

type project struct {
	used  time.Time
	asked []string // roots in which a command ran
	// workTrees has, for each of its repositories, the stamp of the work trees that were last listed.
	workTrees map[git.Place]string
	// unlisted is why git could not list them all, or nil.
	unlisted error
}

// New makes the service, which follows nothing yet.
func New(env *service.Env, deps Deps) *Service {
	workers := service.NewWorkers(env.Ctx)
	s := &Service{
		env: env, deps: deps, workers: workers, shared: NewShared(workers.Ctx),
		projects: map[string]*project{}, byRoot: map[string]*Checkout{}, fetches: map[fetchKey]fetch{},
	}
	deps.Stores.OnUpdate(index.Normal, s.Update)
	return s
}

// Start looks at the checkouts on a timer, since work trees are not watched.
func (s *Service) Start() {
	s.workers.Every(service.Tick, func(count int) {
		s.poll(count)
		if count%60 == 10 {
			s.expire()
		}
	})
	if s.env.Config.Conflicts.FetchEvery.Duration > 0 {
		s.workers.Every(service.Tick, func(int) { s.fetchDue() })
	}
}

// Close ends the git processes. The pool of jobs must be closed first.
func (s *Service) Close() {
	s.workers.Close()
	for _, c := range s.all() {
		c.Close()
	}
}

// Use keeps a project among the followed ones for a while longer.
func (s *Service) Use(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.use(id)
}

func (s *Service) use(id string) *project {
	if s.projects[id] == nil {
		s.projects[id] = &project{}
	}
	s.projects[id].used = time.Now()
	return s.projects[id]
}

// Projects lists the ids of the followed projects.
func (s *Service) Projects() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.projects))
}

// At returns the followed checkout with that root, or nil.
func (s *Service) At(root string) *Checkout {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byRoot[root]
}

func (s *Service) atAll(roots []string) []*Checkout {
	return model.Filter(model.Map(roots, s.At), func(c *Checkout) bool { return c != nil })
}

// Of returns a project's followed checkouts, in the order of their roots.
func (s *Service) Of(project string) []*Checkout {
	return s.where(func(c *Checkout) bool { return c.Project == project })
}

func (s *Service) all() []*Checkout { return s.where(func(*Checkout) bool { return true }) }

func (s *Service) where(test func(*Checkout) bool) (found []*Checkout) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.byRoot {
		if test(c) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *Checkout) int { return cmp.Compare(a.Place.Root, b.Place.Root) })
	return found
}

// Forget drops all that a session did from the checkouts' ledgers.
func (s *Service) Forget(ref string) {
	for _, c := range s.all() {
		c.Forget(ref)
	}
}

func (s *Service) expire() {
	for _, id := range s.Projects() {
		if !s.deps.Sharing.IsShared(id) && s.dropIfUnused(id) {
			s.setCheckouts(id, nil)
		}
		for _, c := range s.Of(id) {
			c.Expire(time.Now())
		}
	}
}

func (s *Service) dropIfUnused(id string) (dropped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.projects[id].used) <= projectIdle {
		return false
	}
	delete(s.projects, id)
	return true
}
