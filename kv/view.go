// Package kv folds facts into typed tables: the latest state of each writer,
// and the current value of each record. The fold is the same in any order of
// arrival, so nodes that hold the same facts agree.
package kv

import (
	"cmp"
	"sync"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/signal"
)

// View is the fold of the facts given to Apply. It is safe for concurrent use.
type View struct {
	self    string
	changed signal.Signal

	projectsMu sync.RWMutex
	projects   map[string]*project
}

type project struct {
	tables    map[model.Kind]map[string]entry
	withdrawn map[string]uint64          // by writer: its facts before this are void
	unread    map[string]map[string]bool // by recipient: ids of messages
	lastMail  map[[2]string]entry        // by sender and recipient
	revisions map[model.Kind]uint64
}

type entry struct {
	fact  model.Fact // without its Data
	value any
}

// NewView makes an empty view for the node whose writer is self.
func NewView(self string) *View { return &View{self: self, projects: map[string]*project{}} }

// Changed returns a channel that closes when the view next changes.
func (v *View) Changed() <-chan struct{} { return v.changed.Next() }

// Revision changes whenever a project's facts of those kinds do.
func (v *View) Revision(projectID string, kinds ...model.Kind) (revision uint64) {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	if p := v.projects[projectID]; p != nil {
		for _, kind := range append(kinds, model.KindWithdrawal) {
			revision += p.revisions[kind]
		}
	}
	return revision
}

// Projects lists the ids of the projects that have facts.
func (v *View) Projects() []string {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	var ids []string
	for id := range v.projects {
		ids = append(ids, id)
	}
	return ids
}

// Apply folds facts in. It skips those of an unknown kind or a wrong shape.
func (v *View) Apply(facts []model.Fact) {
	v.projectsMu.Lock()
	defer v.changed.Raise()
	defer v.projectsMu.Unlock()
	for _, fact := range facts {
		p := v.projects[fact.Project]
		if p == nil {
			p = &project{
				tables: map[model.Kind]map[string]entry{}, withdrawn: map[string]uint64{},
				unread: map[string]map[string]bool{}, revisions: map[model.Kind]uint64{}, lastMail: map[[2]string]entry{},
			}
			v.projects[fact.Project] = p
		}
		p.revisions[fact.Kind]++
		switch decode := decoders[fact.Kind]; {
		case fact.Kind == model.KindWithdrawal && fact.Writer() != v.self:
			p.withdraw(fact)
		case decode == nil || fact.Seq < p.withdrawn[fact.Writer()] && fact.Kind.Lane() != model.LaneState:
		case fact.Gone && fact.Kind.Lane() == model.LaneState:
			delete(p.tables[fact.Kind], slot(fact.Kind, fact.Writer(), fact.Key))
		default:
			if value, ok := decode(fact); ok {
				fact.Data = nil
				p.put(entry{fact, value})
			}
		}
	}
}

// slot is a fact's place in its table. State and claims are their writer's
// alone; any member may change another record, such as a note.
func slot(kind model.Kind, writer, key string) string {
	if kind.Lane() == model.LaneState || kind == model.KindClaim {
		return writer + key
	}
	return key
}

func (p *project) put(newer entry) {
	kind := newer.fact.Kind
	if p.tables[kind] == nil {
		p.tables[kind] = map[string]entry{}
	}
	key := slot(kind, newer.fact.Writer(), newer.fact.Key)
	if older, taken := p.tables[kind][key]; taken && kind.Lane() != model.LaneState {
		// A message is never rewritten.
		if kind == model.KindMessage || compare(newer.fact, older.fact) <= 0 {
			return
		}
	}
	p.tables[kind][key] = newer
	switch value := newer.value.(type) {
	case model.Message:
		p.indexMessage(value.ID)
		if pair := [2]string{value.From, value.To}; compare(newer.fact, p.lastMail[pair].fact) > 0 {
			p.lastMail[pair] = newer
		}
	case model.Receipt:
		p.indexMessage(value.Message)
	}
}

// compare orders facts the same way on every node.
func compare(a, b model.Fact) int {
	return cmp.Or(cmp.Compare(a.Clock, b.Clock), cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.Epoch, b.Epoch))
}

// withdraw voids a writer's records. Its state is withdrawn key by key.
func (p *project) withdraw(withdrawal model.Fact) {
	writer := withdrawal.Writer()
	p.withdrawn[writer] = max(p.withdrawn[writer], withdrawal.Seq)
	for kind, table := range p.tables {
		for key, e := range table {
			if kind.Lane() != model.LaneState && e.fact.Writer() == writer && e.fact.Seq < withdrawal.Seq {
				delete(table, key)
			}
		}
	}
}

// Expire drops what the streams no longer keep, so that a node that runs for
// months does not grow.
func (v *View) Expire(now time.Time) {
	kept := map[model.Lane]time.Duration{model.LaneState: model.Recent, model.LaneRecords: model.RecordsKept}
	v.projectsMu.Lock()
	defer v.projectsMu.Unlock()
	for _, p := range v.projects {
		for kind, table := range p.tables {
			limit, expires := kept[kind.Lane()]
			for key, e := range table {
				if expires && now.Sub(e.fact.Received) > limit {
					delete(table, key)
					p.revisions[kind]++
				}
			}
		}
	}
}
