package conflicts

import (
	"slices"

	"agentsync/internal/model"
)

// delta is the part of a run that another checkout does not have.
type delta struct {
	base, end string // blobs
	hunks     []model.Hunk
	steps     []model.Step
}

func deltaOf(steps []model.Step) delta {
	return delta{base: steps[0].Before, end: steps[len(steps)-1].After, hunks: steps[0].Hunks, steps: steps}
}

// stakes divides some of a delta's hunks among those who made them.
func (d delta) stakes(in placed, hunks ...model.Hunk) (stakes []stake) {
	last := d.steps[len(d.steps)-1]
	for _, hunk := range hunks {
		s := stake{
			tree: in.tree, change: in.change, mark: hunk.Mark, lines: hunk.New,
			excerpt:     model.Excerpt{Before: d.base, After: d.end, Old: hunk.Old, New: hunk.New},
			uncommitted: last.Commit == "" && touchesAny(last.Hunks, hunk), landed: in.tree.isLanded(d.steps, hunk),
		}
		for _, s.Part = range hunk.Parts {
			if model.ValidRef(s.By) {
				stakes = append(stakes, s)
			}
		}
	}
	return stakes
}

// unshared returns each run's steps after the last whose commit other has.
func unshared(change *model.Change, other *tree) [][]model.Step {
	var runs [][]model.Step
	for _, run := range change.Runs {
		if steps := after(run.Steps, other.has); len(steps) > 0 {
			runs = append(runs, steps)
		}
	}
	return runs
}

// after returns the steps that follow the last to pass a test.
func after(steps []model.Step, test func(model.Step) bool) []model.Step {
	for i, step := range slices.Backward(steps) {
		if test(step) {
			return steps[i+1:]
		}
	}
	return steps
}

// pending returns the work in own's change that other does not contain: by
// ancestry, by an equal blob, or, as after a squash or a rebase, because the
// commits that only other has made all the same hunks.
func (f *finder) pending(own *tree, change *model.Change, other *tree) []delta {
	runs := inFlight(own, change, other)
	if len(runs) == 0 {
		return nil
	}
	reached := map[string]bool{}
	for _, theirs := range other.at(change.Path) {
		for _, steps := range unshared(theirs, own) {
			for _, step := range steps {
				reached[step.After] = true
			}
		}
	}
	landedBlobs, landedMarks := f.Objects.Landed(other.aheadOf(own), change.Path)
	var deltas []delta
	for _, steps := range runs {
		steps = after(steps, func(step model.Step) bool {
			if step.Before == "" && step.After == "" { // outside git
				return false
			}
			return reached[step.After] || landedBlobs[step.After] ||
				step.After != "" && !startedFrom(change, step) && startsFrom(other, own, change.Path, step.After)
		})
		if len(steps) > 0 && slices.ContainsFunc(steps[0].Hunks, func(hunk model.Hunk) bool { return !landedMarks[hunk.Mark] }) {
			deltas = append(deltas, deltaOf(steps))
		}
	}
	return deltas
}

// startedFrom reports whether a step only went back to an earlier version,
// which another checkout may have for that reason alone.
func startedFrom(change *model.Change, step model.Step) bool {
	for _, run := range change.Runs {
		for _, earlier := range run.Steps {
			if earlier.Commit == step.Commit {
				return false
			} else if earlier.Before == step.After {
				return true
			}
		}
	}
	return false
}

// startsFrom reports whether the work that only t has on a path began with that blob.
func startsFrom(t, other *tree, path, blob string) bool {
	return slices.ContainsFunc(t.at(path), func(change *model.Change) bool {
		return slices.ContainsFunc(unshared(change, other), func(steps []model.Step) bool { return steps[0].Before == blob })
	})
}

// pendingStakes is pending, as stakes.
func (f *finder) pendingStakes(own *tree, change *model.Change, other *tree) []stake {
	var stakes []stake
	for _, d := range f.pending(own, change, other) {
		stakes = append(stakes, d.stakes(placed{own, change}, d.hunks...)...)
	}
	return stakes
}

// standingStakes returns all the work in a change that still shows in the file.
func standingStakes(t *tree, change *model.Change) []stake {
	var stakes []stake
	for _, run := range change.Runs {
		if len(run.Steps) > 0 {
			stakes = append(stakes, deltaOf(run.Steps).stakes(placed{t, change}, run.Steps[0].Hunks...)...)
		}
	}
	return stakes
}

// stakesAgainst returns the work in a change that matters to a party in other:
// within one checkout that of live sessions, and otherwise what is unmerged.
// The result is shared, and must not be changed.
func (f *finder) stakesAgainst(own *tree, change *model.Change, other *tree) []stake {
	stakes, known := f.stakes[placed{other, change}]
	switch {
	case known:
		return stakes
	case own != other:
		stakes = f.pendingStakes(own, change, other)
	default:
		stakes = slices.DeleteFunc(standingStakes(own, change), func(s stake) bool { return !f.live(s.By) })
	}
	f.stakes[placed{other, change}] = stakes
	return stakes
}
