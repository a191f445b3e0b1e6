package checkouts

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// divergence is how a checkout stands to its target.
type divergence struct {
	finder git.TargetCache
	target git.Target
	head   string
	// downloads is the repository's DownloadStamp: a partial clone sees more after each download.
	downloads string
	// problem says why the work is not tested against the target.
	problem string

	// These are zero while there is no target, or no commit in common with it.
	upstream  *upstream
	history   []string
	unlanded  []string                  // HEAD's commits that the target lacks
	committed map[string]git.FileChange // by path: what HEAD has changed since the base
	// incomplete says that a partial clone lacks what would show all of HEAD's changes since the base.
	incomplete bool
	base       string
}

// followTarget reads how HEAD and the target have diverged, if either has moved.
func (t *Tracker) followTarget(ctx context.Context) error {
	d := &t.divergence
	target, err := d.finder.Get(ctx, t.place, &t.repository.tips)
	next := divergence{finder: d.finder, target: target, head: t.checkout.Head}
	if errors.Is(err, git.ErrNoSuchBranch) {
		next.problem = err.Error()
	} else if err != nil && !errors.Is(err, git.ErrNoTarget) {
		return err
	}
	if next.downloads, err = t.place.DownloadStamp(ctx); err != nil {
		return err
	}
	unmoved := next.target == d.target && next.head == d.head && next.downloads == d.downloads
	if unmoved && (target.Commit != "" || next.problem == d.problem) {
		return nil
	}
	if target.Commit != "" && next.head != "" {
		if err := t.diverge(ctx, &next); err != nil {
			return err
		}
	}
	if d.upstream != nil && next.upstream != nil && d.base != next.base && d.target.Branch == target.Branch {
		if err := t.noteBrokenUsesBefore(ctx, next.upstream); err != nil {
			return err
		}
	}
	t.repository.arrivals.Add(1)
	if d.target.Commit != "" && d.target.Commit != target.Commit && t.landedBefore == nil {
		t.landedBefore = t.landedCounts()
	}
	*d = next
	t.retest = true
	for path := range d.committed {
		if t.files[path] == nil && t.follow(path, maxFiles*4/5) { // it was committed elsewhere, or long ago
			t.stale[path] = true
		}
	}
	t.fail(t.look(ctx, nil))
	for path, f := range t.files {
		f.work = nil
		if f.change == nil || t.stale[path] {
			continue
		}
		if t.landedLinks(ctx, path, f, t.linksOf(path, f)) != f.landed || t.failure != nil {
			t.stale[path] = true
		}
	}
	return t.failure
}

// diverge fills in a divergence from its HEAD and its target.
func (t *Tracker) diverge(ctx context.Context, d *divergence) (err error) {
	tip := d.target.Commit
	d.history, err = t.shared.history("", tip, func() ([]string, error) {
		commits, err := t.place.Latest(ctx, targetHistory, tip)
		return model.Map(commits, model.ShortCommit), err
	})
	if err != nil {
		return err
	}
	base, err := t.baseOf(ctx, d)
	if err != nil {
		return err
	}
	if base == "" {
		d.problem = "it has no commit in common with " + d.target.Name + "; in a shallow clone, `git fetch --unshallow` gets one"
		return nil
	}
	d.base = base
	if d.upstream, err = t.upstream(ctx, upstreamKey{base, tip, d.downloads}); err != nil || base == d.head {
		return err
	}
	if last := t.divergence; last.head == d.head && last.upstream != nil && last.base == base && !last.incomplete {
		d.unlanded, d.committed = last.unlanded, last.committed
		return nil
	}
	if d.unlanded, err = t.place.Latest(ctx, git.HistoryDepth, d.head, tip); err != nil {
		return err
	}
	files, err := t.place.Between(ctx, base, d.head)
	switch {
	case errors.Is(err, git.ErrMissingTrees): // with no list of its files, the work would pass for landed
		d.upstream, d.unlanded, d.incomplete = nil, nil, true
		return nil
	case errors.Is(err, git.ErrMissingBlobs):
		d.incomplete = true
	case err != nil:
		return err
	}
	d.committed = model.KeyBy(files, func(file git.FileChange) string { return file.Path })
	return nil
}

