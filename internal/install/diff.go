package install

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// diff shows the changed lines. It gives no context, since the lines next to
// ours are other servers' entries, with their keys.
func diff(before, after string) string {
	differ := diffmatchpatch.New()
	a, b, lines := differ.DiffLinesToRunes(before, after)
	var text strings.Builder
	number, inHunk := 1, false
	for _, change := range differ.DiffCharsToLines(differ.DiffMainRunes(a, b, false), lines) {
		changed := slices.Collect(strings.Lines(change.Text))
		if change.Type == diffmatchpatch.DiffEqual {
			number, inHunk = number+len(changed), false
			continue
		}
		if !inHunk {
			fmt.Fprintf(&text, "@@ line %d @@\n", number)
			inHunk = true
		}
		sign := "+"
		if change.Type == diffmatchpatch.DiffDelete {
			sign, number = "-", number+len(changed)
		}
		for _, line := range changed {
			text.WriteString(sign + strings.TrimRight(line, "\r\n") + "\n")
		}
	}
	return text.String()
}
