package alerts

import (
	"fmt"
	"slices"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/checkouts"
	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/kv"
)

// inputs returns the rules' inputs, with a version that rises whenever the facts or git's objects change.
func (s *Service) inputs(p *project) (conflicts.World, uint64) {
	followed := s.deps.Checkouts.Of(p.id)
	trackers := model.Map(followed, func(c *checkouts.Checkout) *checkouts.Tracker { return c.Tracker })
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	revision := s.env.View.Revision(p.id, model.KindSession, model.KindCheckout, model.KindChange,
		model.KindClaim, model.KindResolution, model.KindMute, model.KindTakeover, model.KindBreakage)
	online, leases, objects := s.env.View.Online(p.id, now), s.deps.Claims.Leases(p.id), p.objects.For(trackers)
	stamp := fmt.Sprint(revision, online)
	for _, lease := range leases {
		stamp += lease.ID
	}
	if stamp != p.stamp || objects != p.objects {
		p.world = s.buildWorld(p.id, online, now)
		p.world.Leases, p.world.Objects = leases, objects
		p.stamp, p.objects = stamp, objects
		p.version++
	}
	return p.world, p.version
}

func (s *Service) buildWorld(project string, online map[string]bool, now time.Time) conflicts.World {
	world := conflicts.World{
		Sessions: s.env.Roster(project, now), Successors: s.env.Successors(project),
		Checkouts: s.deps.Checkouts.Published(project, online),
		Resolved:  map[string]map[string]bool{}, Muted: s.env.View.Muted(project), Ignore: s.isIgnored,
		Breakages: kv.Breakages.Values(s.env.View, project),
	}
	for _, resolution := range kv.Resolutions.Values(s.env.View, project) {
		if world.Resolved[resolution.Conflict] == nil {
			world.Resolved[resolution.Conflict] = map[string]bool{}
		}
		for _, mark := range resolution.Marks {
			world.Resolved[resolution.Conflict][mark] = true
		}
	}
	return world
}

func (s *Service) isIgnored(path string) bool {
	return slices.ContainsFunc(s.env.Config.Conflicts.Ignore, func(glob config.Glob) bool { return glob.Match(path) })
}
