package conflicts

import (
	"maps"
	"slices"

	"agentsync/internal/model"
)

const (
	noteUnknownBase = "the two start from different versions and one is unknown here, so a merge cannot be predicted until this machine has fetched it"
	noteOpaque      = "the lines cannot be compared: the file is binary, very large or outside git"

	noteDeleted       = "one side deletes the file"
	noteBothAdd       = "both sides add the file"
	noteAddedOverMove = "one side adds the file, and the other moves a file to its name"
	noteRenamedTwice  = "the two sides rename it differently"
	noteUnmergeable   = "its attributes make git stop on any two changes"
)

// notes are all that a conflict with a target can have.
var notes = []string{
	noteOpaque, noteDeleted, noteBothAdd, noteAddedOverMove, noteRenamedTwice, noteUnmergeable,
	model.NoteRebased, model.NoteNotDownloaded,
}

// placed is a change in its work tree.
type placed struct {
	tree   *tree
	change *model.Change
}

// acrossCheckouts compares each pair of checkouts that changed one file.
func (f *finder) acrossCheckouts() {
	byPath := f.changesByPath()
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		for i, a := range byPath[path] {
			for _, b := range byPath[path][i+1:] {
				if a.tree == b.tree || !a.tree.focused && !b.tree.focused {
					continue
				}
				sameRename := a.change.Path == b.change.Path && a.change.Path != path
				if !sameRename && len(inFlight(b.tree, b.change, a.tree)) > 0 {
					f.compareChanges(path, a, b)
				}
			}
		}
	}
}

// changesByPath lists a renamed file under both its names. It leaves out the files that only one change is to.
func (f *finder) changesByPath() map[string][]placed {
	byPath := map[string][]placed{}
	for _, t := range f.trees {
		for _, change := range t.changes {
			if len(change.Runs) == 0 {
				continue // undone since
			}
			if f.wanted(change.Path) {
				byPath[change.Path] = append(byPath[change.Path], placed{t, change})
			}
			if from := change.From; from != "" && from != change.Path && f.wanted(from) {
				byPath[from] = append(byPath[from], placed{t, change})
			}
		}
	}
	maps.DeleteFunc(byPath, func(_ string, changes []placed) bool { return len(changes) < 2 })
	return byPath
}

func (f *finder) compareChanges(path string, a, b placed) {
	for _, ours := range f.pending(a.tree, a.change, b.tree) {
		for _, theirs := range f.pending(b.tree, b.change, a.tree) {
			f.compareDeltas(path, a, b, ours, theirs)
		}
	}
}

func (f *finder) compareDeltas(path string, a, b placed, ours, theirs delta) {
	opaque := a.change.Opaque || b.change.Opaque
	if !opaque && ours.end == "" && theirs.end == "" {
		return // both deleted it
	}
	var forth, back []model.Hunk
	known := !opaque
	if known && ours.base != theirs.base {
		forth, known = f.Objects.Drift(ours.base, theirs.base)
		back, _ = f.Objects.Drift(theirs.base, ours.base)
	}
	// Work that the other's base already has, and work that both did alike, is no conflict.
	mine, yours := without(ours.hunks, forth), without(theirs.hunks, back)
	same := func(x, y model.Hunk) bool {
		return x.Mark == y.Mark && (!known || x.WholeFile() || carry(x.Old, forth) == y.Old)
	}
	mine, yours = slices.DeleteFunc(slices.Clone(mine), func(x model.Hunk) bool {
		return slices.ContainsFunc(yours, func(y model.Hunk) bool { return same(x, y) })
	}), slices.DeleteFunc(slices.Clone(yours), func(y model.Hunk) bool {
		return slices.ContainsFunc(mine, func(x model.Hunk) bool { return same(x, y) })
	})
	note := ""
	if opaque {
		note = noteOpaque
	} else if !known {
		note = noteUnknownBase
	}
	f.overlap(path, ours.stakes(a, mine...), theirs.stakes(b, yours...), note)
	unmergeable, sameBase := a.change.Unmergeable || b.change.Unmergeable, ours.base == theirs.base
	if unmergeable && (known || sameBase) && bothRewrite(ours, theirs) {
		if sameBase { // git compares only the blobs, so shared hunks do not help
			mine, yours = ours.hunks, theirs.hunks
		}
		f.raiseMerge(path, ours.stakes(a, mine...), theirs.stakes(b, yours...), noteUnmergeable)
		return
	}
	for i := 0; known && i < len(mine); i++ {
		for _, y := range yours {
			if reason, stops := gitStops(a.change, b.change, mine[i], y, ours, theirs, forth); stops {
				f.raiseMerge(path, ours.stakes(a, mine[i]), theirs.stakes(b, y), reason)
			}
		}
	}
}

// bothRewrite reports whether two deltas give a file different contents, of which neither is where the other starts.
func bothRewrite(ours, theirs delta) bool {
	isNew := func(blob string) bool { return blob != "" && blob != ours.base && blob != theirs.base }
	return ours.end != theirs.end && isNew(ours.end) && isNew(theirs.end)
}

// gitStops is git's own test on two different hunks: they overlap or touch,
// or the two sides disagree on what becomes of the file.
func gitStops(a, b *model.Change, x, y model.Hunk, ours, theirs delta, drift []model.Hunk) (reason string, stops bool) {
	switch {
	case ours.end == "" || theirs.end == "":
		return noteDeleted, true
	case a.Union && b.Union && !x.WholeFile():
		return "", false
	case ours.base == "" && theirs.base == "":
		return noteBothAdd, !x.WholeFile() && !y.WholeFile() // git merges an empty one
	case a.Path == b.Path && (ours.base == "" && y.WholeFile() || theirs.base == "" && x.WholeFile()):
		return noteAddedOverMove, true
	case x.WholeFile() && y.WholeFile() && a.From != "" && b.From != "":
		return noteRenamedTwice, a.Path != b.Path || a.From != b.From
	case x.WholeFile() || y.WholeFile():
		return "", false
	}
	moved := carry(x.Old, drift)
	return "", moved.Touches(y.Old)
}

func (f *finder) raiseMerge(path string, as, bs []stake, note string) {
	for _, a := range as {
		for _, b := range bs {
			f.raise(collision{
				kind: model.ConflictMerge, path: path, a: a, b: b, symbols: common(a.Symbols, b.Symbols), note: note,
				additive: note == "" && a.onlyAdds() && b.onlyAdds(),
			})
		}
	}
}

// without drops the hunks that drift makes too, in the same place.
func without(hunks, drift []model.Hunk) []model.Hunk {
	return slices.DeleteFunc(slices.Clone(hunks), func(hunk model.Hunk) bool {
		return slices.ContainsFunc(drift, func(d model.Hunk) bool { return d.Mark == hunk.Mark && d.Old == hunk.Old })
	})
}

// carry maps a range through drift. Where it meets lines that the drift
// replaced, it grows to cover their replacement.
func carry(r model.Range, drift []model.Hunk) model.Range {
	start, end := r.Start, r.End()
	for _, d := range drift {
		shift := d.New.End() - d.Old.End()
		meets := d.Old.Start < r.End() && r.Start < d.Old.End() || d.Old == r
		switch {
		case meets:
			if d.Old.Start <= r.Start {
				start = d.New.Start
			}
			end = max(r.End()+shift, d.New.End())
		case d.Old.End() <= r.Start:
			start, end = r.Start+shift, r.End()+shift
		}
	}
	return model.Range{Start: start, Count: end - start}
}
