package kv

import (
	"slices"

	"agentsync/internal/model"
)

// row is an entry as readers see it. Nothing that it points to ever changes,
// so callers' code can be given rows after the view is unlocked.
type row struct {
	entry *entry
	value any // corrected
}

func (p *project) rowOf(e *entry) row { return row{e, p.corrected(e)} }

// rows returns the entries of a table that count, in no order. Readers share
// the slice until the table changes, and must not write to it.
func (v *View) rows(project string, kind model.Kind) []row {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	p := v.projects[project]
	if p == nil {
		return nil
	}
	if cached, found := p.cachedRows.Load(kind); found {
		return cached.([]row)
	}
	rows := make([]row, 0, len(p.tables[kind]))
	for _, e := range p.tables[kind] {
		if p.counts(e) {
			rows = append(rows, p.rowOf(e))
		}
	}
	p.cachedRows.Store(kind, rows)
	return rows
}

// noteChange raises a table's revision, and drops the cached rows that depend on it.
func (p *project) noteChange(kind model.Kind) {
	p.revisions[kind]++
	p.cachedRows.Delete(kind)
	switch kind {
	case model.KindSession:
		p.cachedRows.Delete(model.KindTakeover) // one counts only while its session rests
	case model.KindWithdrawal:
		p.cachedRows.Clear()
	}
}

// itemsWhere returns, in order, the items of the rows that pass a test. The view must not be locked.
func itemsWhere[T any](v *View, rows []row, test func(T) bool) []Item[T] {
	var passed []row // sorted before they become items, which are large
	for _, r := range rows {
		if test(r.value.(T)) {
			passed = append(passed, r)
		}
	}
	slices.SortFunc(passed, func(a, b row) int { return byOrder(a.entry, b.entry) })
	items := slices.Grow([]Item[T](nil), len(passed))
	for _, r := range passed {
		items = append(items, itemOf[T](v, r))
	}
	return items
}

func itemOf[T any](v *View, r row) Item[T] {
	return Item[T]{Value: r.value.(T), Fact: r.entry.fact, Own: r.entry.fact.Writer() == v.self}
}
