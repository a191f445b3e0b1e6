package checkouts

import (
	"context"
	"errors"
	"slices"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

const unpushedKept = 30 * 24 * time.Hour

// link is one step of a file's own history.
type link struct {
	git.FileChange
	commit   string // empty for the uncommitted step
	time     time.Time
	original bool // as of git.Commit
	landed   bool // set only while a file is described
}

// followHead reads the checkout's own commits again if HEAD has moved.
func (t *Tracker) followHead(ctx context.Context) error {
	if !t.place.InGit() {
		return nil
	}
	// The day is part of the stamp because commits age out.
	stamp := t.place.HeadStamp() + time.Now().Format(time.DateOnly)
	if stamp == t.headStamp {
		return nil
	}
	history, err := t.place.History(ctx)
	if err != nil {
		return err
	}
	branch, err := t.place.Branch(ctx)
	if err != nil {
		return err
	}
	var horizon time.Time
	if len(history) == git.HistoryDepth {
		horizon = history[len(history)-1].Time
	}
	if t.commitsLeftOut, err = t.countOwnBefore(ctx, horizon); err != nil {
		return err
	}
	chains, err := t.readChains(ctx, history)
	if err != nil {
		return err
	}
	t.repository.arrivals.Add(1)
	t.attributes.read = time.Time{}
	t.headStamp, t.checkout.Branch = stamp, branch
	t.checkout.Head, t.checkout.History, t.checkout.Horizon = "", nil, horizon
	for _, commit := range history {
		t.checkout.Head, t.checkout.History = history[0].ID, append(t.checkout.History, model.ShortCommit(commit.ID))
	}
	for path := range chains {
		t.follow(path, maxFiles*4/5) // a vast commit must leave room for uncommitted work
	}
	for path, f := range t.files {
		t.watched[path], f.headKnown = true, false
		if !slices.Equal(t.chains[path], chains[path]) {
			t.stale[path] = true
		}
	}
	t.chains = chains
	return nil
}

// countOwnBefore counts the own commits in flight that are older than the history that is read.
func (t *Tracker) countOwnBefore(ctx context.Context, horizon time.Time) (int, error) {
	oldest := time.Now().Add(-unpushedKept)
	if !horizon.After(oldest) {
		return 0, nil
	}
	beyond, err := t.place.BeyondHistory(ctx, oldest)
	if err != nil {
		return 0, err
	}
	own, err := t.ownCommits(ctx, beyond)
	return len(own), err
}

// ownCommits returns those made here that still count as work in flight, oldest first.
func (t *Tracker) ownCommits(ctx context.Context, history []git.Commit) (own []git.Commit, err error) {
	var unpushed []string
	asked := false
	for _, commit := range history {
		age := time.Since(commit.Time)
		if !commit.Own || age > unpushedKept {
			continue
		}
		if age > model.Recent && !asked {
			if unpushed, err = t.place.Unpushed(ctx); err != nil {
				return nil, err
			}
			asked = true
		}
		if age <= model.Recent || slices.Contains(unpushed, commit.ID) {
			own = append(own, commit)
		}
	}
	slices.Reverse(own)
	return own, nil
}

func (t *Tracker) readChains(ctx context.Context, history []git.Commit) (map[string][]link, error) {
	own, err := t.ownCommits(ctx, history)
	if err != nil {
		return nil, err
	}
	var unread, made []string
	for _, commit := range own {
		if _, read := t.commits[commit.ID]; !read {
			unread = append(unread, commit.ID)
			if t.primed && commit.Original && time.Since(commit.Time) < time.Hour { // not one that a switch of branch brings back
				made = append(made, commit.ID)
			}
		}
	}
	read, err := t.place.Changes(ctx, unread)
	if err != nil && !errors.Is(err, git.ErrMissingBlobs) {
		return nil, err
	}
	t.newCommits = append(t.newCommits, made...)
	for _, id := range unread {
		t.shared.noteCommit(id, read[id])
	}
	commits, chains := map[string][]git.FileChange{}, map[string][]link{}
	for _, commit := range own {
		commits[commit.ID] = slices.Concat(t.commits[commit.ID], read[commit.ID])
		for _, change := range commits[commit.ID] {
			if change.From != "" {
				chains[change.Path] = chains[change.From]
				delete(chains, change.From)
			}
			if change.Before != change.After || change.From != "" { // not just a change of mode
				step := link{FileChange: change, commit: commit.ID, time: commit.Time, original: commit.Original}
				chains[change.Path] = append(chains[change.Path], step)
			}
		}
	}
	t.commits = commits
	return chains, nil
}

func (t *Tracker) headObject(path string) git.Object {
	if t.checkout.Head == "" {
		return git.Object{}
	}
	if object := t.object(t.checkout.Head + ":" + path); object.Type == "blob" {
		return object
	}
	return git.Object{}
}

func (t *Tracker) inHead(path string) bool { return t.headObject(path).ID != "" }
