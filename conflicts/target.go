package conflicts

import (
	"cmp"
	"slices"

	"agentsync/internal/model"
)

// targetTree stands for a branch as one side of a conflict.
func targetTree(target model.Target) *tree {
	id := model.BranchPrefix + model.AsID(target.Branch)
	return &tree{Checkout: Checkout{Checkout: model.Checkout{ID: id, Branch: target.Branch}}}
}

// againstTargets raises what each checkout's own node has found by testing its work against its target.
func (f *finder) againstTargets() {
	for _, t := range f.inFocus {
		if t.Target == nil {
			continue
		}
		for _, found := range t.Target.Conflicts {
			ignored := f.Ignore != nil && f.Ignore(found.Path)
			// Work that has landed matters only to someone who may go on from it.
			over := found.Landed && !slices.ContainsFunc(found.By, f.live) && !f.isInUse(t)
			if !ignored && !over && found.Kind.Rank() > 0 && f.wanted(found.Path, found.Ours.Path) {
				f.raiseFound(t, found)
			}
		}
	}
}

func (f *finder) isInUse(t *tree) bool {
	for _, session := range f.Sessions {
		if session.Live() && slices.Contains(t.ids, session.Checkout) {
			return true
		}
	}
	return false
}

func (f *finder) raiseFound(t *tree, found model.TargetConflict) {
	theirs := stake{tree: targetTree(*t.Target), Part: model.Part{By: t.Target.Ref()}, mark: found.Mark, found: &found.Theirs}
	c := collision{
		kind: found.Kind, path: found.Path, symbols: found.Symbols, renamed: found.Renamed,
		cause: found.Cause, quiet: found.Quiet, additive: found.Additive,
	}
	if slices.Contains(notes, found.Note) { // another host wrote it, and it is shown unquoted
		c.note = found.Note
	}
	for _, by := range model.Filter(found.By, model.ValidRef) {
		c.a, c.b = stake{tree: t, Part: model.Part{By: by}, mark: found.Mark, found: &found.Ours}, theirs
		if found.Declares {
			c.a, c.b = c.b, c.a
		}
		f.raise(c)
	}
}

// inFlight is unshared, less the steps that are other's target's business: its
// own test covers those that its target has, and it will never get those that
// have landed on another branch.
func inFlight(own *tree, change *model.Change, other *tree) [][]model.Step {
	runs := unshared(change, other)
	if other.Target == nil || len(runs) == 0 {
		return runs
	}
	landedIsCovered := own.Target != nil && (own.Target.Branch != other.Target.Branch || other.Target.Reaches(*own.Target))
	var rest [][]model.Step
	for _, steps := range runs {
		steps = after(steps, func(step model.Step) bool { return step.Landed && landedIsCovered || other.Target.Has(step.Commit) })
		if len(steps) > 0 {
			rest = append(rest, steps)
		}
	}
	return rest
}

// isLanded reports whether a hunk that some steps lead to is on a branch that other clones can fetch.
func (t *tree) isLanded(steps []model.Step, hunk model.Hunk) bool {
	if t.Target == nil || t.Target.IsLocal() || len(steps) == 0 || !steps[0].Landed {
		return false
	}
	later := after(steps, func(step model.Step) bool { return step.Landed })
	return len(later) == 0 || !touchesAny(later[0].Hunks, hunk)
}

// touchesAny compares hunks that lead to one version of a file.
func touchesAny(hunks []model.Hunk, hunk model.Hunk) bool {
	return slices.ContainsFunc(hunks, func(other model.Hunk) bool { return other.New.Touches(hunk.New) })
}

// withTarget turns a collision with landed work into one with the target, which
// the other checkout has yet to fetch. It reports whether that is still a conflict.
func withTarget(c collision) (_ collision, stands bool) {
	if c.a.tree == c.b.tree || c.kind == model.ConflictClaim || !c.a.landed && !c.b.landed {
		return c, true
	}
	for _, s := range []*stake{&c.a, &c.b} {
		if s.landed {
			target := *s.tree.Target
			s.tree, s.By = targetTree(target), target.Ref()
		}
	}
	c.note = cmp.Or(c.note, model.NoteUnfetched)
	bothLanded := c.a.landed && c.b.landed
	return c, c.kind != model.ConflictFile && c.cause != model.CauseRead && !bothLanded
}
