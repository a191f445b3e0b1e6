package kv

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/natsserver"
	"agentsync/internal/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newBucket(t *testing.T) jetstream.JetStream {
	t.Parallel()
	running := must(natsserver.Start(&server.Options{StoreDir: t.TempDir(), DontListen: true}, slog.New(slog.DiscardHandler), func(error) {}))
	t.Cleanup(running.Shutdown)
	conn := must(nats.Connect("", nats.InProcessServer(running)))
	t.Cleanup(conn.Close)
	js := must(jetstream.New(conn))
	must(0, CreateBucket(t.Context(), js))
	return js
}

// named makes entries whose values are their names.
func named(names ...string) (entries []BucketEntry) {
	for _, name := range names {
		entries = append(entries, BucketEntry{Name: []string{name}, Value: name})
	}
	return entries
}

func TestAnyNameGivesAKeyThatAClientCanGet(t *testing.T) {
	js := newBucket(t)
	section, bucket := NewSection(js, api.TopicChange, "shop"), must(js.KeyValue(t.Context(), name))
	for word, want := range map[string]string{
		"src/cart.go": "src/cart.go", "my cart.go": "my=20cart.go", ".env": "=2Eenv", "a..b.": "a.=2Eb=2E",
		"*.>": "=2A.=3E", "é=": "=C3=A9=3D", "": "=",
	} {
		must(section.Replace(t.Context(), named(word)))
		if _, err := bucket.Get(t.Context(), "change.shop."+want); err != nil {
			t.Errorf("%q is under %s, not %s: %v", word, section.keyOf([]string{word}), want, err)
		}
	}
	long := strings.Repeat("é.", 2000)
	tooLarge := must(section.Replace(t.Context(), named(long+"a", long+"b", "twin", "twin", strings.Repeat("x", 2<<20))))
	if keys := must(bucket.Keys(t.Context())); len(keys) != 4 || len(tooLarge) != 1 {
		t.Errorf("the keys are %q, and %q were too large", keys, tooLarge)
	}
}

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	section := NewSection(newBucket(t), api.TopicTask, "shop")
	for _, step := range []struct {
		names []string
		want  api.Position
	}{
		{[]string{"a", "b"}, api.Position{Revision: 2, Entries: 2}},
		{[]string{"b", "a"}, api.Position{Revision: 2, Entries: 2}},
		{[]string{"a", "c"}, api.Position{Revision: 4, Entries: 2}},
		{nil, api.Position{Revision: 6}},
	} {
		must(section.Replace(t.Context(), named(step.names...)))
		if got := section.Position(); got != step.want {
			t.Errorf("after %q: got %+v, want %+v", step.names, got, step.want)
		}
	}
}

func TestAReplicaFollowsOneTopicAndProject(t *testing.T) {
	js := newBucket(t)
	must(NewSection(js, api.TopicTask, "other").Replace(t.Context(), named("another project's")))
	must(NewSection(js, api.TopicClaim, "shop").Replace(t.Context(), named("another topic's")))
	section := NewSection(js, api.TopicTask, "shop")
	replica := must(WatchBucket(t.Context(), js, api.TopicTask, "shop"))
	for _, want := range [][]string{nil, {"a", "b"}, {"b"}, nil} {
		must(section.Replace(t.Context(), named(want...)))
		if got := must(ReadBucket[string](t.Context(), replica, section.Position())); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	missed := api.Position{Revision: section.Position().Revision, Entries: 1}
	if _, err := ReadBucket[string](t.Context(), replica, missed); !errors.Is(err, ErrOutOfStep) {
		t.Errorf("with an entry missing: %v", err)
	}
}

func TestAReaderMissesNothingWhileAllIsRewritten(t *testing.T) {
	const count, rounds = 500, 30
	js := newBucket(t)
	section, positions := NewSection(js, api.TopicChange, "shop"), make(chan api.Position)
	go func() {
		defer close(positions)
		for round := range rounds {
			var entries []BucketEntry
			for i := range count {
				entries = append(entries, BucketEntry{Name: []string{fmt.Sprint(i)}, Value: round})
			}
			must(section.Replace(t.Context(), entries))
			positions <- section.Position()
		}
	}()
	round, lasting := 0, must(WatchBucket(t.Context(), js, api.TopicChange, "shop"))
	for position := range positions {
		ctx, stop := context.WithCancel(t.Context())
		for _, replica := range []*Replica{must(WatchBucket(ctx, js, api.TopicChange, "shop")), lasting} {
			if got := must(ReadBucket[int](ctx, replica, position)); len(got) != count || slices.Min(got) < round {
				t.Errorf("round %d: %d entries, the oldest of round %d", round, len(got), slices.Min(got))
			}
		}
		stop()
		round++
	}
}
