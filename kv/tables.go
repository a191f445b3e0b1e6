package kv

import "agentsync/internal/model"

// Table is the facts of one kind.
type Table[T any] struct{ kind model.Kind }

// Item is a value with the envelope that it came in.
type Item[T any] struct {
	Value T
	Fact  model.Fact
	Own   bool // written by this node
}

// The tables.
var (
	Hosts       = table[model.Host]()
	ProjectKeys = table[model.ProjectKeys]()
	Sessions    = table[model.Session]()
	Summaries   = table[model.Summary]()
	Rounds      = table[model.RecentRounds]()
	Checkouts   = table[model.Checkout]()
	Changes     = table[model.Change]()
	Snapshots   = table[model.SharedSnapshot]()
	Waits       = table[model.Wait]()
	Breakages   = table[model.Breakage]()

	Messages    = table[model.Message]()
	Receipts    = table[model.Receipt]()
	Claims      = table[model.Claim]()
	Resolutions = table[model.Resolution]()
	Mutes       = table[model.Mute]()
	Takeovers   = table[model.Takeover]()

	Notes    = table[model.Note]()
	Tasks    = table[model.Task]()
	Queue    = table[model.QueueEntry]()
	Holds    = table[model.Hold]()
	Bindings = table[model.Binding]()
)

func table[T any]() Table[T] { return Table[T]{model.KindFor[T]()} }

// Put drafts a fact that writes a value.
func (t Table[T]) Put(value T) model.Draft { return model.NewDraft(value) }

// Withdraw drafts a fact that removes a value from this node's state.
func (t Table[T]) Withdraw(value T) model.Draft {
	draft := model.NewDraft(value)
	draft.Data = nil
	return draft
}

// All returns a project's items, in an order that every node agrees on.
// Their values are shared, and must not be changed in place.
func (t Table[T]) All(v *View, project string) []Item[T] {
	return t.Where(v, project, func(T) bool { return true })
}

// Where returns those of All whose value passes a test.
func (t Table[T]) Where(v *View, project string, test func(T) bool) []Item[T] {
	return itemsWhere(v, v.rows(project, t.kind), test)
}

// Each visits the items of All in no order, which is much cheaper.
func (t Table[T]) Each(v *View, project string, visit func(Item[T])) {
	t.EachWhere(v, project, func(T) bool { return true }, visit)
}

// EachWhere is Each for the items whose value passes a test.
func (t Table[T]) EachWhere(v *View, project string, test func(T) bool, visit func(Item[T])) {
	for _, r := range v.rows(project, t.kind) {
		if test(r.value.(T)) {
			visit(itemOf[T](v, r))
		}
	}
}

// Values returns the values of All.
func (t Table[T]) Values(v *View, project string) []T {
	var values []T
	for _, item := range t.All(v, project) {
		values = append(values, item.Value)
	}
	return values
}

// Restate drafts this host's own records again, for a hub that has not had them.
func (t Table[T]) Restate(v *View, project string) []model.Draft {
	var drafts []model.Draft
	for _, item := range t.All(v, project) {
		if item.Fact.Origin == model.OriginOf(v.self) {
			drafts = append(drafts, t.Put(item.Value))
		}
	}
	return drafts
}

// Get returns the record with a key, or the state that this node keeps under it.
func (t Table[T]) Get(v *View, project, key string) (Item[T], bool) {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	if p := v.projects[project]; p != nil {
		if e, found := p.tables[t.kind][slot(t.kind, v.self, key)]; found {
			return itemOf[T](v, p.rowOf(e)), true
		}
	}
	return Item[T]{}, false
}

// Sources returns those of a record's present version. One from another host has only its project.
func (v *View) Sources(project string, kind model.Kind, key string) model.Sources {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	if p := v.projects[project]; p != nil {
		if e, found := p.tables[kind][slot(kind, v.self, key)]; found && e.fact.Origin == model.OriginOf(v.self) {
			return e.fact.In
		} else if found {
			return model.Sources{model.ProjectSource + project}
		}
	}
	return nil
}
