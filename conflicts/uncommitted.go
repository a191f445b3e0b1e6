package conflicts

import (
	"cmp"
	"slices"

	"agentsync/internal/model"
)

// Holding is a live session's uncommitted work on a file.
type Holding struct {
	Session, Path string
	Untracked     bool
	Old           model.Range // in HEAD's version; its Start is 0 for the whole file
}

// In reports whether some ranges of HEAD's version take in the held lines.
func (h Holding) In(ranges []model.Range) bool {
	return h.Old.Start == 0 || slices.ContainsFunc(ranges, func(r model.Range) bool {
		return r == h.Old || r.Start < h.Old.End() && h.Old.Start < r.End()
	})
}

// Holder returns the session that answers for a part, if that is another than ref and its line of handoffs.
func (w *World) Holder(part model.Part, ref string) (session string, isOther bool) {
	holder := w.holderOf(part.By)
	if holder == "" || w.Successor(holder) == w.Successor(ref) || !w.rivals(part, model.Part{By: ref, Time: part.Time}) {
		return "", false
	}
	return holder, true
}

// holderOf follows takeovers and terminals from a session to a live one, or returns "". Where
// a terminal's new session is not listed yet, the one that it replaced stands for it.
func (w *World) holderOf(ref string) string {
	for seen := []string{}; ref != "" && !slices.Contains(seen, ref); {
		if actors := w.actors(ref); len(actors) > 0 {
			return actors[0]
		}
		last := w.Sessions[w.Successor(ref)]
		if _, isListed := w.Sessions[last.ReplacedBy]; last.ReplacedBy != "" && !isListed {
			return last.Ref
		}
		seen, ref = append(seen, ref), last.ReplacedBy
	}
	return ""
}

// OthersWork returns the uncommitted work in a checkout of the live sessions
// other than ref and its line of handoffs.
func OthersWork(world World, checkout, ref string) []Holding {
	var holdings []Holding
	for _, t := range world.trees() {
		if !slices.Contains(t.ids, checkout) {
			continue
		}
		for _, change := range t.changes {
			holdings = append(holdings, world.holdingsIn(change, ref)...)
		}
	}
	slices.SortFunc(holdings, func(a, b Holding) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Session, b.Session)) })
	return holdings
}

func (w *World) holdingsIn(change *model.Change, ref string) (holdings []Holding) {
	for _, run := range change.Runs {
		for _, step := range run.Steps {
			for i := 0; step.Commit == "" && i < len(step.Hunks); i++ {
				for _, part := range step.Hunks[i].Parts {
					if holder, isOther := w.Holder(part, ref); isOther {
						holdings = append(holdings, Holding{holder, change.Path, step.Before == "", step.Hunks[i].Old})
					}
				}
			}
		}
	}
	return holdings
}

// Suppose returns the world as it would be with one change record replaced.
func Suppose(world World, change model.Change) World {
	world.Checkouts = slices.Clone(world.Checkouts)
	for i, checkout := range world.Checkouts {
		if checkout.ID == change.Checkout {
			others := slices.DeleteFunc(slices.Clone(checkout.Changes), func(c model.Change) bool { return c.Path == change.Path })
			others = append(others, change)
			world.Checkouts[i].Changes = others
		}
	}
	return world
}
