package tasks

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// ClaimsDeps are what the service uses.
type ClaimsDeps struct {
	Sharing   *sharing.State
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Gate      *team.Gate
	Team      *team.Service
}

// Claims makes, renews and releases this host's claims, and reads everyone's.
type Claims struct {
	Order *Order

	env     *service.Env
	deps    ClaimsDeps
	workers *service.Workers

	mu sync.Mutex // held from reading claims to publishing what follows from them
}

// NewClaims makes the service.
func NewClaims(env *service.Env, deps ClaimsDeps) *Claims {
	s := &Claims{env: env, deps: deps, workers: service.NewWorkers(env.Ctx), Order: newOrder(env, deps.Sharing)}
	deps.Team.OnOrdered(s.NoteOrder)
	deps.Team.OnRestate(s.restate)
	return s
}

// Start renews this host's claims while their sessions work.
func (s *Claims) Start() { s.workers.Every(service.Tick, func(int) { s.maintain() }) }

// Close stops the service.
func (s *Claims) Close() { s.workers.Close() }

// claim is a claim that has neither expired nor been released.
type claim struct {
	conflicts.Lease
	own   bool
	order uint64 // its place on the hub
	// lostTo is the earlier claim that overlaps it, if there is one.
	lostTo *claim
	holder model.State
}

// dormant says that its session has ended. A successor can still inherit it.
func (c *claim) dormant() bool { return c.holder == model.StateEnded }

func (c *claim) holds() bool { return c.lostTo == nil && !c.dormant() }

// blocks reports whether the claim holds against another.
func (c *claim) blocks(other model.Claim) bool {
	return c.holds() && c.Holder != other.Holder && conflicts.Clash(c.Patterns, other.Patterns)
}

// NoteOrder is told the place that the hub gave a claim or a hold.
func (s *Claims) NoteOrder(fact model.Fact, order uint64) { s.env.Report(s.Order.Note(fact, order)) }

func (s *Claims) unreleased(project string) []kv.Item[model.Claim] {
	return kv.Claims.Where(s.env.View, project, func(c model.Claim) bool { return !c.Released })
}

// standing returns a project's claims, earliest first.
func (s *Claims) standing(project string) []*claim {
	items, now := s.unreleased(project), time.Now()
	if len(items) == 0 {
		return nil
	}
	world := conflicts.World{Successors: s.env.Successors(project), Sessions: s.env.Roster(project, now)}
	var all []*claim
	for _, item := range items {
		c := &claim{Lease: conflicts.Lease{Claim: item.Value, Host: item.Fact.Host}, own: item.Own, order: s.Order.Of(item.Fact)}
		c.Expires = item.Fact.Received.Add(time.Duration(c.Seconds) * time.Second)
		c.Holder = world.Successor(c.Holder)
		c.holder = world.Sessions[c.Holder].State
		if now.Before(c.Expires) {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b *claim) int { return cmp.Compare(a.order, b.order) })
	for i, c := range all {
		c.lostTo = blocker(all[:i], c.Claim)
	}
	return all
}

// blocker returns the first of some claims that holds against another, or nil.
func blocker(among []*claim, other model.Claim) *claim {
	first, _ := model.Find(among, func(c *claim) bool { return c.blocks(other) })
	return first
}

// Leases returns the claims that hold in a project. It asks nothing of git.
func (s *Claims) Leases(project string) []conflicts.Lease {
	return model.FilterMap(s.standing(project), func(c *claim) (conflicts.Lease, bool) { return c.Lease, c.holds() })
}

// Holding reports the claims that hold in a project and whose patterns pass a test.
func (s *Claims) Holding(project string, test func(patterns []string) bool) []api.Lease {
	return s.report(project, func(c *claim) bool { return c.holds() && test(c.Patterns) })
}

// Listed reports a project's claims, with those that lost to another.
func (s *Claims) Listed(project string) []api.Lease {
	return s.report(project, func(c *claim) bool { return !c.dormant() })
}

func (s *Claims) report(project string, test func(*claim) bool) []api.Lease {
	shared := s.deps.Sharing.IsShared(project)
	leases := []api.Lease{}
	for _, c := range model.Filter(s.standing(project), test) {
		lease := api.Lease{
			ID: c.ID, Holder: c.Holder, Host: c.Host, Patterns: c.Patterns,
			Expires: c.Expires.UTC(), Provisional: shared && c.order == Unordered,
		}
		if c.lostTo != nil {
			lease.LostTo = c.lostTo.Holder
		}
		leases = append(leases, lease)
	}
	return leases
}

// Own drafts again this host's claims that hold.
func (s *Claims) Own(project string) []model.Draft {
	ownHeld := func(c *claim) (model.Claim, bool) { return c.Claim, c.own && c.holds() }
	return model.Map(model.FilterMap(s.standing(project), ownHeld), kv.Claims.Put)
}

// restate publishes those under the lock, so that it revives none that is being released.
func (s *Claims) restate(project string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.env.Bus.Publish(project, s.Own(project)...)
}

func released(c model.Claim) model.Draft {
	c.Released = true
	return kv.Claims.Put(c)
}

// ReleaseAll releases every claim of a session.
func (s *Claims) ReleaseAll(ref string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, project := range s.env.View.Projects() {
		for _, item := range s.unreleased(project) {
			if item.Value.Holder == ref {
				s.env.Report(s.env.Bus.Publish(project, released(item.Value)))
			}
		}
	}
}

// maintain renews this node's claims while their sessions work, and releases
// those that are over, for hosts that will hear of them only later.
func (s *Claims) maintain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, project := range s.env.View.Projects() {
		var drafts []model.Draft
		all := s.standing(project)
		for _, item := range s.unreleased(project) {
			i := slices.IndexFunc(all, func(c *claim) bool { return c.own && c.ID == item.Value.ID })
			switch {
			case !item.Own:
			case i < 0, all[i].dormant() && blocker(all, all[i].Claim) != nil:
				drafts = append(drafts, released(item.Value))
			case all[i].needsRenewal():
				drafts = append(drafts, kv.Claims.Put(item.Value))
			}
		}
		s.env.Report(s.env.Bus.Publish(project, drafts...))
	}
}

func (c *claim) needsRenewal() bool {
	margin := max(time.Duration(c.Seconds)*time.Second/2, 2*service.Tick)
	return c.holds() && c.holder == model.StateWorking && time.Until(c.Expires) < margin
}

// Lost words a session's provisional claims that another won. Once the session
// has been told, release gives them up.
func (s *Claims) Lost(project, ref string) (texts []string, release func()) {
	var drafts []model.Draft
	for _, c := range s.standing(project) {
		if c.own && c.lostTo != nil && c.Holder == ref {
			texts = append(texts, LostClaim(c.Patterns, c.lostTo.Holder, c.lostTo.Host, time.Until(c.lostTo.Expires)))
			drafts = append(drafts, released(c.Claim))
		}
	}
	return texts, func() { s.env.Report(s.env.Bus.Publish(project, drafts...)) }
}
