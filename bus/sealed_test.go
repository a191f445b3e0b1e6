package bus

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/model"
	"agentsync/kv"
)

// untrusted is a server with the powers of its operator, and a record of all that crossed its wire.
type untrusted struct {
	t          *testing.T
	js         jetstream.JetStream
	membership Membership

	mu       sync.Mutex
	captured bytes.Buffer
}

func (u *untrusted) Write(data []byte) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.captured.Write(data)
}

func newUntrusted(t *testing.T) *untrusted {
	t.Parallel()
	stock := startStock(t, "")
	conn, err := nats.Connect(stock.ClientURL())
	check(t, err)
	t.Cleanup(conn.Close)
	u := &untrusted{t: t}
	u.js, _ = jetstream.New(conn)
	for _, lane := range protocol.Lanes() {
		_, err := u.js.CreateStream(t.Context(), protocol.StreamConfig(lane))
		check(t, err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", stock.Addr().String()); err == nil {
				go func() { _, _ = io.Copy(far, io.TeeReader(near, u)); _ = far.Close() }()
				go func() { _, _ = io.Copy(near, io.TeeReader(far, u)); _ = near.Close() }()
			}
		}
	}()
	u.membership = Membership{URL: "nats://" + listener.Addr().String()}
	return u
}

func (u *untrusted) wantUnseen(words string) {
	u.t.Helper()
	u.mu.Lock()
	defer u.mu.Unlock()
	if wire := u.captured.String(); strings.Contains(wire, words) || !strings.Contains(wire, `"kind":"sealed"`) {
		u.t.Fatalf("the wire has %q, or nothing sealed", words)
	}
}

func (u *untrusted) stream(lane model.Lane) jetstream.Stream {
	stream, err := u.js.Stream(u.t.Context(), protocol.StreamName(lane))
	check(u.t, err)
	return stream
}

func (u *untrusted) notes(subjects string) (messages []protocol.Stored) {
	check(u.t, protocol.Consume(u.t.Context(), u.js, protocol.Reading{Lane: model.LaneNotes, Subjects: subjects}, func(m protocol.Stored) error {
		messages = append(messages, m)
		return nil
	}))
	return messages
}

func (u *untrusted) put(subject string, body []byte) {
	_, err := u.js.Publish(u.t.Context(), subject, body)
	check(u.t, err)
}

// showRoster replaces the roster's entries with some.
func (u *untrusted) showRoster(entries ...protocol.Stored) {
	check(u.t, u.stream(model.LaneNotes).Purge(u.t.Context(), jetstream.WithPurgeSubject(protocol.RosterSubject("*"))))
	for _, entry := range entries {
		u.put(entry.Subject, entry.Body)
	}
}

func (p *peer) member() seal.Member { return p.keyring.Identity().Member() }

func (p *peer) access() *seal.Access { return p.relay.Rosters().Projects[project] }

func (p *peer) admit(other *peer) {
	check(p.t, errors.Join(p.keyring.Admit(project, other.member()), p.relay.Reconcile()))
	eventually(p.t, "the admission", func() bool { return other.access().Admitted() })
}

func (p *peer) expel(other *peer) {
	check(p.t, errors.Join(p.keyring.Expel(project, other.Origin()), p.relay.Reconcile()))
	eventually(p.t, "the expulsion", func() bool { return p.access().Roster.Expelled(other.Origin()) })
	p.settle()
}

func (p *peer) awaitReport(reason error) {
	p.t.Helper()
	eventually(p.t, "a report of "+reason.Error(), func() bool { return p.relay.Status().Skipped[reason.Error()] > 0 })
}

func (p *peer) has(words string) bool { return slices.Contains(p.state(), "note "+words) }

// sealedTeam has ann seal the project, and admit the others.
func sealedTeam(t testing.TB, membership func(name string) Membership, others ...string) []*peer {
	ann := newPeer(t, "ann")
	check(t, ann.keyring.Seal(project))
	ann.join(membership("ann")).settle()
	team := []*peer{ann}
	for _, name := range others {
		other := newPeer(t, name).join(membership(name))
		other.settle()
		ann.admit(other)
		team = append(team, other)
	}
	return team
}

