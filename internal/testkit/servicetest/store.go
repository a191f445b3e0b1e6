package servicetest

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/seal"
	"agentsync/internal/model"
	"agentsync/kv"
)

// Bus is a node's bus and memo, in memory. What it publishes is at once in its
// own view, and in those of the hosts that it is connected to.
type Bus struct {
	name, origin string
	keyring      *seal.Keyring

	mu      sync.Mutex
	folds   []kv.Fold // its own first
	seq     uint64
	state   map[string]string // by kind, project and key: the data last written
	events  []model.Fact
	memo    map[string][]byte
	erased  []string
	failure error
	age     time.Duration
}

// clock stands in for the Lamport counter, which connected hosts keep in step.
var clock atomic.Uint64

// Publish implements service.Publisher.
func (b *Bus) Publish(project string, drafts ...model.Draft) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failure != nil && len(drafts) > 0 {
		return b.failure
	}
	for _, draft := range drafts {
		b.seq++
		now := time.Now().Add(-b.age)
		isState := draft.Kind.Lane() == model.LaneState
		fact := model.Fact{
			V: model.FactVersion, Kind: draft.Kind, Project: project, Key: draft.Key, Gone: isState && draft.Data == nil,
			Origin: b.origin, Epoch: epoch, Seq: b.seq, Clock: clock.Add(1),
			Host: b.name, Owner: b.name, Time: now, Received: now, In: draft.In,
		}
		if err := fact.SetValue(draft.Data); err != nil {
			return err
		}
		slot := string(fact.Kind) + project + fact.Key
		switch {
		case isState && b.state[slot] == string(fact.Data):
			continue
		case isState:
			b.state[slot] = string(fact.Data)
		case fact.Kind.Lane() == model.LaneEvents:
			b.events = append(b.events, fact)
		}
		for _, fold := range b.folds {
			fold.Apply([]model.Fact{fact})
		}
	}
	return nil
}

// connect passes the facts that follow to another bus too.
func (b *Bus) connect(other *Bus) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.folds = append(b.folds, other.folds[0])
	clear(b.state) // the other has none of it
}

// Expire drops from its view what the streams would no longer keep.
func (b *Bus) Expire(now time.Time) { b.folds[0].Expire(now) }

// Keyring implements node.Store.
func (b *Bus) Keyring() *seal.Keyring { return b.keyring }

// JetStream implements node.Store. There is none, so the view's bucket cannot be kept.
func (b *Bus) JetStream() jetstream.JetStream { return nil }

// Erase implements node.Store. It only notes the sessions, for Erased.
func (b *Bus) Erase(_ context.Context, refs []string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erased = append(b.erased, refs...)
	return nil
}

// Erased lists the sessions whose facts were to be erased.
func (b *Bus) Erased() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.erased
}

// Fail makes every write of a fact fail, until it is given nil.
func (b *Bus) Fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failure = err
}

// Backdate makes the facts that follow that old.
func (b *Bus) Backdate(age time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.age = age
}

// Events returns the values of the events of one kind that a bus has published.
func Events[T any](b *Bus) []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return model.FilterMap(b.events, model.ValueOf[T])
}

// Get implements kv.MemoStore.
func (b *Bus) Get(name string, target any) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return json.Unmarshal(b.memo[name], target) == nil
}

// SetFor implements kv.MemoStore, and prunes nothing.
func (b *Bus) SetFor(name string, value any, _ time.Duration) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.memo[name], err = json.Marshal(value)
	return err
}
