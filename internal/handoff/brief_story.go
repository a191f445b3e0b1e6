package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// These are the sections that quote the conversation and its notes.

// of attributes an entry to its session, where there is more than one.
func (w Work) of(part Part) string {
	if len(w.Parts) == 1 && w.Task == "" {
		return ""
	}
	return " in " + part.Handle
}

// notesOf returns the notes of a kind that still hold, the latest first.
func (w Work) notesOf(kind model.NoteKind) []model.Note {
	notes := slices.DeleteFunc(slices.Clone(w.Notes), func(n model.Note) bool { return n.Kind != kind || n.Done || n.Removed })
	slices.Reverse(notes)
	slices.SortStableFunc(notes, func(a, b model.Note) int { return b.Created.Compare(a.Created) })
	return notes
}

// author is empty for the session that the brief's first line names.
func (w Work) author(note model.Note) string {
	for _, part := range w.Parts {
		if part.Ref == note.By {
			return strings.TrimPrefix(w.of(part), " in ")
		}
	}
	return name(note.By)
}

func (w Work) noteEntries(kind model.NoteKind) (entries []entry) {
	for _, note := range w.notesOf(kind) {
		label := "-"
		if author := w.author(note); author != "" {
			label += " " + author + ":"
		}
		entries = append(entries, graded(500, 160, func(limit int) string { return quote(label, note.Text, limit) }))
	}
	return entries
}

func (w Work) stateEntries() (entries []entry) {
	if len(w.Parts) == 0 {
		const words = "No session has worked on this task yet."
		return []entry{twofold(words, words)}
	}
	part := w.latest()
	say := func(label, words string, room int) {
		if strings.TrimSpace(words) != "" {
			entries = append(entries, graded(room, 160, func(limit int) string { return quote(label+":", words, limit) }))
		}
	}
	last := model.Round{Prompt: part.Summary.LatestRequest, Reply: part.Summary.LatestReply}
	if standing := part.standing(); len(standing) > 0 {
		last = standing[len(standing)-1]
	}
	if cut := cutOff(part, last); cut != "" {
		entries = append(entries, twofold(cut, cut))
	}
	if first, _ := part.request(); len(w.Parts) > 1 || first.Number != last.Number || last.Number == 0 { // or else it is the goal
		say("Last request"+w.of(part)+occasion(part, last, 200), asked(last), 800)
	}
	if last.Reply != "" {
		entries = append(entries, graded(1800, 200, func(limit int) string {
			return quote("Last reply"+w.of(part)+":", replyOf(last, limit), limit)
		}))
	} else if last.Prompt != "" {
		const words = "The last request got no reply."
		entries = append(entries, twofold(words, words))
	}
	if part.Summary.ByModel {
		label := "A model's summary"
		if part.Summary.Stale {
			label = "A model's summary of an earlier point"
		}
		say(label, part.Summary.State, 600)
		say("Its next steps", strings.Join(part.Summary.NextSteps, "; "), 600)
		say("Its reading of the decisions", strings.Join(part.Summary.Decisions, "; "), 600)
	}
	for _, part := range slices.Backward(w.Parts) {
		entries = append(entries, whereabouts(part))
	}
	return entries
}

// cutOff says why the last turn is not finished; "" if it is.
func cutOff(part Part, last model.Round) string {
	stop := cmp.Or(last.Stop, &model.Stop{})
	if part.UsageLimit != nil { // known also where the rounds are not
		stop = &model.Stop{Kind: model.StopUsageLimit, Resets: part.UsageLimit.Resets}
	}
	switch {
	case stop.Kind == model.StopUsageLimit && !stop.Resets.IsZero():
		return "A usage limit cut the last turn off, until " + stop.Resets.UTC().Format(timeLayout) + ". Its work is unfinished."
	case stop.Kind == model.StopUsageLimit:
		return "A usage limit cut the last turn off. Its work is unfinished."
	case stop.Kind == model.StopError:
		return "An error of the model's service cut the last turn off. Its work is unfinished."
	case stop.Kind == model.StopInterrupted:
		return "The user interrupted the last turn."
	case last.MidWork && part.State != model.StateWorking:
		return "The last turn stops in the middle of its work, with no closing reply."
	}
	return ""
}

const timeLayout = "2006-01-02 15:04 UTC"

func whereabouts(part Part) entry {
	short := fmt.Sprintf("%s: %s, %s", part.Handle, name(string(part.State)), text.Count(max(part.Rounds, len(part.Transcript)), "round"))
	long := short
	if part.ForkedFrom != "" {
		long += ", a fork of " + name(part.ForkedFrom)
	}
	if !part.Updated.IsZero() {
		long += ", last active " + part.Updated.UTC().Format(timeLayout)
	}
	if part.Host != "" {
		long += fmt.Sprintf(" on %s in %s", name(part.Host), name(cmp.Or(part.Cwd, "an unknown folder")))
	}
	return twofold(long, short)
}

func (w Work) missingEntries() (entries []entry) {
	for _, part := range slices.Backward(w.Parts) {
		if part.Missing != "" {
			entries = append(entries, graded(400, 200, func(limit int) string { return "- " + text.Cut(name(part.Missing), limit) }))
		}
	}
	return entries
}

// todoNoteEntries has the oldest first, since a plan is worked from the top.
func (w Work) todoNoteEntries() []entry {
	entries := w.noteEntries(model.NoteTodo)
	slices.Reverse(entries)
	return entries
}

// todoEntries takes the plan of the last session that made one: it replaces
// those of the sessions that it continued.
func (w Work) todoEntries() (entries []entry) {
	for _, part := range slices.Backward(w.Parts) {
		for _, todo := range part.Todos {
			if !todo.Done {
				entries = append(entries, graded(300, 100, func(limit int) string { return quote("-", todo.Text, limit) }))
			}
		}
		if len(part.Todos) > 0 {
			break
		}
	}
	return entries
}
