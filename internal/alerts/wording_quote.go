package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Quotation is the text of one side's colliding hunks.
type Quotation struct {
	Hunks []Hunk
	// Unshared says why that side's host gives no code, if it gives none.
	Unshared string
}

// Hunk is the lines that one hunk removes and adds.
type Hunk struct{ Removed, Added []string }

// remembered spares a second wording of an alert the reading of its lines.
func remembered(quote func(model.Side) Quotation) func(model.Side) Quotation {
	type place struct{ checkout, path string }
	known := map[place]Quotation{}
	return func(side model.Side) Quotation {
		at := place{side.Checkout, side.Path}
		if _, asked := known[at]; !asked && quote != nil {
			known[at] = quote(side)
		}
		return known[at]
	}
}

func (r Reader) theirLines(theirs model.Side, quotation Quotation) []string {
	var lines []string
	for _, hunk := range quotation.Hunks {
		// The new lines matter more, so the old ones get a third of the room.
		removed := hunk.Removed
		if room := max(r.size.lines/3, r.size.lines-len(hunk.Added)); len(removed) > room {
			removed = append(slices.Clip(removed[:max(room-1, 0)]), "…")
		}
		lines = slices.Concat(lines, prefixed("- ", removed), prefixed("+ ", hunk.Added))
	}
	switch {
	case len(lines) > 0 && r.size.lines > 0:
		return r.block("Theirs, quoted:", lines)
	case len(theirs.Lines) == 0:
		return nil
	case quotation.Unshared != "":
		where := model.DescribeLines(theirs.Lines)
		return []string{indent + "Theirs is at " + where + "; " + r.line(quotation.Unshared) + ", so it is not quoted."}
	}
	where := model.DescribeLines(theirs.Lines)
	return []string{indent + "Theirs is at " + where + "; get_diff ref=" + r.ref(theirs) + " shows it."}
}

// prefixed marks each line, and leaves out its indentation and the blank ones.
func prefixed(mark string, lines []string) (marked []string) {
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" {
			marked = append(marked, cmp.Or(mark, "> ")+line)
		}
	}
	return marked
}

// block sets somebody else's lines beside a label, so that none can pass for the product's own words.
func (r Reader) block(label string, lines []string) (block []string) {
	shown := min(len(lines), r.size.lines)
	if shown == 0 {
		return nil
	}
	block = append(block, indent+label)
	for _, line := range lines[:shown] {
		block = append(block, indent+indent+r.line(line))
	}
	if len(lines) > shown {
		block = append(block, fmt.Sprintf("%s(%s more)", indent+indent, text.Count(len(lines)-shown, "line")))
	}
	return block
}

func (r Reader) line(s string) string { return text.Defuse(text.Line(s, r.size.width)) }
