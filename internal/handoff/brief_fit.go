package handoff

import (
	"math"
	"slices"
)

// The names of the sections.
const (
	constraints  = "constraints"
	decisions    = "decisions"
	deadEnds     = "dead ends"
	todoNotes    = "recorded to-dos"
	closing      = "closing notes"
	goal         = "goal"
	earlier      = "earlier tasks"
	earlierNotes = "their notes"
	corrections  = "corrections"
	rules        = "rules"
	state        = "state"
	failing      = "failures"
	plan         = "plan"
	compaction   = "summary"
	reads        = "reads"
	searches     = "searches"
	missing      = "missing"
	todos        = "to-dos"
	files        = "files"
	commits      = "commits"
	commands     = "commands"
	conflicts    = "conflicts"
	images       = "images"
	guesses      = "guesses"
	rounds       = "rounds"
)

const every = math.MaxInt

var (
	cutLast = []string{constraints, decisions, deadEnds}
	pinned  = append([]string{todoNotes, closing}, cutLast...)
)

// ladder is the order in which a brief gives things up. A rung brings its
// sections down to a level, and then to a number of entries, one by one and
// in turn. The order does not depend on the budget, and that is why a larger
// budget never loses a note.
var ladder = []struct {
	form
	sections []string
}{
	{form{condensed, 6}, []string{commands}},
	{form{condensed, every}, []string{rounds, compaction, plan}},
	{form{condensed, 40}, []string{files}},
	{form{condensed, 10}, []string{guesses, commits, images, conflicts, failing}},
	{form{condensed, every}, []string{goal, state, missing, reads, searches, corrections, rules, earlier, earlierNotes}},
	{form{points, 4}, []string{commands}},
	{form{points, every}, []string{rounds}},
	{form{condensed, 20}, []string{todos}},
	{form{condensed, 3}, []string{failing}},
	{form{points, 4}, []string{guesses, commits}},
	{form{points, 8}, []string{searches, reads}},
	{form{points, 2}, []string{commands}},
	{form{points, every}, []string{compaction, plan, corrections, rules}},
	{form{points, 30}, []string{files, rounds}},
	{form{points, 5}, []string{searches, reads}},
	{form{condensed, 4}, []string{goal}},
	{form{points, 20}, []string{files, rounds, corrections}},
	{form{points, 0}, []string{searches}},
	{form{points, 8}, []string{rounds, files, todos, corrections}},
	{form{points, 0}, []string{reads, compaction}},
	{form{points, 4}, []string{rounds, state}},
	{form{points, 3}, []string{conflicts, images, missing, goal, failing}},
	{form{points, 0}, []string{rounds, guesses, plan}},
	{form{points, 8}, []string{rules}},
	{form{points, 3}, []string{files, todos, corrections, state}},
	{form{points, 0}, []string{commands}},
	{form{points, 1}, []string{commits, failing, conflicts, images, goal}},
	{form{points, 3}, []string{rules}},
	{form{points, 8}, []string{earlier, earlierNotes}},
	{form{condensed, 10}, []string{todoNotes}},
	{form{condensed, 1}, []string{closing}},
	{form{points, 0}, []string{commits}},
	{form{points, 1}, []string{files, todos, corrections}},
	{form{points, 2}, []string{state}},
	{form{points, 0}, []string{conflicts, files}},
	{form{points, 3}, []string{todoNotes, closing}},
	{form{points, 0}, []string{images, todos, corrections}},
	{form{points, 0}, []string{failing, rules}},
	{form{points, 0}, []string{state, missing}},
	{form{points, 0}, []string{todoNotes, closing}},
	{form{points, 0}, []string{earlierNotes, earlier}},
	{form{condensed, every}, cutLast},
	{form{points, 1}, cutLast},
	// Notes mean little without the one line that says what they are for.
	{form{points, 0}, []string{goal}},
	{form{points, 0}, cutLast},
}

// step is one descent of one section, with the form that it had before.
type step struct {
	section *section
	before  form
}

// fit steps down until fits holds, then spends what is left over on the
// sections other than notes. It reports whether the brief fits at all.
func fit(sections []*section, fits func() bool) bool {
	steps, found := descend(sections, fits)
	stuck := map[*section]bool{}
	for _, taken := range slices.Backward(steps) {
		s := taken.section
		if !found || stuck[s] || slices.Contains(pinned, s.name) {
			continue
		}
		lower := s.form
		if s.form = taken.before; !fits() {
			s.form, stuck[s] = lower, true
		}
	}
	if found {
		enrich(sections, fits)
	}
	return found
}

// enriched are the sections on which the last of a budget is spent, in turn.
var enriched = []string{state, failing, rounds, files}

// enrich words one leading entry after another a level more fully, while that fits.
func enrich(sections []*section, fits func() bool) {
	for grew := true; grew; {
		grew = false
		for _, name := range enriched {
			s := named(sections, name)
			if s.level == full || s.richer >= min(s.keep, len(s.weights[s.level-1])) {
				continue
			}
			s.richer++
			if fits() {
				grew = true
			} else {
				s.richer--
			}
		}
	}
}

func descend(sections []*section, fits func() bool) (steps []step, found bool) {
	for _, rung := range ladder {
		for moved := true; moved; {
			moved = false
			for _, name := range rung.sections {
				s := named(sections, name)
				if s.level >= rung.level && s.keep <= rung.keep {
					continue
				} else if fits() {
					return steps, true
				}
				if steps, moved = append(steps, step{s, s.form}), true; s.level < rung.level {
					s.level++
				} else {
					s.keep--
				}
			}
		}
	}
	return steps, fits()
}

func named(sections []*section, name string) *section {
	return sections[slices.IndexFunc(sections, func(s *section) bool { return s.name == name })]
}
