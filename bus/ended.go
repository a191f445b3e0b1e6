package bus

import (
	"maps"
	"time"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/text"
)

// This file tells the node when other hosts' memberships ended, so that their claims and holds end too.

// afterAll is a time of departure that is later than every fact, so that none of the host's facts counts.
var afterAll = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// endsMemo names the hub's departures in the memo, from which they hold while the hub is away.
func (r *Relay) endsMemo() string { return "departures " + text.Hash(r.options.Membership.Address()) }

// noteEnds adds departures, on this machine's clock, to those of the connection. The caller holds mu, or has not yet shared s.
func (s *rosters) noteEnds(departures []protocol.Departure) {
	for _, departure := range departures {
		if !departure.At.IsZero() {
			s.ends[departure.Of] = departure.At.Add(-s.hub.ahead)
		}
	}
	if len(departures) > 0 {
		_ = s.relay.local.memo.Set(s.relay.endsMemo(), s.ends) // after a failure, the next connection reads them again
	}
}

// tellEnds passes on, for each shared project, the hub's departures and the hosts that its roster has lost.
func (r *Relay) tellEnds(onHub map[string]time.Time, view *seal.View) {
	if r.options.Departed == nil {
		return
	}
	for _, share := range r.options.Shares {
		ends := map[string]time.Time{}
		maps.Copy(ends, onHub)
		if access := view.Projects[share.Project]; access != nil && access.Roster != nil {
			for _, id := range access.Roster.Former() {
				if id != r.local.Origin() { // its local work goes on
					ends[id] = afterAll
				}
			}
		}
		r.options.Departed(share.Project, ends)
	}
}
