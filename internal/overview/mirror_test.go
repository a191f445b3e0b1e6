package overview

import (
	"context"
	"log/slog"
	"net/netip"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/projects"
	"agentsync/internal/safewrite"
	"agentsync/internal/service"
	"agentsync/kv"
)

const shop = "00000000000000aa"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is the service on a real bus, with a session, a change and a decision.
type fixture struct {
	*Mirror
	t   *testing.T
	bus *bus.Local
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
	dir, guard, log := t.TempDir(), &safewrite.Guard{}, slog.New(slog.DiscardHandler)
	local := must(bus.Open(t.Context(), bus.Options{Dir: dir, KeyFile: filepath.Join(dir, "key"), Guard: guard, Log: log}))
	t.Cleanup(local.Close)
	env := &service.Env{
		Ctx: t.Context(), View: kv.NewView(local.Writer()), Log: log,
		Projects: must(projects.Open(filepath.Join(dir, "projects.json"), guard)),
		Report: func(err error) {
			if err != nil && t.Context().Err() == nil {
				t.Error(err)
			}
		},
	}
	must(0, local.Load(t.Context(), env.View.Apply))
	f := &fixture{t: t, bus: local, Mirror: NewMirror(env, MirrorDeps{
		JetStream: local.JetStream(),
		Conflicts: func(context.Context, string) ([]model.Conflict, error) { return []model.Conflict{{ID: "x1"}}, nil },
		Claims:    func(string) []api.Lease { return []api.Lease{{ID: "l1"}} },
		Tasks:     func(string) []api.Task { return []api.Task{{Task: model.Task{ID: "t1"}}} },
	})}
	t.Cleanup(f.Close)
	f.publish(kv.Sessions.Put(session), kv.Changes.Put(change), kv.Notes.Put(decision))
	return f
}

func (f *fixture) publish(drafts ...model.Draft) { must(0, f.bus.Publish(shop, drafts...)) }

func (f *fixture) keys() []string {
	keys, _ := must(f.bus.JetStream().KeyValue(f.t.Context(), "agentsync_view")).Keys(f.t.Context()) // none is an error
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
	must(f.Sync(shop, []api.Topic{api.TopicSession}))
	f.publish(kv.Sessions.Put(model.Session{Ref: "agent:2", Agent: "agent", ID: "2"}))
	f.refresh()
	f.want("session."+shop+".agent.1", "session."+shop+".agent.2")

	f.section(sectionName{api.TopicSession, shop}).asked = time.Now().Add(-2 * interest)
	f.refresh()
	f.want()
	must(f.Sync("", []api.Topic{api.TopicChange}))
	f.want("change." + shop + ".c1.cart.go")
}

func TestWithTheListenerAllIsKeptAndWhatGoesIsErased(t *testing.T) {
	f := newFixture(t)
	f.env.Config.Node.Listen.AddrPort = netip.MustParseAddrPort("127.0.0.1:4333") // only read here
	f.Start()
	await := func(keys ...string) {
		for deadline := time.Now().Add(time.Minute); len(f.keys()) != len(keys) && time.Now().Before(deadline); {
			time.Sleep(5 * time.Millisecond)
		}
		f.want(keys...)
	}
	await("change."+shop+".c1.cart.go", "claim."+shop+".l1", "conflict."+shop+".x1", "decision."+shop+".n1",
		"session."+shop+".agent.1", "task."+shop+".t1")
	removed := decision
	removed.Removed = true
	f.publish(kv.Sessions.Withdraw(session), kv.Changes.Withdraw(change), kv.Notes.Put(removed))
	await("claim."+shop+".l1", "conflict."+shop+".x1", "task."+shop+".t1")
}

func TestSyncWritesWhatIsDueAndNoMore(t *testing.T) {
	f := newFixture(t)
	topics := []api.Topic{api.TopicChange, api.TopicDecision}
	before := must(f.Sync(shop, topics))
	second := decision
	second.ID = "n2"
	f.publish(kv.Notes.Put(second), kv.Checkouts.Put(model.Checkout{ID: "c1"}))
	after := must(f.Sync(shop, topics))
	wanted := kv.Position{Revision: before[api.TopicDecision].Revision + 1, Entries: 2}
	if after[api.TopicChange] != before[api.TopicChange] || after[api.TopicDecision] != wanted {
		t.Errorf("the positions went from %v to %v", before, after)
	}
	if _, err := f.Sync(shop, []api.Topic{"weather"}); err == nil {
		t.Error("an unknown topic was accepted")
	}
}
