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

// The tables that several packages read.
var (
	Hosts       = TableOf[model.Host]()
	ProjectKeys = TableOf[model.ProjectKeys]()
	Sessions    = TableOf[model.Session]()
	Summaries   = TableOf[model.Summary]()
	Rounds      = TableOf[model.RecentRounds]()
	Checkouts   = TableOf[model.Checkout]()
	Changes     = TableOf[model.Change]()
	Snapshots   = TableOf[model.SharedSnapshot]()
	Waits       = TableOf[model.Wait]()
	Breakages   = TableOf[model.Breakage]()

	Messages    = TableOf[model.Message]()
	Receipts    = TableOf[model.Receipt]()
	Claims      = TableOf[model.Claim]()
	Resolutions = TableOf[model.Resolution]()
	Mutes       = TableOf[model.Mute]()
	Takeovers   = TableOf[model.Takeover]()

	Notes    = TableOf[model.Note]()
	Tasks    = TableOf[model.Task]()
	Queue    = TableOf[model.QueueEntry]()
	Holds    = TableOf[model.Hold]()
	Bindings = TableOf[model.Binding]()
)

// TableOf returns the table of the kind whose data is a T.
func TableOf[T any]() Table[T] { return Table[T]{model.KindFor[T]()} }

// Untyped returns a kind's table, for code that serves every kind.
func Untyped(kind model.Kind) Table[any] { return Table[any]{kind} }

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
	return model.Map(t.All(v, project), func(item Item[T]) T { return item.Value })
}

// Restate drafts this host's own records again, for a hub that has not had them.
func (t Table[T]) Restate(v *View, project string) []model.Draft {
	isOwn := func(item Item[T]) (T, bool) { return item.Value, item.Fact.Origin == model.OriginOf(v.self) }
	return model.Map(model.FilterMap(t.All(v, project), isOwn), t.Put)
}

// Get returns the record with a key, or the state that this node keeps under it.
func (t Table[T]) Get(v *View, project, key string) (Item[T], bool) {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	p := v.read(project)
	if e, found := p.tables[t.kind][slot(t.kind, v.self, key)]; found {
		return itemOf[T](v, p.rowOf(e)), true
	}
	return Item[T]{}, false
}

// Sources returns those of a record's present version. One from another host has only its project.
func (v *View) Sources(project string, kind model.Kind, key string) model.Sources {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	p := v.read(project)
	if e, found := p.tables[kind][slot(kind, v.self, key)]; found && e.fact.Origin == model.OriginOf(v.self) {
		return e.fact.In
	} else if found {
		return model.Sources{model.ProjectSource + project}
	}
	return nil
}
