package handoff

import (
	"fmt"
	"slices"
	"strings"
)

// level is how fully a section's entries are worded.
type level int

const (
	full level = iota
	condensed
	points
	levels
)

// entry is one item of a section, in its wording at each level.
type entry [levels]string

// graded words an entry with a limit on its length for each level.
func graded(whenCondensed, asPoint int, word func(limit int) string) entry {
	return entry{word(unlimited), word(whenCondensed), word(asPoint)}
}

// form is a section's level, and how many of its entries it keeps.
type form struct {
	level level
	keep  int
}

type section struct {
	name, title string
	command     string  // shows what was cut
	entries     []entry // the first is the last to go
	unread      int     // further entries that were never loaded
	oldestFirst bool    // the entries are shown in reverse

	form
	// weights[l][n] is the weight of the title and the first n entries at level l.
	weights [levels][]int
	// intact[l] counts the leading entries that level l does not shorten.
	intact [levels]int
}

func (s *section) measure() {
	s.form = form{full, len(s.entries)}
	for l := range levels {
		s.weights[l] = make([]int, len(s.entries)+1)
		weight := weigh(s.heading())
		for i, e := range s.entries {
			weight += weigh(e[l]) + weigh("\n")
			if s.weights[l][i+1] = weight; s.intact[l] == i && e[l] == e[full] {
				s.intact[l]++
			}
		}
	}
}

func (s *section) heading() string { return "\n## " + s.title + "\n" }

func (s *section) weight() int { return s.weights[s.level][s.keep] }

func (s *section) write(to *strings.Builder) {
	if s.keep == 0 {
		return
	}
	kept := slices.Clone(s.entries[:s.keep])
	if s.oldestFirst {
		slices.Reverse(kept)
	}
	to.WriteString(s.heading())
	for _, e := range kept {
		to.WriteString(e[s.level] + "\n")
	}
}

// loss words what the section lacks in its present form; "" if nothing.
func (s *section) loss() string {
	switch total := len(s.entries) + s.unread; {
	case s.keep == 0 && total > 0:
		return "left out"
	case s.keep < total:
		return fmt.Sprintf("%d of %d shown", s.keep, total)
	case s.intact[s.level] < s.keep:
		return "shortened"
	}
	return ""
}