func (u *untrusted) team(others ...string) []*peer {
	return sealedTeam(u.t, func(string) Membership { return u.membership }, others...)
}

func TestNoKindOfFactAndNoAnswerCrossesTheWireInPlain(t *testing.T) {
	hub := newUntrusted(t)
	team := hub.team("bob")
	ann, bob, eve := team[0], team[1], newPeer(t, "eve").join(hub.membership)
	eve.write("falcon of eve's")
	kinds := slices.DeleteFunc(model.Kinds(), func(kind model.Kind) bool { return kind == model.KindWithdrawal })
	for _, kind := range kinds {
		check(t, ann.Publish(project, model.Draft{Kind: kind, Key: "falcon", Data: map[string]string{"text": "falcon"}}))
	}
	eventually(t, "every kind", func() bool { return len(bob.facts()) == len(kinds) })
	answer, err := bob.relay.AskIn(t.Context(), project, ann.Writer(), []byte(`"falcon"`))
	if err != nil || !bytes.HasPrefix(answer, []byte(`"falcon""falcon"`)) {
		t.Fatalf("the answer has %d bytes: %v", len(answer), err)
	}
	eve.settle()
	if _, err := eve.relay.AskIn(t.Context(), project, ann.Writer(), []byte(`"falcon"`)); err == nil || len(eve.facts()) > 0 {
		t.Fatalf("eve could ask, or has read %v", eve.facts())
	}
	hub.wantUnseen("falcon")
	hub.wantUnseen(".change.")
}

func TestAHubThatReplaysAnOldRosterOrHidesTheSeal(t *testing.T) {
	for name, kept := range map[string]int{"replays": 3, "hides": 0} {
		t.Run(name, func(t *testing.T) {
			hub := newUntrusted(t)
			team := hub.team("bob", "max")
			ann, bob, expelled := team[0], team[1], team[2]
			expelled.relay.Stop() // it never learns of its expulsion
			ann.expel(expelled)
			eventually(t, "bob to know", func() bool { return bob.access().Roster.Expelled(expelled.Origin()) })
			ann.relay.Stop()
			bob.relay.Stop()
			hub.showRoster(hub.notes(protocol.RosterSubject("*"))[:kept]...)

			bob.join(hub.membership).write("falcon")
			bob.awaitReport(seal.ErrOldRoster)
			converge(t, 1, bob, ann.join(hub.membership))
			hub.wantUnseen("falcon")
			for _, message := range hub.notes(protocol.ProjectSubjects(model.LaneNotes, project)) {
				if _, err := decodeUnder(expelled.relay.Rosters(), channel{share: model.Share{Project: project}}, model.LaneNotes, message); !errors.Is(err, seal.ErrUnknownKey) {
					t.Fatalf("the expelled host's keys gave %v", err)
				}
			}
		})
	}
}

func TestAHubThatAddsItself(t *testing.T) {
	hub := newUntrusted(t)
	ann := hub.team("bob")[0]
	entries := hub.notes(protocol.RosterSubject("*"))
	operator := newPeer(t, "operator")
	// It puts its own key in the place of bob's in ann's entry, and then founds a roster that comes first.
	bobs := ann.access().Roster.Hosts()[1].Key
	ann.relay.Stop()
	hub.showRoster()
	check(t, operator.keyring.Seal(project))
	operator.join(hub.membership).settle()
	check(t, errors.Join(operator.keyring.Admit(project, ann.member()), operator.relay.Reconcile()))
	operator.settle()
	hub.put(entries[0].Subject, entries[0].Body)
	hub.put(entries[1].Subject, bytes.ReplaceAll(entries[1].Body, []byte(bobs), []byte(operator.member().Key)))

	ann.join(hub.membership).write("falcon")
	ann.awaitReport(seal.ErrNotAuthorised)
	ann.awaitReport(seal.ErrOtherRoster)
	operator.awaitReport(seal.ErrUnknownKey)
	if ann.access().Roster.Has(operator.member().Key) || operator.has("falcon") {
		t.Fatal("the operator is in")
	}
	hub.wantUnseen("falcon")
}

