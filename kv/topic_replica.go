package kv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/jobs"
)

// catchUpTimeout is how long a read waits for its watch.
const catchUpTimeout = 10 * time.Second

// ErrOutOfStep means that a replica has missed an update, and another must take its place.
var ErrOutOfStep = errors.New("the watch on " + viewBucket + " has fallen out of step")

// TopicReplica is a copy of one topic's entries, which a watch keeps current.
// Reading the bucket afresh for each call is simpler, but makes the tool list_sessions take 1.3 times as long.
type TopicReplica struct {
	stream  jetstream.Stream
	keys    string
	updated jobs.Signal

	mu     sync.Mutex
	values map[string][]byte
	latest uint64 // the revision of the last update
	ended  bool
}

// WatchTopic copies a topic's entries of a project, or of all for "", until the context ends.
func WatchTopic(ctx context.Context, js jetstream.JetStream, topic string, project string) (*TopicReplica, error) {
	r := &TopicReplica{keys: topic + ".>", values: map[string][]byte{}}
	if project != "" {
		r.keys = topic + "." + escape(project) + ".>"
	}
	bucket, err := js.KeyValue(ctx, viewBucket)
	if err == nil {
		r.stream, err = js.Stream(ctx, viewStream)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", viewBucket, err)
	}
	watcher, err := bucket.Watch(ctx, r.keys)
	if err != nil {
		return nil, fmt.Errorf("watch %s: %w", viewBucket, err)
	}
	go r.follow(watcher.Updates())
	return r, nil
}

func (r *TopicReplica) follow(updates <-chan jetstream.KeyValueEntry) {
	for update := range updates {
		if update != nil { // nil marks the end of what was stored at first
			r.apply(update)
			r.updated.Raise()
		}
	}
	r.mu.Lock()
	r.ended = true
	r.mu.Unlock()
	r.updated.Raise()
}

func (r *TopicReplica) apply(update jetstream.KeyValueEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = update.Revision()
	if update.Operation() == jetstream.KeyValuePut {
		r.values[update.Key()] = update.Value()
	} else {
		delete(r.values, update.Key())
	}
}

// ReadTopic returns the topic's values, in the order of their keys, as they stood at
// one moment during the call. Known is its position at some moment before.
func ReadTopic[T any](ctx context.Context, r *TopicReplica, known Position) ([]T, error) {
	encoded, err := r.current(ctx, known)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(encoded))
	for i, key := range slices.Sorted(maps.Keys(encoded)) {
		if err := json.Unmarshal(encoded[key], &values[i]); err != nil {
			return nil, fmt.Errorf("read %s in %s: %w", key, viewBucket, err)
		}
	}
	return values, nil
}

// current copies the values, and then asks the server whether it has anything
// later. An entry that is replaced before it is delivered moves to the end of the
// stream, so only a copy with nothing after it is whole. The count of pending
// updates that comes with each one cannot tell: it falls short during writes.
func (r *TopicReplica) current(ctx context.Context, known Position) (map[string][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	for {
		r.mu.Lock()
		values, latest := maps.Clone(r.values), r.latest
		r.mu.Unlock()
		last, err := protocol.Latest(ctx, r.stream, viewSubjectPrefix+r.keys)
		switch {
		case err != nil:
			return nil, err
		case last.Position > latest:
			if !r.await(ctx, last.Position) {
				return nil, ErrOutOfStep
			}
		case latest <= known.Revision && len(values) != known.Entries:
			return nil, ErrOutOfStep // the mark of a deletion expired while this process was paused
		default:
			return values, nil
		}
	}
}

// await reports whether the watch reaches a revision.
func (r *TopicReplica) await(ctx context.Context, revision uint64) (reached bool) {
	_ = r.updated.Wait(ctx, func() bool { // giving up leaves reached false
		r.mu.Lock()
		defer r.mu.Unlock()
		reached = r.latest >= revision
		return reached || r.ended
	})
	return reached
}
