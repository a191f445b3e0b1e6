package hub

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// revocations are kept in a file of their own, which only grows. So restoring
// members.json from a backup does not let a revoked host back in.
type revocations struct {
	path string
	// Hosts holds, by origin, each invite that a host had come by when it was revoked.
	Hosts   map[string][]string `json:"hosts"`
	Invites map[string]bool     `json:"invites"`
	// Departures are all the memberships and invites that have ended, in order.
	Departures []protocol.Departure `json:"departures,omitempty"`
}

func openRevocations(path string) (*revocations, error) {
	r := &revocations{path: path}
	if err := safewrite.ReadJSON(path, r); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if r.Hosts == nil || r.Invites == nil {
		r.Hosts, r.Invites = map[string][]string{}, map[string]bool{}
	}
	return r, nil
}

// agree adds the register's revocations to the file, and the file's to the register.
func (r *revocations) agree(members *register) error {
	for origin, m := range members.Members {
		if m.Revoked && !slices.Contains(r.Hosts[origin], m.Invite) {
			r.Hosts[origin] = append(r.Hosts[origin], m.Invite)
		}
		// Unless it has since been invited again.
		if slices.Contains(r.Hosts[origin], m.Invite) {
			m.Revoked = true
			members.Members[origin] = m
		}
	}
	// A backup may be from before a revoked host had used its invite.
	spent := slices.Concat(slices.Collect(maps.Values(r.Hosts))...)
	for id, i := range members.Invites {
		if i.Cancelled {
			r.Invites[id] = true
		}
		i.Cancelled, i.Used = r.Invites[id], i.Used || slices.Contains(spent, id)
		members.Invites[id] = i
	}
	return r.record(r.unrecorded(members))
}

// unrecorded makes departures for the hosts that stand revoked without one, as in a file that the release wrote.
func (r *revocations) unrecorded(members *register) (departures []protocol.Departure) {
	recorded := map[string]bool{}
	for _, departure := range r.Departures {
		recorded[departure.Of] = true
	}
	for _, origin := range slices.Sorted(maps.Keys(r.Hosts)) {
		if m, known := members.Members[origin]; !recorded[origin] && (!known || m.Revoked) {
			departures = append(departures, protocol.Departure{ID: text.NewID(), Of: origin, Revoked: true, At: time.Now().UTC()})
		}
	}
	return departures
}

// record saves the file with further departures, which hold only if they reach the disk.
func (r *revocations) record(departures []protocol.Departure) error {
	next := *r
	next.Departures = slices.Concat(r.Departures, departures)
	if len(next.Hosts)+len(next.Invites)+len(next.Departures) == 0 {
		return nil
	}
	err := new(safewrite.Guard).WriteIndented(r.path, next)
	if err == nil {
		*r = next
	}
	return err
}
