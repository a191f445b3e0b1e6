package bus

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/kv"
)

const project = "00000000000000aa"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// peer is a node's bus and fold, without the rest of the node.
type peer struct {
	*Local
	t          testing.TB
	view       kv.Fold
	relay      *Relay
	membership Membership

	mu      sync.Mutex
	arrived []model.Fact // from others, in order
}

func newPeer(t testing.TB, name string) *peer {
	t.Helper()
	dir := t.TempDir()
	local, err := Open(t.Context(), Options{
		Dir: dir, KeyFile: filepath.Join(dir, "key"), Host: name, Owner: name, Guard: &safewrite.Guard{}, Log: slog.New(slog.DiscardHandler),
	})
	check(t, err)
	t.Cleanup(local.Close)
	p := &peer{Local: local, t: t, view: kv.NewFold(local.Writer())}
	check(t, local.Load(t.Context(), func(facts []model.Fact) {
		p.view.Apply(facts)
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(facts) > 0 && facts[0].Origin != local.Origin() {
			p.arrived = append(p.arrived, facts...)
		}
	}))
	return p
}

func (p *peer) join(membership Membership, shares ...model.Share) *peer {
	if shares == nil {
		shares = []model.Share{{Project: project}}
	}
	p.membership = membership
	p.relay = p.StartRelay(context.Background(), RelayOptions{
		Membership: membership, Shares: shares, Ordered: func(model.Fact, uint64) {},
		Outbound: func(fact model.Fact, _ model.Share) (model.Fact, bool) { return fact, !fact.Gone },
		Answer:   func(_ context.Context, question []byte) ([]byte, error) { return slices.Repeat(question, 100_000), nil },
	})
	p.t.Cleanup(p.relay.Stop)
	return p
}

func (p *peer) settle() {
	p.t.Helper()
	if !p.relay.Await(p.t.Context(), time.Minute, func(s RelayStatus) bool { return s.Current && s.Flushed }) {
		p.t.Fatalf("%s did not settle: %+v", p.options.Host, p.relay.Status())
	}
}

// write publishes a note and a message, both with the text as their id.
func (p *peer) write(words string) {
	p.t.Helper()
	check(p.t, p.Publish(project, kv.Notes.Put(model.Note{By: "person:ann", ID: words, Text: words}),
		kv.Messages.Put(model.Message{ID: words, From: model.Person(p.options.Owner), To: "person:all", Text: words})))
}

func (p *peer) facts() []model.Fact {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.arrived)
}

// state is a peer's notes and messages, in the order that all must agree on.
func (p *peer) state() (ids []string) {
	for _, note := range kv.Notes.Values(p.view.View, project) {
		ids = append(ids, "note "+note.ID)
	}
	for _, message := range kv.Messages.Values(p.view.View, project) {
		ids = append(ids, "message "+message.ID)
	}
	return ids
}

// converge waits until all hold a number of writes, and checks that each fact came once and in order.
func converge(t testing.TB, writes int, peers ...*peer) {
	t.Helper()
	for _, p := range peers {
		eventually(t, fmt.Sprintf("%d writes on %s", writes, p.options.Host), func() bool { return len(p.state()) >= 2*writes })
		if got, want := p.state(), peers[0].state(); len(got) != 2*writes || !slices.Equal(got, want) {
			t.Fatalf("%s has %q, and %s has %q", p.options.Host, got, peers[0].options.Host, want)
		}
		last := map[string]uint64{}
		for _, fact := range p.facts() {
			log := fact.Writer() + string(fact.Kind.Lane())
			if fact.Seq <= last[log] {
				t.Fatalf("%s got %s %s again or late", p.options.Host, fact.Kind, fact.Key)
			}
			last[log] = fact.Seq
		}
	}
}

func startHub(t testing.TB, options hub.Options) *hub.Hub {
	t.Helper()
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	if options.Listen == "" {
		options.Listen = "127.0.0.1:0"
	}
	running, err := hub.Start(t.Context(), options)
	check(t, err)
	t.Cleanup(running.Close)
	return running
}

func invite(t testing.TB, to *hub.Hub, owner string) Membership {
	t.Helper()
	invitation, err := to.Invite(protocol.InviteRequest{Owner: owner})
	check(t, err)
	token, err := protocol.ParseToken(invitation.Token)
	check(t, err)
	return Membership{URL: "tls://" + token.Address, Pin: token.Pin, Invite: token.Secret, Owner: owner}
}

func memberOf(t testing.TB, to *hub.Hub, name string) *peer {
	t.Helper()
	return newPeer(t, name).join(invite(t, to, name))
}
