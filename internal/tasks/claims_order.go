package tasks

import (
	"context"
	"math"

	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// Unordered is the place of a fact that the hub has not seen.
const Unordered = math.MaxUint64

// Order settles races between hosts, for a claim or for a task: the fact that reached the hub first wins.
type Order struct {
	writer  string
	sharing *sharing.State
	places  kv.MemoTable[orderKey, uint64]
	noted   jobs.Signal
}

type orderKey struct{ writer, id string }

func newOrder(env *service.Env, state *sharing.State) *Order {
	places := kv.NewMemoTable[orderKey, uint64](env.Memo, "order", model.RecordsKept)
	return &Order{writer: env.Writer, sharing: state, places: places}
}

// Note keeps the first place that the hub gave a fact: renewals come later.
func (o *Order) Note(fact model.Fact, place uint64) error {
	if o.Of(fact) != Unordered {
		return nil
	}
	defer o.noted.Raise()
	return o.places.Set(orderKey{fact.Writer(), fact.Key}, place)
}

// Of returns a fact's place among those of its stream, or Unordered.
func (o *Order) Of(fact model.Fact) uint64 {
	if place, known := o.places.Get(orderKey{fact.Writer(), fact.Key}); known {
		return place
	}
	return Unordered
}

// Await waits a moment until this node's fact under a key has come back from the hub,
// and with it all that reached its stream before it. Without that the fact is provisional.
func (o *Order) Await(ctx context.Context, key string) {
	ctx, cancel := context.WithTimeout(ctx, team.HubTimeout)
	defer cancel()
	_ = o.noted.Wait(ctx, func() bool {
		_, ordered := o.places.Get(orderKey{o.writer, key})
		return ordered || !o.sharing.Connected()
	})
}
