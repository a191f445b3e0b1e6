package handoff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"agentsync/internal/text"
)

// level is how fully a section's entries are worded.
type level int

const (
	full level = iota
	condensed
	points
	levels
)

// entry words one item of a section. It is a function because most entries of
// a long session are never shown, and wording them would be most of the cost.
type entry func(level) string

// graded words an entry with a limit on its length for each level. A point is
// shorter still in a script such as Chinese, or one would fill a small budget.
func graded(whenCondensed, asPoint int, word func(limit int) string) entry {
	return func(l level) string {
		words := word([levels]int{unlimited, whenCondensed, asPoint}[l])
		if most := asPoint * text.TokenWeight * 2 / 3; l == points && text.Weigh(words) > most {
			return word(max(min(asPoint, utf8.RuneCountInString(words))*most/text.Weigh(words), asPoint/4))
		}
		return words
	}
}

// twofold is an entry that is only shortened as a point.
func twofold(long, point string) entry {
	return func(l level) string { return [levels]string{long, long, point}[l] }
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
	// richer counts the leading entries that are worded a level more fully than the rest.
	richer int
	// weights[l][i] is the weight of the entries up to i at level l.
	weights [levels][]int
	worded  [][levels]*string
}

// measure stops at each level once the entries are over the limit.
func (s *section) measure(limit int) {
	for l := range levels {
		for i, weight := 0, 0; i < len(s.entries) && weight <= limit; i++ {
			weight += text.Weigh(s.line(i, l))
			s.weights[l] = append(s.weights[l], weight)
		}
	}
}

// line words an entry once. An entry may have no words at a level, and then has no line.
func (s *section) line(i int, l level) string {
	if s.worded == nil {
		s.worded = make([][levels]*string, len(s.entries))
	}
	if s.worded[i][l] == nil {
		words := s.entries[i](l)
		if words != "" {
			words += "\n"
		}
		s.worded[i][l] = &words
	}
	return *s.worded[i][l]
}

// shown is an entry's line in the section's present form.
func (s *section) shown(i int) string {
	if i < s.richer {
		return s.line(i, s.level-1)
	}
	return s.line(i, s.level)
}

func (s *section) heading() string { return "\n## " + s.title + "\n" }

// weight is exact as far as the limit that measure was given.
func (s *section) weight() int {
	if s.keep == 0 {
		return 0
	}
	weight := text.Weigh(s.heading()) + s.weightOf(s.keep, s.level)
	if s.richer > 0 {
		weight += s.weightOf(s.richer, s.level-1) - s.weightOf(s.richer, s.level)
	}
	return weight
}

func (s *section) weightOf(count int, l level) int {
	return s.weights[l][min(count, len(s.weights[l]))-1]
}

func (s *section) write(to *strings.Builder) {
	if s.keep == 0 {
		return
	}
	lines := make([]string, s.keep)
	for i := range lines {
		lines[i] = s.shown(i)
	}
	if s.oldestFirst {
		slices.Reverse(lines)
	}
	to.WriteString(s.heading() + strings.Join(lines, ""))
}

func (s *section) isShortened() bool {
	for i := 0; s.level != full && i < s.keep; i++ {
		if s.shown(i) != s.line(i, full) {
			return true
		}
	}
	return false
}

// loss words what the section lacks in its present form; "" if nothing.
func (s *section) loss() string {
	switch total := len(s.entries) + s.unread; {
	case s.keep == 0 && total > 0:
		return "left out"
	case s.keep < total:
		return fmt.Sprintf("%d of %d shown", s.keep, total)
	case s.isShortened():
		return "shortened"
	}
	return ""
}
