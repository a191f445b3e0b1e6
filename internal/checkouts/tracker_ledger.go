package checkouts

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

const (
	editsPerFile = 200
	// slack covers the gap between a file's time and a transcript's.
	slack = 1500 * time.Millisecond
)

// edit is a traced change with its author, who is unknown for one that was
// only seen on disk.
type edit struct {
	index.Trace
	by, id         string
	added, removed []string // the trace's lines, squeezed
	taken          bool     // by made it in another checkout
}

func newEdit(by string, traced index.Trace) edit {
	e := edit{Trace: traced, by: by}
	e.added, e.removed = model.Map(traced.Added, index.Squeeze), model.Map(traced.Removed, index.Squeeze)
	e.id = text.Hash(by, string(e.Op), strings.Join(e.added, "\n"), strings.Join(e.removed, "\n"))
	return e
}

// Ledger is what the transcripts say was done in a checkout. Its methods are
// quick, and never wait for git.
type Ledger struct {
	mu    sync.Mutex
	edits map[string][]edit // by path, oldest first
	calls []shellCall
	reads map[string]map[string]time.Time
	stale map[string]bool // paths with news
	// callsChanged says that changes seen on disk may have found their author.
	callsChanged bool
}

// RecordEdit notes a session's edit to a path. One that both a hook and the
// transcript report counts once.
func (l *Ledger) RecordEdit(ref, path string, traced index.Trace) {
	l.record(path, newEdit(ref, traced))
}

func (l *Ledger) record(path string, recorded edit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edits := slices.DeleteFunc(slices.Clone(l.edits[path]), func(e edit) bool {
		if e.id == recorded.id && e.Time.After(recorded.Time) {
			recorded.Time = e.Time
		}
		return e.id == recorded.id
	})
	edits = append(edits, recorded)
	slices.SortStableFunc(edits, func(a, b edit) int { return a.Time.Compare(b.Time) })
	l.edits[path], l.stale[path] = edits[max(len(edits)-editsPerFile, 0):], true
}

// Taken is lines that `take` brought from another checkout, with their author.
type Taken struct {
	By    string      `json:"by"`
	Trace index.Trace `json:"trace"` // its path is from the checkout's root
}

// SetTaken replaces all that the ledger knows of taken lines.
func (l *Ledger) SetTaken(all []Taken) {
	l.dropEdits(func(e edit) bool { return e.taken })
	for _, taken := range all {
		recorded := newEdit(taken.By, taken.Trace)
		recorded.taken = true
		l.record(taken.Trace.Path, recorded)
	}
}

// Forget drops all that a session did.
func (l *Ledger) Forget(ref string) {
	l.dropEdits(func(e edit) bool { return e.by == ref })
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.reads, ref)
	l.calls, l.callsChanged = slices.DeleteFunc(l.calls, func(call shellCall) bool { return call.by == ref }), true
}

// Expire drops the edits and reads that are too old to conflict.
func (l *Ledger) Expire(now time.Time) {
	l.dropEdits(func(e edit) bool { return now.Sub(e.Time) > model.Recent })
	l.mu.Lock()
	defer l.mu.Unlock()
	for ref, reads := range l.reads {
		maps.DeleteFunc(reads, func(_ string, at time.Time) bool { return now.Sub(at) > model.Recent })
		if len(reads) == 0 {
			delete(l.reads, ref)
		}
	}
}

func (l *Ledger) dropEdits(drop func(edit) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for path, edits := range l.edits {
		if slices.ContainsFunc(edits, drop) {
			l.edits[path], l.stale[path] = slices.DeleteFunc(slices.Clone(edits), drop), true
		}
		if len(l.edits[path]) == 0 {
			delete(l.edits, path)
		}
	}
}

func (l *Ledger) takeNews() (paths []string, callsChanged bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	paths, callsChanged = slices.Collect(maps.Keys(l.stale)), l.callsChanged
	clear(l.stale)
	l.callsChanged = false
	return paths, callsChanged
}

func (l *Ledger) editsOf(path string) []edit {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.edits[path]
}
