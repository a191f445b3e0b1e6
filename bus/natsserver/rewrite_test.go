package natsserver

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

func wantOffDisk(t *testing.T, store string, words ...string) {
	t.Helper()
	check(t, filepath.WalkDir(store, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		for _, word := range words {
			if bytes.Contains(content, []byte(word)) {
				t.Errorf("%s has %q", path, word)
			}
		}
		return err
	}))
}

func withoutFirst(message protocol.Stored) []protocol.Stored {
	if string(message.Body) == "first" {
		return nil
	}
	return Keep(message)
}

func TestARewriteKeepsPositionsTimesAndHeaders(t *testing.T) {
	store := newStore(t)
	withStream(t, store, func(streams Streams, stream jetstream.Stream) {
		before, err := protocol.Latest(t.Context(), stream, "log.b")
		check(t, err)
		check(t, streams.Rewrite(t.Context(), logConfig, withoutFirst))
		wantOffDisk(t, store, "first", "purged")
		after, err := protocol.Latest(t.Context(), stream, "log.b")
		check(t, err)
		if diff := cmp.Diff(before, after); diff != "" {
			t.Error(diff)
		}
		if ack, err := streams.JS.Publish(t.Context(), "log.a", []byte("fifth")); err != nil || ack.Sequence != 5 {
			t.Errorf("the next write got %+v, %v", ack, err)
		}
	})
	wantBodies(t, store, "valuesecond", "third", "fifth")
}

// copying copies the store before and after each call that changes a stream, as a kill there would leave it.
type copying struct {
	jetstream.JetStream
	copy func()
}

func (c copying) DeleteStream(ctx context.Context, name string) error {
	c.copy()
	defer c.copy()
	return c.JetStream.DeleteStream(ctx, name)
}

func (c copying) UpdateStream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	c.copy()
	defer c.copy()
	return c.JetStream.UpdateStream(ctx, config)
}

func TestAKillAtAnyStepOfARewriteLosesNothing(t *testing.T) {
	store := newStore(t)
	var killed []string
	withStream(t, store, func(streams Streams, _ jetstream.Stream) {
		streams.JS = copying{streams.JS, func() {
			streams.awaitRemovals()
			killed = append(killed, filepath.Join(t.TempDir(), "store"))
			check(t, os.CopyFS(killed[len(killed)-1], os.DirFS(store)))
		}}
		check(t, streams.Rewrite(t.Context(), logConfig, withoutFirst))
	})
	if len(killed) != 6 {
		t.Fatalf("the rewrite had %d steps", len(killed))
	}
	for step, store := range killed {
		if losses, setAside := salvage(t, store); losses != nil || setAside {
			t.Errorf("a kill at step %d is taken for damage", step)
		}
		if backedUp := step >= 2; backedUp {
			wantBodies(t, store, "valuesecond", "third")
			wantOffDisk(t, store, "first", "purged")
		} else {
			wantBodies(t, store, "first", "valuesecond", "third")
		}
		withStream(t, store, func(streams Streams, _ jetstream.Stream) {
			_, err := streams.JS.Publish(t.Context(), "log.a", nil)
			check(t, err)
		})
	}
}

func TestAStreamThatDeniesDeletesIsUpgraded(t *testing.T) {
	store := newStore(t)
	withStream(t, store, func(streams Streams, _ jetstream.Stream) {
		denying := logConfig
		denying.DenyDelete = true
		_, err := streams.JS.UpdateStream(t.Context(), denying)
		check(t, err)
	})
	withStream(t, store, func(_ Streams, stream jetstream.Stream) { check(t, stream.SecureDeleteMsg(t.Context(), 1)) })
	wantOffDisk(t, store, "first", "purged")
	if losses, _ := salvage(t, store); losses != nil {
		t.Error("an erased record is taken for damage")
	}
	wantBodies(t, store, "valuesecond", "third")
}

func TestALostFileIsListed(t *testing.T) {
	notes := protocol.StreamConfig(model.LaneNotes)
	for name, test := range map[string]struct {
		stopped bool
		lose    func(store, block string) error
	}{
		"a block":              {true, func(_, block string) error { return os.Remove(block) }},
		"a block, once killed": {false, func(_, block string) error { return os.Remove(block) }},
		"a block's records":    {true, func(_, block string) error { return os.Truncate(block, 0) }},
		"the whole store":      {false, func(store, _ string) error { return os.RemoveAll(store) }},
	} {
		t.Run(name, func(t *testing.T) {
			store := filepath.Join(t.TempDir(), "store")
			withStream(t, store, func(streams Streams, _ jetstream.Stream) {
				_, opening := streams.Open(t.Context(), notes, Keep)
				_, err := streams.JS.Publish(t.Context(), "agentsync.notes.a", []byte("a note"))
				check(t, errors.Join(opening, err))
			})
			check(t, TakeInventory(store, test.stopped, &safewrite.Guard{}))
			check(t, test.lose(store, filepath.Join(store, "jetstream/$G/streams", notes.Name, "msgs/1.blk")))
			losses, _ := salvage(t, store)
			found := safewrite.FindDamage(filepath.Dir(store))
			if !slices.Equal(losses, []string{notes.Name}) || len(found) != 1 || len(found[0].Lost) != 1 {
				t.Errorf("%q lost records, and %+v was set aside", losses, found)
			}
		})
	}
}
