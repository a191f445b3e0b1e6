package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
)

// Request says what to take, and where to.
type Request struct {
	Store   *snapshot.Store
	Place   git.Place
	Branch  string // that of Place, whose settings for merging count
	Journal Journal
	// Ours is a snapshot of Place. The work to take leads from Bases, of which there is usually one, to Theirs.
	Ours   snapshot.Snapshot
	Bases  []string
	Theirs string
	// Wanted, if set, picks the files to take. The others stay as they are, whatever was taken of them before.
	Wanted func(model.ChangedFile) bool
	// Earlier lists the takes of the same work that this one brings up to date.
	Earlier []Earlier
	Label   string // names their side in conflict markers
	Markers bool   // write conflicts, with markers
	DryRun  bool

	beforeEach func(step) // lets a test act between two files
}

// Result is what a take did.
type Result struct {
	model.Taken
	ID      string            // the take's, in the journal
	Changes []snapshot.Change // those that it wrote
	Brought Earlier           // for the next take of the same work
	// BuiltOn lists the files in which the taker's edits of lines that were taken earlier stay.
	BuiltOn []string
	// Withdrawn lists the files in which the author has undone all that was taken earlier. Revised has those with less undone.
	Withdrawn, Revised []string
}

// merge is the outcome of merging the work into our snapshot.
type merge struct {
	snapshot.Merged
	merger *snapshot.Merger
	taken  Earlier // what the work tree still holds of earlier takes
	theirs string  // the work that was wanted
	labels *strings.Replacer
	marked map[string]bool // the files that may hold conflict markers
}

func (m merge) paths() []string {
	return model.NonNil(model.Map(m.Conflicts, func(conflict snapshot.Conflict) string { return conflict.Path }))
}

// Take merges, and writes the result unless there is a conflict.
func Take(ctx context.Context, r Request) (Result, error) {
	var result Result
	m, err := r.merge(ctx, &result)
	if err != nil {
		return Result{}, err
	}
	if reason := m.Unjudged(); reason != "" {
		return Result{}, fmt.Errorf("%s; name the other paths, or merge the branch with git", reason)
	} else if !m.Clean && len(m.Conflicts) == 0 {
		return Result{}, errors.New("git cannot tell where a renamed folder went; merge the branch with git")
	}
	result.Files, result.Conflicts = []model.ChangedFile{}, m.paths()
	if result.Sides, err = r.showSides(ctx, m); err != nil || !m.Clean && !r.Markers {
		return result, err
	}

	changes, err := r.Store.Changes(ctx, r.Ours.Commit, m.Commit)
	if err != nil {
		return Result{}, err
	}
	if err := r.checkWritable(ctx, m, changes); err != nil {
		return Result{}, err
	}
	files, err := r.Store.Stat(ctx, r.Ours.Commit, m.Commit)
	if err != nil {
		return Result{}, err
	}
	if result.Withdrawn, result.Revised, err = r.takenBack(ctx, m, changes); err != nil {
		return Result{}, err
	}
	if result.ID, result.Changes, err = r.write(ctx, m, changes); err != nil {
		return Result{}, err
	}
	written := model.Set(snapshot.PathsOf(result.Changes))
	result.Files = slices.DeleteFunc(files, func(file model.ChangedFile) bool { return !written[file.Path] && !written[file.From] })
	result.Applied, result.Brought.Marked = result.ID != "", !m.Clean
	return result, nil
}

// merge also notes in the result what it went by.
func (r Request) merge(ctx context.Context, result *Result) (merge, error) {
	settings, err := snapshot.ReadSettings(ctx, r.Place)
	if err != nil {
		return merge{}, err
	}
	changes, err := r.Store.Changes(ctx, r.Ours.Commit, r.Theirs)
	if err != nil {
		return merge{}, err
	}
	merger, err := r.Store.Merger(ctx, settings, r.Branch, r.Ours.Commit, changes)
	if err != nil {
		return merge{}, err
	}
	common, err := merger.Combine(ctx, r.Bases)
	if err != nil {
		return merge{}, err
	}
	base, theirs := common, r.Theirs
	for _, earlier := range r.Earlier {
		var builtOn []string
		if base, builtOn, err = r.advance(ctx, merger, base, earlier); err != nil {
			return merge{}, err
		}
		result.BuiltOn = model.Union(result.BuiltOn, builtOn...)
	}
	if r.Wanted != nil {
		pick := func(file model.ChangedFile) snapshot.Selection { return snapshot.Selection{Whole: r.Wanted(file)} }
		if theirs, err = r.Store.Select(ctx, base, theirs, pick); err != nil {
			return merge{}, err
		}
	}
	result.Brought.Base = common
	if result.Brought.Commit, err = r.onlyNew(ctx, base, theirs); err != nil {
		return merge{}, err
	}

	bases := r.Bases // git combines several by rules of its own, so it gets them where it can
	if base != common || theirs != r.Theirs {
		bases = []string{base}
	}
	merged, sides, err := merger.MergeFrom(ctx, bases, r.Ours.Commit, theirs)
	m := merge{Merged: merged, merger: merger, taken: Earlier{Base: common, Commit: base}, theirs: theirs, marked: map[string]bool{}}
	m.labels = strings.NewReplacer(sides.Ours, "yours", sides.Theirs, r.Label)
	for _, conflict := range merged.Conflicts {
		m.marked[conflict.Path] = conflict.Ours.IsFile() && conflict.Theirs.IsFile()
	}
	return m, err
}

// checkWritable refuses the files that only git itself can put in a work tree.
func (r Request) checkWritable(ctx context.Context, m merge, changes []snapshot.Change) error {
	const remedy = "name the other paths, or merge the branch with git"
	if err := snapshot.CheckPaths(changes); err != nil {
		return err
	}
	for _, change := range changes {
		if change.Before.Mode == snapshot.ModeSubmodule || change.After.Mode == snapshot.ModeSubmodule {
			return fmt.Errorf("%s is a submodule; %s", change.Path, remedy)
		} else if snapshot.Under(strings.ToLower(change.Path), stage) {
			return fmt.Errorf("%s lies in the folder that a take uses for itself; %s", change.Path, remedy)
		}
	}
	path, err := m.merger.Filtered(ctx, snapshot.PathsOf(changes), "", r.Ours.Commit, m.Commit)
	if path != "" {
		return fmt.Errorf("%s goes through a git filter or encoding, as with LFS; %s", path, remedy)
	}
	return err
}
