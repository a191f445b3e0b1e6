package checkouts

import (
	"context"
	"slices"
	"strings"
)

// findRenames pairs deleted files with new ones that are at least half the
// same, as git does.
func (t *Tracker) findRenames(context.Context) error {
	if len(t.stale) == 0 {
		return nil
	}
	const maxPairs = 10000
	var deleted, created []string
	for path := range t.watched {
		switch f := t.files[path]; {
		case f == nil || f.ignored:
		case f.head != "" && f.now.blob == "":
			deleted = append(deleted, path)
		case f.head == "" && f.now.blob != "":
			created = append(created, path)
		}
	}
	slices.Sort(deleted)
	slices.Sort(created)
	renames := map[string]string{}
	for _, from := range deleted {
		old := t.withText(version{blob: t.files[from].head})
		best, bestScore := "", 0.4999
		for _, to := range created {
			score := 0.0
			if now := t.files[to].now; now.blob == old.blob && (old.opaque || old.text != "") {
				score = 1
			} else if len(deleted)*len(created) <= maxPairs {
				score = similarity(old.text, now.text)
			}
			if score > bestScore && renames[to] == "" {
				best, bestScore = to, score
			}
		}
		if best != "" {
			renames[best] = from
		}
	}
	if t.failure != nil {
		return t.failure
	}
	for _, pair := range [][2]map[string]string{{renames, t.renames}, {t.renames, renames}} {
		for to, from := range pair[0] {
			if pair[1][to] != from {
				t.stale[to], t.stale[from] = true, true
			}
		}
	}
	t.renames = renames
	return nil
}

func similarity(a, b string) float64 {
	lines, same := map[string]int{}, 0
	for line := range strings.Lines(a) {
		lines[line]++
	}
	for line := range strings.Lines(b) {
		if lines[line]--; lines[line] >= 0 {
			same += len(line)
		}
	}
	return float64(same) / float64(max(len(a), len(b), 1))
}
