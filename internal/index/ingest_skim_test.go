package index

import (
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/adaptertest"
)

// idle makes a reader that does only what it is asked to.
func idle(t *testing.T, own string, stores ...adapters.Adapter) *Reader {
	t.Helper()
	x, _, err := Open(t.Context(), filepath.Join(own, "index.db"), keepAll{})
	must(t, err)
	t.Cleanup(func() { must(t, x.Close()) })
	reader, err := NewReader(t.Context(), ReaderOptions{Index: x, Guard: &safewrite.Guard{}, Log: slog.Default(), Poll: true, Updated: func(Update) {}})
	must(t, err)
	for _, store := range stores {
		reader.Add([]registry.Agent{{Adapter: store, Name: store.Info().Name}})
	}
	return reader
}

func contents(t *testing.T, reader *Reader) (sessions []model.Session, rounds map[string][]model.Round) {
	t.Helper()
	stored, _, err := reader.options.Index.Sessions(t.Context(), Filter{})
	must(t, err)
	rounds = map[string][]model.Round{}
	for _, session := range stored {
		sessions = append(sessions, session.Session)
		rounds[session.Ref], err = reader.options.Index.Rounds(t.Context(), session.Ref)
		must(t, err)
	}
	return sessions, rounds
}

func TestASkimListsWhatAFullReadDoes(t *testing.T) {
	homes, err := filepath.Glob(adaptertest.Sample("*/*/.*"))
	if err != nil || len(homes) == 0 {
		t.Fatal("no recorded stores", err)
	}
	for _, home := range homes {
		stores := registry.All(adaptertest.Env(adaptertest.CopyHome(t, filepath.Dir(home))))
		whole, skimming := idle(t, t.TempDir(), stores...), idle(t, t.TempDir(), stores...)
		must(t, whole.Settle(t.Context(), DepthHistory))
		wantSessions, wantRounds := contents(t, whole)

		sources := slices.Collect(maps.Values(skimming.walkStores().sources))
		for _, f := range sources {
			f.unread = 1
		}
		unlisted, err := skimming.skimAll(t.Context(), sources)
		must(t, err)
		must(t, skimming.readEach(t.Context(), unlisted))
		sessions, _ := contents(t, skimming)
		adaptertest.Equal(t, home+" skimmed", wantSessions, sessions)

		must(t, skimming.readSkimmed(t.Context(), DepthHistory))
		sessions, rounds := contents(t, skimming)
		adaptertest.Equal(t, home+" read", wantSessions, sessions)
		adaptertest.Equal(t, home+" rounds", wantRounds, rounds)
	}
}

func TestEachDepthWaitsOnlyForWhatItNeeds(t *testing.T) {
	root, own := adaptertest.Home(t, map[string]string{"old/1.txt": "", "new/1.txt": ""}), t.TempDir()
	long := time.Now().Add(-2 * model.Recent)
	for _, name := range []string{"old", "new"} {
		must(t, os.Truncate(filepath.Join(root, name, "1.txt"), skimFrom/2))
		must(t, os.Chtimes(filepath.Join(root, name, "1.txt"), long, long))
	}
	store := folders{root, func(source string, sink adapters.Sink) error {
		name := filepath.Base(source)
		sink.Add(model.ThreadID{Session: name}, model.Entry{Kind: model.EntryPrompt, Text: "Go", Time: map[string]time.Time{"old": long, "new": time.Now()}[name]})
		return nil
	}}
	want := func(reader *Reader, depth Depth, old, recent int) {
		t.Helper()
		must(t, reader.Settle(t.Context(), depth))
		sessions, rounds := contents(t, reader)
		adaptertest.Equal(t, "sessions and their rounds", []int{2, old, recent}, []int{len(sessions), len(rounds["a:old"]), len(rounds["a:new"])})
		adaptertest.Equal(t, "skimming", old == 0, reader.Skimming())
	}
	reader := idle(t, own, store)
	want(reader, DepthListing, 0, 0)
	want(reader, DepthRecent, 0, 1)
	want(reader, DepthListing, 0, 1)
	want(idle(t, own, store), DepthHistory, 1, 1) // a node that was killed meanwhile
	want(reader, DepthHistory, 1, 1)
}
