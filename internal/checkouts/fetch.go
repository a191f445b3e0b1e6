package checkouts

import (
	"maps"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// staleFetch is the age from which a repository's last fetch is worth a notice.
const staleFetch = time.Hour

// fetch is the node's last attempt to fetch one thing into one repository.
type fetch struct {
	began, succeeded time.Time
	failure          error
}

// fetchKey names a branch, or else what a partial clone lacks.
type fetchKey struct {
	commonDir, branch string
	span              git.Span
}

// targetsOf returns one checkout for each branch that has unlanded work waiting for it.
func (s *Service) targetsOf(followed []*Checkout) map[fetchKey]*Checkout {
	targets := map[fetchKey]*Checkout{}
	for _, c := range followed {
		published, _ := kv.Checkouts.Get(s.env.View, c.Project, c.ID)
		if target := published.Value.Target; target != nil && target.Unlanded > 0 {
			targets[fetchKey{commonDir: c.Place.CommonDir, branch: target.Branch}] = c
		}
	}
	return targets
}

// fetchDue fetches the targets that are due, and what partial clones lack to
// compare work with them. It runs only if the user has given an interval.
func (s *Service) fetchDue() {
	ctx, interval := s.workers.Ctx, s.env.Config.Conflicts.FetchEvery.Duration
	followed := s.all()
	wanted := s.targetsOf(followed)
	for _, c := range followed {
		for _, span := range c.Missing() {
			wanted[fetchKey{commonDir: c.Place.CommonDir, span: span}] = c
		}
	}
	s.mu.Lock()
	maps.DeleteFunc(s.fetches, func(key fetchKey, last fetch) bool {
		return wanted[key] == nil && time.Since(last.began) > interval
	})
	s.mu.Unlock()
	for key, c := range wanted {
		last := s.lastFetch(key)
		if time.Since(last.began) < interval {
			continue
		}
		last.began = time.Now()
		if key.branch == "" {
			last.failure = c.Place.Download(ctx, key.span)
		} else if fetched, err := c.Place.FetchedAt(ctx); err != nil {
			last.failure = err
		} else if fetched.IsZero() || time.Since(fetched) < interval { // it has no remote, or the user has fetched
			continue
		} else {
			last.failure = c.Place.Fetch(ctx, key.branch)
		}
		if last.failure == nil {
			last.succeeded = last.began
		}
		s.mu.Lock()
		s.fetches[key] = last
		s.mu.Unlock()
	}
}

func (s *Service) lastFetch(key fetchKey) fetch {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fetches[key]
}

// NoticeStaleFetch tells a caller when work is being tested against a target that may have moved since.
func (s *Service) NoticeStaleFetch(c *service.Call) {
	followed := s.Of(c.Project.ID)
	for key, checkout := range s.targetsOf(followed) {
		last := s.lastFetch(key)
		fetched, err := checkout.Place.FetchedAt(c.Ctx)
		age := min(time.Since(fetched), time.Since(last.succeeded))
		switch {
		case err != nil:
			c.Notice("when %s was last fetched is not known: %v", key.branch, err)
		case fetched.IsZero(): // it has no remote
		case last.failure != nil:
			c.Notice("%s was last fetched %s ago, and fetching it failed: %v", key.branch, text.Span(age), last.failure)
		case age > staleFetch:
			c.Notice("%s was last fetched %s ago, so conflicts with what has landed since are not seen; "+
				"run `git fetch`", key.branch, text.Span(age))
		}
	}
	for _, checkout := range followed {
		for _, span := range checkout.Missing() {
			if last := s.lastFetch(fetchKey{commonDir: checkout.Place.CommonDir, span: span}); last.failure != nil {
				c.Notice("downloading what %s lacks failed: %v", checkout.Place.Root, last.failure)
			}
		}
	}
}
