package landing

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/text"
)

// showSides returns, by path, each conflict's marked lines, or what happened if there are none.
func (r Request) showSides(ctx context.Context, m merge) (map[string]string, error) {
	files, err := r.Store.Entries(ctx, m.Commit, m.paths())
	if err != nil {
		return nil, err
	}
	sides := map[string]string{}
	for _, c := range m.Conflicts {
		switch {
		case c.Ours.ID == "" && c.Base.ID != "":
			sides[c.Path] = "You removed or renamed it, and they changed it."
		case c.Theirs.ID == "" && c.Base.ID != "":
			sides[c.Path] = "They removed or renamed it, and you changed it."
		case c.Ours.ID == "" || c.Theirs.ID == "" || files[c.Path].ID == "":
			sides[c.Path] = "The two sides disagree on where it belongs."
		case files[c.Path].Mode == snapshot.ModeSubmodule:
			sides[c.Path] = "Both sides moved the submodule."
		default:
			content, err := r.Store.Blob(files[c.Path].ID)
			if err != nil {
				return nil, err
			}
			sides[c.Path] = m.labels.Replace(markedLines(content))
		}
	}
	return sides, nil
}

func markedLines(content []byte) string {
	const mostLines, longestLine = 40, 200
	var shown []string
	inside := false
	for line := range bytes.Lines(content) {
		inside = inside || bytes.HasPrefix(line, []byte("<<<<<<<"))
		if inside {
			shown = append(shown, text.Cut(strings.TrimRight(string(line), "\r\n"), longestLine))
		}
		inside = inside && !bytes.HasPrefix(line, []byte(">>>>>>>"))
	}
	if len(shown) == 0 {
		return "Both sides changed it, and it cannot be merged by lines."
	}
	if len(shown) > mostLines {
		shown = append(shown[:mostLines], fmt.Sprintf("… and %d more lines", len(shown)-mostLines))
	}
	return strings.Join(shown, "\n")
}
