package alerts

import (
	"context"
	"slices"
	"sync"

	"agentsync/conflicts"
	"agentsync/internal/checkouts"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
)

// Foresee returns the conflicts that an edit would cause or deepen, if a session
// made it. That may take git. If the context ends first or git fails, it returns those that
// need none: the claims that the edit would cross. It reports whether the check was complete.
func (s *Service) Foresee(ctx context.Context, c *checkouts.Checkout, ref string, edit model.Edit) (_ []model.Conflict, complete bool) {
	type forecast struct {
		found []model.Conflict
		err   error
	}
	result, inTime := jobs.Do(ctx, s.env.Jobs, func() forecast {
		proposal, fits, err := c.Propose(s.workers.Ctx, ref, edit)
		if !fits {
			return forecast{err: err}
		}
		world := s.around(c)
		found := caused(world, proposal, ref)
		return forecast{found, gitFailure(world)}
	})
	if inTime && (result.err == nil || len(result.found) > 0) {
		return result.found, result.err == nil
	}
	return s.foreseeClaims(c, ref, edit), false
}

// Trespasses returns the claims that a session's work on a file crosses, also where a graver conflict hides them.
func (s *Service) Trespasses(ctx context.Context, world conflicts.World, ref, path string) []model.Conflict {
	found, _ := jobs.Do(ctx, s.env.Jobs, func() []model.Conflict { return trespasses(world, ref, path) })
	return found
}

// around returns the world with one checkout in focus.
func (s *Service) around(c *checkouts.Checkout) conflicts.World {
	world := s.World(c.Project)
	world.Focus = []string{c.ID}
	return world
}

func (s *Service) foreseeClaims(c *checkouts.Checkout, ref string, edit model.Edit) []model.Conflict {
	world := s.around(c)
	if len(world.Leases) == 0 {
		return nil
	}
	proposal, fits := checkouts.Sketch(c.Place, c.ID, ref, edit)
	if !fits {
		return nil
	}
	world.Objects = &checkouts.Objects{}
	if !slices.ContainsFunc(world.Checkouts, func(known conflicts.Checkout) bool { return known.ID == c.ID }) {
		unpublished := conflicts.Checkout{Checkout: model.Checkout{ID: c.ID}, Host: s.env.Host}
		world.Checkouts = append(slices.Clip(world.Checkouts), unpublished)
	}
	return crossedClaims(conflicts.Suppose(world, proposal.Change), proposal, ref)
}

func caused(world conflicts.World, proposal checkouts.Proposal, ref string) []model.Conflict {
	path, supposed := proposal.Change.Path, conflicts.Suppose(world, proposal.Change)
	if proposal.Blind {
		return crossedClaims(supposed, proposal, ref)
	}
	supposeTarget(supposed, proposal)
	before := sync.OnceValue(func() map[string]model.Conflict {
		return model.KeyBy(conflicts.FindOn(world, path), func(c model.Conflict) string { return c.ID })
	})
	found := model.Filter(conflicts.FindOn(supposed, path), func(c model.Conflict) bool {
		if !slices.Contains(c.Sessions, ref) || c.Kind == model.ConflictClaim {
			return false
		}
		// What the edit touches itself needs no look at how things stood.
		touched := c.Kind != model.ConflictOverwrite && (len(c.Symbols) == 0 || model.Intersects(c.Symbols, proposal.Symbols))
		return touched || deepens(c, before()[c.ID], ref)
	})
	for i := range found {
		for j, side := range found[i].Sides {
			if side.Checkout == proposal.Change.Checkout && side.Path == path {
				found[i].Sides[j].Proposed = proposal.Text
			}
		}
	}
	return append(found, crossedClaims(supposed, proposal, ref)...)
}

// supposeTarget gives a file the conflicts with its target that a proposal would. Suppose has copied the checkouts.
func supposeTarget(supposed conflicts.World, proposal checkouts.Proposal) {
	for i, checkout := range supposed.Checkouts {
		if checkout.ID == proposal.Change.Checkout && checkout.Target != nil {
			target := *checkout.Target
			others := model.Filter(target.Conflicts, func(c model.TargetConflict) bool { return c.Ours.Path != proposal.Change.Path })
			target.Conflicts = slices.Concat(others, proposal.Target)
			supposed.Checkouts[i].Target = &target
		}
	}
}

// deepens reports whether a proposed edit makes a conflict worse than it was.
func deepens(c, was model.Conflict, ref string) bool {
	if c.Kind == model.ConflictOverwrite {
		newlyLost := slices.ContainsFunc(c.Lost, func(line string) bool { return !slices.Contains(was.Lost, line) })
		return newlyLost && slices.Contains(c.Sides[1].Sessions, ref)
	}
	return c.Kind.Rank() > was.Kind.Rank()
}

// crossedClaims takes a world in which the proposed edit has been made.
func crossedClaims(supposed conflicts.World, proposal checkouts.Proposal, ref string) []model.Conflict {
	path := proposal.Change.Path
	supposed.Leases = model.Filter(supposed.Leases, func(lease conflicts.Lease) bool {
		return lease.Holder != ref && conflicts.Covers(lease.Patterns, path, proposal.Symbols)
	})
	if len(supposed.Leases) == 0 {
		return nil
	}
	return trespasses(supposed, ref, path)
}

func trespasses(world conflicts.World, ref, path string) []model.Conflict {
	return model.Filter(conflicts.ClaimsOn(world, path), func(c model.Conflict) bool {
		return slices.Contains(c.Sides[1].Sessions, ref)
	})
}
