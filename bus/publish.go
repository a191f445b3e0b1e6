package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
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
	for _, lane := range allLanes() {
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
		Origin: l.origin, Epoch: l.epoch, Seq: l.seq, Clock: l.clock,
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
	former, known := l.state[subjectOf(fact)]
	if fact.Gone {
		return known && !former.Gone
	}
	return fact.Kind == model.KindHost || !bytes.Equal(former.Data, fact.Data) || former.Host != fact.Host ||
		time.Since(former.Received) > 24*time.Hour
}

func (l *Local) store(ctx context.Context, lane model.Lane, facts []model.Fact) error {
	for len(facts) > 0 {
		batch := facts
		if lane == model.LaneState {
			batch = facts[:1]
		}
		body, count, err := pack(batch)
		if err == nil {
			_, err = l.js.Publish(ctx, subjectOf(facts[0]), body)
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

// pulled is a verified message from the hub.
type pulled struct {
	lane     model.Lane
	facts    []model.Fact
	header   nats.Header
	body     []byte
	received time.Time
}

// receive stores what is new in a message, under this node's id for the
// project. Repeats are dropped by their sequence numbers, which are stored
// with them, so pulling anything twice is harmless.
func (l *Local) receive(ctx context.Context, project string, message pulled) error {
	ctx = context.WithoutCancel(ctx)
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	facts, first := message.facts, message.facts[0]
	first.Project = project
	subject := subjectIn(message.lane, first)
	newest, err := l.newestOn(ctx, message.lane, subject)
	if err != nil {
		return err
	}
	if message.lane == model.LaneState && first.Seq == newest && !bytes.Equal(l.state[subject].Data, first.Data) {
		newest-- // the same fact at another sharing level
	}
	for len(facts) > 0 && facts[0].Seq <= newest {
		facts = facts[1:]
	}
	if len(facts) == 0 {
		return nil
	}
	stored := &nats.Msg{Subject: subject, Data: message.body, Header: nats.Header{headerReceived: {message.received.Format(time.RFC3339Nano)}}}
	if len(facts) == len(message.facts) {
		stored.Header[headerKey], stored.Header[headerSignature] = message.header[headerKey], message.header[headerSignature]
	} else if stored.Data, _, err = pack(facts); err != nil {
		return err
	}
	if _, err := l.js.PublishMsg(ctx, stored); err != nil {
		return err
	}
	if message.lane != model.LaneState {
		l.newest[subject] = facts[len(facts)-1].Seq
	}
	facts = localise(facts, project, message.received)
	return errors.Join(l.accept(facts), l.honourWithdrawals(ctx, facts))
}

func (l *Local) newestOn(ctx context.Context, lane model.Lane, subject string) (uint64, error) {
	if lane == model.LaneState {
		return l.state[subject].Seq, nil
	}
	if seq, known := l.newest[subject]; known {
		return seq, nil
	}
	last, err := l.streams[lane].GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	if facts, err := decode(last.Data); err == nil {
		return facts[len(facts)-1].Seq, nil
	}
	return 0, nil
}

// honourWithdrawals erases from the disk what a host had shared before it withdrew.
func (l *Local) honourWithdrawals(ctx context.Context, facts []model.Fact) error {
	for _, fact := range facts {
		if fact.Kind != model.KindWithdrawal {
			continue
		}
		for _, lane := range streamLanes {
			if err := l.eraseBefore(ctx, lane, logSubject(lane, fact.Project, fact.Writer()), fact.Seq); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Local) eraseBefore(ctx context.Context, lane model.Lane, subject string, seq uint64) error {
	keep := uint64(1)
	for {
		facts, position, err := l.next(ctx, lane, subject, keep)
		if err != nil {
			return err
		}
		if position == 0 || len(facts) > 0 && facts[len(facts)-1].Seq >= seq {
			break
		}
		keep = position + 1
	}
	if keep == 1 {
		return nil
	}
	return l.streams[lane].Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(keep))
}

// next returns the first message on a subject from a position on, and its
// position, which is 0 if there is none.
func (l *Local) next(ctx context.Context, lane model.Lane, subject string, from uint64) ([]model.Fact, uint64, error) {
	message, err := l.streams[lane].GetMsg(ctx, from, jetstream.WithGetMsgSubject(subject))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	facts, _ := decode(message.Data) // what a script wrote through the listener is skipped
	return facts, message.Sequence, nil
}

// ownState returns this node's state facts of a project that came after seq.
func (l *Local) ownState(project string, after uint64) []model.Fact {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	var facts []model.Fact
	for _, fact := range l.state {
		if fact.Seq > after && fact.Project == project && fact.Origin == l.origin && fact.Epoch == l.epoch {
			facts = append(facts, fact)
		}
	}
	return facts
}

// DropOthers erases other hosts' state of a project, once it is no longer shared.
func (l *Local) DropOthers(ctx context.Context, project string) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	own := logSubject(model.LaneState, project, l.origin+"."+l.epoch)
	for subject, fact := range l.state {
		if fact.Project != project || strings.HasPrefix(subject, own) {
			continue
		}
		if err := l.streams[model.LaneState].Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
			return err
		}
		delete(l.state, subject)
		fact.Gone = true
		l.apply([]model.Fact{fact})
	}
	return nil
}
