package text

import "strings"

// ApplyHunks returns the text of before, with only some of the hunks that lead to after.
func ApplyHunks(before, after []string, hunks []Hunk) string {
	var lines []string
	copied := 0
	for _, hunk := range hunks {
		lines = append(append(lines, before[copied:hunk.OldStart]...), after[hunk.NewStart:hunk.NewEnd]...)
		copied = hunk.OldEnd
	}
	return strings.Join(append(lines, before[copied:]...), "")
}
