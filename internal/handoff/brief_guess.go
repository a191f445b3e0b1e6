package handoff

import (
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/index"
)

// cues are phrases that often mark a choice, or an approach that was given up.
var cues = []string{
	"decided", "decision", "instead of", "rather than", "let's use", "let's go with", "we'll use", "i'll use", "going with",
	"chose ", "settled on", "switched to", "switching to", "do not use", "don't use", "doesn't work", "didn't work", "did not work",
	"决定", "改用", "改为", "采用", "而不是", "不要用", "放弃", "行不通",
}

func (w Work) guessEntries() (entries []entry) {
	if !w.Guess {
		return nil
	}
	seen := map[string]bool{}
	for part, round := range w.latestFirst() {
		label := fmt.Sprintf("- A guess from round %d%s:", round.Number, w.of(part))
		for _, sentence := range slices.Backward(index.Statements(round.Prompt + "\n" + round.Reply)) {
			lower := strings.ToLower(sentence)
			if !seen[lower] && slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(lower, cue) }) {
				seen[lower] = true
				word := func(limit int) string { return quote(label, sentence, limit) }
				entries = append(entries, graded(200, 120, word))
			}
		}
	}
	return entries
}
