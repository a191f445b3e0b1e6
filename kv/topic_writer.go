package kv

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/text"
)

const (
	viewBucket        = "agentsync_view"
	viewStream        = "KV_" + viewBucket
	viewSubjectPrefix = "$KV." + viewBucket + "."
	// markerLifetime is how long the mark of a deletion waits for a slow watcher.
	markerLifetime = "1m"
	// writesAtOnce keeps a large update from queueing ahead of the node's facts.
	writesAtOnce = 128
	longestKey   = 512
)

// CreateViewBucket makes the bucket. It lives in memory, since every entry can be worked out again.
func CreateViewBucket(ctx context.Context, js jetstream.JetStream) error {
	_, err := js.CreateStream(ctx, jetstream.StreamConfig{
		Name: viewStream, Subjects: []string{viewSubjectPrefix + ">"}, Storage: jetstream.MemoryStorage,
		MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, AllowDirect: true, AllowMsgTTL: true,
	})
	return err
}

// TopicEntry is a value under the words that follow the topic and project in its key.
type TopicEntry struct {
	Name  []string
	Value any
}

// TopicWriter keeps the entries of one topic and project in the bucket. It is not safe for concurrent use.
type TopicWriter struct {
	js       jetstream.JetStream
	prefix   string
	stored   map[string]uint64 // a hash of each value, by key
	revision uint64
}

// NewTopicWriter starts with no entries. There must be only one for a topic and project.
func NewTopicWriter(js jetstream.JetStream, topic string, project string) *TopicWriter {
	return &TopicWriter{js: js, prefix: topic + "." + escape(project), stored: map[string]uint64{}}
}

// Position is how far a topic has been written. A replica checks its copy against it.
type Position struct {
	Revision uint64 `json:"revision"` // of the last write or deletion
	Entries  int    `json:"entries"`
}

// Position says how far the topic has been written.
func (t *TopicWriter) Position() Position {
	return Position{Revision: t.revision, Entries: len(t.stored)}
}

var valueSeed = maphash.MakeSeed()

// keyWrite is a new value for a key, or with none its deletion.
type keyWrite struct {
	key   string
	value []byte
}

// Replace makes the topic hold these entries, and writes only what has changed.
// An entry that is too large for a message is left out, and named in tooLarge.
func (t *TopicWriter) Replace(ctx context.Context, entries []TopicEntry) (tooLarge []string, err error) {
	var writes []keyWrite
	wanted := make(map[string]bool, len(entries))
	for _, entry := range entries {
		value, err := json.Marshal(entry.Value)
		if err != nil {
			return nil, err
		}
		key := t.keyOf(entry.Name)
		for wanted[key] { // another host may have chosen the same name
			key += "="
		}
		if int64(len(value)) > t.js.Conn().MaxPayload() {
			tooLarge = append(tooLarge, key)
			continue
		}
		wanted[key] = true
		if t.stored[key] != maphash.Bytes(valueSeed, value) {
			writes = append(writes, keyWrite{key, value})
		}
	}
	for key := range t.stored {
		if !wanted[key] {
			writes = append(writes, keyWrite{key: key})
		}
	}
	for chunk := range slices.Chunk(writes, writesAtOnce) {
		if err := t.store(ctx, chunk); err != nil {
			return tooLarge, fmt.Errorf("write to %s: %w", viewBucket, err)
		}
	}
	return tooLarge, nil
}

func (t *TopicWriter) store(ctx context.Context, writes []keyWrite) error {
	var acks []jetstream.PubAckFuture
	for _, w := range writes {
		message := &nats.Msg{Subject: viewSubjectPrefix + w.key, Data: w.value}
		if w.value == nil {
			message.Header = nats.Header{"KV-Operation": {"DEL"}, jetstream.MsgTTLHeader: {markerLifetime}}
		}
		t.stored[w.key] = 0 // unknown until the server confirms, so that a failed write is made again
		ack, err := t.js.PublishMsgAsync(message)
		if err != nil {
			return err
		}
		acks = append(acks, ack)
	}
	for i, ack := range acks {
		select {
		case stored := <-ack.Ok():
			t.revision = stored.Sequence
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
		if w := writes[i]; w.value == nil {
			delete(t.stored, w.key)
		} else {
			t.stored[w.key] = maphash.Bytes(valueSeed, w.value)
		}
	}
	return nil
}

func (t *TopicWriter) keyOf(words []string) string {
	key := t.prefix
	for _, word := range words {
		key += "." + escape(word)
	}
	if len(key) > longestKey {
		return strings.TrimRight(key[:longestKey-17], ".") + "-" + text.Hash(key)
	}
	return key
}

// escape writes each byte that a key cannot hold as = and two hexadecimal digits.
// A dot stays, as in a file's name, unless it would make an empty token.
func escape(word string) string {
	if word == "" {
		return "="
	}
	var escaped strings.Builder
	for i, c := range []byte(word) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		plain := letter || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '/'
		innerDot := c == '.' && i > 0 && i < len(word)-1 && word[i-1] != '.'
		if plain || innerDot {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "=%02X", c)
		}
	}
	return escaped.String()
}
