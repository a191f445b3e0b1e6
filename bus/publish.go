package bus

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// order is one call of Publish.
type order struct {
	project string
	drafts  []model.Draft
	err     error
}

// Publish writes facts of a project. Records and notes are on disk when it
// returns. State that has not changed is not written again. It does not wait for an erase.
func (l *Local) Publish(project string, drafts ...model.Draft) error {
	own := &order{project: project, drafts: drafts}
	l.ordersMu.Lock()
	l.orders = append(l.orders, own)
	l.ordersMu.Unlock()

	// Whoever comes first writes for all who wait, so that they share one sync of the disk.
	// With a sync for each, BenchmarkMessages carried about a quarter fewer messages a second.
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.ordersMu.Lock()
	waiting := l.orders
	l.orders = nil
	l.ordersMu.Unlock()
	for len(waiting) > 0 {
		// A state fact is news or not by what is stored before it, so it ends a group.
		size := 1
		for size < len(waiting) && waiting[size].project == waiting[0].project && !waiting[size-1].hasState() {
			size++
		}
		l.fulfil(waiting[:size])
		waiting = waiting[size:]
	}
	return own.err
}

func (o *order) hasState() bool {
	return slices.ContainsFunc(o.drafts, func(draft model.Draft) bool { return draft.Kind.Lane() == model.LaneState })
}

// fulfil stores orders of one project. One with a bad draft fails alone.
func (l *Local) fulfil(orders []*order) {
	byLane := map[model.Lane][]model.Fact{}
	for _, o := range orders {
		var facts []model.Fact
		facts, o.err = l.stampAll(o)
		for _, fact := range facts {
			if lane := fact.Kind.Lane(); lane != model.LaneState || l.isNews(fact) {
				byLane[lane] = append(byLane[lane], fact)
			}
		}
	}
	var failures error
	for _, lane := range protocol.Lanes() {
		failures = cmp.Or(failures, l.store(lane, byLane[lane]))
	}
	for _, o := range orders {
		o.err = cmp.Or(o.err, failures)
	}
	if len(byLane) > 0 {
		l.written.Raise()
	}
}

// stampAll leaves out the drafts that cannot be stored, and says why.
func (l *Local) stampAll(o *order) (facts []model.Fact, failures error) {
	for _, draft := range o.drafts {
		fact, err := l.stamp(o.project, draft)
		if err == nil && len(fact.Data) > protocol.MaxBatch/2 {
			_, err = protocol.Encode(fact)
		}
		if failures = errors.Join(failures, err); err == nil {
			facts = append(facts, fact)
		}
	}
	return facts, failures
}

func (l *Local) stamp(project string, draft model.Draft) (fact model.Fact, err error) {
	l.seq++
	l.clock++
	now := time.Now()
	fact = model.Fact{
		V: model.FactVersion, Kind: draft.Kind, Project: project, Key: draft.Key, In: draft.In,
		Gone:   draft.Data == nil && draft.Kind.Lane() == model.LaneState,
		Origin: l.origin, Epoch: l.info.Epoch, Seq: l.seq, Run: l.info.RunIDs[l.info.Runs], Clock: l.clock,
		Host: l.options.Host, Owner: l.options.Owner, Time: now.UTC(), Received: now,
	}
	err = fact.SetValue(draft.Data)
	return fact, err
}

// isNews reports whether a state fact is worth writing. Presence always is,
// and anything is after a day, since state expires.
func (l *Local) isNews(fact model.Fact) bool {
	former, known := l.state[protocol.Subject(model.LaneState, fact)]
	if fact.Gone {
		return known && !former.Gone
	}
	sameValue := bytes.Equal(former.Data, fact.Data) && slices.Equal(former.In, fact.In)
	sameNames := former.Host == fact.Host && former.Owner == fact.Owner
	return !sameValue || !sameNames || fact.Kind == model.KindHost || time.Since(former.Received) > 24*time.Hour
}

func (l *Local) store(lane model.Lane, facts []model.Fact) error {
	if len(facts) > 0 {
		facts, _ = l.unvoided(facts[0].Project, facts...)
	}
	if err := l.scheduleFor(facts); err != nil {
		return fmt.Errorf("store the %s: %w", lane, err)
	}
	for len(facts) > 0 {
		batch := facts
		if lane == model.LaneState {
			batch = facts[:1]
		}
		body, count, err := protocol.Pack(batch)
		if err == nil {
			err = l.putOwn(lane, &nats.Msg{Subject: protocol.Subject(lane, facts[0]), Data: body})
		}
		if err != nil {
			return fmt.Errorf("store the %s: %w", lane, err)
		}
		l.accept(facts[:count], time.Now())
		last := facts[count-1]
		l.latest[string(lane)+last.Project], l.latest[""] = last.Seq, max(l.latest[""], last.Seq)
		facts = facts[count:]
	}
	return nil
}

// OwnState returns this node's state facts of a project that came after seq, in order.
func (l *Local) OwnState(project string, after uint64) (facts []model.Fact) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	for _, fact := range l.state {
		if fact.Seq > after && fact.Project == project && fact.Origin == l.origin && fact.Epoch == l.info.Epoch {
			facts = append(facts, fact)
		}
	}
	slices.SortFunc(facts, func(a, b model.Fact) int { return cmp.Compare(a.Seq, b.Seq) })
	return facts
}

// Renew writes this node's state of a project again, since an earlier
// withdrawal voids all that came before it.
func (l *Local) Renew(project string) error {
	defer l.written.Raise()
	for _, fact := range l.OwnState(project, 0) {
		if err := l.renew(fact); err != nil {
			return err
		}
	}
	return nil
}

// renew writes a fact again, unless it is gone or replaced. Locking for each lets hooks publish in between.
func (l *Local) renew(fact model.Fact) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if fact.Gone || l.state[protocol.Subject(model.LaneState, fact)].Seq != fact.Seq {
		return nil
	}
	fact, _ = l.stamp(fact.Project, model.Draft{Kind: fact.Kind, Key: fact.Key, Data: fact.Data, In: fact.In}) // it is JSON already
	return l.store(model.LaneState, []model.Fact{fact})
}
