package render

import (
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Changes prints the work in flight, under a line for each checkout and its authors.
func (p Page) Changes(changes client.Changes) {
	if len(changes.Changes) == 0 {
		p.Printf("No changed files.")
		return
	}
	first := changes.Changes[0]
	projects := slices.ContainsFunc(changes.Changes, func(c api.FileChange) bool { return c.Project != first.Project })
	var headings []string
	rows := map[string][][]Cell{}
	for _, c := range changes.Changes {
		heading := shortRefs(c.Sessions) + "  " + whereabouts(c.Owner, c.Host) + prefixed(", branch ", c.Branch) +
			when(projects, ", in "+c.Project)
		state := "uncommitted"
		if c.Committed {
			state = "committed"
		}
		headings = model.Union(headings, heading)
		lines := fmt.Sprintf("+%d -%d", c.Added, c.Removed)
		rows[heading] = append(rows[heading], Cells(c.Path, string(c.Op), lines, state, strings.Join(c.Symbols, ", ")))
	}
	for i, heading := range headings {
		if i > 0 {
			p.Printf("")
		}
		p.Styled(Bold, "%s", text.Line(heading, 300))
		p.Table([]string{"FILE", "OP", "LINES", "STATE", "SYMBOLS"}, 4, rows[heading])
	}
}
