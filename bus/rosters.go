package bus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/self"
	"agentsync/internal/text"
)

// errRekeyed ends an exchange whose keys are out of date. The next begins on the same connection.
var errRekeyed = errors.New("the keys have changed")

// rosters is one connection's copy of the hub's roster entries. Each change goes
// through the keyring, and comes out as the relay's next view.
type rosters struct {
	relay *Relay
	hub   *hubLink

	asking sync.Mutex // held through a refresh of departed, and taken before mu

	mu       sync.Mutex
	log      seal.Log
	position uint64 // of the last message in log
	departed seal.Departures
	ends     map[string]time.Time // by origin: when its latest departure was
	listed   map[string]seal.Member
	keys     string      // the keys of the running exchange
	rekey    func(error) // ends the running exchange
}

// Rosters returns the rosters as this host last knew them.
func (r *Relay) Rosters() *seal.View { return r.view.Load() }

// situation is what the keyring is told while the hub is away.
func (r *Relay) situation() seal.Situation {
	listed := map[string]seal.Member{}
	for _, id := range r.options.OwnHosts {
		listed[id] = seal.Member{}
	}
	return seal.Situation{Log: &seal.Log{}, Shares: r.options.Shares, Listed: listed, Now: time.Now()}
}

// follow reads the hub's entries for as long as the connection lasts. It closes
// loaded once it has all that were stored, and nothing may be sent before.
func (s *rosters) follow(ctx context.Context, loaded chan<- struct{}) error {
	reading := protocol.Reading{Lane: model.LaneNotes, Subjects: protocol.RosterSubject("*")}
	announce := sync.OnceFunc(func() { close(loaded) })
	var failure error
	reading.CaughtUp = func() bool {
		if failure = s.reconcile(); failure == nil {
			announce()
		}
		return failure == nil
	}
	err := protocol.Consume(ctx, s.hub.js, reading, func(message protocol.Stored) error {
		s.add(message)
		return nil
	})
	return errors.Join(err, failure)
}

func (s *rosters) add(message protocol.Stored) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if message.Position <= s.position {
		return
	}
	s.position = message.Position
	if err := s.log.Add(message.Body, message.Time); err != nil {
		s.relay.update(func() { s.relay.skipped.add(model.LaneNotes, message, s.hub.ahead, err) })
	}
}

// sealedBefore reports whether a roster had been on the hub for a while at some time by the hub's clock.
// The margin excuses plain facts that were already on their way when the roster was stored.
func (s *rosters) sealedBefore(access *seal.Access, at time.Time) bool {
	const onItsWay = time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	return access == nil || access.Roster == nil || at.Sub(s.log.Founded(access.Roster)) > onItsWay
}

// refresh returns once the view has all that the hub has stored by now.
func (s *rosters) refresh(ctx context.Context) error {
	if err := s.read(ctx); err != nil {
		return err
	}
	return s.reconcile()
}

// read takes the entries that the hub has stored by now.
func (s *rosters) read(ctx context.Context) error {
	s.mu.Lock()
	from := s.position + 1
	s.mu.Unlock()
	for {
		message, err := protocol.Next(ctx, s.hub.streams[model.LaneNotes], protocol.RosterSubject("*"), from)
		if err != nil || message.Position == 0 {
			return err
		}
		s.add(message)
		from = message.Position + 1
	}
}

func (s *rosters) reconcile() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.relay.situation()
	now.Log, now.Departures = &s.log, s.departed
	maps.Copy(now.Listed, s.listed)
	view, err := s.relay.local.keyring.Reconcile(now)
	if err != nil {
		return fmt.Errorf("save %s: %w", seal.File, err)
	}
	s.relay.tellEnds(s.ends, view)
	stale := s.rekey != nil && view.Keys() != s.keys
	if stale {
		s.rekey(errRekeyed)
	}
	s.relay.update(func() {
		s.relay.view.Store(view)
		s.relay.rekeying = s.relay.rekeying || stale
		for digest, reason := range view.Refused {
			s.relay.skipped.addEntry(digest, reason)
		}
	})
	return nil
}

// begin returns the view for a new exchange, and calls end when that view's keys are out of date.
// It counts the relay as behind until the exchange has started its pulls.
func (s *rosters) begin(end func(error)) *seal.View {
	s.mu.Lock()
	defer s.mu.Unlock()
	view := s.relay.Rosters()
	s.keys, s.rekey = view.Keys(), end
	s.relay.update(func() { s.relay.rekeying, s.relay.behind, s.relay.sent = false, 1, map[string]uint64{} })
	return view
}

