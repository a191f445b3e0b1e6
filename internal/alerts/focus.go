package alerts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agentsync/conflicts"
	"agentsync/internal/jobs"
	"agentsync/internal/sessions"
)

// Of returns, as the facts stand, conflicts of a project that include all of a session's.
// If the context ends before they are worked out, it returns the latest that were, and false.
func (s *Service) Of(ctx context.Context, id string, session sessions.Local) (_ *Snapshot, current bool) {
	s.deps.Checkouts.Use(id)
	p := s.project(id)
	world, version := s.inputs(p)
	latest := p.snapshot.Load()
	if latest.version >= version {
		return latest, true
	}
	world.Focus = s.checkoutsOf(world, session)
	key := strings.Join(world.Focus, " ")
	if focused, found := p.focused.Load(key); found && focused.(*Snapshot).version > latest.version {
		latest = focused.(*Snapshot)
	}
	if latest.version >= version {
		return latest, true
	}
	fresh, inTime := jobs.Do(ctx, s.env.Jobs, func() *Snapshot {
		snapshot := s.find(p, world, version)
		p.focused.Store(key, snapshot)
		return snapshot
	})
	return cmp.Or(fresh, latest), inTime
}

// checkoutsOf returns those in which a session, or one that it took over from, has worked or holds a claim.
func (s *Service) checkoutsOf(world conflicts.World, session sessions.Local) []string {
	ids, refs := []string{session.Checkout}, []string{session.Ref}
	for _, root := range session.Roots {
		ids = append(ids, s.env.CheckoutID(root))
	}
	for ref := range world.Successors {
		if world.Successor(ref) == world.Successor(session.Ref) {
			ids, refs = append(ids, world.Sessions[ref].Checkout), append(refs, ref)
		}
	}
	for _, lease := range world.Leases {
		if slices.Contains(refs, lease.Holder) {
			ids = append(ids, lease.Checkout)
		}
	}
	for _, checkout := range world.Checkouts {
		if hasTouched(checkout, refs...) {
			ids = append(ids, checkout.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func hasTouched(checkout conflicts.Checkout, refs ...string) bool {
	for i := range checkout.Changes {
		for _, ref := range refs {
			if _, touched := checkout.Changes[i].Touched[ref]; touched {
				return true
			}
		}
	}
	return false
}
