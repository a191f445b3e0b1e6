package model

import (
	"cmp"
	"time"
)

// Recent is how long a session's work is published and can conflict.
const Recent = 7 * 24 * time.Hour

// Quiet is how long a session stays live with no other evidence.
const Quiet = 30 * time.Minute

// Session is one conversation of one agent.
type Session struct {
	Ref        string    `json:"ref"`
	Agent      string    `json:"agent"`
	ID         string    `json:"id"`
	Host       string    `json:"host"`
	Owner      string    `json:"owner"`
	Project    string    `json:"project"` // the project's name
	ProjectID  string    `json:"project_id"`
	Checkout   string    `json:"checkout"`
	Cwd        string    `json:"cwd"`
	Branch     string    `json:"branch"`
	Title      string    `json:"title"`
	Preview    string    `json:"preview"`
	Goal       string    `json:"goal"` // the first line of the first prompt
	State      State     `json:"state"`
	Waiting    bool      `json:"waiting,omitempty"` // stopped at a question to the person
	Started    time.Time `json:"started"`
	Updated    time.Time `json:"updated"`
	Resumed    time.Time `json:"resumed,omitzero"` // when it last came back after an end
	Rounds     int       `json:"rounds"`
	ForkedFrom string    `json:"forked_from,omitempty"`
	Todos      []Todo    `json:"todos,omitempty"`
	Remote     bool      `json:"remote,omitempty"` // its transcript is on another host
	// Unhooked marks a live session to which no hook brings news. It gets its messages only by calling agentsync.
	Unhooked bool `json:"unhooked,omitempty"`
	// ReplacedBy is the session that took an ended one's place in its terminal, and gets its messages.
	ReplacedBy string `json:"replaced_by,omitempty"`
	// UsageLimit is set from when a usage limit cut off its last turn until it works again.
	UsageLimit *UsageLimit `json:"usage_limit,omitempty"`
	// WaitsFor words the session's open waits. Only a listing has it.
	WaitsFor []string `json:"waits_for,omitempty"`

	ContextUsed   int `json:"context_used,omitempty"`
	ContextWindow int `json:"context_window,omitempty"`
}

// Limited reports whether a usage limit keeps the session from working at a moment.
// A limit with no known end is taken to last a day.
func (s Session) Limited(now time.Time) bool {
	limit := s.UsageLimit
	if limit == nil {
		return false
	}
	if limit.Resets.IsZero() {
		return now.Sub(s.Updated) < 24*time.Hour
	}
	return now.Before(limit.Resets)
}

// Live reports whether the session may still act.
func (s Session) Live() bool { return s.State == StateWorking || s.State == StateIdle }

// About says in a few words what the session is for.
func (s Session) About() string { return cmp.Or(s.Title, s.Goal) }

// Valid reports whether the session's names agree.
func (s Session) Valid() bool { return ValidRef(s.Ref) && s.Ref == Ref(s.Agent, s.ID) }

func (s Session) trim(out Outlet) (Session, bool) {
	isShown, isVisitor := out.Shows(s), out.IsVisitor(s)
	if isVisitor { // it must not tell of the place that it comes from
		s.Project, s.ProjectID, s.Checkout, s.Cwd, s.Branch = "", "", "", "", ""
	}
	if isVisitor || !out.SourcesAllow(KindFor[Summary]()) {
		s.Title, s.Goal, s.Todos = "", "", nil
	}
	if isVisitor || !out.SourcesAllow(KindFor[RecentRounds]()) {
		s.Preview = s.Goal
	}
	return s, isShown
}

// UsageLimit is a stop by the quota of an agent's plan or key.
type UsageLimit struct {
	Time   time.Time `json:"time,omitzero"`   // when it stopped the session
	Resets time.Time `json:"resets,omitzero"` // zero if the agent did not say
	// ResumeIn names an agent of the reader's host that could go on now. Only a listing has it.
	ResumeIn string `json:"resume_in,omitempty"`
}

// StatusEvent is a session's change of state.
type StatusEvent struct {
	Session string `json:"session"`
	State   State  `json:"state"`
}

func (e StatusEvent) trim(out Outlet) (StatusEvent, bool) {
	return e, out.Shows(Session{State: StateWorking, Updated: out.Fact().Time})
}

func (e StatusEvent) event() Event { return Event{Session: e.Session, State: e.State} }