// baseOf returns the commit at which HEAD left its target. Each landing moves the
// target for every checkout, so git is spared where the answer follows from the last.
func (t *Tracker) baseOf(ctx context.Context, next *divergence) (string, error) {
	last, tip := &t.divergence, next.target.Commit
	if slices.Contains(t.checkout.History, model.ShortCommit(tip)) {
		return tip, nil
	}
	if last.upstream != nil && last.head == next.head && slices.Contains(next.history, model.ShortCommit(last.upstream.tip)) {
		gained, err := t.shared.history(last.upstream.tip, tip, func() ([]string, error) {
			return t.place.Latest(ctx, git.HistoryDepth, tip, last.upstream.tip)
		})
		if err != nil {
			return "", err
		}
		complete := len(gained) > 0 && max(len(gained), len(last.unlanded)) < git.HistoryDepth
		if complete && !model.Intersects(gained, last.unlanded) {
			return last.upstream.base, nil
		}
	}
	return t.place.MergeBase(ctx, next.head, tip)
}

// sinceBase returns what the checkout has done to a file since it left the target, committed or not.
func (t *Tracker) sinceBase(path string, f *file) git.FileChange {
	change := git.FileChange{Path: path, Before: f.head, After: f.now.blob}
	inHead := path
	if from := t.renames[path]; from != "" {
		inHead, change.From, change.Before = from, from, t.files[from].head
	}
	if committed, changed := t.divergence.committed[inHead]; changed {
		change.Before, change.From = committed.Before, cmp.Or(committed.From, change.From)
	}
	switch {
	case change.Before == "" || change.From == path:
		change.From = ""
	case change.After == "" && change.From != "": // renamed, and then deleted
		change.Path, change.From = change.From, ""
	}
	return change
}

// landedLinks counts the leading links of a file whose work the target has: by
// ancestry or, after a squash or a rebase, by an equal blob or equal hunks.
func (t *Tracker) landedLinks(ctx context.Context, path string, f *file, links []link) int {
	d := &t.divergence
	if d.upstream == nil {
		return 0
	}
	since := t.sinceBase(path, f)
	for i, l := range slices.Backward(links) {
		isAncestor := l.commit != "" && !slices.Contains(d.unlanded, l.commit)
		_, differs := d.committed[path]
		if isAncestor || l.commit != "" && !differs && t.renames[path] == "" || t.upstreamHas(ctx, since, l.After, f) {
			return i + 1
		}
	}
	return 0
}

// upstreamHas reports whether the target's new commits have done to a file all that leads to one of its versions.
func (t *Tracker) upstreamHas(ctx context.Context, since git.FileChange, blob string, f *file) bool {
	u := t.divergence.upstream
	net, touched := u.byPath[since.Path]
	if !touched || blob == since.Before && since.From == "" {
		return false
	}
	versions := append(slices.Clip(u.versionsOf(ctx, t, since.Path)), net)
	if slices.ContainsFunc(versions, func(v git.FileChange) bool { return v.After == blob && v.Path == since.Path }) {
		return true
	}
	after := version{blob: blob}
	if blob == f.now.blob {
		after = f.now
	}
	wanted := t.marksBetween(version{blob: since.Before}, after)
	if len(wanted) == 0 {
		return false
	}
	const latest = 16 // a squash is one commit, and the net change stands for the rest
	for _, v := range versions[max(len(versions)-latest, 0):] {
		made := t.marksBetween(version{blob: v.Before}, version{blob: v.After})
		if !slices.ContainsFunc(wanted, func(mark string) bool { return !slices.Contains(made, mark) }) {
			return true
		}
	}
	return false
}

func (t *Tracker) marksBetween(before, after version) []string {
	before, after = t.withText(before), t.withText(after)
	if before.opaque || after.opaque {
		return nil
	}
	older, newer := text.SplitLines(before.text), text.SplitLines(after.text)
	return model.Map(text.Diff(older, newer), func(span text.Hunk) string { return HunkOf(older, newer, span).Mark })
}
