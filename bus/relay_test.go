package bus

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/kv"
)

// wire is a connection that a test can make deaf, or cut.
type wire struct {
	address   string
	deaf, cut atomic.Bool
	conns     sync.Map
}

type audible struct {
	io.Writer
	deaf *atomic.Bool
}

func (a audible) Write(data []byte) (int, error) {
	if a.deaf.Load() {
		return len(data), nil
	}
	return a.Writer.Write(data)
}

func newWire(t *testing.T, server string) *wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	w := &wire{address: listener.Addr().String()}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			w.conns.Store(near, true)
			if far, err := net.Dial("tcp", server); err != nil || w.cut.Load() {
				_ = near.Close()
			} else {
				go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
				go func() { _, _ = io.Copy(audible{near, &w.deaf}, far); _ = near.Close() }()
			}
		}
	}()
	return w
}

func (w *wire) sever() {
	w.cut.Store(true)
	w.conns.Range(func(conn, _ any) bool { _ = conn.(net.Conn).Close(); return true })
}

func (w *wire) mend() { w.deaf.Store(false); w.cut.Store(false) }

func TestPartitionLongerThanTheDuplicateWindow(t *testing.T) {
	t.Parallel()
	const window = 100 * time.Millisecond
	stock := startStock(t, "")
	conn, err := nats.Connect(stock.ClientURL())
	check(t, err)
	defer conn.Close()
	js, _ := jetstream.New(conn)
	for _, lane := range protocol.Lanes() {
		config := protocol.StreamConfig(lane)
		config.Duplicates = window
		_, err := js.CreateStream(t.Context(), config)
		check(t, err)
	}
	line := newWire(t, stock.Addr().String())
	ann, bob := newPeer(t, "ann").join(Membership{URL: "nats://" + line.address}), newPeer(t, "bob").join(Membership{URL: stock.ClientURL()})
	ann.settle()

	line.deaf.Store(true) // the hub takes the write, and ann never hears so
	ann.write("unconfirmed")
	converge(t, 1, bob)
	line.sever()
	ann.write("queued")
	bob.write("missed")
	eventually(t, "the window to pass", func() bool {
		status := ann.relay.Status()
		return !status.Connected && time.Since(status.Since) > 3*window
	})
	line.mend()
	converge(t, 3, ann, bob)
	notes, err := js.Stream(t.Context(), protocol.StreamName(model.LaneNotes))
	check(t, err)
	if stored := notes.CachedInfo().State.Msgs; stored != 3 {
		t.Fatalf("the hub holds %d notes, want 3", stored)
	}
}

func TestRandomCutsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	server := startHub(t, hub.Options{})
	var peers []*peer
	var lines []*wire
	for _, name := range []string{"ann", "bob", "cat"} {
		line, membership := newWire(t, server.Address()), invite(t, server, name)
		membership.URL = "tls://" + line.address
		peers, lines = append(peers, newPeer(t, name).join(membership)), append(lines, line)
	}
	const writes = 150
	random := rand.New(rand.NewPCG(6, 6))
	for i := range writes {
		at := random.IntN(len(peers))
		if random.IntN(10) == 0 {
			peers[at].settle()
			peers[at].write(fmt.Sprint(i))
			lines[at].sever()
			lines[at].mend()
		} else {
			peers[at].write(fmt.Sprint(i))
		}
	}
	converge(t, writes, peers...)
}

func TestHubRestoredFromABackup(t *testing.T) {
	t.Parallel()
	options, backup := hub.Options{Dir: t.TempDir()}, filepath.Join(t.TempDir(), "backup")
	server := startHub(t, options)
	options.Listen = server.Address()
	ann, bob, cat := memberOf(t, server, "ann"), memberOf(t, server, "bob"), memberOf(t, server, "cat")
	ann.write("backed-up")
	converge(t, 1, ann, bob, cat)
	bob.relay.Stop()
	server.Close()
	check(t, os.CopyFS(backup, os.DirFS(options.Dir)))

	server = startHub(t, options)
	ann.write("lost-by-the-hub")
	converge(t, 2, ann, cat, bob.join(bob.membership))
	ann.relay.Stop()
	bob.relay.Stop()
	cat.relay.Stop()
	server.Close()

	// Bob's cursor now points at a place that holds another message.
	options.Dir = backup
	server = startHub(t, options)
	dan := memberOf(t, server, "dan")
	dan.write("in-its-place")
	dan.settle()
	converge(t, 3, bob.join(bob.membership), dan)
}

