package recorded

import (
	"strconv"
	"strings"

	"agentsync/internal/model"
)

// UnifiedDiff returns the hunks of one file's diff. Line counts in the file as it
// was before the whole diff. File headers are optional.
func UnifiedDiff(diff string) []model.Patch {
	var (
		patches []model.Patch
		current *hunk
	)
	for line := range strings.Lines(diff) {
		if header, ok := strings.CutPrefix(line, "@@"); ok {
			patches = current.appendTo(patches)
			current = &hunk{line: firstLine(header)}
		} else if current != nil {
			current.add(line)
		}
	}
	return current.appendTo(patches)
}

// firstLine reads " -12,3 +12,4 @@". A range of no lines names the line before it.
func firstLine(header string) int {
	oldRange, _, _ := strings.Cut(strings.TrimPrefix(header, " -"), " ")
	start, count, _ := strings.Cut(oldRange, ",")
	line, err := strconv.Atoi(start)
	switch {
	case err != nil || line < 0:
		return 0
	case count == "0":
		return line + 1
	default:
		return line
	}
}

// hunk gathers the two sides of one change.
type hunk struct {
	line          int
	before, after []string
	lastSign      byte
}

// add takes one line, with its sign and its line end.
func (h *hunk) add(line string) {
	if strings.TrimRight(line, "\r\n") == "" {
		line = " " + line // editors and models drop the space of an empty context line
	}
	sign := line[0]
	switch sign {
	case ' ':
		h.before, h.after = append(h.before, line[1:]), append(h.after, line[1:])
	case '-':
		h.before = append(h.before, line[1:])
	case '+':
		h.after = append(h.after, line[1:])
	case '\\': // "\ No newline at end of file"
		if h.lastSign == ' ' || h.lastSign == '-' {
			dropNewline(h.before)
		}
		if h.lastSign == ' ' || h.lastSign == '+' {
			dropNewline(h.after)
		}
	}
	h.lastSign = sign
}

func dropNewline(lines []string) {
	lines[len(lines)-1] = strings.TrimSuffix(lines[len(lines)-1], "\n")
}

// appendTo adds the hunk, which may be nil, if it changes anything.
func (h *hunk) appendTo(patches []model.Patch) []model.Patch {
	if h == nil {
		return patches
	}
	patch := model.Patch{Line: h.line, Old: strings.Join(h.before, ""), New: strings.Join(h.after, "")}
	if patch.Old == patch.New {
		return patches
	}
	return append(patches, patch)
}
