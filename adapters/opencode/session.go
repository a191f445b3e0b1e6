package opencode

import (
	"regexp"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// maxNesting bounds the walk from a subagent to its session, as damaged data
// could hold a cycle.
const maxNesting = 16

// session is what both generations of the store say of a session.
type session struct {
	id, parent       string
	directory, title string
	created, updated int64
	undoneFrom       string // the first message that /undo has hidden
}

// placeholderTitle is what a session is called until a model has named it.
var placeholderTitle = regexp.MustCompile(`^(New|Child) session - \d{4}-`)

// thread describes the session. parentOf gives another session's parent.
func (s session) thread(rank int, parentOf func(id string) string) model.Thread {
	thread := model.Thread{
		ID: model.ThreadID{Session: s.id}, Rank: rank, Cwd: s.directory,
		Started: recorded.Millis(s.created), Updated: recorded.Millis(s.updated), Todos: []model.Todo{},
	}
	if !placeholderTitle.MatchString(s.title) {
		thread.Title = s.title
	}
	for parent, depth := s.parent, 0; parent != "" && depth < maxNesting; parent, depth = parentOf(parent), depth+1 {
		thread.ID = model.ThreadID{Session: parent, Subagent: s.id}
	}
	return thread
}

// header is enough of a message to place it and to see that it has changed.
type header struct {
	id      string
	created int64
	stamp   string
}

// own leaves out the messages that were undone, and those that a fork copied.
// Copies keep their times, so they are older than their session, and authorOf
// finds the session that wrote a message at such a time. Copies of a session
// that is gone are all that is left of it, and stay.
func (s session) own(headers []header, authorOf func(created int64) string) (own []header, forkedFrom string) {
	copied := 0
	for i, h := range headers {
		if h.id == s.undoneFrom {
			headers = headers[:i]
			break
		}
		if h.created < s.created {
			copied = i + 1
		}
	}
	if copied > 0 {
		if forkedFrom = authorOf(headers[copied-1].created); forkedFrom != "" {
			headers = headers[copied:]
		}
	}
	return headers, forkedFrom
}

func stamps(headers []header) []string {
	return model.Map(headers, func(h header) string { return h.id + " " + h.stamp })
}

func todo(content, status string) model.Todo {
	return model.Todo{Text: content, Done: status == "completed" || status == "cancelled"}
}
