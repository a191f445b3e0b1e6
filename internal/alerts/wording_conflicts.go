package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// maxTokens bounds an alert, however many conflicts it covers.
const maxTokens = 560

// size says how much an alert may show.
type size struct {
	files int // in detail
	lines int // quoted for each
	names int // in a list
	width int // of a name or a quoted line
}

// sizes are tried in order, until the alert fits.
var sizes = []size{{3, 8, 4, 120}, {3, 4, 3, 100}, {2, 3, 2, 80}, {1, 2, 2, 60}, {1, 0, 1, 24}}

// Reader is the session that an alert is for, with what is needed to describe the others.
type Reader struct {
	Session  model.Session
	Sessions map[string]model.Session
	// Hides, if set, reports whether the reader must not be told what another session is about.
	Hides func(model.Session) bool
	Now   time.Time
	// HasChanges says that the session has changed something in its checkout.
	HasChanges bool
	// Before says that the conflicts would follow from an edit not yet made.
	Before bool
	// ShowsUser says that the agent shows its user a line of ours, so that the model need not.
	ShowsUser bool
	// Quote gives a side's lines. Without it none are shown.
	Quote func(model.Side) Quotation

	size size
}

// SideOf returns which side of a conflict the reader is on, or -1. Work that no
// live session is credited with concerns all who have changed something in its checkout.
func (r Reader) SideOf(conflict model.Conflict) int {
	if i := slices.IndexFunc(conflict.Sides[:], func(side model.Side) bool { return slices.Contains(side.Sessions, r.Session.Ref) }); i >= 0 {
		return i
	}
	if !r.HasChanges || conflict.Sides[0].Checkout == conflict.Sides[1].Checkout {
		return -1
	}
	return slices.IndexFunc(conflict.Sides[:], func(side model.Side) bool {
		return side.Checkout == r.Session.Checkout && !slices.ContainsFunc(side.Sessions, func(ref string) bool { return r.Sessions[ref].Live() })
	})
}

func (r Reader) sides(conflict model.Conflict) (mine, theirs model.Side) {
	own := max(r.SideOf(conflict), 0)
	return conflict.Sides[own], conflict.Sides[1-own]
}

// isMinor reports whether a conflict is worth only a mention of its file.
func isMinor(conflict model.Conflict) bool {
	return conflict.Kind == model.ConflictFile || conflict.Additive || conflict.Quiet && conflict.Kind != model.ConflictClaim
}

// Conflicts words the reader's conflicts, which come gravest first, as one alert.
func (r Reader) Conflicts(conflicts []model.Conflict) string {
	return r.fit(func(r Reader) string {
		grave := model.ByFile(model.Filter(conflicts, func(c model.Conflict) bool { return !isMinor(c) }))
		lines := append(r.details(grave), r.mentions(conflicts, grave)...)
		if len(grave) > 0 && !r.ShowsUser {
			lines = append(lines, indent+"Tell the user.")
		}
		return strings.Join(lines, "\n")
	})
}

// fit returns the fullest wording that is within the bound.
func (r Reader) fit(word func(Reader) string) (words string) {
	r.Quote = remembered(r.Quote)
	for _, r.size = range sizes {
		words = word(r)
		if text.Tokens(words) <= maxTokens {
			break
		}
	}
	return words
}

// details words the first files in full, and names the rest.
func (r Reader) details(files [][]model.Conflict) (lines []string) {
	shown := min(len(files), r.size.files)
	if len(files) > 2*r.size.files {
		shown = 1 // so many are usually a formatter's, and alike
	}
	for _, onFile := range files[:shown] {
		// Of equal conflicts, one with a live session or the target is the one to act on.
		slices.SortStableFunc(onFile, func(a, b model.Conflict) int {
			return cmp.Or(cmp.Compare(b.Kind.Rank(), a.Kind.Rank()), cmp.Compare(r.remoteness(a), r.remoteness(b)))
		})
		lines = append(lines, r.describe(onFile[0])...)
		if len(onFile) > 1 {
			lines = append(lines, indent+"This file also collides with "+r.others(onFile[1:])+".")
		}
	}
	if rest := slices.Concat(files[shown:]...); len(rest) > 0 {
		lines = append(lines, fmt.Sprintf("%s %s more, with %s: %s. session_status lists them.",
			model.Marker, text.Count(len(files)-shown, "file"), r.others(rest), r.paths(rest)))
	}
	return lines
}

func (r Reader) remoteness(conflict model.Conflict) int {
	switch _, theirs := r.sides(conflict); {
	case theirs.IsTarget():
		return 0
	case theirs.LeftBehind:
		return 2
	}
	return 1
}

// mentions words the minor conflicts of the files that have no grave one: a line for each sort.
func (r Reader) mentions(conflicts []model.Conflict, grave [][]model.Conflict) (lines []string) {
	named := model.SetOf(grave, func(onFile []model.Conflict) string { return onFile[0].Path })
	for _, sort := range []struct {
		is     func(model.Conflict) bool
		format string
	}{
		{func(c model.Conflict) bool { return c.Quiet }, "%s %s: generated, and also changed by %s. Regenerate after merging."},
		{func(c model.Conflict) bool { return c.Additive }, "%s %s: you and %s only added at one place. Keep both when you merge."},
		{isMinor, "%s %s: also changed, in other places, by %s."},
	} {
		matched := model.Filter(conflicts, func(c model.Conflict) bool { return !named[c.Path] && sort.is(c) })
		for _, conflict := range matched {
			named[conflict.Path] = true
		}
		if len(matched) > 0 {
			lines = append(lines, fmt.Sprintf(sort.format, model.Marker, r.paths(matched), r.others(matched)))
		}
	}
	return lines
}

// ForUser words conflicts in one line for the session's person, or is "" if all are minor.
func (r Reader) ForUser(conflicts []model.Conflict) string {
	r.size = sizes[2]
	grave := model.ByFile(model.Filter(conflicts, func(c model.Conflict) bool { return !isMinor(c) }))
	if len(grave) == 0 {
		return ""
	}
	line := fmt.Sprintf("agentsync: %s conflict in %s with %s", grave[0][0].Kind, r.name(grave[0][0].Path), r.others(grave[0]))
	if len(grave) > 1 {
		line += ", and in " + text.Count(len(grave)-1, "more file")
	}
	return line
}

// Resolved words that somebody else has settled a conflict of the reader's.
func (r Reader) Resolved(resolution model.Resolution) string {
	r.size = sizes[0]
	who := r.name(strings.TrimPrefix(resolution.By, model.PersonPrefix))
	if by, known := r.Sessions[resolution.By]; known {
		who = r.brief(sideOf(by))
	}
	return fmt.Sprintf("%s %s: %s marked its conflict with your change as resolved.", model.Marker, r.name(resolution.Path), who)
}
