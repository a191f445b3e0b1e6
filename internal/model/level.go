package model

import "slices"

// Level is how much of a project leaves the machine.
type Level string

// The sharing levels, from least to most. No share has LevelNever.
const (
	LevelEdits       Level = "edits"
	LevelSummaries   Level = "summaries"
	LevelTranscripts Level = "transcripts"
	LevelNever       Level = "never"
)

// Rank orders the levels that a share can have; it is 0 for any other.
func (l Level) Rank() int {
	return 1 + slices.Index([]Level{LevelEdits, LevelSummaries, LevelTranscripts}, l)
}

// Covers reports whether a share at this level gives what needs another.
func (l Level) Covers(needed Level) bool { return needed.Rank() > 0 && l.Rank() >= needed.Rank() }

func compareLevels(a, b Level) int { return a.Rank() - b.Rank() }
