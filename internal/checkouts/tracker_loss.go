package checkouts

import (
	"slices"
	"strings"
	"time"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

const (
	// justWritten is how long a session's lines count as fresh. Changing them
	// later is ordinary work, even if the session is still open.
	justWritten   = 2 * time.Hour
	lostLinesKept = 10
)

// losses finds lines that a session added to base, and that someone else has
// taken out of the file again.
func (c *credit) losses(base, now string) []model.Loss {
	if len(c.edits) == 0 {
		return nil
	}
	base, now = index.Squeeze(base), index.Squeeze(now)
	var losses []model.Loss
	for _, written := range c.edits {
		for i, line := range written.added {
			var undoing *edit
			if strings.Contains(now, line) {
				undoing = c.undoingOfCopy(written, line)
			} else if !strings.Contains(base, line) {
				undoing = c.undoing(written, line)
			}
			if undoing == nil || undoing.by == written.by || undoing.Time.Sub(written.Time) > justWritten ||
				buildsOn(*undoing, written, i) {
				continue
			}
			if written.taken || undoing.taken { // their author does not work here
				continue
			}
			at := slices.IndexFunc(losses, func(loss model.Loss) bool { return loss.Of == written.by && loss.By == undoing.by })
			if at < 0 {
				at, losses = len(losses), append(losses, model.Loss{Of: written.by, By: undoing.by})
			}
			loss := &losses[at]
			loss.Written, loss.Undone, loss.Mark = written.Time.UTC(), undoing.Time.UTC(), text.Hash(loss.Mark, line)
			loss.Symbols = model.Union(loss.Symbols, written.Symbols...)
			if len(loss.Text) < lostLinesKept {
				loss.Text = append(loss.Text, written.Added[i])
				loss.Lines = model.Union(loss.Lines, written.Lines[:min(len(written.Lines), lostLinesKept)]...)
			}
		}
	}
	return losses
}

// undoing returns the first edit after written that took a line out.
func (c *credit) undoing(written edit, line string) *edit {
	removes := func(e edit) bool {
		return !e.Time.Before(written.Time) && e.id != written.id && (e.Whole && !slices.Contains(e.added, line) ||
			slices.ContainsFunc(e.removed, func(removed string) bool { return strings.Contains(removed, line) }))
	}
	if i := slices.IndexFunc(c.edits, removes); i >= 0 {
		return &c.edits[i]
	}
	// A sighting's time is the file's, which is earlier than the transcript's.
	written.Time = written.Time.Add(-slack)
	if i := slices.IndexFunc(c.sightings, removes); i >= 0 {
		return &c.sightings[i]
	}
	// A tool that writes from a stale copy may not know what it replaced.
	if last := c.edits[len(c.edits)-1]; last.by != written.by && last.Time.After(written.Time.Add(slack)) && len(c.sightings) > 0 {
		if seen := c.sightings[len(c.sightings)-1]; last.Time.Sub(seen.Time).Abs() < slack {
			return &last
		}
	}
	return nil
}

// undoingOfCopy is undoing for a line whose text the file still has: in
// another place, or in a comment. Only the edits can tell that this copy went.
func (c *credit) undoingOfCopy(written edit, line string) *edit {
	remover := c.removers[line]
	if remover == nil || !remover.Time.After(written.Time) || !samePlace(written, *remover) || slices.Contains(written.removed, line) {
		return nil
	}
	reverts := model.Intersects(remover.added, written.removed)
	if !reverts && slices.ContainsFunc(remover.added, func(added string) bool { return strings.Contains(added, line) }) {
		return nil // it was extended or moved
	}
	for _, e := range c.ranked {
		onlyRestored := e.Time.Before(written.Time) && slices.Contains(e.removed, line)
		isBack := e.Time.After(remover.Time) && slices.Contains(e.added, line) && samePlace(written, *e)
		if onlyRestored || isBack {
			return nil
		}
	}
	return remover
}

func samePlace(a, b edit) bool {
	if len(a.Symbols) > 0 {
		return model.Intersects(a.Symbols, b.Symbols)
	}
	return slices.ContainsFunc(a.Lines, func(x model.Range) bool { return slices.ContainsFunc(b.Lines, x.Touches) })
}

// buildsOn reports whether later kept every word that one line of earlier
// had brought in, as when it adds an argument or a formatter changes quotes.
func buildsOn(later, earlier edit, line int) bool {
	had, kept := text.Words(earlier.Removed...), text.Words(later.Added...)
	brought := 0
	for word := range text.Words(earlier.Added[line]) {
		if !had[word] {
			if brought++; !kept[word] {
				return false
			}
		}
	}
	return brought > 0 && !later.Whole
}
