package checkouts

import (
	"time"

	"agentsync/internal/model"
	"agentsync/internal/shell"
)

const (
	callsKept = 2000
	// callsSearched is how far back a call's start is looked for.
	callsSearched = 200
	// longestCall bounds a shell call whose end was never written.
	longestCall = 15 * time.Minute
)

type shellCall struct {
	by, id     string
	start, end time.Time
	open       bool
	// unconfirmed marks a call whose end was assumed, or whose id has begun again.
	unconfirmed bool
	onlyReads   bool
	// waited is when its session was last seen to wait for permission, and waiting that it still does.
	waited  time.Time
	waiting bool
}

// RecordCall notes that a session's shell call began or ended. It reports whether that
// is news of the end of one that may have written: both a hook and the transcript tell of each.
func (l *Ledger) RecordCall(ref string, call model.Command, at time.Time) (ended bool) {
	onlyReads := shell.OnlyReads(call.Line)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.callsChanged = true
	for i := len(l.calls) - 1; i >= max(len(l.calls)-callsSearched, 0) && call.CallID != ""; i-- {
		known := &l.calls[i]
		if known.by != ref || known.id != call.CallID {
			continue
		}
		if at.Before(known.start) {
			known.start = at
		}
		if call.Line != "" {
			known.onlyReads = onlyReads
		}
		if call.Running {
			known.unconfirmed = known.unconfirmed || at.After(known.end)
			return false
		}
		if call.Background && !known.open {
			return !known.onlyReads // a late result does not make all that changed meanwhile the call's doing
		}
		ended = known.open || known.unconfirmed || at.Sub(known.end) > slack
		known.end, known.open, known.unconfirmed, known.waiting = at, false, false, false
		return ended && !known.onlyReads
	}
	l.calls = append(l.calls[max(len(l.calls)-callsKept, 0):], shellCall{
		by: ref, id: call.CallID, start: at, end: at, open: call.Running, onlyReads: onlyReads,
	})
	return !call.Running && !onlyReads
}

// NoteWaits takes in which sessions wait for permission now. Their open calls
// have not begun, so what changes on disk meanwhile is not their doing.
func (l *Ledger) NoteWaits(waits func(ref string) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := max(len(l.calls)-callsSearched, 0); i < len(l.calls); i++ {
		call := &l.calls[i]
		if !call.open {
			continue
		}
		waiting := waits(call.by)
		l.callsChanged = l.callsChanged || waiting != call.waiting
		if call.waiting = waiting; waiting {
			call.waited = time.Now()
		}
	}
}

// EndCalls closes the calls of a session whose turn is over: a refused call
// has a start and no end.
func (l *Ledger) EndCalls(ref string, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.calls {
		if call := &l.calls[i]; call.by == ref && call.open && !call.start.After(at) {
			call.end, call.open, call.unconfirmed = at, false, true
		}
	}
}

// shellUser returns the only session with a shell call open at a moment, or "".
func (l *Ledger) shellUser(moment time.Time) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A file's time comes from a coarser clock, and can precede the call's.
	for _, margin := range []time.Duration{20 * time.Millisecond, slack} {
		var users []string
		for _, call := range l.calls {
			if call.onlyReads || call.waiting || moment.Before(call.waited) {
				continue
			}
			end := call.end
			if call.open {
				end = call.start.Add(longestCall)
			}
			if !moment.Before(call.start.Add(-margin)) && !moment.After(end.Add(20*time.Millisecond)) {
				users = model.Union(users, call.by)
			}
		}
		if len(users) == 1 {
			return users[0]
		} else if len(users) > 1 {
			break
		}
	}
	return ""
}
