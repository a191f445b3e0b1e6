package checkouts

import (
	"context"
	"slices"

	"agentsync/conflicts"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Limits that keep a checkout's record within one message.
const (
	maxTargetConflicts = 400
	maxSymbols         = 20
)

// work is all that a checkout has done to a file since it left its target, as one step.
type work struct {
	model.Change
	now    version
	landed bool // the target has had all of it
	unseen bool // a partial clone lacks the version that it starts from
}

func (w *work) isEmpty() bool { return len(w.Runs) == 0 }

// workOn describes a file's work. Own is its change record, if it has one.
func (t *Tracker) workOn(ctx context.Context, path string, f *file, own *model.Change, edits []edit) *work {
	since := t.sinceBase(path, f)
	if f.ignored || t.isRenamedAway(path) || since.Before == since.After && since.From == "" {
		return &work{}
	}
	w := &work{now: f.now, landed: t.upstreamHas(ctx, since, since.After, f)}
	if step, found := stepOver(own, since); found {
		w.Change = model.Change{Path: path, Opaque: own.Opaque, Runs: []model.Run{{Steps: []model.Step{step}}}}
	} else if d := t.describerFor(path, f, edits); t.has(since.Before) {
		w.Change = d.wholeChange(since)
	} else {
		w.Change, w.unseen = unseenChange(since, d.credit), true
	}
	attributes := t.attributes.byPath[path]
	w.Union, w.Unmergeable = attributes.Union, attributes.Unmergeable
	w.Quiet = attributes.Generated || own != nil && own.Quiet
	return w
}

// stepOver finds the step of a change record that already describes all of a file's work.
func stepOver(own *model.Change, since git.FileChange) (model.Step, bool) {
	if own == nil || own.From != "" || since.From != "" || len(own.Runs) == 0 {
		return model.Step{}, false
	}
	steps := own.Runs[len(own.Runs)-1].Steps
	i := slices.IndexFunc(steps, func(step model.Step) bool { return step.Before == since.Before })
	if i < 0 || steps[len(steps)-1].After != since.After {
		return model.Step{}, false
	}
	return model.Step{Before: since.Before, After: since.After, Hunks: steps[i].Hunks}, true
}

// testAgainstTarget brings the checkout's Target up to date with its files.
func (t *Tracker) testAgainstTarget(ctx context.Context) error {
	d := &t.divergence
	if !t.retest {
		return nil
	}
	if d.upstream == nil {
		t.checkout.Target, t.tested, t.retest, t.conflictsLeftOut = nil, nil, false, 0
		t.noteMissing(d.incomplete, d.incomplete && d.base != d.target.Commit)
		return nil
	}
	tested, unlanded, err := t.describeWork(ctx)
	if err != nil {
		return err
	}
	t.tested = tested
	target := &model.Target{Branch: d.target.Branch, Name: d.target.Name, History: d.history, Unlanded: unlanded}
	found, theirs := t.collide(d.upstream, tested)
	target.BrokenUses, target.Conflicts = t.reviewBrokenUses(t.brokenUsesIn(found, theirs.changes, tested))
	if t.failure != nil {
		return t.failure
	}
	target.Conflicts = append(target.Conflicts, found...)
	t.conflictsLeftOut = max(len(target.Conflicts)-maxTargetConflicts, 0)
	target.Conflicts = target.Conflicts[:len(target.Conflicts)-t.conflictsLeftOut]
	t.checkout.Target, t.brokenUses, t.retest = target, target.BrokenUses, false
	ownUnseen := d.incomplete || slices.ContainsFunc(tested, func(w *work) bool { return w.unseen })
	t.noteMissing(ownUnseen, theirs.incomplete || d.upstream.incomplete && unlanded > 0)
	return nil
}

// describeWork returns the work to test against the target, and counts the files that the target lacks.
func (t *Tracker) describeWork(ctx context.Context) (tested []*work, unlanded int, _ error) {
	d := &t.divergence
	paths := t.pathsWithWork()
	if err := t.readAttributes(ctx, paths); err != nil {
		return nil, 0, err
	}
	for _, path := range paths {
		f := t.files[path]
		_, overlaps := d.upstream.byPath[path]
		switch {
		case f.change == nil && !overlaps && d.committed[path].From == "": // made elsewhere, so only tested for a merge
			unlanded++
			continue
		case f.work == nil:
			w := t.workOn(ctx, path, f, f.change, t.editsOf(path))
			if t.failure != nil {
				return nil, 0, t.failure
			}
			f.work = w
		}
		if !f.work.isEmpty() {
			tested = append(tested, f.work)
		}
		if !f.work.isEmpty() && !f.work.landed {
			unlanded++
		}
	}
	return tested, unlanded, nil
}

// pathsWithWork returns, in order, the files that may differ from the target's base.
func (t *Tracker) pathsWithWork() (paths []string) {
	for path, f := range t.files {
		if _, isCommitted := t.divergence.committed[path]; isCommitted || f.change != nil && len(f.change.Runs) > 0 {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// collide runs the conflict rules on some work and the target's, as if that were
// another checkout's. Both start from one base, so the rules need no git objects.
func (t *Tracker) collide(u *upstream, ours []*work) (found []model.TargetConflict, theirs bearing) {
	if len(u.files) == 0 {
		return nil, theirs
	}
	own := conflicts.Checkout{Checkout: model.Checkout{ID: "ours"}}
	landed := map[string]bool{}
	for _, w := range ours {
		own.Changes = append(own.Changes, w.Change)
		landed[w.Path] = w.landed
	}
	theirs = u.bearingOn(t, own.Changes)
	other := conflicts.Checkout{Checkout: model.Checkout{ID: "theirs"}, Changes: theirs.changes}
	for _, c := range conflicts.Find(conflicts.World{Checkouts: []conflicts.Checkout{own, other}, Objects: &Objects{}}) {
		mine, target, declares := c.Sides[0], c.Sides[1], c.Sides[0].Checkout == other.ID
		if declares {
			mine, target = target, mine
		}
		// A file that merges cleanly is everyday work, unless it could not be compared.
		harmless := c.Kind == model.ConflictFile && c.Note == ""
		if harmless || landed[mine.Path] && c.Kind != model.ConflictMerge {
			continue
		}
		if theirs.missing[target.Path] && c.Kind != model.ConflictMerge {
			c.Note = model.NoteNotDownloaded
		}
		if c.Kind == model.ConflictDependency {
			c.Symbols = c.Depends
		}
		found = append(found, model.TargetConflict{
			Kind: c.Kind, Path: c.Path, Symbols: c.Symbols[:min(len(c.Symbols), maxSymbols)], Renamed: c.Renamed[:min(len(c.Renamed), maxSymbols)],
			Cause: c.Cause,
			Note:  c.Note, Quiet: c.Quiet, Additive: c.Additive, Declares: declares && c.Kind == model.ConflictDependency,
			Landed: landed[mine.Path], Mark: text.Hash(c.Marks...), By: mine.Sessions,
			Ours:   model.TargetSide{Path: mine.Path, Lines: mine.Lines},
			Theirs: model.TargetSide{Path: target.Path, Lines: target.Lines, Excerpts: target.Excerpts},
		})
	}
	return found, theirs
}
