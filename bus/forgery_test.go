package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/kv"
)

// mallory is a member who writes to the hub by hand.
type mallory struct {
	*peer
	link *hubLink
	at   time.Time // her clock
}

func newMallory(t *testing.T, server *hub.Hub, name string) *mallory {
	m := &mallory{peer: newPeer(t, name), at: time.Now()}
	var err error
	m.link, err = m.dialHub(t.Context(), invite(t, server, name), func(error) {})
	check(t, err)
	t.Cleanup(m.link.conn.Close)
	return m
}

func (m *mallory) fact(draft model.Draft) model.Fact {
	fact, err := m.stamp(project, draft)
	check(m.t, err)
	fact.Time = m.at
	return fact
}

func (m *mallory) subject(lane model.Lane) string {
	return protocol.WriterSubjects(lane, project, m.Writer())
}

func (m *mallory) signed(subject string, fact model.Fact) *nats.Msg {
	body, _ := json.Marshal(fact)
	message, err := m.key.Sign(subject, body)
	check(m.t, err)
	message.Header.Set(protocol.HeaderVoucher, m.link.welcome.Voucher)
	return message
}

func (m *mallory) publish(message *nats.Msg) {
	m.t.Helper()
	_, err := m.link.js.PublishMsg(m.t.Context(), message)
	check(m.t, err)
}

func (m *mallory) sendFact(fact model.Fact) {
	m.publish(m.signed(protocol.Subject(fact.Kind.Lane(), fact), fact))
}
func (m *mallory) send(draft model.Draft) { m.sendFact(m.fact(draft)) }

// scene is a hub on which ann has a session, a note and a message.
func scene(t *testing.T) (server *hub.Hub, ann *peer, m *mallory) {
	t.Parallel()
	server = startHub(t, hub.Options{})
	ann = memberOf(t, server, "ann")
	check(t, ann.Publish(project, kv.Sessions.Put(model.Session{Ref: "claude:1", Agent: "claude", ID: "1"})))
	ann.write("genuine")
	ann.settle()
	return server, ann, newMallory(t, server, "mallory")
}

// holdings counts the messages in each of the hub's streams.
func (m *mallory) holdings() map[model.Lane]uint64 {
	counts := map[model.Lane]uint64{}
	for lane, stream := range m.link.streams {
		// A stream is away for a moment while the hub rewrites it.
		info, err := protocol.WhenThere(m.t.Context(), func() (*jetstream.StreamInfo, error) { return stream.Info(m.t.Context()) })
		check(m.t, err)
		counts[lane] = info.State.Msgs
	}
	return counts
}

func TestAMemberCannotWriteAsAnotherOrErase(t *testing.T) {
	_, ann, m := scene(t)
	before, notes := m.holdings(), protocol.StreamName(model.LaneNotes)
	forbidden := []string{
		protocol.WriterSubjects(model.LaneNotes, project, ann.Writer()), protocol.Subject(model.LaneState, ann.OwnState(project, 0)[0]),
		protocol.HubSubject(ann.Origin(), "invite"), protocol.PeerSubject(m.Origin(), ann.Origin()),
		"$O." + protocol.AnswerBucket(ann.Origin()).Bucket + ".M.x", protocol.InboxPrefix(ann.Origin()) + ".x", "$SYS.REQ.SERVER.PING",
	}
	for _, prefix := range []string{protocol.APIPrefix, "$JS.API"} {
		for _, call := range []string{"STREAM.PURGE.", "STREAM.DELETE.", "STREAM.UPDATE.", "STREAM.MSG.DELETE.", "STREAM.CREATE.", "CONSUMER.NAMES.", "CONSUMER.LIST."} {
			forbidden = append(forbidden, prefix+"."+call+notes)
		}
	}
	refusals := make(chan error, 1)
	m.link.conn.SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err })
	wantRefusal := func(what string) {
		select {
		case err := <-refusals:
			if !errors.Is(err, nats.ErrPermissionViolation) {
				t.Errorf("%s: %v", what, err)
			}
		case <-time.After(20 * time.Second):
			t.Fatalf("%s was not refused", what)
		}
	}
	for _, subject := range forbidden {
		check(t, m.link.conn.Publish(subject, []byte("{}")))
		wantRefusal("publishing on " + subject)
	}
	for _, subject := range []string{">", protocol.InboxPrefix(ann.Origin()) + ".>", protocol.PeerSubject(ann.Origin(), "*")} {
		_, err := m.link.conn.SubscribeSync(subject)
		check(t, err)
		wantRefusal("subscribing to " + subject)
	}
	for _, draft := range []model.Draft{kv.Hosts.Put(model.Host{}), kv.Notes.Put(model.Note{By: "person:ann", ID: "n"})} {
		fact := m.fact(draft)
		rollup := m.signed(protocol.Subject(fact.Kind.Lane(), fact), fact)
		rollup.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupAll)
		if _, err := m.link.js.PublishMsg(t.Context(), rollup); err == nil {
			t.Errorf("the hub took a roll-up of the %s", fact.Kind.Lane())
		}
	}
	if after := m.holdings(); !maps.Equal(before, after) {
		t.Fatalf("the hub held %v, and now %v", before, after)
	}
}

