package hooks

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// longestPush is how long after its line began a `git stash` may make its entry.
const longestPush = 10 * time.Minute

// stashBook says who made the entries of one repository's stash. Git does not record that.
type stashBook struct {
	Pushes []stashPush // the latest last
	// Seen has, by id, when each entry was first listed. That orders those which git dates to one second.
	Seen map[string]time.Time
}

// stashPush is a session's `git stash`, which may have made no entry.
type stashPush struct {
	Session, Branch, Title string
	Call                   string        // the same in its hook and its transcript, where those have ids
	Time                   time.Time     // of its first hook or record, which orders the pushes
	Lag                    time.Duration // how long before that it may have begun
	// Ended is when its line had ended, and Listed when the stash was first listed after that. Both are zero until then.
	Ended, Listed time.Time
}

// stashEntry is an entry as a command will find it.
type stashEntry struct {
	git.Stash
	push  stashPush // zero if no session is known to have made it
	rival string    // another session that was pushing at the same time, and may as well have made it
}

// note takes in a listing of the stash, and the pushes that are about to run or have been recorded.
func (b *stashBook) note(listed []git.Stash, now time.Time, pushes ...stashPush) {
	seen := map[string]time.Time{}
	for _, entry := range listed {
		seen[entry.ID] = cmp.Or(b.Seen[entry.ID], now)
	}
	b.Seen = seen
	for _, push := range pushes {
		if !push.Ended.IsZero() {
			push.Listed = now
		}
		i := slices.IndexFunc(b.Pushes, func(known stashPush) bool {
			return known.Session == push.Session && known.Call == push.Call && (push.Call != "" || known.Ended.IsZero())
		})
		switch {
		case push.Time.IsZero() && push.Ended.IsZero(): // it is about to run
			push.Time = now.Add(time.Nanosecond)
			b.Pushes = append(b.Pushes, push)
		case i >= 0 && b.Pushes[i].Ended.IsZero():
			b.Pushes[i].Ended, b.Pushes[i].Listed = push.Ended, push.Listed
		case i < 0 && !push.Time.IsZero():
			b.Pushes = append(b.Pushes, push)
		}
	}
	slices.SortStableFunc(b.Pushes, func(a, b stashPush) int { return a.Time.Compare(b.Time) })
}

// couldMake reports whether an entry was made while a push ran: on its branch, or else just after it began.
func (b *stashBook) couldMake(push stashPush, entry git.Stash) bool {
	const moment = 3 * time.Second
	began, seen := push.Time.Add(-push.Lag), b.Seen[entry.ID]
	lead := entry.Time.Add(time.Second).Sub(began)
	isLater := !push.Ended.IsZero() && (entry.Time.After(push.Ended) || seen.After(push.Listed))
	hasTitle := push.Title == "" || slices.Equal(strings.Fields(push.Title), strings.Fields(entry.Title))
	return lead >= 0 && !began.After(seen) && !isLater && hasTitle && (lead < moment || push.Branch == entry.Branch && lead < longestPush)
}

// assign gives each entry, from the top, the latest push left that could have made it.
// One with its message goes first, and then one on its branch.
func (b *stashBook) assign(listed []git.Stash) (entries []stashEntry) {
	left := slices.Clone(b.Pushes)
	slices.Reverse(left)
	for _, entry := range listed {
		couldMake := func(push stashPush) bool { return b.couldMake(push, entry) }
		onBranch := func(push stashPush) bool { return push.Branch == entry.Branch && couldMake(push) }
		push, found := model.Extract(&left, func(push stashPush) bool { return push.Title != "" && onBranch(push) })
		if !found {
			push, found = model.Extract(&left, onBranch)
		}
		if !found {
			push, _ = model.Extract(&left, couldMake)
		}
		entries = append(entries, stashEntry{Stash: entry, push: push})
	}
	for i, entry := range entries {
		entries[i].rival = b.rivalOf(entry, entries)
	}
	return entries
}

// rivalOf returns the session of a push that overlapped an entry's own, if the two could trade their entries.
func (b *stashBook) rivalOf(entry stashEntry, all []stashEntry) string {
	own := entry.push
	precedes := func(first, second stashPush) bool { return !first.Ended.IsZero() && first.Ended.Before(second.Time) }
	for _, other := range b.Pushes {
		isApart := other.Session == own.Session || other.Branch != own.Branch || precedes(other, own) || precedes(own, other)
		if own.Session == "" || isApart || !b.couldMake(other, entry.Stash) {
			continue
		}
		made := slices.IndexFunc(all, func(e stashEntry) bool { return e.push == other })
		if made >= 0 && b.couldMake(own, all[made].Stash) {
			return other.Session
		}
	}
	return ""
}
