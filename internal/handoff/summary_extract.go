package handoff

import (
	"fmt"
	"path/filepath"
	"slices"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

const (
	maxQuoted = 600
	maxFiles  = 200
)

// ExtractSummary summarises a session without a model. The conversation's words go
// only into the latest request and reply, which sharing levels hold back.
func ExtractSummary(session model.Session, rounds []model.Round) model.Summary {
	summary := model.Summary{
		Session: session.Ref, Goal: session.Goal, Todos: model.NonNil(session.Todos), Updated: session.Updated,
		Decisions: []string{}, Files: []string{}, NextSteps: []string{}, Covers: fingerprint(rounds),
	}
	seen := map[string]bool{}
	for _, round := range slices.Backward(rounds) {
		for _, edit := range slices.Backward(round.Edits) {
			// A file outside the project is no business of the project's other hosts.
			if !seen[edit.Path] && filepath.IsLocal(edit.Path) {
				seen[edit.Path], summary.Files = true, append(summary.Files, edit.Path)
			}
		}
	}
	if len(summary.Files) > maxFiles {
		summary.Files, summary.MoreFiles = summary.Files[:maxFiles], len(summary.Files)-maxFiles
	}
	if len(rounds) > 0 {
		last := rounds[len(rounds)-1]
		summary.Rounds = last.Number
		if !last.TakenBack {
			summary.LatestRequest, summary.LatestReply = text.Cut(last.Prompt, maxQuoted), headAndTail(last.Reply, maxQuoted)
		}
	}
	return summary
}

// CarrySummary adds to an extracted summary what a model wrote earlier, marked stale
// if the session has moved on.
func CarrySummary(extracted, earlier model.Summary) model.Summary {
	s := extracted
	if !earlier.ByModel {
		return s
	}
	s.Goal, s.State, s.Decisions, s.NextSteps = earlier.Goal, earlier.State, earlier.Decisions, earlier.NextSteps
	s.Covers, s.Rounds, s.Increments = earlier.Covers, earlier.Rounds, earlier.Increments
	s.ByModel, s.Stale = true, earlier.Covers != extracted.Covers
	return s
}

// fingerprint changes when a session gains a round or its last round grows.
func fingerprint(rounds []model.Round) string {
	if len(rounds) == 0 {
		return ""
	}
	last := rounds[len(rounds)-1]
	return text.Hash(fmt.Sprint(last.Number, len(last.Prompt), len(last.Reply), len(last.Edits), len(last.Commands), last.Time.UnixMilli()))
}

// headAndTail shortens s to about limit characters by leaving out its middle.
func headAndTail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	if bytes := 4 * limit; len(s) > 2*bytes { // spares decoding a long text whole
		s = s[:bytes] + s[len(s)-bytes:]
	}
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	return string(runes[:limit/3]) + " […] " + string(runes[len(runes)-limit*2/3:])
}