func TestAHubThatChangesMovesOrUnsealsAMessage(t *testing.T) {
	const other = "00000000000000bb"
	hub := newUntrusted(t)
	team := hub.team("bob")
	ann, bob := team[0], team[1]
	bob.relay.Stop()
	ann.write("falcon")
	ann.settle()
	genuine := hub.notes(protocol.ProjectSubjects(model.LaneNotes, project))[0]
	for _, lane := range protocol.Logs() {
		check(t, hub.stream(lane).Purge(t.Context(), jetstream.WithPurgeSubject(protocol.ProjectSubjects(lane, project))))
	}
	check(t, bob.keyring.Seal(other))
	bob.join(hub.membership, model.Share{Project: project}, model.Share{Project: other}).settle()

	view, c := bob.relay.Rosters(), channel{share: model.Share{Project: project}}
	for bit := range len(genuine.Body) * 8 {
		flipped := genuine
		flipped.Body = slices.Clone(genuine.Body)
		flipped.Body[bit/8] ^= 1 << (bit % 8)
		// JSON ignores a name's case, and base64 its last bits; then the facts are the genuine ones.
		if read, err := decodeUnder(view, c, model.LaneNotes, flipped); err == nil && read.facts[0].Key != "falcon" {
			t.Fatalf("with bit %d flipped it reads %v", bit, read.facts)
		}
	}
	flipped := slices.Clone(genuine.Body)
	flipped[len(flipped)/2] ^= 1
	hub.put(genuine.Subject, flipped)
	bob.awaitReport(seal.ErrTampered)
	hub.put(strings.Replace(genuine.Subject, project, other, 1), genuine.Body)
	bob.awaitReport(seal.ErrUnknownKey)
	hub.put(strings.Replace(genuine.Subject, ann.Origin(), bob.Origin(), 1), genuine.Body)
	eventually(t, "the move within the project", func() bool { return bob.relay.Status().Skipped[seal.ErrTampered.Error()] == 2 })

	disclosed, err := decodeUnder(view, c, model.LaneNotes, genuine)
	check(t, err)
	eventually(t, "a report of plain text", func() bool { // none is made in the first moment after sealing
		_, err := hub.js.PublishMsg(t.Context(), &nats.Msg{Subject: genuine.Subject, Header: disclosed.Header, Data: disclosed.Body})
		return err == nil && bob.relay.Status().Skipped[errPlain.Error()] > 0
	})
	if len(bob.facts()) > 0 {
		t.Fatalf("bob has taken %v", bob.facts())
	}
}

func TestAnExpelledHostWritesNothingNewAndItsNotesStay(t *testing.T) {
	hub := newUntrusted(t)
	team := hub.team("max")
	ann, expelled := team[0], team[1]
	expelled.write("before")
	converge(t, 1, ann)
	stale, err := expelled.relay.connected()
	check(t, err)
	expelled.relay.Stop()
	ann.expel(expelled)

	fact, err := expelled.stamp(project, kv.Notes.Put(model.Note{By: "person:max", ID: "after", Text: "after"}))
	check(t, err)
	stale.ctx = context.Background()
	message, _, err := stale.encode(channel{share: model.Share{Project: project}}, protocol.Subject(model.LaneNotes, fact), []model.Fact{fact})
	check(t, err)
	hub.put(message.Subject, message.Data)

	newcomer := newPeer(t, "cy").join(hub.membership)
	ann.admit(newcomer)
	ann.write("last")
	converge(t, 2, ann, newcomer)
	if !newcomer.has("before") || newcomer.has("after") {
		t.Fatalf("the newcomer has %q", newcomer.state())
	}
}

