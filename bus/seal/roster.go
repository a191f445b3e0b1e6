package seal

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Why an entry or a roster is refused. `hosts` counts them by these words.
var (
	ErrNotAuthorised = errors.New("a change to the roster that no member signed")
	ErrOldRoster     = errors.New("an older roster than this host knows, or none")
	ErrOtherRoster   = errors.New("another roster for a sealed project")
)

// idLength is that of a roster's id: 128 bits of its first entry's digest.
const idLength = 32

// Entry is one change to a roster. The first of a roster has no Prev.
type Entry struct {
	Prev string `json:"prev,omitempty"` // the digest of the entry before
	// The first entry says which project is sealed. Without one the roster is a person's own hosts.
	Project string            `json:"project,omitempty"`
	Keys    model.ProjectKeys `json:"keys,omitzero"`

	Add []Member `json:"add,omitempty"`
	// Expel names members that only a person may admit again, and Retire those that have merely lapsed.
	Expel  []string `json:"expel,omitempty"`
	Retire []string `json:"retire,omitempty"`

	// Period starts a new key, as the first entry and each that removes a member must.
	Period *Period `json:"period,omitempty"`
	// Wraps hold the key, by member: for all in a new period, and otherwise for those added.
	Wraps map[string][]byte `json:"wraps,omitempty"`

	// Farewell stands alone.
	Farewell *Farewell `json:"farewell,omitempty"`

	signed   Signed
	digest   string
	verified func() error // a node reads every roster on the hub, and checks only its own
}

// Period is the time in which one key is used.
type Period struct {
	ID string `json:"id"` // derived from the key, so that all members know that they got the same
	// Earlier is the former period's key under this one, by which a newcomer reads the past.
	Earlier []byte `json:"earlier,omitempty"`
}

func parseEntry(signed Signed) (*Entry, error) {
	entry := &Entry{signed: signed, verified: sync.OnceValue(func() error { return signed.verify("roster") })}
	if json.Unmarshal([]byte(signed.Body), entry) != nil {
		return nil, protocol.ErrMalformed
	}
	// The signature is covered, so that a copy with a spoilt one cannot stand in for the entry.
	entry.digest = text.Digest(signed.Key + "\x00" + signed.Signature + "\x00" + signed.Body)
	return entry, nil
}

// Message is the entry as the hub stores it.
func (e *Entry) Message() []byte { return must(json.Marshal(e.signed)) }

func (e *Entry) signer() string { return protocol.OriginOf(e.signed.Key) }

func (e Entry) removes(id string) bool {
	return slices.Contains(e.Expel, id) || slices.Contains(e.Retire, id)
}

func (e *Entry) rosterID() string { return e.digest[:idLength] }

// seals reports whether a first entry could be about a shared project. In doubt it is.
func (e *Entry) seals(share model.Share) bool {
	return e.Project != "" && (e.Project == share.Project || e.Keys.Resembles(share.Keys) || e.Keys.Resembles(share.Kin))
}

// Roster is what a chain of entries comes to. Once built, it does not change.
type Roster struct {
	entries  []*Entry
	members  map[string]Member
	everyone map[string]Member // also those who were members once
	expelled map[string]int    // the place of the entry that did it
	periods  []*Period
}

func newRoster() *Roster {
	return &Roster{members: map[string]Member{}, everyone: map[string]Member{}, expelled: map[string]int{}}
}

// ID names the roster for as long as it lives.
func (r *Roster) ID() string { return r.entries[0].rosterID() }

// Members lists the hosts and the open invites, by name.
func (r *Roster) Members() []Member {
	return slices.SortedFunc(maps.Values(r.members), func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Key, b.Key))
	})
}

// Hosts lists the members that are not invites.
func (r *Roster) Hosts() []Member { return slices.DeleteFunc(r.Members(), Member.IsInvite) }

// Has reports whether a public key is a member's. An id alone is too short to rely on.
func (r *Roster) Has(key string) bool {
	return key != "" && r.members[protocol.OriginOf(key)].Key == key
}

// Expelled reports whether a host was expelled, and has not been admitted since.
func (r *Roster) Expelled(id string) bool {
	_, expelled := r.expelled[id]
	return expelled
}

