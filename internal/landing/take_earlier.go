package landing

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Earlier is what an earlier take brought: the work that leads from Base to Commit.
type Earlier struct {
	Base   string `json:"base,omitempty"`
	Commit string `json:"commit"`
	// Marked says that it wrote conflict markers, which the taker has presumably settled.
	Marked bool `json:"marked,omitempty"`
}

// advance adds to a merge base what the work tree still holds of an earlier take.
// The merge then brings what the author has since moved, renamed or withdrawn, and
// again what the taker has thrown away. It also names the files in which the taker's edits of taken lines stay.
func (r Request) advance(ctx context.Context, merger *snapshot.Merger, base string, earlier Earlier) (string, []string, error) {
	held, adapted, err := r.stillHeld(ctx, earlier)
	if err != nil || base == earlier.Base {
		return held, adapted, err
	}
	// Where the base has itself gone on from the taken lines, it is the later word.
	merged, _, err := merger.MergeFrom(ctx, []string{earlier.Base}, base, held)
	if err != nil {
		return "", nil, err
	}
	disputed := map[string]snapshot.Entry{}
	for _, conflict := range merged.Conflicts {
		disputed[conflict.Path] = conflict.Ours
	}
	advanced, err := r.Store.Amend(ctx, base, merged.Commit, disputed)
	return advanced, adapted, err
}

// fate is what has become of a taken change in the work tree.
type fate int

const (
	held      fate = iota // it is there
	discarded             // the lines are as before the take
	adapted               // they are neither, but some that it added stand
	replaced              // they are neither, and none stands
)

// takenFile is one file of an earlier take.
type takenFile struct {
	snapshot.Change
	ours          snapshot.Entry
	renamed       bool // ours has another path
	before, after []string
	hunks         []text.Hunk // none unless only its lines can tell
	fates         []fate      // of each hunk, or of the whole file
}

func (f takenFile) has(fates ...fate) bool {
	return slices.ContainsFunc(f.fates, func(one fate) bool { return slices.Contains(fates, one) })
}

// stillHeld returns a commit on an earlier take's base with those of its changes that the work tree has kept or built on.
func (r Request) stillHeld(ctx context.Context, earlier Earlier) (commit string, builtOn []string, err error) {
	files, err := r.followUp(ctx, earlier, r.Ours.Commit)
	if err != nil {
		return "", nil, err
	}
	anyHas := func(fates ...fate) bool {
		return slices.ContainsFunc(files, func(file takenFile) bool { return file.has(fates...) })
	}
	// Lines that were replaced may be an edit of the taken ones, or the taker's own after
	// throwing those away. Only what else stands can tell, and in doubt they conflict.
	stands := earlier.Marked || anyHas(held, adapted) && !anyHas(discarded)
	entries := map[string]snapshot.Entry{}
	for _, file := range files {
		trusted := (stands || file.has(held, adapted)) && !file.has(discarded)
		counts := func(one fate) bool { return one == held || one != discarded && trusted }
		if trusted && file.has(adapted, replaced) {
			builtOn = append(builtOn, file.Path)
		}
		if entries[file.Path], err = file.with(r.Store, counts); err != nil {
			return "", nil, err
		}
	}
	commit, err = r.Store.Amend(ctx, earlier.Base, earlier.Base, entries)
	return commit, builtOn, err
}

// onlyNew returns a commit with the changes from base to theirs, but for those that the
// work tree has already. No take brings these, so no later one may withdraw them.
func (r Request) onlyNew(ctx context.Context, base, theirs string) (string, error) {
	files, err := r.followUp(ctx, Earlier{Base: base, Commit: theirs}, r.Ours.Commit)
	if err != nil {
		return "", err
	}
	entries := map[string]snapshot.Entry{}
	// A new file is still new if the work tree has its like under another name.
	isThere := func(file takenFile) bool { return file.has(held) && (!file.renamed || file.Before.ID != "") }
	for _, file := range model.Filter(files, isThere) {
		if entries[file.Path], err = file.with(r.Store, func(one fate) bool { return one != held }); err != nil {
			return "", err
		}
	}
	return r.Store.Amend(ctx, theirs, theirs, entries)
}

