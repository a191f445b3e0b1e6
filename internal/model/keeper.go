package model

import "strings"

// Keeper is the host that may speak for a session. A signature shows which host
// wrote a fact, but not that it may name the session that it does. That right
// is this node's for its own sessions, and otherwise the first publisher's. The
// same owner's other hosts share it, since a container and its host see the same sessions.
type Keeper struct{ Origin, Owner string }

// Keepers are those of one project's sessions, by ref.
type Keepers map[string]Keeper

// Allow reports whether another host's fact may act as a session or person.
func (k Keepers) Allow(fact Fact, ref string) bool {
	if strings.HasPrefix(ref, PersonPrefix) {
		return ref == Person(fact.Owner)
	}
	kept, known := k[ref]
	return !known && ref != NodeRef || kept.Origin == fact.Origin || kept.Owner == fact.Owner
}
