package render

import (
	"slices"
	"strconv"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Matches prints the hits of a search, and says what was left out.
func (p Page) Matches(matches api.Matches, everywhere bool) {
	defer p.Problems(matches.Problems)
	switch {
	case len(matches.Hits) == 0 && everywhere:
		p.Printf("No matches.")
		return
	case len(matches.Hits) == 0:
		p.Printf("No matches in this project; --all searches every one.")
		return
	}
	refs := model.Map(matches.Hits, func(hit api.Hit) string { return hit.Ref })
	projects := slices.ContainsFunc(matches.Hits, func(hit api.Hit) bool { return hit.Project != matches.Hits[0].Project })
	var rows [][]Cell
	for i, hit := range matches.Hits {
		name := []Cell{{strconv.Itoa(i + 1), Dim}, {model.ShortRef(hit.Ref, refs...), Cyan}}
		details := Cells(strconv.Itoa(hit.Round), Ago(hit.Time), when(projects, hit.Project), hit.Snippet)
		rows = append(rows, append(name, details...))
	}
	p.Table([]string{"#", "SESSION", "ROUND", "AGE", "PROJECT", "TEXT"}, 4, rows)
	if len(rows) < matches.Total {
		p.Styled(Dim, "%d of %d shown; --limit %[2]d shows the rest.", len(rows), matches.Total)
	}
}

// Forgotten confirms what `forget` removed.
func (p Page) Forgotten(result api.Forgotten) {
	if result.Project == "" {
		p.Printf("Forgot %s.", text.List(result.Sessions, 1))
		return
	}
	p.Printf("Forgot %s of %s. New ones will be read, unless index.exclude_folders names its folder.",
		text.Count(len(result.Sessions), "session"), result.Project)
}
