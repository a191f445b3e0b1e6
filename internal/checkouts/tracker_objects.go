package checkouts

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Objects answers the conflict rules' questions from a project's repositories
// on this machine. It implements conflicts.Objects, and is safe for concurrent
// use. The zero value has no repository.
type Objects struct {
	shared       *Shared
	repositories []*repository
	arrivals     uint64
	missing      sync.Map // ids that no repository has
	missed       atomic.Bool
	broken       sync.Map // of error, by the *repository in which git has failed; it is not asked again
	failure      atomic.Pointer[error]
}

// For returns Objects that ask some checkouts: o itself, unless an object that
// it lacked may have come since, or git has failed it. It reads nothing, and o may be nil.
func (o *Objects) For(trackers []*Tracker) *Objects {
	next := &Objects{}
	for _, t := range trackers {
		if t.place.InGit() && !slices.Contains(next.repositories, t.repository) {
			next.shared = t.shared
			next.repositories = append(next.repositories, t.repository)
			next.arrivals += t.repository.arrivals.Load()
		}
	}
	if o == nil || o.Err() != nil || !slices.Equal(o.repositories, next.repositories) {
		return next
	}
	if o.arrivals != next.arrivals && o.missed.Load() {
		return next
	}
	return o
}

// Err returns a failure of git that has left a question unanswered, or nil.
func (o *Objects) Err() error {
	if failure := o.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (o *Objects) readIn(r *repository, id string) (git.Object, error) {
	if err, failed := o.broken.Load(r); failed {
		return git.Object{}, err.(error)
	}
	object, err := r.objects.Read(id)
	if err != nil {
		o.broken.Store(r, err)
	}
	return object, err
}

func (o *Objects) noteMissing(id string) {
	o.missing.Store(id, true)
	o.missed.Store(true)
}

// read takes only ids, since another host chose them.
func (o *Objects) read(id, kind string) (git.Object, *repository) {
	if _, isMissing := o.missing.Load(id); isMissing || !git.IsID(id) {
		return git.Object{}, nil
	}
	var failure error
	for _, r := range o.repositories {
		object, err := o.readIn(r, id)
		if object.Type == kind {
			return object, r
		}
		failure = cmp.Or(failure, err)
	}
	if failure != nil {
		o.failure.Store(&failure)
	} else {
		o.noteMissing(id)
	}
	return git.Object{}, nil
}

// Text returns a blob, if it is here and is text. The receiver may be nil.
func (o *Objects) Text(id string) (string, bool) {
	if o == nil {
		return "", false
	}
	blob, _ := o.read(id, "blob")
	return string(blob.Content), blob.Content != nil && !text.IsBinary(blob.Content)
}

// Drift implements conflicts.Objects.
func (o *Objects) Drift(from, to string) (hunks []model.Hunk, known bool) {
	if o.shared == nil {
		return nil, from == to
	}
	if hunks, known = o.shared.drifts.Get([2]string{from, to}); known {
		return hunks, true
	}
	older, _ := o.read(from, "blob")
	newer, _ := o.read(to, "blob")
	if from != "" && older.Content == nil || to != "" && newer.Content == nil {
		return nil, false
	}
	before, after := text.SplitLines(string(older.Content)), text.SplitLines(string(newer.Content))
	hunks = model.Map(text.Diff(before, after), func(span text.Hunk) model.Hunk { return HunkOf(before, after, span) })
	o.shared.drifts.Add([2]string{from, to}, hunks)
	return hunks, true
}

// Landed implements conflicts.Objects.
func (o *Objects) Landed(commits []string, path string) (blobs, marks map[string]bool) {
	for _, byPath := range o.changesOf(commits) {
		change, touched := byPath[path]
		if !touched {
			continue
		}
		if blobs == nil {
			blobs, marks = map[string]bool{}, map[string]bool{}
		}
		blobs[change.After] = true
		hunks, _ := o.Drift(change.Before, change.After)
		for _, hunk := range hunks {
			marks[hunk.Mark] = true
		}
	}
	return blobs, marks
}

// changesOf returns what each of the commits that are here did. One git process reads all that are new.
func (o *Objects) changesOf(commits []string) (all []map[string]git.FileChange) {
	if o.shared == nil {
		return nil
	}
	unread := map[*repository][]string{}
	for _, commit := range commits {
		if byPath, known := o.shared.commits.Get(commit); known {
			all = append(all, byPath)
		} else if object, r := o.read(commit, "commit"); r != nil {
			unread[r] = append(unread[r], object.ID)
		}
	}
	for r, ids := range unread {
		switch changes, err := r.place.Changes(o.shared.lifetime, ids); {
		case err == nil || errors.Is(err, git.ErrMissingBlobs): // renames do not count here
			for _, id := range ids {
				all = append(all, o.shared.noteCommit(id, changes[id]))
			}
		case errors.Is(err, git.ErrMissingTrees):
			for _, id := range ids {
				o.noteMissing(model.ShortCommit(id))
			}
		default:
			o.broken.Store(r, err)
			o.failure.Store(&err)
		}
	}
	return all
}
