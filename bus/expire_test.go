package bus

import (
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/kv"
)

// remembered counts the entries that a bus has in memory. A log is one more.
type remembered struct{ State, Forms, Records, Notes int }

func (l *Local) remembered() remembered {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	count := func(lane model.Lane) (entries int) {
		for _, log := range l.held[lane] {
			entries += 1 + len(log)
		}
		return entries
	}
	return remembered{len(l.state), len(l.forms), count(model.LaneRecords), count(model.LaneNotes)}
}

// hand gives a peer another's stored messages of a lane, as a pull would.
func (p *peer) hand(to *peer, lane model.Lane, header nats.Header) {
	p.t.Helper()
	ctx, subjects := p.t.Context(), protocol.ProjectSubjects(lane, project)
	check(p.t, protocol.Walk(ctx, p.streams[lane], subjects, 1, func(m protocol.Stored, facts []model.Fact) error {
		m.Header = header
		return to.receive(ctx, lane, project, m, facts)
	}))
}

func TestWhatTheBusRemembersExpiresWithItsStream(t *testing.T) {
	t.Parallel()
	ann, bob := newPeer(t, "ann"), newPeer(t, "bob")
	ann.write("hello")
	check(t, ann.Publish(project, goal("a", "stays"), goal("gone", "goes")))
	check(t, ann.Publish(project, kv.Sessions.Withdraw(model.Session{Ref: "claude:gone"})))
	check(t, bob.Publish(project, goal("b", "for own hosts")))
	bob.hand(ann, model.LaneState, nats.Header{headerOwn: {"true"}})

	for _, step := range []struct {
		after time.Duration
		want  remembered
	}{
		{model.Recent - time.Hour, remembered{State: 3, Forms: 1, Records: 2, Notes: 2}},
		{model.Recent + time.Hour, remembered{Records: 2, Notes: 2}},
		{model.RecordsKept + model.ExpiredShown - time.Hour, remembered{Records: 2, Notes: 2}},
		{model.RecordsKept + model.ExpiredShown + time.Hour, remembered{Notes: 2}},
	} {
		ann.Expire(time.Now().Add(step.after))
		wantEqual(t, ann.remembered(), step.want)
	}
	check(t, ann.Publish(project, goal("a", "stays")))
	wantEqual(t, len(ann.OwnState(project, 0)), 1)
}

func TestARecordThatCameLateIsKnownForAsLongAsItIsStored(t *testing.T) {
	t.Parallel()
	ann, bob := newPeer(t, "ann"), newPeer(t, "bob")
	bob.write("hello")
	old := nats.Header{headerReceived: {time.Now().Add(-model.RecordsKept).Format(time.RFC3339Nano)}}
	bob.hand(ann, model.LaneRecords, old)
	ann.Expire(time.Now().Add(model.RecordsKept))
	bob.hand(ann, model.LaneRecords, old)
	wantEqual(t, len(ann.stored(model.LaneRecords)), 1)
}

func TestExpiredStateIsErasedFromTheStream(t *testing.T) {
	for name, erase := range map[string]func(*peer) error{
		"by Erase":      func(p *peer) error { return p.Erase(p.t.Context(), nil) },
		"by DropOthers": func(p *peer) error { return p.DropOthers(p.t.Context(), project) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ann, bob := newPeer(t, "ann"), newPeer(t, "bob")
			check(t, bob.Publish(project, goal("b", "old")))
			received := time.Now().Add(-model.Recent - time.Hour).Format(time.RFC3339Nano)
			bob.hand(ann, model.LaneState, nats.Header{headerReceived: {received}})
			ann.Expire(time.Now())
			wantEqual(t, len(ann.stored(model.LaneState)), 1)
			check(t, erase(ann))
			wantEqual(t, len(ann.stored(model.LaneState)), 0)
		})
	}
}

func TestWhatIsWithdrawnIsForgottenAndDoesNotComeBack(t *testing.T) {
	t.Parallel()
	ann, bob := newPeer(t, "ann"), newPeer(t, "bob")
	bob.write("hello")
	check(t, bob.Publish(project, goal("b", "for own hosts")))
	handAll := func() {
		bob.hand(ann, model.LaneState, nats.Header{headerOwn: {"true"}})
		bob.hand(ann, model.LaneNotes, nats.Header{})
		bob.hand(ann, model.LaneRecords, nats.Header{})
	}
	handAll()
	wantEqual(t, ann.remembered(), remembered{State: 1, Forms: 1, Records: 2, Notes: 2})
	check(t, bob.Withdraw(t.Context(), project))
	for range 2 {
		handAll()
		wantEqual(t, ann.remembered(), remembered{Records: 2}) // the withdrawal itself
		check(t, ann.eraseNow(t.Context()))
		wantEqual(t, len(ann.stored(model.LaneNotes)), 0)
	}
}

func TestASkippedMessageIsCountedWhileTheHubKeepsIt(t *testing.T) {
	const ahead = 1000 * time.Hour
	now, all := time.Now(), skipped{}
	for _, lane := range protocol.Lanes() {
		for _, position := range []uint64{1, 2, 2} {
			message := protocol.Stored{Subject: "the same", Position: position, Time: now.Add(ahead)}
			all.add(lane, message, ahead, errors.New(string(lane)))
		}
	}
	all.addEntry("digest", errors.New("roster"))
	want := map[string]int{"events": 2, "state": 1, "records": 2, "notes": 2, "roster": 1}
	for _, lane := range []model.Lane{model.LaneEvents, model.LaneState, model.LaneRecords} {
		wantEqual(t, all.count(now.Add(lane.Lifetime())), want)
		delete(want, string(lane))
		wantEqual(t, all.count(now.Add(lane.Lifetime()+time.Second)), want)
	}
	wantEqual(t, len(all), 3)
}