func TestHostsThatSealAtOnceEndWithOneRoster(t *testing.T) {
	hub := newUntrusted(t)
	var peers []*peer
	for _, name := range []string{"ann", "bob", "cy"} {
		peers = append(peers, newPeer(t, name))
		check(t, peers[len(peers)-1].keyring.Seal(project))
	}
	for _, p := range peers {
		p.join(hub.membership)
	}
	admitted := 0
	for _, p := range peers {
		p.settle()
		if p.access().Roster.ID() != peers[0].access().Roster.ID() {
			t.Fatal("there are two rosters")
		}
		if p.access().Admitted() {
			admitted++
		}
	}
	if admitted != 1 {
		t.Fatalf("%d hosts take themselves for the first member", admitted)
	}
}

func TestAnExpulsionOutlastsAForkAcrossAWipedHub(t *testing.T) {
	hub := newUntrusted(t)
	team := hub.team("bob", "max")
	ann, bob, expelled := team[0], team[1], team[2]
	eventually(t, "bob to know max", func() bool { return bob.access().Roster.Has(expelled.member().Key) })
	bob.relay.Stop()
	expelled.relay.Stop()
	ann.expel(expelled)
	ann.write("under-a-key-that-is-given-up")
	ann.settle()
	ann.relay.Stop()
	for _, lane := range protocol.Lanes() {
		check(t, hub.stream(lane).Purge(t.Context()))
	}
	newcomer := newPeer(t, "cy")
	bob.join(hub.membership).settle()
	bob.admit(newcomer.join(hub.membership))

	ann.join(hub.membership)
	expelled.join(hub.membership)
	converge(t, 1, ann, bob, newcomer)
	eventually(t, "max to be out", func() bool { return !expelled.access().Admitted() })
	if len(expelled.state()) > 0 {
		t.Fatalf("the expelled host has read %q", expelled.state())
	}
}

func TestAHubThatStopsLeavesNothingWithdrawnInItsFiles(t *testing.T) {
	t.Parallel()
	options := hub.Options{Dir: t.TempDir(), Listen: freeAddress(t)}
	server := startHub(t, options)
	ann := memberOf(t, server, "ann")
	ann.write("falcon")
	ann.settle()
	check(t, ann.Withdraw(t.Context(), project))
	ann.write("later")
	e, err := ann.relay.connected()
	check(t, err)
	eventually(t, "the purge", func() bool {
		first, err := protocol.Next(t.Context(), e.hub.streams[model.LaneNotes], protocol.ProjectSubjects(model.LaneNotes, project), 0)
		return err == nil && bytes.Contains(first.Body, []byte("later"))
	})
	ann.settle()
	ann.relay.Stop()
	server.Close()
	blocks, _ := filepath.Glob(filepath.Join(options.Dir, "streams/jetstream/*/streams/*/msgs/*.blk"))
	for _, block := range blocks {
		if content, _ := os.ReadFile(block); bytes.Contains(content, []byte("falcon")) {
			t.Errorf("%s has it", block)
		}
	}
	bob := memberOf(t, startHub(t, options), "bob")
	converge(t, 1, bob)
	if skipped := bob.relay.Status().Skipped; len(skipped) > 0 || len(blocks) == 0 {
		t.Fatalf("of %d blocks, bob has skipped %v", len(blocks), skipped)
	}
}

func TestSealingBlanksThePlainStateOnAStockServer(t *testing.T) {
	hub := newUntrusted(t)
	ann, bob := newPeer(t, "ann").join(hub.membership), newPeer(t, "bob").join(hub.membership)
	for _, p := range []*peer{ann, bob} {
		check(t, p.Publish(project, kv.Changes.Put(model.Change{Checkout: "c", Path: "falcon.go"})))
		p.settle()
	}
	check(t, errors.Join(ann.keyring.Seal(project), ann.relay.Reconcile()))
	eventually(t, "the member's and the outsider's state to go", func() bool {
		plain := false
		reading := protocol.Reading{Lane: model.LaneState, Subjects: protocol.ProjectSubjects(model.LaneState, project)}
		check(t, protocol.Consume(t.Context(), hub.js, reading, func(message protocol.Stored) error {
			plain = plain || bytes.Contains(message.Body, []byte("falcon"))
			return nil
		}))
		return !plain
	})
}
