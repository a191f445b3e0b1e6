package render

import (
	"slices"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

func placeOf(c model.Conflict) string {
	return text.Line(c.Path+prefixed(": ", text.List(c.Symbols, 5)), 300)
}

// Conflicts prints conflicts by file, the gravest first.
func (p Page) Conflicts(conflicts []model.Conflict) {
	if len(conflicts) == 0 {
		p.Printf("No conflicts.")
		return
	}
	var generated []string
	var plain []model.Conflict
	for _, c := range conflicts {
		if c.Quiet && c.Kind != model.ConflictClaim {
			generated = model.Union(generated, text.Line(c.Path, 200))
		} else {
			plain = append(plain, c)
		}
	}
	for _, onFile := range model.ByFile(plain) {
		if parties, alike := partiesOf(onFile); alike {
			p.conflict(onFile[0], parties)
			continue
		}
		for _, c := range onFile {
			p.conflict(c, c.Sides[:])
		}
	}
	if len(generated) > 0 {
		p.Styled(Dim, "Generated files changed on both sides, to regenerate after merging: %s", strings.Join(generated, ", "))
	}
	p.Styled(Dim, "%s shows a side's work. Once agreed, %s clears a file's conflicts.",
		p.Hint("diff REF", "get_diff"), p.Hint("resolve FILE", "resolve_conflicts"))
}

// partiesOf returns a file's sides once each, and reports whether every two of them collide alike, as over a changelog.
func partiesOf(onFile []model.Conflict) (parties []model.Side, alike bool) {
	first := onFile[0]
	for _, c := range onFile {
		same := c.Kind == first.Kind && c.Additive == first.Additive && c.Muted == first.Muted && c.Note == first.Note
		if !same || rolesOf(c) != [2]string{} || !slices.Equal(c.Symbols, first.Symbols) {
			return nil, false
		}
		for _, side := range c.Sides {
			if !slices.ContainsFunc(parties, func(known model.Side) bool { return slices.Equal(known.Sessions, side.Sessions) }) {
				parties = append(parties, side)
			}
		}
	}
	return parties, len(onFile) == len(parties)*(len(parties)-1)/2
}

func (p Page) conflict(c model.Conflict, sides []model.Side) {
	style, remark := Red, ""
	switch {
	case c.Muted:
		style, remark = Normal, "  (muted)"
	case c.Additive:
		style, remark = Normal, "  (only additions at one place: keep them all)"
	case c.Kind == model.ConflictFile:
		style = Normal
	}
	p.Styled(style, "%-10s %s%s", c.Kind, placeOf(c), remark)
	for i, side := range sides {
		p.Printf("  %s  %s", shortRefs(side.Sessions), text.Line(describeSide(c, side, rolesOf(c)[min(i, 1)]), 400))
	}
	for _, renaming := range c.Renamed {
		p.Styled(Dim, "  %s is now %s", text.Line(renaming.Old, 100), text.Line(renaming.New, 100))
	}
	for _, line := range c.Lost {
		p.Styled(Dim, "  lost: %s", text.Line(line, 200))
	}
	for line := range strings.Lines(text.Cut(c.Failure, 2000)) {
		p.Styled(Dim, "  check: %s", text.Line(line, 200))
	}
	if c.Note != "" {
		p.Styled(Dim, "  %s", c.Note)
	}
}

func describeSide(c model.Conflict, side model.Side, role string) string {
	details := []string{whereabouts(side.Owner, side.Host), prefixed("branch ", side.Branch), role}
	if side.IsTarget() {
		details = []string{"the target", role}
	}
	details = append(details,
		when(side.Path != c.Path, "in "+side.Path),
		when(len(side.Lines) > 0, model.DescribeLines(side.Lines)),
		when(side.Uncommitted, "uncommitted"),
		when(side.LeftBehind, "left behind"),
	)
	return strings.Join(slices.DeleteFunc(details, func(s string) bool { return s == "" }), ", ")
}

func whereabouts(owner, host string) string {
	if owner == host {
		return "on " + host
	}
	return strings.TrimSpace(owner + " on " + host)
}

func rolesOf(c model.Conflict) [2]string {
	switch {
	case c.Kind == model.ConflictOverwrite:
		return [2]string{"wrote the lines", "undid them"}
	case c.Kind == model.ConflictClaim:
		return [2]string{"holds it for " + text.Span(time.Until(c.Expires)), "edited it"}
	case c.Cause == model.CauseAdded:
		return [2]string{"adds the name", "adds it too"}
	case c.Cause == model.CauseRead:
		return [2]string{"changed the signature", "has read it"}
	case c.Cause == model.CauseUsed:
		return [2]string{"changed the signature", "newly uses it"}
	}
	return [2]string{}
}

// Resolved confirms the conflicts that were settled.
func (p Page) Resolved(result api.Resolved) {
	if len(result.Resolved) == 0 {
		p.Printf("Nothing to resolve.")
	}
	for _, c := range result.Resolved {
		p.Printf("Resolved: %s conflict in %s, between %s.", c.Kind, placeOf(c), shortRefs(c.Sessions))
	}
}
