package model

import (
	"strings"
	"unicode"
)

// Ref names a session of an agent.
func Ref(agent, id string) string { return agent + ":" + id }

// ShortRef cuts a ref to what is enough to type. Ids that begin with a time
// often share their first eight characters, so it keeps thirteen.
func ShortRef(ref string, among ...string) string {
	length := strings.Index(ref, ":") + 1 + 13
	for _, other := range among {
		for other != ref && length < len(ref) && strings.HasPrefix(other, ref[:length]) {
			length++
		}
	}
	if length+3 >= len(ref) || strings.HasPrefix(ref, BranchPrefix) {
		return ref
	}
	return strings.ToValidUTF8(ref[:length], "")
}

// Refs that name something other than a session start with these.
const (
	BranchPrefix   = "branch:"   // the work of a branch, such as the target
	CheckoutPrefix = "checkout:" // changes that no session is known to have made
	PersonPrefix   = "person:"   // someone at a terminal
)

// NodeRef is the sender of a node's own messages to its sessions. They never leave the machine.
const NodeRef = "agentsync:node"

// IsSession reports whether ref names a session, not a checkout or a person.
func IsSession(ref string) bool {
	return ref != "" && ref != NodeRef &&
		!strings.HasPrefix(ref, CheckoutPrefix) && !strings.HasPrefix(ref, PersonPrefix) && !strings.HasPrefix(ref, BranchPrefix)
}

// ValidRef reports whether a ref is one word, fit to stand in a sentence of
// the product's own.
func ValidRef(ref string) bool {
	const longest = 300
	return strings.Contains(ref, ":") && len(ref) <= longest &&
		!strings.ContainsFunc(ref, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == '<' || r == '>' })
}

// Person is the ref of an owner at a terminal.
func Person(owner string) string { return PersonPrefix + AsID(owner) }

// AsID puts a dash for each character that a ref cannot hold.
func AsID(name string) string {
	return strings.Map(func(r rune) rune {
		if !ValidRef(":" + string(r)) {
			return '-'
		}
		return r
	}, name)
}