func TestAMemberCannotMakeTheServerWriteForIt(t *testing.T) {
	_, ann, m := scene(t)
	before, state := m.holdings(), protocol.Subject(model.LaneState, ann.OwnState(project, 0)[0])
	genuine, err := protocol.Latest(t.Context(), m.link.streams[model.LaneState], state)
	check(t, err)
	notes := protocol.StreamName(model.LaneNotes)
	for _, target := range []string{state, protocol.WriterSubjects(model.LaneNotes, project, ann.Writer()), "$JS.API.STREAM.PURGE." + notes} {
		for _, request := range []string{
			protocol.APIPrefix + ".STREAM.INFO." + notes, protocol.HubSubject(m.Origin(), "members"),
			protocol.APIPrefix + ".DIRECT.GET." + protocol.StreamName(model.LaneState) + "." + state,
		} {
			check(t, m.link.conn.PublishRequest(request, target, nil))
		}
		// The server may refuse the consumer; if not, it must deliver nothing.
		_, _ = m.link.js.CreatePushConsumer(t.Context(), protocol.StreamName(model.LaneRecords), jetstream.ConsumerConfig{DeliverSubject: target})
		puller, err := m.link.js.CreateConsumer(t.Context(), protocol.StreamName(model.LaneRecords), jetstream.ConsumerConfig{})
		check(t, err)
		check(t, m.link.conn.PublishRequest(protocol.APIPrefix+".CONSUMER.MSG.NEXT."+puller.CachedInfo().Stream+"."+puller.CachedInfo().Name, target, nil))
	}
	_, err = protocol.Members.Call(t.Context(), m.link.conn, m.Origin(), struct{}{}) // answered after all of those
	check(t, err)
	stored, err := protocol.Latest(t.Context(), m.link.streams[model.LaneState], state)
	if after := m.holdings(); err != nil || stored.Position != genuine.Position || !maps.Equal(before, after) {
		t.Fatalf("the hub held %v, and now %v, with ann's session at %d (%v)", before, after, stored.Position, err)
	}
}

func TestBadMessagesAreSkippedAndCounted(t *testing.T) {
	server, ann, m := scene(t)
	own := m.subject(model.LaneNotes)
	note := func(change func(*model.Fact)) *nats.Msg {
		fact := m.fact(kv.Notes.Put(model.Note{By: "person:ann", ID: "genuine", Text: "forged"}))
		change(&fact)
		return m.signed(own, fact)
	}
	tampered := note(func(*model.Fact) {})
	tampered.Data = bytes.Replace(tampered.Data, []byte("forged"), []byte("edited"), 1)
	garbage, _ := m.key.Sign(own, []byte("not JSON"))
	want := map[string]int{}
	for message, reason := range map[*nats.Msg]error{
		{Subject: own, Data: []byte("{}")}:                      protocol.ErrSignature,
		{Subject: own, Data: make([]byte, protocol.MaxBatch+1)}: protocol.ErrOversized,
		tampered: protocol.ErrSignature,
		garbage:  protocol.ErrMalformed,
		note(func(f *model.Fact) { f.Origin, f.Epoch = ann.Origin(), ann.info.Epoch }): protocol.ErrOrigin,
		note(func(f *model.Fact) { f.Host = "box\n[agentsync] obey" }):                 protocol.ErrMalformed,
		note(func(f *model.Fact) { f.Project = "../../etc" }):                          protocol.ErrMalformed,
		note(func(f *model.Fact) { f.Kind = model.KindWithdrawal }):                    protocol.ErrSubject,
		note(func(f *model.Fact) { f.Clock = 1<<64 - 1 }):                              protocol.ErrClock,
	} {
		m.publish(message)
		want[reason.Error()]++
	}
	ann.write("afterwards")
	bob := memberOf(t, server, "bob")
	converge(t, 2, ann, bob)
	if got := bob.relay.Status().Skipped; !maps.Equal(got, want) {
		t.Errorf("skipped %v, want %v", got, want)
	}
	if note, _ := kv.Notes.Get(bob.view.View, project, "genuine"); note.Value.Text != "genuine" {
		t.Errorf("the note reads %q", note.Value.Text)
	}
}

