package bus

import (
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// pullCursor is the last message read from a stream of the hub. It only saves
// work, so it is written now and then, after the facts that it covers.
type pullCursor struct {
	Position uint64
	Time     time.Time // a wiped or restored hub has another message there
}

// startPulls copies the hub's facts under some project id into a share's project, whose id here may differ.
func (e *exchange) startPulls(hubProject string, share model.Share) {
	channels := []channel{{share: share}}
	if len(e.view.Personal) > 0 {
		channels = append(channels, channel{share: share, own: true})
	}
	access, sealed := e.view.Projects[share.Project]
	for _, c := range channels {
		for _, lane := range c.lanes() {
			if sealed && !access.Admitted() && lane != model.LaneRecords {
				continue // only withdrawals concern it
			}
			caughtUp := e.fallBehind()
			e.spawn(func() error { return e.pull(c, lane, c.token(hubProject), caughtUp) })
		}
	}
}

// fallBehind counts one more pull that has to catch up, and returns the function to call once it has.
func (e *exchange) fallBehind() (caughtUp func() bool) {
	e.update(func() { e.behind++ })
	return sync.OnceValue(func() bool {
		e.update(func() { e.behind-- })
		return true
	})
}

func (e *exchange) pull(c channel, lane model.Lane, hubProject string, caughtUp func() bool) error {
	// Other keys may open what was passed over, so they read from the start.
	name := "pull " + e.local.Writer() + string(lane) + hubProject + c.share.Project + e.view.Projects[c.share.Project].Current()
	if c.own {
		name += e.view.Keys()
	}
	reading := protocol.Reading{Lane: lane, Subjects: protocol.ProjectSubjects(lane, hubProject), CaughtUp: caughtUp}
	var cursor pullCursor
	if e.local.memo.Get(name, &cursor) {
		there, err := protocol.Next(e.ctx, e.hub.streams[lane], reading.Subjects, cursor.Position)
		if err != nil {
			return err
		} else if there.Position == cursor.Position && there.Time.Equal(cursor.Time) {
			reading.From = cursor.Position + 1
		}
	}
	saving := rate.Sometimes{Interval: time.Second}
	return protocol.Consume(e.ctx, e.hub.js, reading, func(message protocol.Stored) error {
		err := e.take(c, lane, message)
		if err == nil && lane != model.LaneState {
			saving.Do(func() { err = e.local.memo.Set(name, pullCursor{message.Position, message.Time}) })
		}
		return err
	})
}

func (e *exchange) take(c channel, lane model.Lane, message protocol.Stored) error {
	read, err := e.decode(c, lane, message)
	if e.ctx.Err() != nil {
		return e.ctx.Err()
	} else if err != nil {
		e.passOver(c, lane, message, err)
		return nil
	}
	facts := read.facts
	for _, fact := range facts {
		if fact.Kind == model.KindClaim || fact.Kind == model.KindHold {
			e.options.Ordered(fact, message.Position)
		}
	}
	if facts[0].Writer() == e.local.Writer() {
		return e.local.checkOwn(facts)
	}
	read.Header = e.annotate(read.Stored, facts)
	if c.own {
		read.Header.Set(headerOwn, "true")
		e.personal.Store(facts[0].Writer(), read.personal)
	}
	return e.local.receive(e.ctx, lane, c.share.Project, read.Stored, facts)
}

// passOver counts a message that failed a check, unless that is to be expected.
func (e *exchange) passOver(c channel, lane model.Lane, message protocol.Stored, reason error) {
	switch {
	case errors.Is(reason, errPlain) && !c.own:
		if !e.rosters.sealedBefore(e.view.Projects[c.share.Project], message.Time) {
			return
		}
	case errors.Is(reason, errNotOurs), errors.Is(reason, seal.ErrExpelled):
		return
	}
	e.update(func() { e.skipped.add(lane, message, e.hub.ahead, reason) })
}

// annotate returns the headers under which the node keeps a pulled message.
func (e *exchange) annotate(message protocol.Stored, facts []model.Fact) nats.Header {
	// No two machines' clocks are compared: the writer says how long the fact
	// waited there, and the hub's own clock how long it has been on the hub.
	waited, _ := strconv.ParseUint(message.Header.Get(protocol.HeaderAge), 10, 40)
	age := time.Duration(waited)*time.Millisecond + max(time.Since(message.Time)+e.hub.ahead, 0)
	header := nats.Header{headerReceived: {time.Now().Add(-age).Format(time.RFC3339Nano)}, headerHub: {e.hubID()}}
	copyProof(header, message.Header)
	if e.hub.isStock() {
		header.Del(protocol.HeaderVoucher) // only `agentsync hub` can vouch
	}
	for i, fact := range facts {
		checked := e.hub.isStock() || i > 0 && fact.Owner == facts[i-1].Owner
		if !checked && !protocol.IsVouched(e.hub.Pin, fact.Origin, fact.Owner, header.Get(protocol.HeaderVoucher)) {
			header.Set(headerUnvouched, "true")
		}
	}
	return header
}

func (e *exchange) hubID() string { return text.Hash(e.hub.Address()) }

// copyProof copies the headers that say who wrote a message.
func copyProof(to, from nats.Header) {
	for _, name := range []string{protocol.HeaderKey, protocol.HeaderSignature, protocol.HeaderVoucher} {
		if value := from.Get(name); value != "" {
			to.Set(name, value)
		}
	}
}

// startDiscovery finds the shared projects under other hosts' ids. Those
// differ when one checkout has a remote and another has only the root commit.
func (e *exchange) startDiscovery() {
	pulling := map[string]bool{}
	reading := protocol.Reading{
		Lane:     model.LaneState,
		Subjects: protocol.StateSubjects("*", protocol.AnyWriter, string(model.KindProject)+".*"),
		CaughtUp: e.fallBehind(),
	}
	e.spawn(func() error {
		return protocol.Consume(e.ctx, e.hub.js, reading, func(message protocol.Stored) error {
			id := protocol.ProjectIn(model.LaneState, message.Subject)
			for _, share := range e.options.Shares {
				if id == share.Project || share.Withdrawn || pulling[id+share.Project] {
					continue
				}
				// Most are other projects', so a key that is not known is no reason to ask for the rosters.
				read, err := decodeUnder(e.Rosters(), channel{share: share}, model.LaneState, message)
				if err != nil && !errors.Is(err, errPlain) {
					continue
				}
				if keys, _ := model.ValueOf[model.ProjectKeys](read.facts[0]); share.Keys.Matches(keys) { // no keys match nothing
					pulling[id+share.Project] = true
					e.startPulls(id, share)
				}
			}
			return nil
		})
	})
}
