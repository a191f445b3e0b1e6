package checkouts

import (
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// announceCommits reports the commits that `git commit` has made here since the last report.
func (t *Tracker) announceCommits(report *Report) {
	for _, commit := range t.newCommits {
		event := model.CommitEvent{Branch: t.checkout.Branch, Commit: model.ShortCommit(commit), Files: len(t.commits[commit])}
		paths := model.Map(t.commits[commit], func(change git.FileChange) string { return change.Path })
		event.Session = t.lastAuthor(paths)
		report.Events = append(report.Events, event)
	}
	t.newCommits = nil
}

// announceLanding reports the files that were in flight before the target moved, and that it now has.
func (t *Tracker) announceLanding(report *Report) {
	var paths []string
	for path, landed := range t.landedBefore {
		if f := t.files[path]; f != nil && f.change != nil && f.landed > landed {
			paths = append(paths, path)
		}
	}
	t.landedBefore = nil
	// To commit on the target itself is not to land anything.
	if target := t.divergence.target; len(paths) > 0 && (target.Name != t.checkout.Branch) {
		event := model.LandedEvent{Session: t.lastAuthor(paths), Branch: t.checkout.Branch, Target: target.Name, Files: len(paths)}
		report.Events = append(report.Events, event)
	}
}

// landedCounts returns, by path, how many of each changed file's links have landed.
func (t *Tracker) landedCounts() map[string]int {
	counts := map[string]int{}
	for path, f := range t.files {
		if f.change != nil {
			counts[path] = f.landed
		}
	}
	return counts
}

// lastAuthor returns the session that last edited one of some files, or else the checkout.
func (t *Tracker) lastAuthor(paths []string) string {
	author, latest := model.CheckoutPrefix+t.checkout.ID, time.Time{}
	for _, path := range paths {
		if f := t.files[path]; f != nil && f.change != nil {
			for ref, touched := range f.change.Touched {
				if touched.After(latest) {
					author, latest = ref, touched
				}
			}
		}
	}
	return author
}
