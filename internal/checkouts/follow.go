package checkouts

import (
	"cmp"
	"slices"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/kv"
)

// Follow makes the followed checkouts of a project those that matter now: where
// its recent sessions worked, where commands ran, and their sibling work trees.
func (s *Service) Follow(id string, asked ...string) []*Checkout {
	s.mu.Lock()
	p := s.use(id)
	p.asked = model.Union(p.asked, asked...)
	roots := slices.Clone(p.asked)
	s.mu.Unlock()
	for _, recent := range s.deps.Sessions.All() {
		if slices.Contains(recent.Projects, id) {
			roots = append(roots, recent.Roots...)
		}
	}
	published := model.Filter(kv.Checkouts.All(s.env.View, id), func(item kv.Item[model.Checkout]) bool { return item.Own })
	for _, item := range published {
		roots = append(roots, item.Value.Dir)
	}
	places, workTrees, err := s.placesOf(id, roots)
	s.mu.Lock()
	p.workTrees, p.unlisted = workTrees, err
	s.mu.Unlock()
	s.setCheckouts(id, places)
	for _, item := range published {
		if _, exists := places[item.Value.Dir]; !exists {
			s.withdraw(id, item.Value.ID)
		}
	}
	return s.Of(id)
}

// unlisted returns why the last Follow could not list all of a project's work trees, or nil.
func (s *Service) unlisted(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.use(id).unlisted
}

// workTreesChanged reports whether one was added or removed since Follow, or Follow could not list them.
func (s *Service) workTreesChanged(id string) bool {
	s.mu.Lock()
	workTrees, failed := s.use(id).workTrees, s.use(id).unlisted != nil
	s.mu.Unlock()
	for repository, stamp := range workTrees {
		if repository.WorkTreesStamp() != stamp {
			return true
		}
	}
	return failed
}

// placesOf returns, by root, those of the roots and their sibling work trees that belong to a project.
func (s *Service) placesOf(
	id string, roots []string,
) (places map[string]git.Place, workTrees map[git.Place]string, failure error) {
	places, workTrees = map[string]git.Place{}, map[git.Place]string{}
	seen := map[string]bool{}
	for i := 0; i < len(roots); i++ {
		root := roots[i]
		if seen[root] {
			continue
		}
		seen[root] = true
		place := git.Locate(root)
		if place.Root != root || !git.IsFolder(root) || s.deps.Stores.Retention.Excludes(root) || s.env.ProjectOf(root).ID != id {
			continue
		}
		bare, err := place.IsBare(s.workers.Ctx)
		if failure = cmp.Or(failure, err); !bare {
			places[root] = place
		}
		if _, listed := workTrees[place.Repository()]; !listed && place.InGit() {
			workTrees[place.Repository()] = place.WorkTreesStamp()
			siblings, err := place.WorkTrees(s.workers.Ctx)
			roots, failure = append(roots, siblings...), cmp.Or(failure, err)
		}
	}
	return places, workTrees, failure
}

func (s *Service) setCheckouts(id string, places map[string]git.Place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for root, c := range s.byRoot {
		place, wanted := places[root]
		if c.Project == id && place != c.Place || c.Project != id && wanted {
			c.stop()
			s.workers.Go(c.Close) // it may wait for git
			delete(s.byRoot, root)
		}
	}
	for root, place := range places {
		if s.byRoot[root] == nil && s.workers.Ctx.Err() == nil {
			s.byRoot[root] = s.newCheckout(id, place)
		}
	}
}

// withdraw takes a checkout's records off the bus.
func (s *Service) withdraw(project, id string) {
	withdrawal := func(item kv.Item[model.Change]) model.Draft { return kv.Changes.Withdraw(item.Value) }
	drafts := model.Map(s.publishedChanges(project, id), withdrawal)
	drafts = append(drafts, kv.Checkouts.Withdraw(model.Checkout{ID: id}))
	s.env.Report(s.env.Bus.Publish(project, drafts...))
}

func (s *Service) publishedChanges(project, id string) []kv.Item[model.Change] {
	return kv.Changes.Where(s.env.View, project, func(change model.Change) bool { return change.Checkout == id })
}
