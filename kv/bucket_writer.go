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

	"agentsync/internal/api"
	"agentsync/internal/text"
)

const (
	name          = "agentsync_view"
	streamName    = "KV_" + name
	subjectPrefix = "$KV." + name + "."
	// markerLifetime is how long the mark of a deletion waits for a slow watcher.
	markerLifetime = "1m"
	// writesAtOnce keeps a large update from queueing ahead of the node's facts.
	writesAtOnce = 128
	longestKey   = 512
)

// CreateBucket makes the bucket. It lives in memory, since every entry can be worked out again.
func CreateBucket(ctx context.Context, js jetstream.JetStream) error {
	_, err := js.CreateStream(ctx, jetstream.StreamConfig{
		Name: streamName, Subjects: []string{subjectPrefix + ">"}, Storage: jetstream.MemoryStorage,
		MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, AllowDirect: true, AllowMsgTTL: true,
	})
	return err
}

// BucketEntry is a value under the words that follow the topic and project in its key.
type BucketEntry struct {
	Name  []string
	Value any
}

// Section is the entries of one topic and project. It is not safe for concurrent use.
type Section struct {
	js       jetstream.JetStream
	prefix   string
	stored   map[string]uint64 // a hash of each value, by key
	revision uint64
}

// NewSection returns an empty section. There must be only one for a topic and project.
func NewSection(js jetstream.JetStream, topic api.Topic, project string) *Section {
	return &Section{js: js, prefix: string(topic) + "." + escape(project), stored: map[string]uint64{}}
}

// Position says how far the section has been written.
func (s *Section) Position() api.Position {
	return api.Position{Revision: s.revision, Entries: len(s.stored)}
}

var seed = maphash.MakeSeed()

// write is a new value for a key, or with none its deletion.
type write struct {
	key   string
	value []byte
}

// Replace makes the section hold these entries, and writes only what has changed.
// An entry that is too large for a message is left out, and named in tooLarge.
func (s *Section) Replace(ctx context.Context, entries []BucketEntry) (tooLarge []string, err error) {
	var writes []write
	wanted := make(map[string]bool, len(entries))
	for _, entry := range entries {
		value, err := json.Marshal(entry.Value)
		if err != nil {
			return nil, err
		}
		key := s.keyOf(entry.Name)
		for wanted[key] { // another host may have chosen the same name
			key += "="
		}
		if int64(len(value)) > s.js.Conn().MaxPayload() {
			tooLarge = append(tooLarge, key)
			continue
		}
		wanted[key] = true
		if s.stored[key] != maphash.Bytes(seed, value) {
			writes = append(writes, write{key, value})
		}
	}
	for key := range s.stored {
		if !wanted[key] {
			writes = append(writes, write{key: key})
		}
	}
	for chunk := range slices.Chunk(writes, writesAtOnce) {
		if err := s.store(ctx, chunk); err != nil {
			return tooLarge, fmt.Errorf("write to %s: %w", name, err)
		}
	}
	return tooLarge, nil
}

func (s *Section) store(ctx context.Context, writes []write) error {
	var acks []jetstream.PubAckFuture
	for _, w := range writes {
		message := &nats.Msg{Subject: subjectPrefix + w.key, Data: w.value}
		if w.value == nil {
			message.Header = nats.Header{"KV-Operation": {"DEL"}, jetstream.MsgTTLHeader: {markerLifetime}}
		}
		s.stored[w.key] = 0 // unknown until the server confirms, so that a failed write is made again
		ack, err := s.js.PublishMsgAsync(message)
		if err != nil {
			return err
		}
		acks = append(acks, ack)
	}
	for i, ack := range acks {
		select {
		case stored := <-ack.Ok():
			s.revision = stored.Sequence
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
		if w := writes[i]; w.value == nil {
			delete(s.stored, w.key)
		} else {
			s.stored[w.key] = maphash.Bytes(seed, w.value)
		}
	}
	return nil
}

func (s *Section) keyOf(words []string) string {
	key := s.prefix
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
		plain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '/'
		innerDot := c == '.' && i > 0 && i < len(word)-1 && word[i-1] != '.'
		if plain || innerDot {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "=%02X", c)
		}
	}
	return escaped.String()
}
