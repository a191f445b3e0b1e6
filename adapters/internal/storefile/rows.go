package storefile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

const (
	// pageCost bounds the work of one read, in bytes of new entries.
	pageCost = 4 << 20
	// A row can change with no trace in its thread's stamp, so the threads
	// that were used last are looked into on every read.
	activeThreads = 8
	activeWindow  = time.Hour
	// detailedThreads is how many threads keep enough marks for a short rewind.
	detailedThreads = 64
	maxRowProblems  = 50
)

// Rows is one read of one source.
type Rows struct {
	state
	active  map[string]bool
	effects []func(adapters.Sink)
	cost    int
	more    bool
}

// state is the content of a cursor.
type state struct {
	Accounts map[string]*account `json:"threads"`
	Reported []uint32            `json:"reported,omitempty"`
	Barren   bool                `json:"barren,omitempty"`
	Position int64               `json:"position,omitempty"`
}

// OpenRows resumes from a cursor. One that makes no sense starts the source over.
func OpenRows(cursor []byte) *Rows {
	l := &Rows{active: map[string]bool{}}
	if len(cursor) > 0 && (json.Unmarshal(cursor, &l.state) != nil || !l.resumable()) {
		l.state = state{}
		l.effects = append(l.effects, adapters.Sink.Reset)
	}
	if l.Accounts == nil {
		l.Accounts = map[string]*account{}
	}
	latest := l.latestFirst()
	for _, key := range latest[:min(len(latest), activeThreads)] {
		l.active[key] = l.Accounts[latest[0]].Updated-l.Accounts[key].Updated < activeWindow.Milliseconds()
	}
	return l
}

// resumable is false for a barren source, whose problem only a reset withdraws.
func (s *state) resumable() bool {
	return s.Accounts != nil && !s.Barren && !slices.Contains(slices.Collect(maps.Values(s.Accounts)), nil)
}

func (s *state) latestFirst() []string {
	return slices.SortedFunc(maps.Keys(s.Accounts), func(a, b string) int {
		if order := cmp.Compare(s.Accounts[b].Updated, s.Accounts[a].Updated); order != 0 {
			return order
		}
		return cmp.Compare(a, b)
	})
}

// Due reports whether this read should Update the thread known by key. The
// stamp is any cheap text that changes when the thread does. Once the read has
// taken its fill, the remaining threads are left for the next.
func (l *Rows) Due(key, stamp string) bool {
	a := l.Accounts[key]
	if a != nil && a.Stamp == checksum(0, stamp) && !a.Behind && !l.active[key] {
		return false
	}
	if l.cost >= pageCost {
		l.more = true
		return false
	}
	return true
}

// Touch makes a thread due although its stamp is the same.
func (l *Rows) Touch(key string) {
	if a := l.Accounts[key]; a != nil {
		a.Behind = true
	}
}

// ID returns the id under which the thread known by key was last read or adopted.
func (l *Rows) ID(key string) model.ThreadID {
	if a := l.Accounts[key]; a != nil {
		return a.id()
	}
	return model.ThreadID{Session: key}
}

// Adopt makes the thread known by key a subagent of session, unless it already
// is one. It is for stores in which only the parent records the link.
func (l *Rows) Adopt(key, session string) {
	if key == "" || key == session || l.ID(key).Subagent != "" {
		return
	}
	if a := l.Accounts[key]; a != nil {
		l.withdraw(a)
	}
	l.Accounts[key], l.more = &account{Session: session, Subagent: key, Behind: true}, true
}

// Advance stores a position of the adapter's own, and returns the one before.
func (l *Rows) Advance(position int64) int64 {
	position, l.Position = l.Position, position
	return position
}

// Retain removes the threads that the store no longer holds, and makes their forks due.
func (l *Rows) Retain(holds func(key string) bool) {
	for key, a := range l.Accounts {
		if !holds(key) {
			l.withdraw(a)
			delete(l.Accounts, key)
		} else if a.Parent != "" && !holds(a.Parent) {
			a.Behind = true
		}
	}
}

func (l *Rows) withdraw(a *account) {
	if id := a.id(); a.count() > 0 {
		l.effects = append(l.effects, func(sink adapters.Sink) { sink.Remove(id) })
	}
}

// Problem reports an unreadable item, once however often it is met.
func (l *Rows) Problem(format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	sum := checksum(0, reason)
	if slices.Contains(l.Reported, sum) || len(l.Reported) > maxRowProblems {
		return
	}
	if l.Reported = append(l.Reported, sum); len(l.Reported) > maxRowProblems {
		reason = fmt.Sprintf("more than %d records are unreadable; the rest are not listed", maxRowProblems)
	}
	l.effects = append(l.effects, func(sink adapters.Sink) { sink.Problem(reason) })
}

// Flush gives the sink what the read found.
func (l *Rows) Flush(sink adapters.Sink) (adapters.Progress, error) {
	if l.Barren = !l.more && l.barren(); l.Barren {
		l.Problem("holds messages, but none in a known form; the format may have changed")
	}
	for _, effect := range l.effects {
		effect(sink)
	}
	if latest := l.latestFirst(); len(latest) > detailedThreads {
		for _, key := range latest[detailedThreads:] {
			l.Accounts[key].condense()
		}
	}
	cursor, err := json.Marshal(&l.state)
	return adapters.Progress{Cursor: cursor, More: l.more}, err
}

// barren lets a single message pass, as it may still be waiting for its text.
func (l *Rows) barren() bool {
	messages := 0
	for _, a := range l.Accounts {
		if a.Understood {
			return false
		}
		messages += a.Messages
	}
	return messages > 1
}

// Messages is a thread as a store holds it now.
type Messages struct {
	// Stamps has, for each message in conversation order, a cheap text that
	// changes when the message's entries do.
	Stamps []string
	// Load reads one message. An error becomes a problem, and any entries
	// that come with it are kept.
	Load func(i int) ([]model.Entry, error)
}

// LoadedMessages wraps messages that are already parsed.
func LoadedMessages(messages [][]model.Entry) Messages {
	stamps := make([]string, len(messages))
	for i, entries := range messages {
		var sum rowMark
		for _, entry := range entries {
			sum, _ = sum.extend(entry)
		}
		stamps[i] = fmt.Sprint(sum)
	}
	return Messages{Stamps: stamps, Load: func(i int) ([]model.Entry, error) { return messages[i], nil }}
}

// ReadRows lets read bring the accounts in cursor up to date with a database, and sends what has changed.
// If the database changes meanwhile, read runs again from the same accounts.
func ReadRows(
	ctx context.Context, path string, cursor []byte, sink adapters.Sink, read func(*readonly.DB, *Rows) error,
) (adapters.Progress, error) {
	rows, err := readonly.ReadDB(ctx, path, func(db *readonly.DB) (*Rows, error) {
		rows := OpenRows(cursor)
		return rows, read(db, rows)
	})
	if err != nil {
		return adapters.Progress{}, err
	}
	return rows.Flush(sink)
}
