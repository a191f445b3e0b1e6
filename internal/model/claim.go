package model

import (
	"fmt"
	"strings"
)

// Claim leases files or symbols. Writing it again renews or releases it.
type Claim struct {
	ID       string   `json:"id"`
	Holder   string   `json:"holder"`
	Checkout string   `json:"checkout,omitempty"`
	Patterns []string `json:"patterns"`
	Seconds  int      `json:"seconds"` // counted from when each node receives it
	Released bool     `json:"released,omitempty"`
}

// Valid reports whether the claim names its holder properly, and is within the limits.
func (c Claim) Valid() bool {
	return ValidRef(c.Holder) && c.Seconds >= 0 && CheckPatterns(c.Patterns) == nil
}

func (c Claim) sources(given Sources, t Tracer) Sources {
	return append(given, t.Checkout(c.Checkout)...)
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
