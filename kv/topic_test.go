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
	must(0, CreateViewBucket(t.Context(), js))
	return js
}

// named makes entries whose values are their names.
func named(names ...string) (entries []TopicEntry) {
	for _, name := range names {
		entries = append(entries, TopicEntry{Name: []string{name}, Value: name})
	}
	return entries
}

func TestAnyNameGivesAKeyThatAClientCanGet(t *testing.T) {
	js := newBucket(t)
	writer, bucket := NewTopicWriter(js, "change", "shop"), must(js.KeyValue(t.Context(), viewBucket))
	for word, want := range map[string]string{
		"src/cart.go": "src/cart.go", "my cart.go": "my=20cart.go", ".env": "=2Eenv", "a..b.": "a.=2Eb=2E",
		"*.>": "=2A.=3E", "é=": "=C3=A9=3D", "": "=",
	} {
		must(writer.Replace(t.Context(), named(word)))
		if _, err := bucket.Get(t.Context(), "change.shop."+want); err != nil {
			t.Errorf("%q is under %s, not %s: %v", word, writer.keyOf([]string{word}), want, err)
		}
	}
	long := strings.Repeat("é.", 2000)
	tooLarge := must(writer.Replace(t.Context(), named(long+"a", long+"b", "twin", "twin", strings.Repeat("x", 2<<20))))
	if keys := must(bucket.Keys(t.Context())); len(keys) != 4 || len(tooLarge) != 1 {
		t.Errorf("the keys are %q, and %q were too large", keys, tooLarge)
	}
}

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	writer := NewTopicWriter(newBucket(t), "task", "shop")
	for _, step := range []struct {
		names []string
		want  Position
	}{
		{[]string{"a", "b"}, Position{Revision: 2, Entries: 2}},
		{[]string{"b", "a"}, Position{Revision: 2, Entries: 2}},
		{[]string{"a", "c"}, Position{Revision: 4, Entries: 2}},
		{nil, Position{Revision: 6}},
	} {
		must(writer.Replace(t.Context(), named(step.names...)))
		if got := writer.Position(); got != step.want {
			t.Errorf("after %q: got %+v, want %+v", step.names, got, step.want)
		}
	}
}

func TestAReplicaFollowsOneTopicAndProject(t *testing.T) {
	js := newBucket(t)
	must(NewTopicWriter(js, "task", "other").Replace(t.Context(), named("another project's")))
	must(NewTopicWriter(js, "claim", "shop").Replace(t.Context(), named("another topic's")))
	writer := NewTopicWriter(js, "task", "shop")
	replica := must(WatchTopic(t.Context(), js, "task", "shop"))
	for _, want := range [][]string{nil, {"a", "b"}, {"b"}, nil} {
		must(writer.Replace(t.Context(), named(want...)))
		if got := must(ReadTopic[string](t.Context(), replica, writer.Position())); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	missed := Position{Revision: writer.Position().Revision, Entries: 1}
	if _, err := ReadTopic[string](t.Context(), replica, missed); !errors.Is(err, ErrOutOfStep) {
		t.Errorf("with an entry missing: %v", err)
	}
}

func TestAReaderMissesNothingWhileAllIsRewritten(t *testing.T) {
	const count, rounds = 500, 30
	js := newBucket(t)
	writer, positions := NewTopicWriter(js, "change", "shop"), make(chan Position)
	go func() {
		defer close(positions)
		for round := range rounds {
			var entries []TopicEntry
			for i := range count {
				entries = append(entries, TopicEntry{Name: []string{fmt.Sprint(i)}, Value: round})
			}
			must(writer.Replace(t.Context(), entries))
			positions <- writer.Position()
		}
	}()
	round, lasting := 0, must(WatchTopic(t.Context(), js, "change", "shop"))
	for position := range positions {
		ctx, stop := context.WithCancel(t.Context())
		for _, replica := range []*TopicReplica{must(WatchTopic(ctx, js, "change", "shop")), lasting} {
			if got := must(ReadTopic[int](ctx, replica, position)); len(got) != count || slices.Min(got) < round {
				t.Errorf("round %d: %d entries, the oldest of round %d", round, len(got), slices.Min(got))
			}
		}
		stop()
		round++
	}
}
