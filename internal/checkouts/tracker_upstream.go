package checkouts

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"sync"

	"agentsync/conflicts/symbols"
	"agentsync/internal/git"
	"agentsync/internal/model"
)

// Limits on what is read of a target that has moved far.
const (
	targetHistory    = 64   // commits that are published
	maxUpstreamNames = 1000 // files whose names are compared with a checkout's
	maxMissing       = 8    // of those, files that a partial clone lacks: with git 2.39 each costs a process
)

// upstreamKey names an upstream. Downloads is a DownloadStamp, so that what a
// partial clone could not see is not kept for other clones, or past a download.
type upstreamKey struct{ base, tip, downloads string }

// upstream is what a target has gained since a base. It fills itself through
// whichever tracker asks first, and keeps no failure.
type upstream struct {
	upstreamKey

	mu   sync.Mutex
	read bool
	// incomplete says that a partial clone could not list the files, or not tell all renames from deletions.
	incomplete bool
	files      []git.FileChange
	byPath     map[string]git.FileChange   // also under the name before a rename
	versions   map[string][]git.FileChange // by path: each commit's change
	// byKey finds the files that declare or use a name. Those under "" rename a type.
	byKey map[string][]git.FileChange
	// namesMissing says that a partial clone lacks files that byKey would cover.
	namesMissing bool
	// missing holds the files that a partial clone was found to lack. Asking again may cost a process.
	missing sync.Map // by git.FileChange
}

// upstream returns what a target's tip has gained since a base.
func (t *Tracker) upstream(ctx context.Context, key upstreamKey) (_ *upstream, err error) {
	u, known := t.shared.upstreams.Get(key)
	if !known {
		u = &upstream{upstreamKey: key}
		t.shared.upstreams.Add(key, u)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.read {
		return u, nil
	}
	u.files, err = t.place.Between(ctx, u.base, u.tip)
	u.incomplete = errors.Is(err, git.ErrMissingTrees) || errors.Is(err, git.ErrMissingBlobs)
	if err != nil && !u.incomplete {
		return nil, err
	}
	u.byPath = model.KeyBy(u.files, func(file git.FileChange) string { return cmp.Or(file.From, file.Path) })
	for _, file := range u.files {
		u.byPath[file.Path] = file
	}
	u.read = true
	return u, nil
}

// versionsOf returns what each of the target's new commits did to a file.
func (u *upstream) versionsOf(ctx context.Context, t *Tracker, path string) []git.FileChange {
	if u.base == u.tip || t.failure != nil {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.versions == nil {
		versions, err := t.place.VersionsBetween(ctx, u.base, u.tip)
		// Without the commits' trees, the net change has to stand for them.
		if !errors.Is(err, git.ErrMissingTrees) && t.fail(err) {
			return nil
		}
		u.versions = versions
	}
	return u.versions[path]
}

// bearing is the part of an upstream that some work could collide with.
type bearing struct {
	changes []model.Change
	// incomplete says that a partial clone lacks some of it, and missing has the paths of those changes.
	incomplete bool
	missing    map[string]bool
}

// bearingOn returns the target's changes that some work could collide with.
func (u *upstream) bearingOn(t *Tracker, work []model.Change) bearing {
	files, union := map[git.FileChange]bool{}, map[string]bool{}
	var keys []string
	for _, change := range work {
		for _, path := range []string{change.Path, change.From} {
			if file, touched := u.byPath[path]; touched {
				files[file], union[file.Path] = true, change.Union
			}
		}
		keys = append(keys, keysIn(change)...)
	}
	naming, namesMissing := u.naming(t, keys)
	for _, file := range naming {
		files[file] = true
	}
	found := bearing{incomplete: namesMissing, missing: map[string]bool{}}
	for file := range files {
		change, isHere := u.describe(t, file)
		change.Union = union[file.Path]
		found.changes = append(found.changes, change)
		if !isHere {
			found.incomplete, found.missing[file.Path] = true, true
		}
	}
	return found
}

// naming returns the files that declare or use one of some keys, with those
// that could show such a name to have only moved or followed a type.
func (u *upstream) naming(t *Tracker, keys []string) (found []git.FileChange, incomplete bool) {
	if len(keys) == 0 {
		return nil, false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	sources := model.Filter(u.files, func(file git.FileChange) bool { return symbols.Supported(file.Path) })
	sources = sources[:min(len(sources), maxUpstreamNames)]
	if u.byKey == nil {
		byKey, missing := map[string][]git.FileChange{}, 0
		for i := 0; i < len(sources) && missing < maxMissing; i++ {
			change, isHere := u.describe(t, sources[i])
			if t.failure != nil {
				return nil, false
			} else if !isHere {
				missing++
			}
			for _, key := range keysIn(change) {
				byKey[key] = append(byKey[key], sources[i])
			}
		}
		u.byKey, u.namesMissing = byKey, missing > 0
	}
	folders := map[string]bool{}
	for _, key := range keys {
		for _, file := range u.byKey[key] {
			folders[path.Dir(file.Path)] = true
		}
	}
	if len(folders) == 0 {
		return nil, u.namesMissing
	}
	found = model.Filter(sources, func(file git.FileChange) bool { return folders[path.Dir(file.Path)] })
	return append(found, u.byKey[""]...), u.namesMissing
}

// keysIn lists, once each, the keys of the names that a change breaks, adds or
// newly uses, and "" if it renames a type.
func keysIn(change model.Change) (keys []string) {
	for _, part := range change.Parts() {
		keys = append(keys, part.Uses...)
		for _, declaration := range slices.Concat(part.Breaks, part.Adds) {
			keys = append(keys, declaration.Keys...)
			if len(declaration.Renamed) > 0 {
				keys = append(keys, "")
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// describe gives the target's change to a file the form of a change record.
// If a partial clone lacks the file, it gives a change to the whole of it, and false.
func (u *upstream) describe(t *Tracker, file git.FileChange) (_ model.Change, isHere bool) {
	_, isMissing := u.missing.Load(file)
	mayBeRename := u.incomplete && file.After == ""
	if !isMissing && !mayBeRename {
		if change, known := t.shared.changes.Get(file); known {
			return change, true
		}
		if t.has(file.Before) && t.has(file.After) {
			change := t.describerOf(file.Path, version{blob: file.After}, newCredit(nil, nil, model.BranchPrefix)).
				wholeChange(file)
			if t.failure == nil {
				t.shared.changes.Add(file, change)
			}
			return change, true
		}
	}
	if t.failure == nil {
		u.missing.Store(file, true)
	}
	return unseenChange(file, newCredit(nil, nil, model.BranchPrefix)), false
}
