package overview_test

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

const shop = "00000000000000aa"

// fixture is a host on a real bus, with a session, a change and a decision of a project that is not here.
type fixture struct {
	*servicetest.Host
	t *testing.T
}

var (
	session  = model.Session{Ref: "agent:1", Agent: "agent", ID: "1", State: model.StateIdle}
	decision = model.Note{ID: "n1", Kind: model.NoteDecision, By: "person:ann", Text: "Round half up"}
	change   = model.Change{Checkout: "c1", Path: "cart.go", Runs: []model.Run{{Steps: []model.Step{{
		Hunks: []model.Hunk{{Parts: []model.Part{{By: session.Ref}}}},
	}}}}}
)

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{servicetest.NewOnNATS(t, "ann"), t}
	f.publish(kv.Sessions.Put(session), kv.Changes.Put(change), kv.Notes.Put(decision))
	return f
}

func (f *fixture) publish(drafts ...model.Draft) {
	servicetest.Check(f.t, f.Bus.Publish(shop, drafts...))
}

func (f *fixture) keys() []string {
	bucket := servicetest.Must(f.Ground.Bus.JetStream().KeyValue(f.Ctx, "agentsync_view"))
	keys, _ := bucket.Keys(f.Ctx) // none is an error
	slices.Sort(keys)
	return keys
}

func (f *fixture) want(keys ...string) {
	f.t.Helper()
	if got := f.keys(); !slices.Equal(got, keys) {
		f.t.Fatalf("got the keys %q, want %q", got, keys)
	}
}

func TestOnlyWhatAClientReadsIsKept(t *testing.T) {
	f := newFixture(t)
	servicetest.Must(f.Mirror.Sync(shop, []api.Topic{api.TopicSession}))
	f.publish(kv.Sessions.Put(model.Session{Ref: "agent:2", Agent: "agent", ID: "2"}))
	f.Mirror.Refresh()
	f.want("session."+shop+".agent.1", "session."+shop+".agent.2")

	f.Mirror.LoseInterest(api.TopicSession, shop)
	f.Mirror.Refresh()
	f.want()
	servicetest.Must(f.Mirror.Sync("", []api.Topic{api.TopicChange}))
	f.want("change." + shop + ".c1.cart.go")
}

func TestWithTheListenerAllIsKeptAndWhatGoesIsErased(t *testing.T) {
	f := newFixture(t)
	f.Config.Node.Listen.AddrPort = netip.MustParseAddrPort("127.0.0.1:4333") // only read here
	first, second := f.Session(f.Dir, "Add VAT"), f.Session(f.Dir, "Discount")
	first.Edit("cart.go", "return sum", "return sum * 2")
	second.Edit("cart.go", "/100", "/1000")
	task := servicetest.Must(f.Tasks.Add(first.Call(), api.TaskArgs{Name: "VAT"}))
	claim := servicetest.Must(f.Claims.Claim(first.Call(), api.ClaimArgs{Patterns: []string{"tax.go"}})).Claims[0]
	conflict := servicetest.Must(f.Alerts.List(f.Call(), api.ConflictArgs{})).Conflicts[0]
	here := func(topic, name string) string { return topic + "." + f.Project + "." + name }
	staying := []string{
		here("task", task.ID), here("claim", claim.ID), here("conflict", conflict.ID),
		here("session", first.Agent+"."+first.ID), here("session", second.Agent+"."+second.ID),
		here("change", f.CheckoutID(f.Dir)+".cart.go"),
	}
	await := func(others ...string) {
		keys := slices.Sorted(slices.Values(append(others, staying...)))
		for deadline := time.Now().Add(time.Minute); len(f.keys()) != len(keys) && time.Now().Before(deadline); {
			time.Sleep(5 * time.Millisecond)
		}
		f.want(keys...)
	}
	f.Mirror.Start()
	await("change."+shop+".c1.cart.go", "decision."+shop+".n1", "session."+shop+".agent.1")
	removed := decision
	removed.Removed = true
	f.publish(kv.Sessions.Withdraw(session), kv.Changes.Withdraw(change), kv.Notes.Put(removed))
	await()
}

func TestSyncWritesWhatIsDueAndNoMore(t *testing.T) {
	f := newFixture(t)
	topics := []api.Topic{api.TopicChange, api.TopicDecision}
	before := servicetest.Must(f.Mirror.Sync(shop, topics))
	second := decision
	second.ID = "n2"
	f.publish(kv.Notes.Put(second), kv.Checkouts.Put(model.Checkout{ID: "c1"}))
	after := servicetest.Must(f.Mirror.Sync(shop, topics))
	wanted := kv.Position{Revision: before[api.TopicDecision].Revision + 1, Entries: 2}
	if after[api.TopicChange] != before[api.TopicChange] || after[api.TopicDecision] != wanted {
		t.Errorf("the positions went from %v to %v", before, after)
	}
	if _, err := f.Mirror.Sync(shop, []api.Topic{"weather"}); err == nil {
		t.Error("an unknown topic was accepted")
	}
}