// Former lists the ids of those that were members, and are not now.
func (r *Roster) Former() (ids []string) {
	for id := range r.everyone {
		if r.removed(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (r *Roster) head() string {
	if len(r.entries) == 0 {
		return ""
	}
	return r.entries[len(r.entries)-1].digest
}

func (r *Roster) period() *Period { return r.periods[len(r.periods)-1] }

// check says why an entry cannot come next, if it cannot.
func (r *Roster) check(entry *Entry) error {
	first := len(r.entries) == 0
	founder := first && len(entry.Add) == 1 && entry.Add[0].Key == entry.signed.Key
	if entry.Prev != r.head() || !founder && !r.Has(entry.signed.Key) || entry.verified() != nil {
		return ErrNotAuthorised
	}
	// The holder of an invite for one project may add itself, under the same limit, and do nothing else.
	if signer := r.members[entry.signer()]; signer.Only != "" {
		addsOthers := slices.ContainsFunc(entry.Add, func(m Member) bool { return m.IsInvite() || m.Only != signer.Only })
		if !signer.IsInvite() || addsOthers || entry.Period != nil || len(entry.Wraps) > 0 {
			return ErrNotAuthorised
		}
	}
	if entry.Period == nil && (first || len(entry.Expel)+len(entry.Retire) > 0) {
		return protocol.ErrMalformed
	}
	for _, member := range entry.Add {
		// A host for one project holds no key, so nothing is lost when it takes the place of its former self.
		former, taken := r.members[member.ID()]
		renews := member.Only != "" && former.Only != "" && former.Key == member.Key && !former.IsInvite()
		if taken && !renews || !member.valid() {
			return protocol.ErrMalformed
		}
	}
	return nil
}

// apply takes an entry that has passed check.
func (r *Roster) apply(entry *Entry) {
	signer := r.members[entry.signer()]
	for _, member := range entry.Add {
		member.addedBy, member.addedAt = entry.signer(), len(r.entries)
		if signer.IsInvite() {
			member.Via = signer.ID()
		}
		r.members[member.ID()], r.everyone[member.ID()] = member, member
		delete(r.expelled, member.ID())
	}
	for _, id := range entry.Retire {
		delete(r.members, id)
	}
	for _, id := range entry.Expel {
		delete(r.members, id)
		r.expelled[id] = len(r.entries)
	}
	if entry.Period != nil {
		r.periods = append(r.periods, entry.Period)
	}
	r.entries = append(r.entries, entry)
}

// Log is the entries that a hub has shown, in its order. Anyone may have written them.
type Log struct {
	after     map[string][]*Entry  // by Prev
	stored    map[string]time.Time // by digest
	farewells map[string][]*Entry  // by origin
}

// Add takes the hub's next message, with the time at which the hub stored it.
func (l *Log) Add(message []byte, stored time.Time) error {
	var signed Signed
	if json.Unmarshal(message, &signed) != nil {
		return protocol.ErrMalformed
	}
	entry, err := parseEntry(signed)
	if err != nil || l.Has(entry) {
		return err
	}
	if l.stored == nil {
		l.after, l.stored, l.farewells = map[string][]*Entry{}, map[string]time.Time{}, map[string][]*Entry{}
	}
	switch {
	case entry.Farewell == nil:
		l.after[entry.Prev] = append(l.after[entry.Prev], entry)
	case entry.verified() != nil:
		return protocol.ErrSignature
	default:
		l.farewells[entry.signer()] = append(l.farewells[entry.signer()], entry)
	}
	l.stored[entry.digest] = stored
	return nil
}

// Has reports whether the hub has shown an entry.
func (l *Log) Has(entry *Entry) bool {
	_, has := l.stored[entry.digest]
	return has
}

// Founded is when the hub says that it got a roster. It decides nothing but what is worth reporting.
func (l *Log) Founded(roster *Roster) time.Time { return l.stored[roster.entries[0].digest] }

// Seals reports whether there is a roster for a project.
func (l *Log) Seals(share model.Share) bool {
	return len(l.founding(func(first *Entry) bool { return first.seals(share) })) > 0
}

// founding lists the sound first entries that pass a test.
func (l *Log) founding(test func(*Entry) bool) []*Entry {
	return model.Filter(l.after[""], func(entry *Entry) bool { return test(entry) && newRoster().check(entry) == nil })
}

// mentions reports whether a key is added in any entry that descends from one.
func (l *Log) mentions(entry *Entry, key string) bool {
	return slices.ContainsFunc(entry.Add, func(member Member) bool { return member.Key == key }) ||
		slices.ContainsFunc(l.after[entry.digest], func(next *Entry) bool { return l.mentions(next, key) })
}

// follow builds a roster from its first entry. Of two entries that follow the
// same one, the first on the hub counts, so all hosts agree and the writer of
// the other tries again.
//
// Known is the roster as this host last had it. It fills in where the hub has
// less. The hub's order may lead away from it, since two members can change a
// roster on either side of a hub's loss, but never on the word of a host that
// known has removed.
func (l *Log) follow(first *Entry, known *Roster, refuse func(*Entry, error)) *Roster {
	roster := newRoster()
	roster.apply(first)
	for {
		candidates := l.after[roster.head()]
		var ours *Entry
		if at := len(roster.entries); at < len(known.entries) && known.entries[at].Prev == roster.head() {
			ours = known.entries[at]
			candidates = append(slices.Clone(candidates), ours)
		}
		var next *Entry
		for _, entry := range candidates {
			err := roster.check(entry)
			isOurs := ours != nil && entry.digest == ours.digest
			if err == nil && !isOurs && !roster.extends(known) && known.removed(entry.signer()) && next == nil {
				err = ErrNotAuthorised
			}
			if err != nil {
				refuse(entry, err)
			} else if next == nil {
				next = entry
			}
		}
		if next == nil {
			return roster
		}
		roster.apply(next)
	}
}

// extends reports whether the roster has all of another's entries.
func (r *Roster) extends(other *Roster) bool {
	count := len(other.entries)
	return count == 0 || len(r.entries) >= count && r.entries[count-1].digest == other.head()
}

func (r *Roster) removed(id string) bool {
	_, was := r.everyone[id]
	_, is := r.members[id]
	return was && !is
}