// findListed reads the cards of the hosts in own_hosts, some of which may not have joined yet.
func (s *rosters) findListed(ctx context.Context) error {
	for _, id := range s.relay.options.OwnHosts {
		s.mu.Lock()
		known, found := s.listed[id]
		s.mu.Unlock()
		if found && !s.hasDeparted(known) || !text.IsHash(id) {
			continue
		}
		message, err := protocol.Latest(ctx, s.hub.streams[model.LaneState], protocol.CardSubject(id))
		if err != nil {
			return err
		}
		if card, err := seal.ReadCard(message.Body); err == nil && card.ID() == id && card.CheckVersion() == nil {
			s.mu.Lock()
			s.listed[id] = card.Member
			s.mu.Unlock()
		}
	}
	return nil
}

// maintainRosters writes what the keyring says is due. It lets the pulls catch up first,
// so that this host has an expelled one's last notes, and can put them under the new key.
func (e *exchange) maintainRosters() error {
	const lookAgain = 3 * time.Second // for a listed host's card, and for invites that expire
	for {
		mayWrite := func(RelayStatus) bool { return e.pulled() && e.Rosters().Unsettled() }
		var err error
		switch due := e.Await(e.ctx, lookAgain, mayWrite); {
		case e.ctx.Err() != nil:
			return nil
		case due:
			err = e.retrying(rosterWrites, e.writeRosters)
		case e.Rosters().Own != nil || len(e.Rosters().Projects) > 0:
			err = errors.Join(e.rosters.findListed(e.ctx), e.rosters.reconcile())
		}
		if err != nil {
			return err
		}
	}
}

// rosterWrites is the name under which Relay.stalled lists a roster's write that the hub refuses.
const rosterWrites = "rosters"

// writeRosters puts back what the hub has lost, or else writes the next change. An entry
// counts only once it is read back, since another member's may have come first.
func (e *exchange) writeRosters() error {
	before := e.Rosters()
	entries := before.Missing
	if len(entries) == 0 && before.Due != nil {
		entries = []*seal.Entry{before.Due}
	}
	for _, entry := range entries {
		if _, err := e.hub.js.Publish(e.ctx, protocol.RosterSubject(e.local.Origin()), entry.Message()); err != nil {
			return err
		}
	}
	if err := e.rosters.refresh(e.ctx); err != nil {
		return err
	}
	e.rosters.mu.Lock()
	defer e.rosters.mu.Unlock()
	for _, entry := range entries {
		if !e.rosters.log.Has(entry) {
			return errors.New("the hub confirmed a change to a roster, and does not show it")
		}
	}
	return nil
}

// keepCard lets members admit this host. State expires, so the card is written again each day.
func (e *exchange) keepCard() error {
	card, err := e.local.keyring.Card(self.Version)
	if err != nil {
		return err
	}
	const name = "card"
	e.update(func() { e.sent[name] = 0 })
	e.spawn(func() error {
		for {
			err := e.retrying(name, func() error {
				_, err := e.hub.js.Publish(e.ctx, e.hub.stateSubject(protocol.CardSubject(e.local.Origin())), card)
				return err
			})
			if err != nil {
				return err
			}
			e.update(func() { delete(e.sent, name) })
			if jobs.Sleep(e.ctx, 24*time.Hour) != nil {
				return nil
			}
		}
	})
	return nil
}

// Cards returns the cards of the hosts that have connected recently, and have not departed since.
func (r *Relay) Cards(ctx context.Context) (cards []seal.Card, err error) {
	e, err := r.connected()
	if err != nil {
		return nil, err
	}
	subjects, last := protocol.CardSubject("*"), uint64(0)
	take := func(message protocol.Stored) error {
		last = message.Position
		card, err := seal.ReadCard(message.Body)
		if err == nil && message.Subject == protocol.CardSubject(card.ID()) && !e.rosters.hasDeparted(card.Member) {
			cards = append(slices.DeleteFunc(cards, func(old seal.Card) bool { return old.ID() == card.ID() }), card)
		}
		return nil
	}
	err = protocol.Consume(ctx, e.hub.js, protocol.Reading{Lane: model.LaneState, Subjects: subjects}, take)
	// While a card is replaced, a consumer may count neither version as pending, and end too soon.
	for err == nil {
		var next protocol.Stored
		if next, err = protocol.Next(ctx, e.hub.streams[model.LaneState], subjects, last+1); next.Position == 0 {
			break
		}
		err = take(next)
	}
	return cards, e.hub.explain(err)
}

// Reconcile acts at once on a change to the keyring.
func (r *Relay) Reconcile() error {
	e, err := r.connected()
	if err != nil {
		return nil // the next connection begins with it
	}
	return e.rosters.reconcile()
}

// IsSealed reports whether the hub has a roster for a project that is about to be shared.
func (r *Relay) IsSealed(share model.Share) bool {
	e, err := r.connected()
	if err != nil {
		return false
	}
	e.rosters.mu.Lock()
	defer e.rosters.mu.Unlock()
	return e.rosters.log.Seals(share)
}
