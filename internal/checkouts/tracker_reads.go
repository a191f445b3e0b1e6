package checkouts

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"agentsync/internal/model"
)

const (
	readsPerSession = 1000
	// readsPerCheckout keeps a checkout's record within one message.
	readsPerCheckout = 8000
)

// RecordRead notes that a session read a file.
func (l *Ledger) RecordRead(ref, path string, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reads[ref] == nil {
		l.reads[ref] = map[string]time.Time{}
	}
	if key := model.ReadKey(path); at.After(l.reads[ref][key]) {
		l.reads[ref][key] = at.UTC()
	}
	if len(l.reads[ref]) > readsPerSession*5/4 { // the slack spares most reads a sort
		l.reads[ref] = latest(l.reads[ref], readsPerSession)
	}
}

// readsOf returns the latest reads of the live sessions. Where there are too
// many, those that have read most give up their oldest.
func (l *Ledger) readsOf(live func(string) bool) map[string]map[string]time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	refs := slices.DeleteFunc(slices.Collect(maps.Keys(l.reads)), func(ref string) bool { return !live(ref) })
	slices.SortFunc(refs, func(a, b string) int {
		return cmp.Or(cmp.Compare(len(l.reads[a]), len(l.reads[b])), cmp.Compare(a, b))
	})
	reads, room := map[string]map[string]time.Time{}, readsPerCheckout
	for i, ref := range refs {
		reads[ref] = latest(l.reads[ref], room/(len(refs)-i))
		room -= len(reads[ref])
	}
	return reads
}

// latest copies at most limit of some reads.
func latest(reads map[string]time.Time, limit int) map[string]time.Time {
	kept := maps.Clone(reads)
	if len(reads) <= limit {
		return kept
	}
	newestFirst := slices.SortedFunc(maps.Keys(reads), func(a, b string) int {
		return cmp.Or(reads[b].Compare(reads[a]), cmp.Compare(a, b))
	})
	for _, key := range newestFirst[limit:] {
		delete(kept, key)
	}
	return kept
}
