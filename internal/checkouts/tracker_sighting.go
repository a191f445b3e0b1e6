package checkouts

import (
	"cmp"
	"slices"
	"time"

	"agentsync/internal/index"
	"agentsync/internal/model"
)

const sightingsKept = 30

func (t *Tracker) sight(path string, f *file, before, now version) *edit {
	seen := newEdit("", index.TraceBetween(path, before.text, now.text, f.modified))
	switch {
	case now.blob == "":
		seen.Op = model.OpDelete
	case before.blob == "":
		seen.Op = model.OpCreate
	}
	seen.by = t.shellUser(seen.Time)
	f.sightings = append(f.sightings[max(len(f.sightings)-sightingsKept, 0):], seen)
	if t.editNear(path, seen.Time) != "" {
		return nil
	}
	return &seen
}

// committedUnseen returns what a file held before its last commit, if a shell
// call wrote it and may have committed it before any look at the disk.
func (t *Tracker) committedUnseen(path string, f *file) (before version, unseen bool) {
	chain := t.chains[path]
	if len(chain) == 0 || f.dirty() {
		return before, false
	}
	// A commit's time is in whole seconds. A file that is newer came with a switch of branch.
	last := chain[len(chain)-1]
	if !last.original || last.After != f.now.blob || last.time.Before(f.modified.Add(-time.Second)) || t.shellUser(f.modified) == "" {
		return before, false
	}
	return t.withText(version{blob: last.Before}), true
}

// editNear returns the session whose edit tool wrote the file at about that time.
func (t *Tracker) editNear(path string, moment time.Time) string {
	for _, e := range slices.Backward(t.editsOf(path)) {
		if e.Time.Sub(moment) > -20*time.Millisecond && e.Time.Sub(moment) < slack {
			return e.by
		}
	}
	return ""
}

// author names who changed a file at a moment, on the evidence of shell calls.
func (t *Tracker) author(moment time.Time) string {
	return cmp.Or(t.shellUser(moment), model.CheckoutPrefix+t.checkout.ID)
}

// creditChanged looks again for the authors of sightings, since a transcript
// may tell of a shell call only after it has run.
func (t *Tracker) creditChanged(f *file) (changed bool) {
	for i, seen := range f.sightings {
		if user := t.shellUser(seen.Time); user != seen.by {
			f.sightings[i].by, changed = user, true
		}
	}
	return changed
}
