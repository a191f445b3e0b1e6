package bus

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
)

// pullCursor is how far a stream of the hub has been read. It only saves
// work, so it is written now and then, after the facts that it covers.
type pullCursor struct {
	Created  time.Time // of the stream: a wiped hub has new ones
	Position uint64
}

// startPulls copies what the hub has under one id to the project that this
// node knows by another, or by the same.
func (e *exchange) startPulls(hubProject, project string) {
	for _, lane := range allLanes() {
		caughtUp := e.fallBehind()
		e.spawn(func() error { return e.pull(lane, hubProject, project, caughtUp) })
	}
}

// fallBehind counts one more loop that has to catch up, and returns what it
// calls when it has.
func (e *exchange) fallBehind() (caughtUp func()) {
	e.update(func() { e.behind++ })
	return sync.OnceFunc(func() { e.update(func() { e.behind-- }) })
}

func (e *exchange) pull(lane model.Lane, hubProject, project string, caughtUp func()) error {
	info, name := e.hub.streams[lane].CachedInfo(), "pull "+string(lane)+hubProject+project
	config := jetstream.OrderedConsumerConfig{FilterSubjects: []string{projectSubjects(lane, hubProject)}}
	var cursor pullCursor
	if lane != model.LaneState && e.local.memo.Get(name, &cursor) && cursor.Created.Equal(info.Created) && cursor.Position <= info.State.LastSeq {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, cursor.Position+1
	}
	var saved time.Time
	goOn := func() bool { caughtUp(); return true }
	return consume(e.ctx, e.hub.js, lane, config, goOn, func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
		if err := e.take(lane, project, message, meta); err != nil || lane == model.LaneState || time.Since(saved) < time.Second {
			return err
		}
		saved = time.Now()
		return e.local.memo.Set(e.ctx, name, pullCursor{info.Created, meta.Sequence.Stream})
	})
}

func (e *exchange) take(lane model.Lane, project string, message jetstream.Msg, meta *jetstream.MsgMetadata) error {
	facts, err := verify(lane, message.Subject(), message.Headers(), message.Data())
	if err != nil {
		e.update(func() { e.status.Skipped[skipReason(err)]++ })
		return nil
	}
	for _, fact := range facts {
		if fact.Kind == model.KindClaim {
			e.options.Ordered(fact, meta.Sequence.Stream)
		}
	}
	if facts[0].Writer() == e.local.Writer() {
		return nil
	}
	// A fact's age is measured on the hub's clock alone.
	received := time.Now()
	if stored := meta.Timestamp.Add(-e.hub.ahead); stored.Before(received) {
		received = stored
	}
	return e.local.receive(e.ctx, project, pulled{lane: lane, facts: facts, header: message.Headers(), body: message.Data(), received: received})
}

// skipReason keeps the reasons few, whatever a malformed message holds.
func skipReason(err error) string {
	const longest = 30
	if reason := err.Error(); len(reason) <= longest {
		return reason
	}
	return "malformed fact"
}

// startDiscovery finds the shared projects under other hosts' ids. Those
// differ when one checkout has a remote and another has only the root commit.
func (e *exchange) startDiscovery() {
	caughtUp, pulling := e.fallBehind(), map[string]bool{}
	config := jetstream.OrderedConsumerConfig{FilterSubjects: []string{statePrefix + "*.*.*." + string(model.KindProject) + ".*"}}
	e.spawn(func() error {
		goOn := func() bool { caughtUp(); return true }
		return consume(e.ctx, e.hub.js, model.LaneState, config, goOn, func(message jetstream.Msg, _ *jetstream.MsgMetadata) error {
			var keys model.ProjectKeys
			facts, err := verify(model.LaneState, message.Subject(), message.Headers(), message.Data())
			if err != nil || json.Unmarshal(facts[0].Data, &keys) != nil {
				return nil
			}
			for _, share := range e.options.Shares {
				if id := facts[0].Project; id != share.Project && !share.Withdrawn && !pulling[id+share.Project] && share.Keys.Matches(keys) {
					pulling[id+share.Project] = true
					e.startPulls(id, share.Project)
				}
			}
			return nil
		})
	})
}
