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
	var trackers []*checkouts.Tracker
	for _, c := range s.deps.Checkouts.Of(p.id) {
		trackers = append(trackers, c.Tracker)
	}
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
		Sessions: s.env.Roster(project, now), Checkouts: s.publishedCheckouts(project, online), Successors: s.env.Successors(project),
		Resolved: map[string]map[string]bool{}, Muted: map[string]bool{}, Ignore: s.isIgnored,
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
	for _, mute := range kv.Mutes.Values(s.env.View, project) {
		world.Muted[mute.Target] = !mute.Off && mute.Target != ""
	}
	return world
}

func (s *Service) isIgnored(path string) bool {
	return slices.ContainsFunc(s.env.Config.Conflicts.Ignore, func(glob config.Glob) bool { return glob.Match(path) })
}

// publishedCheckouts leaves out what a wiped node published: a checkout whose
// writer is away, while one that is present has the same host and folder.
func (s *Service) publishedCheckouts(project string, online map[string]bool) (published []conflicts.Checkout) {
	type source struct{ origin, epoch, checkout string }
	changes := map[source][]model.Change{}
	all := kv.Checkouts.All(s.env.View, project)
	kv.Changes.EachWhere(s.env.View, project, canConflict(all), func(item kv.Item[model.Change]) {
		from := source{item.Fact.Origin, item.Fact.Epoch, item.Value.Checkout}
		changes[from] = append(changes[from], item.Value)
	})
	for _, item := range all {
		replaces := func(other kv.Item[model.Checkout]) bool {
			sameHost := other.Fact.Host == item.Fact.Host && other.Fact.Owner == item.Fact.Owner
			return sameHost && other.Value.Dir == item.Value.Dir && online[other.Fact.Writer()]
		}
		if online[item.Fact.Writer()] || !slices.ContainsFunc(all, replaces) {
			own := changes[source{item.Fact.Origin, item.Fact.Epoch, item.Value.ID}]
			published = append(published, conflicts.Checkout{Checkout: item.Value, Host: item.Fact.Host, Owner: item.Fact.Owner, Changes: own})
		}
	}
	return published
}

// canConflict sets aside work that no session is known to have undone. That
// matters only in a folder that two nodes see, of which the other may know.
func canConflict(checkouts []kv.Item[model.Checkout]) func(model.Change) bool {
	seen, seenTwice := map[string]bool{}, false
	for i := range checkouts {
		volume := checkouts[i].Value.Volume
		seenTwice = seenTwice || seen[volume]
		seen[volume] = volume != ""
	}
	return func(change model.Change) bool {
		return len(change.Runs) > 0 || seenTwice || slices.ContainsFunc(change.Lost, func(loss model.Loss) bool { return loss.By != "" })
	}
}
