package checkouts

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// Shared holds what the trackers of one node would otherwise each work out for
// themselves. What is keyed by object ids never goes stale.
type Shared struct {
	lifetime  context.Context
	histories *lru.Cache[[2]string, []string] // by two tips of a target; the older may be ""
	upstreams *lru.Cache[upstreamKey, *upstream]
	changes   *lru.Cache[git.FileChange, model.Change]
	commits   *lru.Cache[string, map[string]git.FileChange] // by short id and path
	drifts    *lru.Cache[[2]string, []model.Hunk]

	mu           sync.Mutex
	repositories map[string]*repository // by common directory
}

// NewShared makes an empty one. When the context ends, so does each read of an object.
func NewShared(ctx context.Context) *Shared {
	s := &Shared{lifetime: ctx, repositories: map[string]*repository{}}
	s.histories, _ = lru.New[[2]string, []string](128)
	s.upstreams, _ = lru.New[upstreamKey, *upstream](64)
	s.changes, _ = lru.New[git.FileChange, model.Change](4096)
	s.commits, _ = lru.New[string, map[string]git.FileChange](4096)
	s.drifts, _ = lru.New[[2]string, []model.Hunk](8 * maxFiles)
	return s
}

// history returns the commits that list finds between two tips, and keeps them unless it fails.
func (s *Shared) history(from, to string, list func() ([]string, error)) ([]string, error) {
	if commits, known := s.histories.Get([2]string{from, to}); known {
		return commits, nil
	}
	commits, err := list()
	if err == nil {
		s.histories.Add([2]string{from, to}, commits)
	}
	return commits, err
}

// repository is what the work trees of one repository share, such as a git process.
type repository struct {
	place   git.Place
	objects *git.Objects
	tips    git.Tips
	users   int // guarded by Shared.mu
	// arrivals counts the times that a tracker has seen that it may have new objects.
	arrivals atomic.Uint64

	mu           sync.Mutex
	drivers      git.MergeDrivers
	driversStamp string
}

func (s *Shared) open(place git.Place) *repository {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.repositories[place.CommonDir] == nil {
		common := place.Repository()
		s.repositories[place.CommonDir] = &repository{place: common, objects: common.Runner().ObjectsUntil(s.lifetime)}
	}
	s.repositories[place.CommonDir].users++
	return s.repositories[place.CommonDir]
}

func (s *Shared) release(r *repository) {
	s.mu.Lock()
	r.users--
	unused := r.users == 0
	if unused {
		delete(s.repositories, r.place.CommonDir)
	}
	s.mu.Unlock()
	if unused {
		r.objects.Close()
	}
}

// mergeDrivers reads the settings again each minute, since the user's own are not watched.
func (r *repository) mergeDrivers(ctx context.Context, through git.Place) (git.MergeDrivers, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if stamp := r.place.ConfigStamp() + time.Now().Format("15:04"); stamp != r.driversStamp {
		drivers, err := through.MergeDrivers(ctx)
		if err != nil {
			return drivers, err
		}
		r.drivers, r.driversStamp = drivers, stamp
	}
	return r.drivers, nil
}

// noteCommit keeps what a commit did to each path. A rename counts as a deletion and an addition.
func (s *Shared) noteCommit(id string, changes []git.FileChange) map[string]git.FileChange {
	byPath := make(map[string]git.FileChange, len(changes))
	for _, change := range changes {
		if change.From != "" {
			byPath[change.From] = cmp.Or(byPath[change.From], git.FileChange{Before: change.Before})
			change.Before = ""
		}
		byPath[change.Path] = change
	}
	s.commits.Add(model.ShortCommit(id), byPath)
	return byPath
}
