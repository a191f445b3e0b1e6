package checkouts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// credit finds who wrote or removed a line: the session whose edit call has
// it, else the one whose shell call was open when it appeared, else nobody.
type credit struct {
	edits     []edit
	sightings []edit
	nobody    string
	// ranked has the best evidence first; adders and removers index it by line.
	ranked           []*edit
	adders, removers map[string]*edit
}

func newCredit(edits, sightings []edit, nobody string) *credit {
	c := &credit{edits: edits, sightings: sightings, nobody: nobody, adders: map[string]*edit{}, removers: map[string]*edit{}}
	// A write of a whole file repeats lines that others wrote before it, so
	// of those the earliest counts.
	for i, e := range slices.Backward(edits) {
		if !e.Whole {
			c.ranked = append(c.ranked, &edits[i])
		}
	}
	for i, e := range edits {
		if e.Whole {
			c.ranked = append(c.ranked, &edits[i])
		}
	}
	for i := range slices.Backward(sightings) {
		c.ranked = append(c.ranked, &sightings[i])
	}
	for _, e := range slices.Backward(c.ranked) {
		for _, line := range e.added {
			c.adders[line] = e
		}
		for _, line := range e.removed {
			c.removers[line] = e
		}
	}
	return c
}

// find returns the edit that added or removed a line, or nil.
func (c *credit) find(line string, added bool) *edit {
	if !index.IsDistinctive(line) {
		return nil
	}
	line = index.Squeeze(line)
	exact, linesOf := c.removers[line], func(e *edit) []string { return e.removed }
	if added {
		exact, linesOf = c.adders[line], func(e *edit) []string { return e.added }
	}
	if exact != nil && exact.by != "" {
		return exact
	}
	for _, e := range c.ranked {
		// A patch that could not be placed in its file may hold part of a line.
		isFragment := len(e.Lines) == 0 && !e.Whole &&
			slices.ContainsFunc(linesOf(e), func(part string) bool { return strings.Contains(line, part) })
		if isFragment || !added && e.Whole && exact != nil && e.Time.Sub(exact.Time).Abs() < slack {
			return e
		}
	}
	return exact
}

// parts divides a hunk among those who made it.
func (c *credit) parts(older, newer *index.FileText, span text.Hunk, changed *conflicts.NameChanges) []model.Part {
	var parts []model.Part
	partOf := func(e *edit) *model.Part {
		by := cmp.Or(e.by, c.nobody)
		i := slices.IndexFunc(parts, func(part model.Part) bool { return part.By == by })
		if i < 0 {
			i, parts = len(parts), append(parts, model.Part{By: by, Taken: e.taken})
		}
		if e.Time.After(parts[i].Time) {
			parts[i].Time = e.Time.UTC()
		}
		return &parts[i]
	}
	named := map[[2]string]bool{}
	name := func(part *model.Part, symbols []string) {
		for _, symbol := range symbols {
			if key := [2]string{part.By, symbol}; !named[key] {
				named[key] = true
				part.Symbols = append(part.Symbols, symbol)
			}
		}
	}
	adders := c.attribute(newer.Lines[span.NewStart:span.NewEnd], true)
	removers := c.attribute(older.Lines[span.OldStart:span.OldEnd], false)
	fallback := cmp.Or(append(slices.Concat(adders, removers), c.lastEdit())...)
	for i, e := range adders {
		line := span.NewStart + i
		e = cmp.Or(e, fallback)
		part := partOf(e)
		name(part, newer.SymbolsIn(line, line+1))
		changed.CreditNew(part, line+1)
		part.Added++
	}
	for i, e := range removers {
		line := span.OldStart + i
		part := partOf(cmp.Or(e, fallback))
		name(part, older.SymbolsIn(line, line+1))
		changed.CreditOld(part, line+1)
		part.Removed++
	}
	if len(parts) == 1 { // the hunk's ranges say as much
		parts[0].Added, parts[0].Removed = 0, 0
	}
	for i := range parts {
		parts[i].Symbols = older.WithoutFields(newer.WithoutFields(parts[i].Symbols))
	}
	for _, e := range model.Union(nil, adders...) {
		for _, first := range c.builtOn(e) {
			isFirsts := func(name string) bool { return slices.Contains(first.Symbols, name) }
			if shared := model.Filter(partOf(e).Symbols, isFirsts); len(shared) > 0 {
				part := partOf(first)
				part.Symbols = model.Union(part.Symbols, shared...)
			}
		}
	}
	return parts
}

// builtOn returns other sessions' edits whose lines e extended: they keep a share.
func (c *credit) builtOn(e *edit) (earlier []*edit) {
	for i := 0; e != nil && i < len(e.removed); i++ {
		first := c.adders[e.removed[i]]
		if first != nil && first.by != "" && first.by != e.by && !first.Whole && first.Time.Before(e.Time) &&
			buildsOn(*e, *first, slices.Index(first.added, e.removed[i])) {
			earlier = model.Union(earlier, first)
		}
	}
	return earlier
}

// attribute finds each line's edit. A line that says nothing goes with the one above.
func (c *credit) attribute(lines []string, added bool) []*edit {
	found, unknown := make([]*edit, len(lines)), &edit{}
	for i, line := range lines {
		if found[i] = c.find(line, added); found[i] == nil && index.IsDistinctive(line) && added {
			found[i] = unknown
		} else if found[i] == nil && i > 0 {
			found[i] = found[i-1]
		}
	}
	return found
}

// lastEdit is the evidence for a change that has no line to go by.
func (c *credit) lastEdit() *edit {
	last := &edit{}
	if len(c.edits) > 0 {
		last = &c.edits[len(c.edits)-1]
	}
	if n := len(c.sightings); n > 0 && c.sightings[n-1].Time.Sub(last.Time) > slack {
		last = &c.sightings[n-1]
	}
	return last
}

func (c *credit) latest() model.Part {
	last := c.lastEdit()
	return model.Part{By: cmp.Or(last.by, c.nobody), Time: last.Time.UTC(), Taken: last.taken}
}

func (c *credit) touched() map[string]time.Time {
	var times map[string]time.Time
	for _, e := range c.ranked {
		if e.by != "" && !e.taken && e.Time.After(times[e.by]) {
			if times == nil {
				times = map[string]time.Time{}
			}
			times[e.by] = e.Time.UTC()
		}
	}
	return times
}
