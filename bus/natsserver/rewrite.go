package natsserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/readonly"
)

// Streams opens and rewrites the streams of one account of an embedded server.
//
// A message that was replaced, purged or has expired stays in the server's file until
// its whole block goes, and no call erases it. So a stream is backed up without it, deleted
// and restored. Messages keep their positions and times, on which cursors and rosters rest.
type Streams struct {
	Store   string // the server's StoreDir
	Account *server.Account
	JS      jetstream.JetStream
}

// Edit returns what takes a message's place: nothing, itself, or other messages.
type Edit func(protocol.Stored) []protocol.Stored

// Keep is the Edit that changes nothing.
func Keep(message protocol.Stored) []protocol.Stored { return []protocol.Stored{message} }

// ErrInterrupted means that a stream is only in its backup. Opening it again restores it.
var ErrInterrupted = errors.New("a stream could not be restored")

// Open makes or updates a stream, and finishes a rewrite that was cut short. A stream with
// settings that the server cannot change is rewritten, and its messages pass through upgrade.
func (s Streams) Open(ctx context.Context, config jetstream.StreamConfig, upgrade Edit) (jetstream.Stream, error) {
	stream, err := s.JS.Stream(ctx, config.Name)
	switch {
	case readonly.Exists(backupFile(s.Store, config.Name)):
		err = s.restore(ctx, config)
	case errors.Is(err, jetstream.ErrStreamNotFound):
		err = nil
	case err == nil:
		if has := stream.CachedInfo().Config; has.DenyDelete || has.PersistMode != config.PersistMode {
			err = s.Rewrite(ctx, config, upgrade)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.JS.CreateOrUpdateStream(ctx, config)
}

// Rewrite leaves nothing on the disk of a stream but what edit returns. Meanwhile the stream takes
// no writes, and for a moment it is missing. The context can cancel only the reading.
func (s Streams) Rewrite(ctx context.Context, config jetstream.StreamConfig, edit Edit) error {
	uncancelled := context.WithoutCancel(ctx)
	stream, err := s.JS.Stream(ctx, config.Name)
	if err != nil {
		return err
	}
	open := stream.CachedInfo().Config
	_, err = s.JS.UpdateStream(uncancelled, closedForWrites(open))
	for complete := false; err == nil && !complete; {
		complete, err = s.backUp(ctx, stream, edit)
	}
	if err != nil {
		_ = os.Remove(backupFile(s.Store, config.Name)) // that of an earlier round
		_, reopening := s.JS.UpdateStream(uncancelled, open)
		return fmt.Errorf("back up the stream %s: %w", config.Name, errors.Join(err, reopening))
	}
	return s.restore(uncancelled, config)
}

func closedForWrites(config jetstream.StreamConfig) jetstream.StreamConfig {
	config.Subjects = []string{"closed." + config.Name}
	return config
}

// backUp reports whether the backup is complete: a write that was on its way as the stream closed may come after it.
func (s Streams) backUp(ctx context.Context, stream jetstream.Stream, edit Edit) (complete bool, err error) {
	before, err := stream.Info(ctx)
	if err != nil {
		return false, err
	}
	reading, read := protocol.Reading{Stream: before.Config.Name, Subjects: ">"}, uint64(0)
	err = writeBackup(s.Store, reading.Stream, before.State.LastSeq, func(add func(entry) error) error {
		return protocol.Consume(ctx, s.JS, reading, func(message protocol.Stored) (err error) {
			read++
			for _, kept := range edit(message) {
				err = cmp.Or(err, add(entry{message.Position, message.Time, kept.Subject, headerOf(kept), kept.Body}))
			}
			return err
		})
	})
	if err != nil {
		return false, err
	}
	after, err := stream.Info(ctx)
	return err == nil && after.State.LastSeq == before.State.LastSeq && read >= after.State.Msgs, err
}

// headerOf returns a message's headers as they travel.
func headerOf(message protocol.Stored) []byte {
	if len(message.Header) == 0 {
		return nil
	}
	block := bytes.NewBufferString("NATS/1.0\r\n")
	_ = http.Header(message.Header).Write(block) // a buffer takes all
	return append(block.Bytes(), "\r\n"...)
}

// restore replaces a stream by its backup.
func (s Streams) restore(ctx context.Context, config jetstream.StreamConfig) error {
	path := backupFile(s.Store, config.Name)
	if err := s.restoreFrom(ctx, config, path); err != nil {
		return fmt.Errorf("%w from %s: %w", ErrInterrupted, path, err)
	}
	syncFolder(s.Store)
	s.awaitRemovals()
	return nil
}

func (s Streams) restoreFrom(ctx context.Context, config jetstream.StreamConfig, path string) error {
	if err := s.JS.DeleteStream(ctx, config.Name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	// The stream opens for writes only once the backup is gone, since a later restore would undo them.
	// Until then it also refuses consumers, which would take a part for the whole.
	closed := closedForWrites(config)
	closed.ConsumerLimits.InactiveThreshold = time.Nanosecond
	var settings server.StreamConfig
	encoded, _ := json.Marshal(closed)
	if err := json.Unmarshal(encoded, &settings); err != nil {
		return err
	}
	backup, err := os.Open(path)
	if err != nil {
		return err
	}
	restored, err := s.Account.RestoreStreamV2(&settings, backup)
	if err := errors.Join(err, backup.Close()); err != nil {
		return err
	}
	if err := restored.Store().FlushAllPending(); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	_, err = s.JS.UpdateStream(ctx, config)
	return err
}

// awaitRemovals waits a while for the server, which hides a deleted stream's folder and removes it later.
func (s Streams) awaitRemovals() {
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if hidden, _ := fs.Glob(os.DirFS(s.Store), streamFolders+".*"); len(hidden) == 0 {
			return
		}
	}
}
