package bus

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/protocol"
)

// Publish writes facts of a project. Events, records and notes are on disk
// when it returns. State that has not changed is not written again.
func (l *Local) Publish(ctx context.Context, project string, drafts ...model.Draft) error {
	// A write that is abandoned may still land, and apply would miss it.
	ctx = context.WithoutCancel(ctx)
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	byLane := map[model.Lane][]model.Fact{}
	for _, draft := range drafts {
		fact, err := l.stamp(project, draft)
		if err != nil {
			return err
		}
		if lane := fact.Kind.Lane(); lane != model.LaneState || l.isNews(fact) {
			byLane[lane] = append(byLane[lane], fact)
		}
	}
	var failures error
	for _, lane := range protocol.Lanes() {
		failures = errors.Join(failures, l.store(ctx, lane, byLane[lane]))
	}
	if len(byLane) > 0 {
		l.written.Raise()
	}
	return failures
}

func (l *Local) stamp(project string, draft model.Draft) (fact model.Fact, err error) {
	l.seq++
	l.clock++
	now := time.Now()
	fact = model.Fact{
		V: model.FactVersion, Kind: draft.Kind, Project: project, Key: draft.Key,
		Gone:   draft.Data == nil && draft.Kind.Lane() == model.LaneState,
		Origin: l.origin, Epoch: l.info.Epoch, Seq: l.seq, Run: l.info.RunIDs[l.info.Runs], Clock: l.clock,
		Host: l.options.Host, Owner: l.options.Owner, Time: now.UTC(), Received: now,
	}
	if draft.Data != nil {
		fact.Data, err = json.Marshal(draft.Data)
	}
	return fact, err
}

// isNews reports whether a state fact is worth writing. Presence always is,
// and anything is after a day, since state expires.
func (l *Local) isNews(fact model.Fact) bool {
	former, known := l.state[protocol.Subject(model.LaneState, fact)]
	if fact.Gone {
		return known && !former.Gone
	}
	return fact.Kind == model.KindHost || !bytes.Equal(former.Data, fact.Data) || former.Host != fact.Host || former.Owner != fact.Owner ||
		time.Since(former.Received) > 24*time.Hour
}

func (l *Local) store(ctx context.Context, lane model.Lane, facts []model.Fact) error {
	for len(facts) > 0 {
		batch := facts
		if lane == model.LaneState {
			batch = facts[:1]
		}
		body, count, err := protocol.Pack(batch)
		if err == nil {
			_, err = l.js.Publish(ctx, protocol.Subject(lane, facts[0]), body)
			err = l.noteWrite(err)
		}
		if err != nil {
			return fmt.Errorf("store the %s: %w", lane, err)
		}
		_ = l.accept(facts[:count])
		last := facts[count-1]
		l.latest[string(lane)+last.Project], l.latest[""] = last.Seq, max(l.latest[""], last.Seq)
		facts = facts[count:]
	}
	return nil
}

// OwnState returns this node's state facts of a project that came after seq, in order.
func (l *Local) OwnState(project string, after uint64) []model.Fact {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	return l.ownState(project, after)
}

func (l *Local) ownState(project string, after uint64) (facts []model.Fact) {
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
func (l *Local) Renew(ctx context.Context, project string) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	defer l.written.Raise()
	facts := slices.DeleteFunc(l.ownState(project, 0), func(fact model.Fact) bool { return fact.Gone })
	for i, fact := range facts {
		facts[i], _ = l.stamp(project, model.Draft{Kind: fact.Kind, Key: fact.Key, Data: fact.Data}) // it is JSON already
	}
	return l.store(context.WithoutCancel(ctx), model.LaneState, facts)
}
