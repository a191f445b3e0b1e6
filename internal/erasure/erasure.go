// Package erasure removes sessions from all that the node keeps: on request,
// when the settings exclude them, and when their transcripts have gone.
package erasure

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/git"
	"agentsync/internal/handoff"
	"agentsync/internal/index"
	"agentsync/internal/landing"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/tasks"
)

// Deps are what the service uses.
type Deps struct {
	Eraser    service.Eraser
	Stores    *index.Stores
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Claims    *tasks.Claims
	Landing   *landing.Service
	Handoff   *handoff.Service
}

// Service erases sessions.
type Service struct {
	env  *service.Env
	deps Deps
	// busStale is set when a published session is removed, so that sweep erases its text from the bus.
	busStale atomic.Bool
	// forgetMu lets one Forget at a time use pendingFile. It is taken before any other lock.
	forgetMu sync.Mutex
}

// New makes the service.
func New(env *service.Env, deps Deps) *Service {
	s := &Service{env: env, deps: deps}
	deps.Sessions.OnRemoved(func() { s.busStale.Store(true) })
	deps.Stores.OnSwept(s.sweep)
	return s
}

// Enforce brings the index in line with the settings, and finishes a Forget that a crash cut short.
// It must run before the stores are read.
func (s *Service) Enforce() error {
	update, err := s.deps.Stores.Index.Enforce(s.env.Ctx)
	if err != nil {
		return err
	}
	gone, err := s.begin(update.Gone)
	if err != nil || len(gone) == 0 {
		return err
	}
	for _, ref := range gone {
		s.deps.Sessions.Remove(ref)
	}
	return s.scrub(gone)
}

// pendingFile lists the sessions that are being erased. Once the index has lost them, nothing else would.
const pendingFile = "erasing.json"

// begin adds sessions to those that are being erased, and returns all of those.
func (s *Service) begin(refs []string) (pending []string, err error) {
	_ = safewrite.ReadJSON(s.env.Home.File(pendingFile), &pending) // mostly there is none
	if pending = slices.Concat(pending, refs); len(refs) > 0 {
		err = s.env.Guard.WriteJSON(s.env.Home.File(pendingFile), pending)
	}
	return pending, err
}

// sweep erases from the bus the text of the sessions that have gone.
func (s *Service) sweep() {
	if s.busStale.Swap(false) {
		s.env.Report(s.deps.Eraser.Erase(s.env.Ctx, nil))
	}
}

// Forget removes a session, or all of a project's, for good.
func (s *Service) Forget(c *service.Call, args api.ForgetArgs) (api.Forgotten, error) {
	result, err := s.toForget(c, args.Target)
	if err != nil || len(result.Sessions) == 0 {
		return result, err
	}
	s.forgetMu.Lock()
	defer s.forgetMu.Unlock()
	if err := s.dropSnapshots(c, result); err != nil {
		return result, err
	}
	store := s.deps.Stores
	// The list comes first: from it, the next start finishes what a crash leaves.
	if err := store.Retention.Forget(result.Sessions); err != nil {
		return result, err
	}
	pending, err := s.begin(result.Sessions)
	if err != nil {
		return result, err
	}
	if err := store.Reader.Write(func() (index.Update, error) { return store.Index.Enforce(s.env.Ctx) }); err != nil {
		return result, err
	}
	for _, ref := range result.Sessions { // the index does not hold what hooks told, nor claims
		s.deps.Sessions.Remove(ref)
		s.deps.Checkouts.Forget(ref)
		s.deps.Claims.ReleaseAll(ref)
	}
	for _, project := range s.env.ActiveProjects() {
		s.deps.Checkouts.CatchUp(s.env.Ctx, s.deps.Checkouts.Of(project), false)
	}
	return result, s.scrub(pending)
}

// dropSnapshots comes first, while the sessions still say where they worked.
func (s *Service) dropSnapshots(c *service.Call, doomed api.Forgotten) (failures error) {
	checkoutsOf := map[string][]string{}
	if doomed.Project != "" {
		checkoutsOf[c.Project.ID] = nil
	}
	for _, ref := range doomed.Sessions {
		session, _ := s.deps.Sessions.Get(ref)
		for _, root := range session.Roots {
			project := s.env.ProjectOf(root).ID
			checkoutsOf[project] = model.Union(checkoutsOf[project], s.env.CheckoutID(root))
		}
	}
	for project, checkouts := range checkoutsOf {
		failures = errors.Join(failures, s.deps.Landing.Forget(project, checkouts))
	}
	return failures
}

// scrub erases from the disk what is left of sessions that were removed.
func (s *Service) scrub(refs []string) error {
	ctx := s.env.Ctx
	err := errors.Join(s.deps.Stores.Index.Scrub(ctx), s.deps.Eraser.Erase(ctx, refs), s.deps.Handoff.DropStrayImages())
	if err != nil {
		return err
	}
	return s.env.Guard.Remove(s.env.Home.File(pendingFile))
}

// toForget finds the sessions that a ref or a project stands for. What could
// be either is an error, as the choice cannot be undone.
func (s *Service) toForget(c *service.Call, target string) (api.Forgotten, error) {
	if target == "" {
		return api.Forgotten{}, api.UsageError("name a session or a project")
	}
	session, err := s.deps.Sessions.Find(c, target)
	isProject := sessions.IsPath(target) || slices.ContainsFunc(s.env.Projects.All(), func(p model.Project) bool { return p.Name == target })
	switch {
	case isProject && err == nil:
		return api.Forgotten{}, fmt.Errorf("%q names a project and also %s; give the project's path or the full ref", target, session.Ref)
	case isProject:
		return s.sessionsOfProject(c, target)
	case err == nil && session.Remote:
		err = fmt.Errorf("%s is kept by %s; forget it there", session.Ref, session.Host)
	}
	return api.Forgotten{Sessions: []string{session.Ref}}, err
}

func (s *Service) sessionsOfProject(c *service.Call, named string) (api.Forgotten, error) {
	if err := s.deps.Sessions.Locate(c, named); err != nil {
		return api.Forgotten{}, err
	}
	roots, err := s.deps.Stores.Index.Roots(c.Ctx)
	if err != nil {
		return api.Forgotten{}, err
	}
	// Once a checkout is deleted, nothing else shows that its subfolders belonged to it.
	roots = model.Filter(roots, func(root string) bool {
		dir, inside := git.RootHolding(c.Project.Dirs, root)
		return inside && (dir == root || !git.IsFolder(dir))
	})
	stored, _, err := s.deps.Stores.Index.Sessions(c.Ctx, index.Filter{Roots: roots})
	result := api.Forgotten{Project: c.Project.Name, Sessions: []string{}}
	for _, session := range s.deps.Sessions.WithUnindexed(stored, []string{c.Project.ID}, func(m model.Session) bool { return !m.Remote }) {
		result.Sessions = append(result.Sessions, session.Ref)
	}
	return result, err
}
