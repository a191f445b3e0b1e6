package seal

import (
	"crypto/rand"
	"slices"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// A place on a roster belongs to one membership of the hub. That ends by a departure: the hub's word
// that a host has left, was revoked or has aged out, or the host's own farewell, which works on a stock
// server too. Each has an id, and a member lists in After those that came before it was added. Any other
// ends its place, whenever the remaining members hear of it and even if the host has joined again by then.

// Farewell is a host's signed word that it has left. It is stored among the entries, and is in no chain.
type Farewell struct {
	Nonce string `json:"nonce"`
	// Expel holds, by roster, the expulsions that the host had yet to make. The remaining members make them.
	Expel map[string][]string `json:"expel,omitempty"`
}

func (e *Entry) departureID() string { return e.digest[:16] }

// Departures is the hub's word on who has gone.
type Departures struct {
	count     int
	latest    map[string]protocol.Departure // by origin, or by an invite's id
	cancelled map[string]bool               // the origins that have had an invite cancelled
}

// Count is how many have been added.
func (d *Departures) Count() int { return d.count }

// Add takes the hub's next departures, in its order.
func (d *Departures) Add(departures ...protocol.Departure) {
	if d.latest == nil {
		d.latest, d.cancelled = map[string]protocol.Departure{}, map[string]bool{}
	}
	for _, departure := range departures {
		d.latest[departure.Of] = departure
		if departure.Issuer != "" {
			d.cancelled[departure.Issuer] = true
		}
	}
	d.count += len(departures)
}

// departuresOf lists the ids of those that the hub has shown for a host.
func (s Situation) departuresOf(origin string) (ids []string) {
	if departure, found := s.Departures.latest[origin]; found {
		ids = append(ids, departure.ID)
	}
	return append(ids, model.Map(s.Log.farewells[origin], (*Entry).departureID)...)
}

// Departed reports whether the membership in which a host was added has ended, or an invite was cancelled.
func (s Situation) Departed(member Member) bool {
	switch {
	case !member.IsInvite():
		return !member.cameAfter(s.departuresOf(member.ID()))
	case member.Token == "": // the release stored no id, so it could be any of its maker's
		return s.Departures.cancelled[member.Via]
	}
	_, cancelled := s.Departures.latest[member.Token]
	return cancelled
}

func (m Member) cameAfter(departures []string) bool {
	return !slices.ContainsFunc(departures, func(id string) bool { return !slices.Contains(m.After, id) })
}

// self is this host in its present membership. The caller holds mu.
func (k *Keyring) self() Member {
	self := k.identity.public
	self.After = slices.Clone(k.saved.Departures)
	return self
}

// hasPlace reports whether a roster lists this host in its present membership. The caller holds mu.
func (k *Keyring) hasPlace(roster *Roster) bool {
	self := k.identity.public
	return roster.Has(self.Key) && roster.members[self.ID()].cameAfter(k.saved.Departures)
}

// removals returns the change that takes out those of some members that have departed, with the invites
// that they made. A revoked host also loses the invite that it came by, and only a person admits it again.
func (r reconciler) removals(roster *Roster, members []Member) (change Entry) {
	for _, member := range members {
		id := member.ID()
		if !member.expired(r.Now) && !r.Departed(member) {
			continue
		}
		if last := r.Departures.latest[id]; last.Revoked && !slices.Contains(member.After, last.ID) {
			change.Expel = model.Union(change.Expel, id)
		} else {
			change.Retire = append(change.Retire, id)
		}
		for _, farewell := range r.Log.farewells[id] {
			if member.Only == "" && !slices.Contains(member.After, farewell.departureID()) {
				change.Expel = model.Union(change.Expel, farewell.Farewell.Expel[roster.ID()]...)
			}
		}
	}
	change.Retire = model.Union(change.Retire, roster.invites(change.Retire, false)...)
	return change
}

// open returns what this host can do under a roster, which is nothing once it is due to be removed.
func (r reconciler) open(roster *Roster) *Access {
	if !r.hasPlace(roster) || r.removals(roster, roster.Members()).removes(r.identity.public.ID()) {
		return &Access{Roster: roster}
	}
	return roster.unlock(r.identity)
}

// repeatFarewells has this host send those that a hub lacks, if one of its rosters there still lists it.
func (r reconciler) repeatFarewells() error {
	self := r.identity.public
	for _, signed := range r.saved.Farewells {
		farewell, err := parseEntry(signed)
		if err != nil {
			return err
		}
		listed := func(first *Entry) bool {
			if !r.Log.mentions(first, self.Key) {
				return false
			}
			roster := r.Log.follow(first, newRoster(), func(*Entry, error) {})
			return roster.Has(self.Key) && !slices.Contains(roster.members[self.ID()].After, farewell.departureID())
		}
		if signed.Key == self.Key && !r.Log.Has(farewell) && len(r.Log.founding(listed)) > 0 {
			r.view.Missing = append(r.view.Missing, farewell)
		}
	}
	return nil
}

// Leave ends this host's place on every roster, and returns the farewell that tells
// the other members. It forgets which hosts were this person's own. Sealed projects stay sealed.
func (k *Keyring) Leave() (message []byte, err error) {
	err = k.change(func() error {
		farewell := &Farewell{Nonce: rand.Text(), Expel: map[string][]string{}}
		for _, p := range k.saved.pins() {
			if len(p.Expel) > 0 {
				farewell.Expel[p.ID] = model.Union(farewell.Expel[p.ID], p.Expel...)
			}
			p.Admit, p.Expel = nil, nil
		}
		signed, err := k.identity.sign("roster", Entry{Farewell: farewell})
		if err != nil {
			return err
		}
		entry, err := parseEntry(signed)
		if err != nil {
			return err
		}
		message = entry.Message()
		k.saved.Farewells = append(k.saved.Farewells, signed)
		k.saved.Departures = append(k.saved.Departures, entry.departureID())
		k.saved.Own, k.saved.Grant = nil, ""
		return nil
	})
	return message, err
}
