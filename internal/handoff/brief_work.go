package handoff

import (
	"iter"
	"slices"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/model"
)

// Work is all that a brief is made from.
type Work struct {
	Task   string // its name; empty for the brief of a session
	Goal   string // as it was given to the task
	Before []Earlier
	// Handle names the task or session in the commands that the brief prints.
	// Flags follows it where those commands need to be told the project.
	Handle, Flags string
	Preface       string // a line of the product's own, after the first
	Parts         []Part // oldest first
	Notes         []model.Note
	Conflicts     []model.Conflict
	Guess         bool
}

// Part is one session's share of the work.
type Part struct {
	model.Session
	Handle string // a short form of its ref
	// Of its first Unread rounds, Transcript has only what index.Outline keeps: the first prompt,
	// those that steer or have images, the edits, and the last plan and compaction.
	Transcript []model.Round
	Unread     int
	Summary    model.Summary
	Files      []api.BriefFile
	Commits    []api.BriefCommit
	Missing    string // what could not be had of it, and why
}

// standing returns the rounds that the person has not taken back.
func (p Part) standing() []model.Round {
	isTakenBack := func(round model.Round) bool { return round.TakenBack }
	if !slices.ContainsFunc(p.Transcript, isTakenBack) {
		return p.Transcript
	}
	return slices.DeleteFunc(slices.Clone(p.Transcript), isTakenBack)
}

// latestFirst goes back through the rounds that stand.
func (w Work) latestFirst() iter.Seq2[Part, model.Round] {
	return func(yield func(Part, model.Round) bool) {
		for _, part := range slices.Backward(w.Parts) {
			for _, round := range slices.Backward(part.standing()) {
				if !yield(part, round) {
					return
				}
			}
		}
	}
}

// relative shortens the paths in a text that lie in the session's folder.
func (p Part) relative(words string) string {
	if len(p.Cwd) <= 1 {
		return words
	}
	return strings.NewReplacer(p.Cwd+"/", "", p.Cwd+`\`, "").Replace(words)
}

// EditedFiles sums the edits of rounds, the latest edited file first.
func EditedFiles(rounds []model.Round) []api.BriefFile {
	var files []api.BriefFile
	for _, round := range rounds {
		for _, edit := range round.Edits {
			files = append(files, api.BriefFile{RoundEdit: edit})
		}
	}
	return sum(files)
}

// Files sums the parts' changes, the latest first.
func (w Work) Files() []api.BriefFile {
	var files []api.BriefFile
	for _, part := range w.Parts {
		for _, file := range slices.Backward(part.Files) {
			files = append(files, file)
		}
	}
	return sum(files)
}

// sum takes changes in the order in which they were made.
func sum(changes []api.BriefFile) []api.BriefFile {
	files, place := []api.BriefFile{}, map[string]int{}
	for _, change := range slices.Backward(changes) {
		i, seen := place[change.Path]
		if !seen {
			change.Symbols = append([]string{}, change.Symbols...)
			place[change.Path], files = len(files), append(files, change)
			continue
		}
		file := &files[i]
		file.Added, file.Removed = file.Added+change.Added, file.Removed+change.Removed
		if file.Symbols = model.Union(file.Symbols, change.Symbols...); file.Op == model.OpModify {
			file.Op, file.From = change.Op, change.From
		}
	}
	return files
}

// Commits lists the parts' commits once each, the latest first.
func (w Work) Commits() []api.BriefCommit {
	commits := []api.BriefCommit{}
	for _, part := range w.Parts {
		commits = model.Union(commits, part.Commits...)
	}
	slices.SortStableFunc(commits, func(a, b api.BriefCommit) int { return b.Time.Compare(a.Time) })
	return commits
}
