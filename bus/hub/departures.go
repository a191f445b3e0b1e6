package hub

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/text"
)

// ending is a change by which hosts and invites end together.
type ending struct {
	hosts   []string // origins
	revoked bool     // the hosts are shut out, and have not merely left or aged out
	invites []string // hashes of secrets
}

// end is the one way out of the hub. It records the departures first: a member of a sealed
// project must learn of each, however long it is away and whatever the host does next.
// The caller holds the authenticator's mutex.
func (h *Hub) end(e ending) error {
	if len(e.hosts)+len(e.invites) == 0 {
		return nil
	}
	var departures []protocol.Departure
	for _, origin := range e.hosts {
		departures = append(departures, protocol.Departure{ID: text.NewID(), Of: origin, Revoked: e.revoked, At: time.Now().UTC()})
	}
	for _, hash := range e.invites {
		issuer := h.members.Invites[hash].Issuer
		departures = append(departures, protocol.Departure{ID: text.NewID(), Of: inviteID(hash), Issuer: issuer})
	}
	if err := h.revoked.record(departures); err != nil {
		return err
	}
	defer h.announceDepartures()
	err := h.members.change(func() {
		for _, origin := range e.hosts {
			if m := h.members.Members[origin]; e.revoked {
				m.Revoked = true
				h.members.Members[origin] = m
			} else {
				delete(h.members.Members, origin)
			}
		}
		for _, hash := range e.invites {
			cancelled := h.members.Invites[hash]
			cancelled.Cancelled = true
			h.members.Invites[hash] = cancelled
		}
	})
	return errors.Join(err, h.revoked.agree(h.members))
}

// announceDepartures has the members ask for them. The caller holds the authenticator's mutex.
func (h *Hub) announceDepartures() {
	for origin := range h.auth.connections {
		h.report("announce a departure", h.conn.Publish(protocol.PeerSubject(origin, protocol.FromHub), nil))
	}
}

func (h *Hub) departures(_ asker, known int) ([]protocol.Departure, error) {
	const perReply = 5000 // well within a message
	rest := h.revoked.Departures[min(max(known, 0), len(h.revoked.Departures)):]
	return rest[:min(len(rest), perReply)], nil
}

// openInvites lists the hashes of the invites that can still be used and pass a test.
func (h *Hub) openInvites(test func(hash string, i invite) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.members.Invites)), func(hash string) bool {
		i := h.members.Invites[hash]
		return i.refusal(time.Now()) != nil || !test(hash, i)
	})
}

// leave ends the asker's membership, and the invites that it made, since it has seen their keys.
func (h *Hub) leave(who asker, request protocol.LeaveRequest) (struct{}, error) {
	if who.Invite != text.Digest(request.Invite) {
		return struct{}{}, nil
	}
	// Its connections can still write until they are cut, and one must carry this answer.
	time.AfterFunc(time.Second, func() {
		h.auth.mu.Lock()
		defer h.auth.mu.Unlock()
		if _, rejoined := h.members.Members[who.Origin]; !rejoined {
			h.auth.cut(who.Origin)
		}
	})
	made := h.openInvites(func(_ string, i invite) bool { return i.Issuer == who.Origin })
	return struct{}{}, h.end(ending{hosts: []string{who.Origin}, invites: made})
}

// cancel ends one open invite. The hosts that came by it stay.
func (h *Hub) cancel(who asker, request protocol.CancelRequest) (protocol.OpenInvite, error) {
	const shortestID = 6
	named := h.openInvites(func(hash string, i invite) bool {
		return who.manages(i.Owner) && len(request.ID) >= shortestID && strings.HasPrefix(hash, request.ID)
	})
	if len(named) != 1 {
		// The word is not repeated, since it may be a token.
		return protocol.OpenInvite{}, fmt.Errorf("that id names %s; `agentsync invite --list` shows the ids",
			text.Count(len(named), "open invite"))
	}
	return h.describeInvite(named[0]), h.end(ending{invites: named})
}
