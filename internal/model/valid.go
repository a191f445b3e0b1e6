package model

import (
	"fmt"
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

// Valid reports whether the session's names agree.
func (s Session) Valid() bool { return ValidRef(s.Ref) && s.Ref == Ref(s.Agent, s.ID) }

// Valid reports whether the message names its parties properly.
func (m Message) Valid() bool { return ValidRef(m.From) && ValidRef(m.To) && ValidRef(":"+m.ID) }

// Valid reports whether the claim names its holder properly, and is within the limits.
func (c Claim) Valid() bool {
	return ValidRef(c.Holder) && c.Seconds >= 0 && CheckPatterns(c.Patterns) == nil
}

// CheckPatterns refuses a claim that every node would take too long to match.
func CheckPatterns(patterns []string) error {
	const most, longest, mostAlternatives = 200, 4096, 256
	if len(patterns) > most {
		return fmt.Errorf("a claim takes at most %d patterns; a folder or a glob covers more", most)
	}
	for _, pattern := range patterns {
		alternatives := 1
		for _, group := range strings.Split(pattern, "{")[1:] {
			alternatives = min(alternatives*(strings.Count(group, ",")+1), mostAlternatives+1)
		}
		if len(pattern) > longest || alternatives > mostAlternatives {
			return fmt.Errorf("a pattern has at most %d bytes, and its braces at most %d combinations", longest, mostAlternatives)
		}
	}
	return nil
}

// Valid reports whether the change's paths stay inside a project.
func (c Change) Valid() bool {
	inside := func(path string) bool { return fs.ValidPath(strings.ToValidUTF8(path, "?")) }
	return inside(c.Path) && (c.From == "" || inside(c.From))
}
