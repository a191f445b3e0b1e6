package kv

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"agentsync/internal/model"
)

// project is the fold of one project's facts.
type project struct {
	view   *View
	tables map[model.Kind]map[string]*entry
	// replaced holds other writers' versions of a record, which count again if
	// the current one is withdrawn.
	replaced   map[place][]*entry
	withdrawn  map[string]uint64 // by writer: its facts before this are void
	reopened   []model.Draft     // see View.Reopened
	keepers    model.Keepers
	departures map[string]time.Time       // see Fold.SetDepartures
	mailTo     map[string][]string        // by recipient: ids of messages
	unread     map[string]map[string]bool // the same, until they are delivered
	lastMail   map[[2]string]*entry       // by sender and recipient
	revisions  map[model.Kind]uint64
	// cachedRows has a []row by kind. Readers fill it, who hold only the read lock.
	cachedRows sync.Map
}

type place struct {
	kind model.Kind
	slot string
}

// entry is a decoded fact. It never changes, since readers keep it after they unlock.
type entry struct {
	fact    model.Fact // without its Data
	value   any
	speaker string // see model.KindSpec.Speaker
}

func newProject(view *View) *project {
	return &project{
		view: view, tables: map[model.Kind]map[string]*entry{}, replaced: map[place][]*entry{}, withdrawn: map[string]uint64{},
		keepers: model.Keepers{}, mailTo: map[string][]string{}, unread: map[string]map[string]bool{},
		lastMail: map[[2]string]*entry{}, revisions: map[model.Kind]uint64{},
	}
}

func (p *project) apply(fact model.Fact, memory *keeperMemory) {
	p.noteChange(fact.Kind)
	switch {
	case fact.Kind == model.KindWithdrawal && fact.Writer() != p.view.self:
		for writer, seq := range fact.Voids() {
			if writer != p.view.self {
				p.withdraw(writer, seq)
			}
		}
	case fact.Kind == model.KindForgetting:
		p.forget(fact)
	case fact.Kind.Spec().Table == model.NoTable:
	case fact.Seq < p.withdrawn[fact.Writer()]:
	case fact.Gone && fact.Kind.Lane() == model.LaneState:
		delete(p.tables[fact.Kind], slot(fact.Kind, fact.Writer(), fact.Key))
	default:
		if value, err := fact.Value(); err == nil {
			fact.Data = nil
			p.put(&entry{fact, value, model.SpeakerOf(value)}, memory)
		}
	}
}

// slot is a fact's place in its table.
func slot(kind model.Kind, writer, key string) string {
	switch kind.Spec().Table {
	case model.PerWriter:
		return writer + key
	case model.PerHost:
		return model.OriginOf(writer) + key
	}
	return key
}

// versions returns each writer's latest version of a record.
func (p *project) versions(kind model.Kind, slot string) []*entry {
	current, known := p.tables[kind][slot]
	if !known {
		return nil
	}
	return append([]*entry{current}, p.replaced[place{kind, slot}]...)
}

func (p *project) put(e *entry, memory *keeperMemory) {
	kind := e.fact.Kind
	at := place{kind, slot(kind, e.fact.Writer(), e.fact.Key)}
	if p.tables[kind] == nil {
		p.tables[kind] = map[string]*entry{}
	}
	_, taken := p.tables[kind][at.slot]
	switch table := kind.Spec().Table; {
	case !taken || table == model.PerWriter:
		p.tables[kind][at.slot] = e
	case table == model.WriteOnce:
		return
	default:
		p.pickLatest(at, append(p.versions(kind, at.slot), e))
	}
	switch value := e.value.(type) {
	case model.Session:
		p.noteKeeper(value.Ref, e.fact, memory)
	case model.Message:
		p.mailTo[value.To] = append(p.mailTo[value.To], value.ID)
		p.indexMessage(value.ID)
		pair := [2]string{value.From, value.To}
		isLatest := p.lastMail[pair] == nil || byOrder(e, p.lastMail[pair]) > 0
		if isLatest && p.speaksFor(e.fact, value.From) {
			p.lastMail[pair] = e
		}
	case model.Receipt:
		p.indexMessage(value.Message)
	}
}

// pickLatest makes the latest of a record's versions the current one.
func (p *project) pickLatest(at place, versions []*entry) {
	slices.SortFunc(versions, func(a, b *entry) int { return byOrder(b, a) })
	versions = model.UniqueBy(versions, func(e *entry) string { return e.fact.Writer() })
	delete(p.tables[at.kind], at.slot)
	delete(p.replaced, at)
	if len(versions) > 0 {
		p.tables[at.kind][at.slot] = p.keepRemoved(versions)
	}
	if len(versions) > 1 {
		p.replaced[at] = versions[1:]
	}
}

// byOrder orders entries the same way on every node.
func byOrder(one, other *entry) int {
	a, b := &one.fact, &other.fact
	return cmp.Or(cmp.Compare(a.Clock, b.Clock), cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.Seq, b.Seq))
}

func (p *project) expire(now time.Time) {
	var expired []place // collected first, since a message's lifetime depends on its receipts
	for kind, table := range p.tables {
		for key, e := range table {
			limit := kind.Lane().Lifetime()
			if kind == model.KindMessage && p.receipted(key).Rank() < model.Delivered.Rank() {
				limit += model.Kept(model.ExpiredShown)
			}
			if limit != model.Forever && now.Sub(e.fact.Received) > limit {
				expired = append(expired, place{kind, key})
			}
		}
	}
	for _, at := range expired {
		p.pickLatest(at, nil)
		p.noteChange(at.kind)
	}
	p.forgetMail()
	p.forgetKeepers()
}
