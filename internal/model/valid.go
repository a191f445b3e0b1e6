package model

import (
	"io/fs"
	"strings"
	"unicode"
)

// What another host wrote is checked here before anything is done with it.

// ValidRef reports whether a ref is one word, fit to stand in a sentence of
// the product's own.
func ValidRef(ref string) bool {
	const longest = 300
	return strings.Contains(ref, ":") && len(ref) <= longest &&
		!strings.ContainsFunc(ref, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == '<' || r == '>' })
}

// Person is the ref of an owner at a terminal.
func Person(owner string) string {
	return PersonPrefix + strings.Map(func(r rune) rune {
		if !ValidRef(":" + string(r)) {
			return '-'
		}
		return r
	}, owner)
}

// Valid reports whether the session's names agree.
func (s Session) Valid() bool { return ValidRef(s.Ref) && s.Ref == Ref(s.Agent, s.ID) }

// Valid reports whether the message names its parties properly.
func (m Message) Valid() bool { return ValidRef(m.From) && ValidRef(m.To) && ValidRef(":"+m.ID) }

// Valid reports whether the claim names its holder properly.
func (c Claim) Valid() bool { return ValidRef(c.Holder) && c.Seconds >= 0 }

// Valid reports whether the change's paths stay inside a project.
func (c Change) Valid() bool {
	inside := func(path string) bool { return fs.ValidPath(strings.ToValidUTF8(path, "?")) }
	return inside(c.Path) && (c.From == "" || inside(c.From))
}
