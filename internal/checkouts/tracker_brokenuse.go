package checkouts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agentsync/conflicts"
	"agentsync/conflicts/symbols"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

const maxBrokenUses = 100

// Recall takes over what an earlier run published of the checkout. Call it before the first Refresh.
func (t *Tracker) Recall(published model.Checkout) {
	t.stateMu.Lock()
	defer t.stateMu.Unlock()
	if published.Target != nil {
		t.brokenUses = published.Target.BrokenUses
	}
}

// noteBrokenUsesBefore tests the work as it last stood against what a rebase or
// a merge has just brought in, which the tracker may never have seen apart from it.
func (t *Tracker) noteBrokenUsesBefore(ctx context.Context, next *upstream) error {
	if len(t.tested) == 0 {
		return nil
	}
	gained, err := t.upstream(ctx, upstreamKey{t.divergence.upstream.base, next.base, next.downloads})
	if err != nil {
		return err
	}
	found, theirs := t.collide(gained, t.tested)
	if seen := t.brokenUsesIn(found, theirs.changes, t.tested); t.failure == nil {
		t.brokenUses = mergeUses(t.brokenUses, seen)
	}
	return t.failure
}

// mergeUses keeps the lines as they were first seen, since one that is written
// later may fit the new signature. No line fits a name that has gone.
func mergeUses(known, seen []model.BrokenUse) []model.BrokenUse {
	known = slices.Clone(known)
	for _, use := range seen {
		switch i := slices.IndexFunc(known, sameUse(use)); {
		case i >= 0 && (use.Now != "" || use.Change.New.Count == 0):
			known[i] = use
		case i < 0 && len(known) < maxBrokenUses:
			known = append(known, use)
		}
	}
	return known
}

func sameUse(a model.BrokenUse) func(model.BrokenUse) bool {
	return func(b model.BrokenUse) bool { return a.Name == b.Name && a.Declared == b.Declared && a.Path == b.Path }
}

// brokenUsesIn finds the lines of some work that use what the target has broken, as its conflicts name that.
func (t *Tracker) brokenUsesIn(found []model.TargetConflict, theirs []model.Change, ours []*work) (uses []model.BrokenUse) {
	for _, change := range theirs {
		i := slices.IndexFunc(found, func(c model.TargetConflict) bool { return c.Path == change.Path })
		if i < 0 {
			continue
		}
		step := change.Runs[0].Steps[0]
		for _, hunk := range step.Hunks {
			excerpt := model.Excerpt{Before: step.Before, After: step.After, Old: hunk.Old, New: hunk.New}
			for _, broken := range hunk.Parts[0].Breaks {
				if !slices.Contains(found[i].Symbols, broken.Name) {
					continue
				}
				for _, w := range ours {
					use := model.BrokenUse{Name: broken.Name, Now: broken.Now, Declared: change.Path, Change: excerpt, Path: w.Path}
					if use.Lines = t.linesUsing(w, broken); len(use.Lines) > 0 {
						uses = append(uses, use)
					}
				}
			}
		}
	}
	slices.SortFunc(uses, func(a, b model.BrokenUse) int {
		return cmp.Or(cmp.Compare(a.Declared, b.Declared), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path))
	})
	return uses
}

func (t *Tracker) linesUsing(w *work, broken model.Declaration) (marks []string) {
	const most = 20
	if !model.Intersects(keysIn(w.Change), broken.Keys) {
		return nil
	}
	word := broken.Name[strings.LastIndex(broken.Name, ".")+1:]
	t.eachNewLine(w, func(hunk model.Hunk, _ int, line string) {
		uses := slices.ContainsFunc(hunk.Parts, func(part model.Part) bool { return model.Intersects(part.Uses, broken.Keys) })
		if uses && text.Words(line)[word] && len(marks) < most {
			marks = model.Union(marks, lineMark(line))
		}
	})
	return marks
}

func lineMark(line string) string { return text.Hash(index.Squeeze(line)) }

func (t *Tracker) eachNewLine(w *work, visit func(hunk model.Hunk, number int, line string)) {
	lines := text.SplitLines(t.withText(w.now).text)
	for _, hunk := range w.Runs[0].Steps[0].Hunks {
		for number := hunk.New.Start; number < min(hunk.New.End(), len(lines)+1); number++ {
			visit(hunk, number, lines[number-1])
		}
	}
}

// reviewBrokenUses keeps the uses that the rules see now, and those that they no
// longer can but that are not mended. For the latter it returns conflicts.
func (t *Tracker) reviewBrokenUses(seen []model.BrokenUse) (kept []model.BrokenUse, hidden []model.TargetConflict) {
	for _, use := range mergeUses(t.brokenUses, seen) {
		if slices.ContainsFunc(seen, sameUse(use)) {
			kept = append(kept, use)
		} else if conflict, stands := t.stillBroken(use); stands {
			kept = append(kept, use)
			hidden = append(hidden, conflict)
		}
	}
	return kept, hidden
}

// stillBroken reports whether the work still has a use's lines, and the checkout lacks the signature that they need.
func (t *Tracker) stillBroken(use model.BrokenUse) (model.TargetConflict, bool) {
	conflict := model.TargetConflict{
		Kind: model.ConflictDependency, Cause: model.CauseUsed, Declares: true, Path: use.Declared, Symbols: []string{use.Name},
		Note: model.NoteRebased, Mark: text.Hash(use.Lines...), Ours: model.TargetSide{Path: use.Path},
		Theirs: model.TargetSide{Path: use.Declared, Lines: []model.Range{use.Change.New}, Excerpts: []model.Excerpt{use.Change}},
	}
	if use.Now != "" {
		conflict.Renamed = []model.Renaming{{Old: use.Name, New: use.Now}}
	}
	i := slices.IndexFunc(t.tested, func(w *work) bool { return w.Path == use.Path })
	if i < 0 {
		return conflict, false
	}
	t.eachNewLine(t.tested[i], func(hunk model.Hunk, number int, line string) {
		if slices.Contains(use.Lines, lineMark(line)) {
			conflict.Ours.Lines = append(conflict.Ours.Lines, model.Range{Start: number, Count: 1})
			for _, part := range hunk.Parts {
				conflict.By = model.Union(conflict.By, part.By)
			}
		}
	})
	return conflict, len(conflict.By) > 0 && !t.declaresAgain(use)
}

func (t *Tracker) declaresAgain(use model.BrokenUse) bool {
	onDisk, _ := git.ReadInside(t.place.Root, use.Declared, git.MaxText) // a file that has gone declares nothing
	before := symbols.Outline(use.Declared, []byte(t.withText(version{blob: use.Change.Before}).text))
	return conflicts.KeepsSignatures(use.Name, before, symbols.Outline(use.Declared, onDisk))
}
