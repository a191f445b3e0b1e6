package natsserver

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/safewrite"
)

// These tests have the linked server write a store, and so fail when an upgrade
// changes the format that Salvage reads, or that of backups.

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var logConfig = jetstream.StreamConfig{Name: "LOG", Subjects: []string{"log.*"}}

// withStream runs a server on a store for as long as use takes.
func withStream(t *testing.T, store string, use func(Streams, jetstream.Stream)) {
	t.Helper()
	running, err := Start(&server.Options{StoreDir: store, DontListen: true}, slog.New(slog.DiscardHandler), func(error) {})
	check(t, err)
	defer running.WaitForShutdown()
	defer running.Shutdown()
	conn, err := nats.Connect("", nats.InProcessServer(running))
	check(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	check(t, err)
	streams := Streams{Store: store, Account: running.GlobalAccount(), JS: js}
	stream, err := streams.Open(t.Context(), logConfig, Keep)
	check(t, err)
	use(streams, stream)
}

// newStore holds messages with and without headers, and the trace of a purge.
func newStore(t *testing.T) string {
	store := t.TempDir()
	withStream(t, store, func(streams Streams, stream jetstream.Stream) {
		for _, message := range []*nats.Msg{
			{Subject: "log.a", Data: []byte("first")},
			{Subject: "log.gone", Data: []byte("purged")},
			{Subject: "log.b", Data: []byte("second"), Header: nats.Header{"Key": {"value"}}},
			{Subject: "log.a", Data: []byte("third")},
		} {
			_, err := streams.JS.PublishMsg(t.Context(), message)
			check(t, err)
		}
		check(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject("log.gone")))
	})
	return store
}

func wantBodies(t *testing.T, store string, want ...string) {
	t.Helper()
	var got []string
	withStream(t, store, func(_ Streams, stream jetstream.Stream) {
		for seq := range stream.CachedInfo().State.LastSeq {
			if message, err := stream.GetMsg(t.Context(), seq+1); err == nil {
				got = append(got, message.Header.Get("Key")+string(message.Data))
			}
		}
	})
	if !slices.Equal(got, want) {
		t.Errorf("the stream holds %q, want %q", got, want)
	}
}

func salvage(t *testing.T, store string) (losses []string, setAside bool) {
	aside := AsideFolder(store)
	losing := func(stream string) error {
		losses = append(losses, stream)
		return nil
	}
	check(t, Salvage{Store: store, Aside: aside, Guard: &safewrite.Guard{}, Losing: losing}.Run())
	_, err := os.Stat(aside)
	return losses, err == nil
}

func TestWhatTheServerWritesIsSound(t *testing.T) {
	store := newStore(t)
	if losses, setAside := salvage(t, store); losses != nil || setAside {
		t.Fatal("the server's file format has changed: salvage would throw sound records away")
	}
	wantBodies(t, store, "first", "valuesecond", "third")
}

func TestSalvageKeepsWhatFollowsABadRecord(t *testing.T) {
	store := newStore(t)
	path := filepath.Join(store, "jetstream", "$G", "streams", "LOG", "msgs", "1.blk")
	block, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, bytes.Replace(block, []byte("second"), []byte("sec0nd"), 1), 0o600))
	if losses, setAside := salvage(t, store); !slices.Equal(losses, []string{"LOG"}) || !setAside {
		t.Errorf("lost %q, with a copy: %v", losses, setAside)
	}
	wantBodies(t, store, "first", "third")
}
func TestSettingsThatAKillPartedFromTheirChecksumAreNoDamage(t *testing.T) {
	store := newStore(t)
	check(t, os.WriteFile(filepath.Join(store, "jetstream/$G/streams/LOG/meta.sum"), []byte("0123456789abcdef"), 0o600))
	if losses, setAside := salvage(t, store); losses != nil || setAside {
		t.Errorf("lost %q, with a copy: %v", losses, setAside)
	}
	wantBodies(t, store, "first", "valuesecond", "third")
}

func TestADamagedBackupIsSetAside(t *testing.T) {
	store := newStore(t)
	check(t, os.WriteFile(backupFile(store, "LOG"), []byte("garbled"), 0o600))
	if losses, setAside := salvage(t, store); !slices.Equal(losses, []string{"LOG"}) || !setAside {
		t.Errorf("lost %q, with a copy: %v", losses, setAside)
	}
	wantBodies(t, store, "first", "valuesecond", "third")
}
