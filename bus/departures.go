package bus

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
)

// askDepartures returns the hub's departures that this connection has not seen. A stock server keeps none.
func (s *rosters) askDepartures(ctx context.Context) (fresh []protocol.Departure, err error) {
	s.mu.Lock()
	known := s.departed.Count()
	s.mu.Unlock()
	for more := !s.hub.isStock(); more; {
		next, err := protocol.Departures.Call(ctx, s.hub.conn, s.relay.local.Origin(), known+len(fresh))
		if err != nil {
			return nil, err
		}
		fresh, more = append(fresh, next...), len(next) > 0
	}
	return fresh, nil
}

// followDepartures acts on each of the hub's announcements, for as long as the connection lasts.
func (s *rosters) followDepartures(ctx context.Context, announcements *nats.Subscription) error {
	for {
		if _, err := announcements.NextMsgWithContext(ctx); err != nil && !errors.Is(err, nats.ErrSlowConsumer) {
			return err
		}
		if err := s.refreshDepartures(ctx); err != nil {
			return err
		}
	}
}

func (s *rosters) refreshDepartures(ctx context.Context) error {
	s.asking.Lock()
	defer s.asking.Unlock()
	fresh, err := s.askDepartures(ctx)
	if err != nil {
		return err
	}
	// A host's farewell is stored before it leaves, and its expulsions count only while it is listed.
	if err := s.read(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	s.departed.Add(fresh...)
	// A host that is leaving keeps its own claims, for its local work.
	s.noteEnds(slices.DeleteFunc(fresh, func(d protocol.Departure) bool { return d.Of == s.relay.local.Origin() }))
	s.mu.Unlock()
	return s.reconcile()
}

func (s *rosters) hasDeparted(member seal.Member) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return seal.Situation{Log: &s.log, Departures: s.departed}.Departed(member)
}

// HasDeparted reports whether the hub, if it is there, shows that a roster's member has gone.
func (r *Relay) HasDeparted(member seal.Member) bool {
	e, err := r.connected()
	return err == nil && e.rosters.hasDeparted(member)
}

// RefreshDepartures acts at once on a revocation or a cancellation that this host has just made.
func (r *Relay) RefreshDepartures(ctx context.Context) error {
	e, err := r.connected()
	if err != nil {
		return nil // the next connection begins with it
	}
	return e.rosters.refreshDepartures(ctx)
}

// Farewell is what a host that has left still has to tell a hub. It may hold secrets.
type Farewell struct {
	Hub     Membership `json:"hub"`
	Message []byte     `json:"message"` // from the keyring
}

// SayFarewell tells the hub, on the relay's connection, that this host has left.
func (r *Relay) SayFarewell(ctx context.Context, farewell Farewell) error {
	e, err := r.connected()
	if err != nil {
		return err
	}
	return e.hub.sayFarewell(ctx, r.local.Origin(), farewell)
}

// SayFarewell tells a hub that was away when this host left. It sends nothing else.
func (l *Local) SayFarewell(ctx context.Context, farewell Farewell) error {
	membership := farewell.Hub
	membership.Invite = "" // a reusable one would enrol the host again
	link, err := l.dialHub(ctx, membership, func(error) {})
	if _, refused := errors.AsType[refusedError](err); refused && !errors.Is(err, protocol.ErrVersion) {
		return nil // the hub has ended the membership by itself
	} else if err != nil {
		return err
	}
	defer link.conn.Close()
	return link.sayFarewell(ctx, l.Origin(), farewell)
}

func (h *hubLink) sayFarewell(ctx context.Context, origin string, farewell Farewell) error {
	_, err := h.js.Publish(ctx, protocol.RosterSubject(origin), farewell.Message)
	if err == nil && !h.isStock() {
		_, err = protocol.Leave.Call(ctx, h.conn, origin, protocol.LeaveRequest{Invite: farewell.Hub.Invite})
	}
	return err
}