// takenBack names those of a merge's changes that undo an earlier take of the file, wholly or in part.
func (r Request) takenBack(ctx context.Context, m merge, changes []snapshot.Change) (wholly, partly []string, err error) {
	if m.taken.Base == m.taken.Commit {
		return nil, nil, nil
	}
	files, err := r.followUp(ctx, m.taken, m.theirs)
	changed := model.Set(snapshot.PathsOf(changes))
	for _, file := range files {
		switch {
		case !changed[file.Path]:
		case !file.has(held, adapted, replaced):
			wholly = append(wholly, file.Path)
		case file.has(discarded, adapted, replaced):
			partly = append(partly, file.Path)
		}
	}
	return wholly, partly, err
}

// with returns the file as it is with only some of its changes.
func (f takenFile) with(store *snapshot.Store, counts func(fate) bool) (snapshot.Entry, error) {
	var hunks []text.Hunk
	for i, hunk := range f.hunks {
		if counts(f.fates[i]) {
			hunks = append(hunks, hunk)
		}
	}
	switch {
	case len(hunks) == len(f.hunks) && counts(f.fates[0]):
		return f.After, nil
	case len(hunks) == 0:
		return f.Before, nil
	}
	id, err := store.WriteBlob([]byte(text.ApplyHunks(f.before, f.after, hunks)))
	return snapshot.Entry{Mode: f.After.Mode, ID: id}, err
}

// followUp finds each file of an earlier take in a snapshot, also under a new name.
func (r Request) followUp(ctx context.Context, earlier Earlier, now string) (files []takenFile, err error) {
	changes, err := r.Store.Changes(ctx, earlier.Base, earlier.Commit)
	if err != nil {
		return nil, err
	}
	since, err := r.Store.Stat(ctx, earlier.Commit, now)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, change := range changes {
		names[change.Path] = change.Path
	}
	for _, file := range since {
		// A rename back to a name that the take had removed is the take thrown away.
		if file.Op == model.OpRename && names[file.Path] == "" {
			names[file.From] = file.Path
		}
	}
	paths := model.Map(changes, func(change snapshot.Change) string { return names[change.Path] })
	ours, err := r.Store.Entries(ctx, now, paths)
	if err != nil {
		return nil, err
	}
	for i, change := range changes {
		file := takenFile{Change: change, ours: ours[paths[i]], renamed: paths[i] != change.Path}
		if err := file.judge(r.Store); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (f *takenFile) judge(store *snapshot.Store) error {
	switch {
	case f.ours == f.After || f.ours.ID == f.After.ID && f.After.ID != f.Before.ID:
		f.fates = []fate{held}
		return nil
	case f.ours.ID == f.Before.ID || f.After.ID == "":
		f.fates = []fate{discarded}
		return nil
	}
	before, wasText, beforeErr := store.Lines(f.Before)
	after, becameText, afterErr := store.Lines(f.After)
	ours, isText, oursErr := store.Lines(f.ours)
	if f.hunks = text.Diff(before, after); !wasText || !becameText || !isText || len(f.hunks) == 0 {
		f.hunks, f.fates = nil, []fate{replaced}
		if f.Before.ID == f.After.ID && f.ours.Mode == f.After.Mode { // the take changed only its mode
			f.fates[0] = held
		} else if f.Before.ID == f.After.ID {
			f.fates[0] = discarded
		}
		return errors.Join(beforeErr, afterErr, oursErr)
	}
	f.before, f.after = before, after
	sinceBefore, sinceAfter := text.Diff(before, ours), text.Diff(after, ours)
	for _, hunk := range f.hunks {
		outcome := replaced
		if !hunksTouch(sinceAfter, hunk.NewStart, hunk.NewEnd) {
			outcome = held
		} else if !hunksTouch(sinceBefore, hunk.OldStart, hunk.OldEnd) {
			outcome = discarded
		}
		for i := hunk.NewStart; i < hunk.NewEnd && outcome == replaced; i++ {
			// A brace or an empty line could be anybody's.
			if strings.ContainsFunc(after[i], unicode.IsLetter) && !hunksTouch(sinceAfter, i, i+1) {
				outcome = adapted
			}
		}
		f.fates = append(f.fates, outcome)
	}
	return nil
}

// hunksTouch reports whether any hunk changes the old lines from start to end, or the gap at start if there are none.
func hunksTouch(hunks []text.Hunk, start, end int) bool {
	if start == end {
		start, end = start-1, end+1
		return slices.ContainsFunc(hunks, func(h text.Hunk) bool { return h.OldStart < end && start < h.OldEnd && h.NewStart < h.NewEnd })
	}
	return slices.ContainsFunc(hunks, func(h text.Hunk) bool { return h.OldStart < end && start < h.OldEnd })
}