func TestRefillStaysWithTheHubThatHadIt(t *testing.T) {
	t.Parallel()
	first, second := startHub(t, hub.Options{}), startHub(t, hub.Options{})
	ann, bob := memberOf(t, first, "ann"), memberOf(t, first, "bob")
	ann.write("for-the-first-team")
	converge(t, 1, bob)
	bob.relay.Stop()
	bob.join(invite(t, second, "bob")).settle()
	e, err := bob.relay.connected()
	check(t, err)
	check(t, e.refill(channel{share: model.Share{Project: project}}))
	bob.write("for-the-second")
	converge(t, 1, memberOf(t, second, "cat"))
}

func TestClocksHoursApart(t *testing.T) {
	t.Parallel()
	server := startHub(t, hub.Options{})
	bob := memberOf(t, server, "bob")
	for _, skew := range []time.Duration{-9 * time.Hour, 5 * time.Hour} {
		name, theirNow := fmt.Sprint("skewed", int(skew.Hours())), time.Now().Add(skew)
		m := newMallory(t, server, name)
		m.at = theirNow
		m.send(kv.Hosts.Put(model.Host{Online: true}))
		m.send(kv.Sessions.Put(model.Session{Ref: "claude:" + name, Agent: "claude", ID: name, State: model.StateIdle, Updated: theirNow}))
		var session model.Session
		eventually(t, "the session", func() bool {
			roster := bob.view.Roster(project, time.Now())
			i := slices.IndexFunc(roster, func(s model.Session) bool { return s.ID == name })
			if i >= 0 {
				session = roster[i]
			}
			return i >= 0
		})
		if age := time.Since(session.Updated); !session.Live() || age.Abs() > time.Minute {
			t.Errorf("with a skew of %v the session is %s and %v old", skew, session.State, age)
		}
	}
	for _, session := range bob.view.Roster(project, time.Now().Add(4*kv.Heartbeat)) {
		if session.State != model.StateOffline {
			t.Errorf("after a minute's silence %s is %s", session.Ref, session.State)
		}
	}
}

func TestALateFactKeepsItsAge(t *testing.T) {
	t.Parallel()
	server := startHub(t, hub.Options{})
	bob, ann := memberOf(t, server, "bob"), newPeer(t, "ann")
	claim, err := ann.stamp(project, kv.Claims.Put(model.Claim{ID: "c", Holder: "person:ann", Seconds: 60}))
	check(t, err)
	claim.Time = claim.Time.Add(-time.Hour) // it has waited that long for the hub
	check(t, ann.store(model.LaneRecords, []model.Fact{claim}))
	ann.write("fresh")
	converge(t, 1, ann.join(invite(t, server, "ann")), bob)
	if age := time.Since(kv.Claims.All(bob.view.View, project)[0].Fact.Received); age.Round(time.Hour) != time.Hour {
		t.Fatalf("the claim seems %v old", age)
	}
}

func TestAskAcrossAccounts(t *testing.T) {
	t.Parallel()
	server := startHub(t, hub.Options{})
	ann, bob := memberOf(t, server, "ann"), memberOf(t, server, "bob")
	ann.settle()
	bob.settle()
	question := []byte(`"a question of some length"`)
	answer, err := ann.relay.AskIn(t.Context(), project, bob.Writer(), question)
	if err != nil || !bytes.Equal(answer, slices.Repeat(question, 100_000)) {
		t.Fatalf("got %d bytes, %v", len(answer), err)
	}
}

func TestAReaderGoesOnPastBothLimitsOfAPull(t *testing.T) {
	t.Parallel()
	ann := newPeer(t, "ann")
	const large, small = 30, 1200
	for i := range large + small {
		event := model.EditEvent{Path: "a"}
		if i < large {
			event.Path = strings.Repeat("a", protocol.MaxBatch*3/4)
		}
		check(t, ann.Publish(project, model.Draft{Kind: model.KindEdit, Data: event}))
	}
	read := 0
	check(t, Reader{ann.js}.Read(t.Context(), model.LaneEvents, Query{}, func(facts []model.Fact) error { read += len(facts); return nil }))
	if read != large+small {
		t.Errorf("read %d of %d facts", read, large+small)
	}
}

func TestAReaderEndsWhenTheRestIsPurged(t *testing.T) {
	t.Parallel()
	ann := newPeer(t, "ann")
	const written = 1200 // more than one pull
	for range written {
		check(t, ann.Publish(project, model.Draft{Kind: model.KindEdit, Data: model.EditEvent{Path: "a"}}))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	read := 0
	check(t, Reader{ann.js}.Read(ctx, model.LaneEvents, Query{}, func([]model.Fact) error {
		if read++; read == 1 {
			return ann.streams[model.LaneEvents].Purge(ctx)
		}
		return nil
	}))
	if read >= written {
		t.Errorf("read all %d facts, so the purge took none away", read)
	}
}
