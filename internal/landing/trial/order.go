package trial

import (
	"context"
	"slices"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
)

// mergeInTurn merges work onto the target one by one, and stops where git does.
func (t *trial) mergeInTurn(ctx context.Context, order []*work) (merged snapshot.Merged, err error) {
	merged = snapshot.Merged{Clean: true, Commit: t.plan.TargetCommit}
	for _, w := range order {
		if merged, err = t.merger.Merge(ctx, merged.Commit, w.Commit); err != nil || !merged.Clean {
			break
		}
	}
	return merged, err
}

// chooseOrder finds the most work that git merges and that holds no known clash.
func (t *trial) chooseOrder(ctx context.Context) error {
	stops := func(order []*work) (bool, error) {
		merged, err := t.mergeInTurn(ctx, order)
		return !merged.Clean, err
	}
	for {
		sets := model.Map(t.clashes, func(c clash) []int {
			return model.Map(c.members, func(w *work) int { return w.index })
		})
		dropped := fewestToDrop(sets)
		t.order = slices.DeleteFunc(slices.Clone(t.work), func(w *work) bool { return slices.Contains(dropped, w.index) })
		if stopped, err := stops(t.order); err != nil {
			return err
		} else if !stopped {
			return t.addStragglers(ctx)
		}
		members, err := culprits(t.order, stops)
		if err != nil {
			return err
		}
		t.clashes = append(t.clashes, clash{members: members})
	}
}

// addStragglers appends work that git stops on early but takes at the end, as
// when a branch that is stacked on it has resolved its conflict.
func (t *trial) addStragglers(ctx context.Context) error {
	for {
		rest, merges, err := t.mergeRest(ctx)
		if err != nil {
			return err
		}
		before := len(t.order)
		for i, w := range rest {
			if merges[i].Clean && t.failedClash(w) == nil {
				t.order = append(t.order, w)
				break
			}
		}
		if len(t.order) == before {
			return nil
		}
	}
}

// mergeRest merges each work that is not in the order onto all that is.
func (t *trial) mergeRest(ctx context.Context) (rest []*work, merges []snapshot.Merged, err error) {
	all, err := t.mergeInTurn(ctx, t.order)
	if err != nil {
		return nil, nil, err
	}
	var pairs [][2]string
	for _, w := range t.work {
		if !slices.Contains(t.order, w) {
			rest = append(rest, w)
			pairs = append(pairs, [2]string{all.Commit, w.Commit})
		}
	}
	merges, err = t.merger.MergeAll(ctx, pairs)
	return rest, merges, err
}

// completes reports whether adding w to the order would put all of a clash in it.
func (t *trial) completes(w *work, c clash) bool {
	isMissing := func(member *work) bool { return member != w && !slices.Contains(t.order, member) }
	return slices.Contains(c.members, w) && !slices.ContainsFunc(c.members, isMissing)
}

// failedClash returns the failure of the check that keeps w out of the order, or nil.
func (t *trial) failedClash(w *work) *clash {
	for i, c := range t.clashes {
		if c.failure != nil && t.completes(w, c) {
			return &t.clashes[i]
		}
	}
	return nil
}

// failedClashes lists the sets of work that the check has failed on.
func (t *trial) failedClashes() []clash {
	return model.Filter(t.clashes, func(c clash) bool { return c.failure != nil })
}
