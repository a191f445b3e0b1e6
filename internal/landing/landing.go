package landing

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"agentsync/internal/checkouts"
	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/landing/trial"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// folder holds, for each project, all that this service keeps on disk.
const folder = checkouts.SnapshotsFolder

// Deps are what the service uses.
type Deps struct {
	Eraser    service.Eraser
	Sharing   *sharing.State
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Gate      *team.Gate
	Peer      *team.Peers
	Team      *team.Service
}

// Service makes, gets and erases snapshots.
type Service struct {
	env     *service.Env
	deps    Deps
	workers *service.Workers
	// lenders has, by project, the writers whose code this host has received.
	lenders kv.MemoTable[string, []string]

	takeMu sync.Mutex // one take or undo at a time

	publishMu sync.Mutex
	published map[string]publication // by checkout

	mu      sync.Mutex
	targets map[string]*cachedTarget // by root
	files   *lru.Cache[fileKey, *sharedFile]
}

// targetIdle is how long a checkout's target is remembered after its last use.
const targetIdle = time.Hour

type cachedTarget struct {
	used time.Time // under Service.mu

	mu sync.Mutex
	git.TargetCache
	tips git.Tips
}

// New makes the service.
func New(env *service.Env, deps Deps) *Service {
	files, _ := lru.New[fileKey, *sharedFile](filesCached)
	s := &Service{
		env: env, deps: deps, workers: service.NewWorkers(env.Ctx),
		lenders:   kv.NewMemoTable[string, []string](env.Memo, "lenders", model.RecordsKept),
		published: map[string]publication{}, targets: map[string]*cachedTarget{}, files: files,
	}
	deps.Peer.AnswerSnapshotsWith(s.Answer)
	deps.Team.OnShareChanged(s.ShareChanged)
	return s
}

// Start sends snapshots as turns end, and keeps what is stored within its bounds.
func (s *Service) Start() {
	s.workers.Every(service.Tick, func(count int) {
		s.publishAll(s.workers.Ctx, time.Time{})
		for _, share := range s.deps.Sharing.Shares() {
			s.env.Report(s.returnBorrowed(share.Project))
		}
		if count%300 == 5 {
			s.env.Report(s.trim(s.workers.Ctx, time.Now()))
		}
	})
}

// Close sends the snapshots that are due, since the host may be about to go.
// Then it sends the others, which may be in the middle of a turn or just have been edited by hand.
func (s *Service) Close() {
	s.workers.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.env.Ctx), 8*time.Second)
	defer cancel()
	stopped := time.Now()
	if s.publishAll(ctx, time.Time{}); !s.env.IsRestarting() {
		s.publishAll(ctx, stopped)
	}
	if ctx.Err() != nil {
		s.env.Log.Warn("the node stopped before all snapshots were sent")
	}
}

func (s *Service) path(project string, name string) string {
	return s.env.Home.File(folder, project, name)
}

// StoreDir is the folder of a project's snapshots.
func (s *Service) StoreDir(project string) string { return s.path(project, "store") }

// ScratchDir is the checkout in which a project's check runs.
func (s *Service) ScratchDir(project string) string { return s.path(project, "scratch") }

// Open opens a project's snapshots, with the objects of all its checkouts on this host in view.
func (s *Service) Open(ctx context.Context, project string) (*snapshot.Store, error) {
	inGit := func(c *checkouts.Checkout) (git.Place, bool) { return c.Place, c.Place.InGit() }
	places := model.FilterMap(s.deps.Checkouts.Of(project), inGit)
	if len(places) == 0 {
		return nil, errors.New("this needs a git checkout of the project on this host")
	}
	return snapshot.Open(ctx, s.StoreDir(project), places...)
}

// Target returns the branch that a checkout's work lands on.
func (s *Service) Target(ctx context.Context, place git.Place) (git.Target, error) {
	s.mu.Lock()
	if s.targets[place.Root] == nil {
		s.targets[place.Root] = &cachedTarget{}
	}
	cached := s.targets[place.Root]
	cached.used = time.Now()
	s.mu.Unlock()
	cached.mu.Lock()
	defer cached.mu.Unlock()
	return cached.Get(ctx, place, &cached.tips)
}

// trim erases what has outgrown its bounds in size or age.
func (s *Service) trim(ctx context.Context, now time.Time) error {
	s.mu.Lock()
	maps.DeleteFunc(s.targets, func(_ string, cached *cachedTarget) bool { return now.Sub(cached.used) > targetIdle })
	s.mu.Unlock()
	failures := snapshot.RemoveLeftovers(s.env.Home.File(folder), now)
	projects, _ := os.ReadDir(s.env.Home.File(folder))
	for _, entry := range projects {
		project := entry.Name()
		dir := s.env.Home.File(folder, project)
		var taken []string // the next take of the same work starts from these
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			info, err := file.Info()
			switch path := filepath.Join(dir, file.Name()); {
			case err != nil || !strings.HasPrefix(file.Name(), checkouts.TakePrefix):
			case now.Sub(info.ModTime()) > snapshot.MaxStoreAge:
				failures = errors.Join(failures, os.Remove(path))
			case strings.HasSuffix(path, checkouts.CreditsSuffix):
				for _, past := range readTakes(path) {
					taken = model.Union(taken, past.Commit, cmp.Or(past.Base, past.Commit))
				}
			}
		}
		failures = errors.Join(failures, snapshot.RemoveLeftovers(dir, now),
			snapshot.Trim(ctx, s.StoreDir(project), now, taken...), trial.TrimScratch(s.ScratchDir(project), now))
	}
	return failures
}

// erase removes a project's snapshots, and the scratch checkout that was made of them.
func (s *Service) erase(project string) error {
	s.mu.Lock()
	s.files.Purge()
	s.mu.Unlock()
	return errors.Join(snapshot.Erase(s.StoreDir(project)), trial.EraseScratch(s.ScratchDir(project)))
}

// Forget erases all that is kept of a project's work, and withdraws the snapshots of some checkouts until they change again.
func (s *Service) Forget(project string, checkouts []string) error {
	s.publishMu.Lock()
	defer s.publishMu.Unlock()
	s.takeMu.Lock()
	defer s.takeMu.Unlock()
	if project == "" { // which would name the folder of every project
		return nil
	}
	err := s.withdraw(project, func(checkout string) bool { return slices.Contains(checkouts, checkout) })
	return errors.Join(err, s.erase(project), snapshot.Erase(s.env.Home.File(folder, project)))
}
