package kv

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

const memoBucket = "agentsync_memo"

// Memo is a bucket that never leaves the node, for what is cheap to lose:
// which alerts were told, and how far the hub was read. Entries expire.
type Memo struct {
	stream jetstream.Stream
	bucket jetstream.KeyValue
	write  WriteFunc

	// entriesMu may be taken under any lock but the view's. No lock is taken under it.
	entriesMu sync.Mutex
	entries   map[string]memoEntry // by a hash of the name
}

type memoEntry struct {
	content  []byte
	revision uint64
	expires  time.Time
}

// memoKey is a name's hash, followed by its lifetime in seconds unless that is the bucket's own.
func memoKey(hash string, lifetime time.Duration) string {
	if lifetime >= model.RecordsKept {
		return hash
	}
	return hash + "." + strconv.Itoa(int(lifetime.Seconds()))
}

func parseMemoKey(key string) (hash string, lifetime time.Duration) {
	hash, suffix, _ := strings.Cut(key, ".")
	seconds, err := strconv.Atoi(suffix)
	if err != nil {
		return hash, model.RecordsKept
	}
	return hash, time.Duration(seconds) * time.Second
}

// MemoConfig is the stream behind the memo's bucket.
func MemoConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: "KV_" + memoBucket, Subjects: []string{"$KV." + memoBucket + ".>"},
		MaxMsgsPerSubject: 1, MaxAge: model.RecordsKept, AllowDirect: true, Discard: jetstream.DiscardNew,
		PersistMode: jetstream.AsyncPersistMode,
	}
}

// WriteFunc runs one write to the node's store, or refuses it if the store has failed.
type WriteFunc func(attempt func(context.Context) error) error

// OpenMemo reads the memo into memory, from a stream that was made with MemoConfig.
func OpenMemo(ctx context.Context, js jetstream.JetStream, stream jetstream.Stream, write WriteFunc) (*Memo, error) {
	bucket, err := js.KeyValue(ctx, memoBucket)
	if err != nil {
		return nil, err
	}
	memo := &Memo{stream: stream, bucket: bucket, write: write, entries: map[string]memoEntry{}}
	watcher, err := bucket.WatchAll(ctx)
	if err != nil {
		return nil, err
	}
	for entry := range watcher.Updates() {
		if entry == nil { // marks the end of what is stored
			break
		}
		hash, lifetime := parseMemoKey(entry.Key())
		memo.entries[hash] = memoEntry{entry.Value(), entry.Revision(), entry.Created().Add(lifetime)}
	}
	return memo, watcher.Stop()
}

// Get reads the value under a name into target, and reports whether there was one.
func (m *Memo) Get(name string, target any) bool {
	m.entriesMu.Lock()
	defer m.entriesMu.Unlock()
	entry, found := m.entries[text.Hash(name)]
	return found && json.Unmarshal(entry.content, target) == nil
}

// Set remembers a value for 30 days. If the disk fails, it holds until the node exits.
func (m *Memo) Set(name string, value any) error { return m.SetFor(name, value, model.RecordsKept) }

// SetFor is Set with a shorter lifetime, after which Prune drops the value.
func (m *Memo) SetFor(name string, value any, lifetime time.Duration) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	hash := text.Hash(name)
	entry := memoEntry{content: content, expires: time.Now().Add(lifetime)}
	m.entriesMu.Lock()
	defer m.entriesMu.Unlock()
	err = m.write(func(ctx context.Context) (err error) {
		entry.revision, err = m.bucket.Put(ctx, memoKey(hash, lifetime), content)
		return err
	})
	m.entries[hash] = entry
	return err
}

// Prune drops the entries that have expired, from memory and from the disk.
func (m *Memo) Prune(ctx context.Context, now time.Time) error {
	var revisions []uint64
	m.entriesMu.Lock()
	for hash, entry := range m.entries {
		if now.After(entry.expires) {
			delete(m.entries, hash)
			revisions = append(revisions, entry.revision)
		}
	}
	m.entriesMu.Unlock()
	for _, revision := range revisions {
		// The bucket may have dropped it already, by its own age limit.
		if err := m.stream.DeleteMsg(ctx, revision); err != nil && !errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
			return err
		}
	}
	return nil
}
