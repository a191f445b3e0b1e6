package hooks

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentsync/internal/git"
)

// A step is "A+" when A's line begins, "A-" when it has ended, "*" when git makes an entry, and "." when a second passes.
// A title may follow "+" or "*". The makers are listed from the top, and "?" marks one that is in doubt.
func TestWhoMadeEachEntryOfTheStash(t *testing.T) {
	for name, test := range map[string]struct{ steps, makers string }{
		"one after the other in one second":     {"A+ * A- B+ * B-", "B A"},
		"a slow line ends after a quick one":    {"A+ . B+ * B- . . * A-", "A B"},
		"a push that saved nothing":             {"B+ . A+ A- . * B-", "B"},
		"and that within one second":            {"B+ A+ A- * B-", "B"},
		"the person's entry after a push ended": {"A+ A- . *", "nobody"},
		"two lines run throughout":              {"A+ B+ . * . * A- B-", "B? A?"},
		"their messages tell them apart":        {"A+a B+b . *b . *a A- B-", "A B"},
		"so does one message":                   {"A+a B+ * *a A- B-", "A B"},
		"a line whose end is not known":         {"A+ . . *", "A"},
	} {
		var book stashBook
		var stash []git.Stash
		now := time.Unix(1e9, 0)
		for _, step := range strings.Fields(test.steps) {
			now = now.Add(time.Millisecond)
			switch {
			case step == ".":
				now = now.Add(time.Second)
			case step[0] == '*':
				made := git.Stash{ID: fmt.Sprint(len(stash)), Time: now.Truncate(time.Second), Title: step[1:]}
				stash = append([]git.Stash{made}, stash...)
			case step[1] == '+':
				book.note(stash, now, stashPush{Session: step[:1], Title: step[2:]})
			default:
				book.note(stash, now, stashPush{Session: step[:1], Ended: now})
			}
		}
		book.note(stash, now.Add(time.Millisecond))
		var makers []string
		for _, entry := range book.assign(stash) {
			switch {
			case entry.push.Session == "":
				makers = append(makers, "nobody")
			case entry.rival != "":
				makers = append(makers, entry.push.Session+"?")
			default:
				makers = append(makers, entry.push.Session)
			}
		}
		if got := strings.Join(makers, " "); got != test.makers {
			t.Errorf("%s: got %q, want %q", name, got, test.makers)
		}
	}
}
