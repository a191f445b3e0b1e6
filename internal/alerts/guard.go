package alerts

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// CheckCommit finds others' claims and others' uncommitted lines in what is staged.
func (s *Service) CheckCommit(c *service.Call, args api.CommitArgs) (api.Objections, error) {
	s.deps.Checkouts.InspectHere(c, false)
	world, checkout := s.World(c.Project.ID), s.env.CheckoutID(c.Place.Root)
	author, committer := c.Author(s.env), s.committer(c, checkout)
	objections := []string{}
	var holdings []conflicts.Holding
	if here := s.deps.Checkouts.At(c.Place.Root); here != nil {
		holdings = OthersWork(world, here, committer)
	}
	for _, held := range holdings {
		if staged, isStaged := args.Staged[held.Path]; isStaged && held.In(staged) && world.Sessions[held.Session].Live() {
			objections = model.Union(objections, fmt.Sprintf("%s has uncommitted lines of %s, which is still live", held.Path, held.Session))
		}
	}
	for _, lease := range world.Leases {
		for _, path := range slices.Sorted(maps.Keys(args.Staged)) {
			others := lease.Holder != committer && lease.Holder != author && conflicts.Covers(lease.Patterns, path, nil)
			if !others {
				continue
			}
			symbols, err := stagedSymbols(c, path, args.Staged[path])
			if err != nil {
				c.Notice("which parts of %s are staged is not known, so all of it counts: %v", path, err)
			}
			if err != nil || conflicts.Covers(lease.Patterns, path, symbols) {
				objections = append(objections, fmt.Sprintf("%s is claimed by %s on %s for %s more",
					path, lease.Holder, lease.Host, text.Span(time.Until(lease.Expires))))
			}
		}
	}
	return api.Objections{Objections: objections}, nil
}

// committer is the caller, except that a person who commits after their only agent's turn commits for that agent.
func (s *Service) committer(c *service.Call, checkout string) string {
	here := s.deps.Sessions.Where(func(m model.Session) bool { return m.Live() && m.Checkout == checkout })
	if c.Caller == "" && len(here) == 1 && here[0].State == model.StateIdle {
		return here[0].Ref
	}
	return c.Author(s.env)
}

// OthersWork returns the uncommitted work in a checkout of live sessions other than ref.
// While a merge or rebase is under way the records stand still, and each file edited since counts whole.
func OthersWork(world conflicts.World, c *checkouts.Checkout, ref string) []conflicts.Holding {
	holdings := conflicts.OthersWork(world, c.ID, ref)
	for _, edit := range c.Undescribed() {
		if holder, isOther := world.Holder(edit.Part, ref); isOther {
			holdings = append(holdings, conflicts.Holding{Session: holder, Path: edit.Path, Untracked: edit.Created})
		}
	}
	return holdings
}

// stagedSymbols names the symbols of HEAD's version that the ranges fall in.
func stagedSymbols(c *service.Call, path string, ranges []model.Range) ([]string, error) {
	objects := c.Place.Runner().ObjectsUntil(c.Ctx)
	defer objects.Close()
	committed, err := objects.Read("HEAD:" + path) // a new file has none
	if err != nil {
		return nil, err
	}
	content, symbols := index.NewFileText(path, string(committed.Content)), []string{}
	for _, r := range ranges {
		start := min(max(r.Start-1, 0), len(content.Lines))
		symbols = model.Union(symbols, content.SymbolsIn(start, min(start+max(r.Count, 1), len(content.Lines)))...)
	}
	return symbols, nil
}
