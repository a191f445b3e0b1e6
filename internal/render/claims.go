package render

import (
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Claims prints who holds what.
func (p Page) Claims(list api.ClaimList) {
	if len(list.Claims) == 0 {
		p.Printf("No claims.")
	}
	for _, lease := range list.Claims {
		patterns := text.Line(strings.Join(lease.Patterns, ", "), 1000)
		switch left := text.Span(time.Until(lease.Expires) + time.Second/2); {
		case lease.LostTo != "":
			p.Styled(Yellow, "%s on %s lost %s to %s, which was earlier.", lease.Holder, lease.Host, patterns, lease.LostTo)
		case lease.Provisional:
			p.Styled(Yellow, "%s holds %s for %s, provisionally: the hub has not confirmed that nobody was earlier.",
				lease.Holder, patterns, left)
		default:
			p.Printf("%s on %s holds %s for %s.", lease.Holder, lease.Host, patterns, left)
		}
	}
}

// Released confirms claims that were given up.
func (p Page) Released(list api.ClaimList) {
	if len(list.Claims) == 0 {
		p.Printf("Nothing to release.")
	}
	for _, lease := range list.Claims {
		p.Printf("Released %s.", text.Line(strings.Join(lease.Patterns, ", "), 1000))
	}
}

// Muted prints what raises no alerts.
func (p Page) Muted(list api.MuteList) {
	if len(list.Muted) == 0 {
		p.Printf("Nothing is muted.")
		return
	}
	p.Printf("Muted: %s. `agentsync mute --off` and a name undoes it.", strings.Join(list.Muted, ", "))
}

// Authors prints who is changing a file, and who did.
func (p Page) Authors(authors api.Authors) {
	const pastShown = 20
	place := authors.Path + prefixed(":", authors.Symbol)
	if len(authors.Claims) > 0 {
		p.Claims(api.ClaimList{Claims: authors.Claims})
	}
	if len(authors.Now) == 0 {
		p.Printf("Nobody is changing %s now.", place)
	} else {
		p.Styled(Bold, "Changing %s now", place)
		p.authorTable(authors.Now)
	}
	if len(authors.Past) > 0 {
		p.Printf("")
		p.Styled(Bold, "Edits by sessions on this host")
		p.authorTable(authors.Past[:min(len(authors.Past), pastShown)])
	}
	if len(authors.Past) > pastShown {
		p.Styled(Dim, "%d of %d shown; --json has the rest.", pastShown, len(authors.Past))
	}
}

func (p Page) authorTable(authors []api.Author) {
	var rows [][]Cell
	for _, a := range authors {
		where := when(a.State != "" || a.Branch != "", a.Host+prefixed(" ", a.Branch))
		details := Cells(string(a.State), Ago(a.Time), where, text.List(a.Symbols, 3), a.Prompt)
		rows = append(rows, append([]Cell{{model.ShortRef(a.Ref), Cyan}}, details...))
	}
	p.Table([]string{"SESSION", "STATE", "AGE", "WHERE", "SYMBOLS", "PROMPT"}, 3, rows)
}
