package conflicts

import (
	"maps"
	"slices"

	"agentsync/internal/model"
)

// withinCheckouts compares the live sessions that share a work tree. One
// session after another is ordinary work.
func (f *finder) withinCheckouts() {
	for _, t := range f.inFocus {
		for _, change := range t.changes {
			if !f.wanted(change.Path) {
				continue
			}
			for _, loss := range change.Lost {
				f.overwrite(t, change, loss)
			}
			undone := len(t.ids) == 1 && len(change.Runs) == 0
			if !undone && t.at(change.Path)[0] == change {
				f.compareSessions(t, change.Path)
			}
		}
	}
}

func (f *finder) compareSessions(t *tree, path string) {
	bySession := map[string][]stake{}
	for _, change := range t.at(path) {
		for _, s := range f.stakesAgainst(t, change, t) {
			bySession[s.By] = append(bySession[s.By], s)
		}
	}
	refs := slices.Sorted(maps.Keys(bySession))
	for i, ref := range refs {
		for _, other := range refs[i+1:] {
			f.overlap(path, bySession[ref], bySession[other], "")
		}
	}
}

// endedSince reports whether either session has ended after both did their
// part. That ended their conflict, and a resume does not bring it back.
func (w *World) endedSince(a, b model.Part) bool {
	return slices.ContainsFunc([]string{a.By, b.By}, func(ref string) bool {
		resumed := w.Sessions[ref].Resumed
		return a.Time.Before(resumed) && b.Time.Before(resumed)
	})
}

func (f *finder) overwrite(t *tree, change *model.Change, loss model.Loss) {
	culprit, when := loss.By, loss.Undone
	if culprit == "" && len(t.ids) > 1 {
		// Another node that sees this work tree may know who came later. The
		// two share a kernel, and so a clock.
		when = loss.Written
		for _, theirs := range t.at(change.Path) {
			for ref, touched := range theirs.Touched {
				if theirs != change && ref != loss.Of && touched.After(when) {
					culprit, when = ref, touched
				}
			}
		}
	}
	if culprit == "" || !f.live(loss.Of) || !f.live(culprit) {
		return
	}
	victim := stake{tree: t, change: change, Part: model.Part{By: loss.Of, Time: loss.Written}, mark: loss.Mark}
	c := collision{
		kind: model.ConflictOverwrite, path: change.Path, a: victim, symbols: loss.Symbols, lost: loss.Text,
		b: stake{tree: t, change: change, Part: model.Part{By: culprit, Time: when}, mark: loss.Mark},
	}
	f.raise(c)
	for _, c.a.lines = range loss.Lines {
		c.lost = nil
		f.raise(c)
	}
}
