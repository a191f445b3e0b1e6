package servicetest

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/team/privacy"
	"agentsync/kv"
)

// Bus is a node's bus and memo, in memory. What it publishes is at once in its
// own view, and in those of the hosts that it is connected to.
type Bus struct {
	host, owner, origin string

	mu      sync.Mutex
	views   []*kv.View
	seq     uint64
	state   map[string]string // by kind, project and key: the data last written
	events  []model.Fact
	memo    map[string][]byte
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
			Origin: b.origin, Epoch: epoch, Seq: b.seq, Clock: clock.Add(1), Host: b.host, Owner: b.owner, Time: now, Received: now, In: draft.In,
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
		for _, view := range b.views {
			view.Apply([]model.Fact{fact})
		}
	}
	return nil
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
func Events[T any](b *Bus) (values []T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, fact := range b.events {
		if value, ok := model.ValueOf[T](fact); ok {
			values = append(values, value)
		}
	}
	return values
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

// Team stands in for the team service. Set its fields before the services use it.
type Team struct {
	Shared []model.Share
	Away   bool // the hub
	// Peer answers the questions for other hosts.
	Peer func(ctx context.Context, question []byte) ([]byte, error)
}

// Shares lists the shared projects.
func (t *Team) Shares() []model.Share {
	shares := slices.Clone(t.Shared)
	for i := range shares {
		shares[i].Consents = []model.Consent{{Terms: model.Terms{Level: shares[i].Level, Code: shares[i].Code}}}
	}
	return shares
}

// SharesFor is Shares, whoever asks.
func (t *Team) SharesFor(context.Context) []model.Share { return t.Shares() }

// ShareOf returns how a project is shared.
func (t *Team) ShareOf(project string) (model.Share, bool) { return model.ShareIn(t.Shares(), project) }

// IsShared reports whether a project is shared.
func (t *Team) IsShared(project string) bool {
	_, shared := t.ShareOf(project)
	return shared
}

// IsShareable lets every session of a shared project leave.
func (t *Team) IsShareable(_ string, share model.Share) bool { return share.Project != "" }

// Connected reports whether the hub is there.
func (t *Team) Connected() bool { return !t.Away }

// ConnectedFor is an hour while the hub is there.
func (t *Team) ConnectedFor() time.Duration {
	if t.Away {
		return 0
	}
	return time.Hour
}

// IsSealed reports whether a share is sealed.
func (t *Team) IsSealed(project string) bool {
	share, _ := t.ShareOf(project)
	return share.Sealed
}

// Gate is the real gate, for a host on which every checkout has consent.
func (t *Team) Gate() privacy.Gate { return privacy.Gate{Host: consenting{t}} }

type consenting struct{ *Team }

func (consenting) HasUnshared(model.Share) bool { return false }
func (consenting) Origin() string               { return "" }
func (consenting) Excludes(string) bool         { return false }
func (consenting) OtherSeal(_, _ string) string { return "" }
func (consenting) AnySeal(string) string        { return "" }
func (consenting) Reached(string) []string      { return nil }
func (consenting) HubHasSeal(string) bool       { return false }
func (consenting) TeamHasCode(_, _ string) bool { return true }

func (h consenting) Locate(string) (privacy.Checkout, bool) {
	return privacy.Checkout{Project: h.Shared[0].Project}, true
}

func (consenting) Session(project, ref string) (model.Session, model.Sources, bool) {
	return model.Session{Ref: ref, ProjectID: project, State: model.StateIdle}, model.Sources{"/"}, project != ""
}

func (h consenting) Protection(project string) (string, model.Share) {
	share, _ := h.ShareOf(project)
	return project, share
}

// Ask puts a question to Peer.
func (t *Team) Ask(ctx context.Context, _, _ string, question []byte) ([]byte, error) {
	return t.Peer(ctx, question)
}
