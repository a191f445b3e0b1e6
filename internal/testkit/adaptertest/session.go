package adaptertest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"agentsync/internal/model"
)

// Session is a main thread with its annotations applied, and its subagents.
type Session struct {
	Thread
	Subagents []Thread
}

// Round is a prompt and the entries that follow it.
type Round struct {
	Prompt  model.Entry
	Entries []model.Entry
}

// Sessions merges the sources, and returns by id the sessions that have entries.
func (s *Store) Sessions() map[string]Session {
	sessions := map[string]Session{}
	for _, thread := range s.bestThreads() {
		session := sessions[thread.ID.Session]
		if thread.ID.Subagent == "" {
			session.Thread = thread
		} else {
			session.Subagents = append(session.Subagents, thread)
		}
		sessions[thread.ID.Session] = session
	}
	maps.DeleteFunc(sessions, func(_ string, s Session) bool { return len(s.Entries)+len(s.Subagents) == 0 })
	for _, source := range slices.Sorted(maps.Keys(s.sources)) {
		for id, annotation := range s.sources[source].Annotations {
			if session, ok := sessions[id]; ok {
				session.Title = cmp.Or(annotation.Title, session.Title)
				session.Cwd = cmp.Or(session.Cwd, annotation.Cwd)
				if annotation.Todos != nil {
					session.Todos = annotation.Todos
				}
				sessions[id] = session
			}
		}
	}
	return sessions
}

// bestThreads chooses among the copies of each thread.
func (s *Store) bestThreads() []Thread {
	var threads []Thread
	for _, source := range slices.Sorted(maps.Keys(s.sources)) {
		threads = slices.AppendSeq(threads, maps.Values(s.sources[source].Threads))
	}
	slices.SortStableFunc(threads, func(a, b Thread) int {
		return cmp.Or(cmp.Compare(a.ID.Session, b.ID.Session), cmp.Compare(a.ID.Subagent, b.ID.Subagent),
			cmp.Compare(b.Rank, a.Rank), cmp.Compare(len(b.Entries), len(a.Entries)))
	})
	return slices.CompactFunc(threads, func(a, b Thread) bool { return a.ID == b.ID })
}

// Session returns a session that the test needs.
func (s *Store) Session(t testing.TB, id string) Session {
	t.Helper()
	sessions := s.Sessions()
	session, ok := sessions[id]
	if !ok {
		t.Fatalf("no session %s among %q; problems: %q", id, slices.Sorted(maps.Keys(sessions)), s.Problems())
	}
	return session
}

// Of returns the thread's entries of one kind.
func (t Thread) Of(kind model.EntryKind) []model.Entry {
	return slices.DeleteFunc(slices.Clone(t.Entries), func(e model.Entry) bool { return e.Kind != kind })
}

// Texts returns the text of the thread's entries of one kind.
func (t Thread) Texts(kind model.EntryKind) []string {
	return model.Map(t.Of(kind), func(e model.Entry) string { return e.Text })
}

// Edits returns the thread's own edits.
func (t Thread) Edits() []model.Edit {
	return model.Map(t.Of(model.EntryEdit), func(e model.Entry) model.Edit { return *e.Edit })
}

// Commands returns the thread's shell calls, each in its latest state.
func (t Thread) Commands() []model.Command {
	var commands []model.Command
	for _, entry := range t.Of(model.EntryCommand) {
		open := slices.IndexFunc(commands, func(c model.Command) bool { return (c.Running || c.Background) && c.CallID == entry.Command.CallID })
		if open >= 0 {
			commands[open] = *entry.Command
		} else {
			commands = append(commands, *entry.Command)
		}
	}
	return commands
}

// Results gives each command as "line: result", with the result in one word.
func (t Thread) Results() (results []string) {
	for _, c := range t.Commands() {
		marks := []bool{c.Passed, c.Failed, c.Aborted, c.Hidden, c.Running, c.Background, true}
		words := []string{"passed", "failed", "aborted", "hidden", "running", "background", "unknown"}
		results = append(results, c.Line+": "+words[slices.Index(marks, true)])
	}
	return results
}

// Rounds splits the thread at its prompts, leaving out what precedes the first.
func (t Thread) Rounds() []Round {
	var rounds []Round
	for _, entry := range t.Entries {
		if entry.Kind == model.EntryPrompt {
			rounds = append(rounds, Round{Prompt: entry})
		} else if last := len(rounds) - 1; last >= 0 {
			rounds[last].Entries = append(rounds[last].Entries, entry)
		}
	}
	return rounds
}

// Words lists the thread's prompts, each after its question or refused call, and its rewinds.
func (t Thread) Words() (words []string) {
	for _, entry := range t.Entries {
		switch {
		case entry.Kind == model.EntryTakeBack:
			words = append(words, fmt.Sprint("takes back ", entry.Count))
		case entry.Occasion != model.Occasion{}:
			words = append(words, entry.Question+entry.Refused+" => "+entry.Text)
		case entry.Kind == model.EntryPrompt:
			words = append(words, entry.Text)
		}
	}
	return words
}

// Stops lists why turns were cut off.
func (t Thread) Stops() (stops []model.Stop) {
	for _, entry := range t.Entries {
		if entry.Stop != nil {
			stops = append(stops, *entry.Stop)
		}
	}
	return stops
}
