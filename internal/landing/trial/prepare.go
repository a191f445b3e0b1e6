package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
)

// prepare drops the work that has landed, and finds what git stops on, alone or in pairs.
func (t *trial) prepare(ctx context.Context) (err error) {
	t.measureAll(ctx)
	var changes []snapshot.Change
	var onTarget [][2]string
	for _, w := range t.work {
		changes = append(changes, w.changes...)
		onTarget = append(onTarget, [2]string{t.plan.TargetCommit, w.Commit})
	}
	if t.settings, err = snapshot.ReadSettings(ctx, t.place); err != nil {
		return err
	}
	if t.merger, err = t.store.Merger(ctx, t.settings, t.plan.TargetBranch, t.plan.TargetCommit, changes); err != nil {
		return err
	}
	merged, err := t.merger.MergeAll(ctx, onTarget)
	if err != nil {
		return err
	}
	var pending []*work
	for i, w := range t.work {
		// The target may have renamed files, so what counts is where the changes end up.
		changes, err := t.store.Changes(ctx, t.plan.TargetCommit, merged[i].Commit)
		if err != nil {
			return err
		}
		if len(changes) == 0 && merged[i].Clean {
			t.dropEmpty(w.Work)
			continue
		}
		w.index, w.alone, w.paths = len(pending), merged[i], snapshot.PathsOf(changes)
		pending = append(pending, w)
		if !w.alone.Clean {
			t.clashes = append(t.clashes, clash{members: []*work{w}})
		}
	}
	t.work = pending
	return t.findPairs(ctx)
}

// measureAll fills t.work with the work that can be read, and t.unseen with the rest.
func (t *trial) measureAll(ctx context.Context) {
	all := make([]*work, len(t.plan.Work))
	var running errgroup.Group
	running.SetLimit(4)
	for i, planned := range t.plan.Work {
		all[i] = &work{Work: planned}
		running.Go(func() error {
			measure := func() error { return t.measure(ctx, all[i]) }
			if err := t.place.WithObjects(ctx, t.plan.MayFetch, []string{t.plan.TargetCommit, planned.Head}, measure); err != nil {
				all[i].Unseen = err.Error()
			}
			return nil
		})
	}
	_ = running.Wait()
	for _, w := range all {
		switch {
		case w.Unseen != "":
			t.unseen = append(t.unseen, w.Work)
		case len(w.changes) == 0:
			t.dropEmpty(w.Work)
		default:
			t.work = append(t.work, w)
		}
	}
	slices.SortStableFunc(t.work, compareForLanding)
}

func (t *trial) measure(ctx context.Context, w *work) error {
	if w.Unseen != "" {
		return nil
	}
	bases, err := t.store.Bases(ctx, w.Head, t.plan.TargetCommit)
	if err != nil {
		return err
	}
	for _, base := range bases { // what undoes the change of one base is no change from another
		changes, err := t.store.Changes(ctx, base, w.Commit)
		if err != nil {
			return err
		}
		w.changes = append(w.changes, changes...)
	}
	if bases[0] == "" && len(w.changes) > 0 {
		return snapshot.ErrUnrelated
	}
	w.commits, err = t.store.CountCommits(ctx, bases[0], w.Head)
	return err
}

// dropEmpty leaves out work that brings nothing, unless that is only because its files could not be seen.
func (t *trial) dropEmpty(w model.Work) {
	if missing := model.Missing(w.LeftOut); len(missing) > 0 {
		w.Unseen = fmt.Sprint("all of it was left out, such as ", missing[0])
		t.unseen = append(t.unseen, w)
	} else if len(w.LeftOut) > 0 || w.Dated != "" {
		t.empty = append(t.empty, w)
	}
}

// compareForLanding puts committed work first, and of that the shorter history,
// so that a branch comes before any that is stacked on it.
func compareForLanding(a, b *work) int {
	rank := func(later bool) int {
		if later {
			return 1
		}
		return 0
	}
	return cmp.Or(
		rank(a.commits == 0)-rank(b.commits == 0),
		a.commits-b.commits,
		rank(a.Commit != a.Head)-rank(b.Commit != b.Head),
		cmp.Compare(a.Branch, b.Branch))
}

// findPairs merges, in one process, the pairs that change a common file. Rarer
// clashes, such as a new file in a renamed folder, show when the order is merged.
func (t *trial) findPairs(ctx context.Context) error {
	var candidates []clash
	var merges [][2]string
	changedBy := map[string][]*work{}
	for _, w := range t.work {
		if !w.alone.Clean {
			continue
		}
		var earlier []*work
		for _, path := range w.paths {
			earlier = model.Union(earlier, changedBy[path]...)
			changedBy[path] = append(changedBy[path], w)
		}
		for _, other := range earlier {
			candidates = append(candidates, clash{members: []*work{other, w}})
			merges = append(merges, [2]string{other.alone.Commit, w.Commit})
		}
	}
	results, err := t.merger.MergeAll(ctx, merges)
	for i, merged := range results {
		if !merged.Clean {
			t.clashes = append(t.clashes, candidates[i])
		}
	}
	return err
}