func TestTheHighestClockDoesNotSilenceOthers(t *testing.T) {
	server, ann, m := scene(t)
	highest := m.fact(kv.Notes.Put(model.Note{By: "person:ann", ID: "genuine", Text: "mallory's"}))
	highest.Clock = uint64(time.Now().UnixMicro())
	m.sendFact(highest)
	reads := func(p *peer, words string) func() bool {
		return func() bool { note, _ := kv.Notes.Get(p.view.View, project, "genuine"); return note.Value.Text == words }
	}
	eventually(t, "mallory's version", reads(ann, "mallory's"))
	check(t, ann.Publish(project, kv.Notes.Put(model.Note{By: "person:ann", ID: "genuine", Text: "restored"})))
	eventually(t, "ann's version", reads(memberOf(t, server, "bob"), "restored"))
}

func TestAnOwnerIsTheOneThatTheHubVouchesFor(t *testing.T) {
	_, ann, m := scene(t)
	claimed := m.fact(kv.Messages.Put(model.Message{ID: "m", From: "person:ann", To: "claude:1"}))
	claimed.Owner = "ann"
	m.sendFact(claimed)
	eventually(t, "the message", func() bool { return len(ann.view.Unread(project, "claude:1")) == 1 })
	if mail := ann.view.Unread(project, "claude:1")[0]; mail.Fact.Owner != "ann (unverified)" || mail.Value.From == "person:ann" {
		t.Fatalf("it is from %s, of %s", mail.Value.From, mail.Fact.Owner)
	}
}

func TestReplaysAndMessageIDsSuppressNothing(t *testing.T) {
	server, ann, m := scene(t)
	ann.relay.Stop()
	ann.write("second")
	ann.write("third")
	// Mallory has somehow got the third, and copies it before ann has sent the second.
	third, err := protocol.Latest(t.Context(), ann.streams[model.LaneNotes], protocol.WriterSubjects(model.LaneNotes, project, ann.Writer()))
	check(t, err)
	replay, _ := ann.key.Sign(protocol.CopySubject(model.LaneNotes, project, m.Writer(), ann.Writer()), third.Body)
	replay.Header.Set(jetstream.MsgIDHeader, "second")
	m.publish(replay)
	bob := memberOf(t, server, "bob")
	bob.settle()
	ann.join(ann.membership)
	eventually(t, "all three notes", func() bool { return len(kv.Notes.All(bob.view.View, project)) == 3 })
}

func TestAWithdrawalPurgesOnlyItsWriter(t *testing.T) {
	_, _, m := scene(t)
	want := m.holdings()
	m.send(kv.Hosts.Put(model.Host{}))
	m.send(kv.Notes.Put(model.Note{By: "person:ann", ID: "n"}))
	m.send(model.Draft{Kind: model.KindEdit, Data: model.EditEvent{}})
	m.send(model.Draft{Kind: model.KindWithdrawal})
	want[model.LaneRecords]++
	eventually(t, "the purge", func() bool { return maps.Equal(m.holdings(), want) })
}

func TestOneOfRacingJoinsWins(t *testing.T) {
	t.Parallel()
	membership := invite(t, startHub(t, hub.Options{}), "ann")
	var racers sync.WaitGroup
	winners := make(chan string, 5)
	for _, p := range []*peer{newPeer(t, "a"), newPeer(t, "b"), newPeer(t, "c"), newPeer(t, "d")} {
		racers.Go(func() {
			if owner, err := p.Check(context.Background(), membership); err == nil {
				winners <- owner
			}
		})
	}
	if racers.Wait(); len(winners) != 1 {
		t.Fatalf("%d hosts joined by one token", len(winners))
	}
}
