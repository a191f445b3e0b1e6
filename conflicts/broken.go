package conflicts

import (
	"slices"

	"agentsync/internal/model"
)

// breakages raises what a check has failed on, while neither side's work has changed.
func (f *finder) breakages() {
	for _, broken := range f.Breakages {
		a, aStands := f.brokenStake(broken.Sides[0])
		b, bStands := f.brokenStake(broken.Sides[1])
		if aStands && bStands && a.tree != b.tree && f.wanted(broken.Path) {
			f.raise(collision{kind: model.ConflictBroken, path: broken.Path, a: a, b: b, failure: broken.Lines})
		}
	}
}

// brokenStake puts a side's work down to whoever changed it last.
func (f *finder) brokenStake(side model.BrokenSide) (_ stake, stands bool) {
	if side.Checkout == "" {
		target := model.Target{Branch: side.Branch, Name: side.Branch}
		return stake{tree: targetTree(target), Part: model.Part{By: target.Ref()}, mark: target.Ref()}, true
	}
	at := slices.IndexFunc(f.Checkouts, func(c Checkout) bool { return c.ID == side.Checkout })
	if at < 0 || model.VersionOf(f.Checkouts[at].Changes) != side.Version {
		return stake{}, false
	}
	last := model.Part{By: model.CheckoutPrefix + side.Checkout}
	for _, change := range f.Checkouts[at].Changes {
		for _, part := range change.Parts() {
			if model.ValidRef(part.By) && model.IsSession(part.By) && !part.Taken && !part.Time.Before(last.Time) {
				last = part
			}
		}
	}
	own := f.trees[slices.IndexFunc(f.trees, func(t *tree) bool { return slices.Contains(t.ids, side.Checkout) })]
	return stake{tree: own, Part: model.Part{By: last.By, Time: last.Time}, mark: side.Version}, true
}
