package model

import (
	"slices"
	"time"

	"agentsync/internal/text"
)

// Summary is the structured account of a session.
type Summary struct {
	Session       string   `json:"session"`
	Goal          string   `json:"goal"`
	State         string   `json:"state,omitempty"`
	LatestRequest string   `json:"latest_request,omitempty"`
	LatestReply   string   `json:"latest_reply,omitempty"`
	Decisions     []string `json:"decisions"`
	Files         []string `json:"files"`
	MoreFiles     int      `json:"more_files,omitempty"` // how many Files leaves out
	Todos         []Todo   `json:"todos"`
	NextSteps     []string `json:"next_steps"`
	ByModel       bool     `json:"by_model"`
	Why           string   `json:"why,omitempty"` // why no model wrote it
	Stale         bool     `json:"stale,omitempty"`
	// Covers identifies what the summary was made from; Increments counts the
	// updates since it was last written in full.
	Covers     string `json:"covers,omitempty"`
	Rounds     int    `json:"rounds"`
	Increments int    `json:"increments,omitempty"`
	// Updated is the session's time when the summary was last compared with it.
	Updated time.Time `json:"updated,omitzero"`
}

func (s Summary) sources(given Sources, t Tracer) Sources {
	return append(given, t.Visits(s.Session)...)
}

func (s Summary) trim(out Outlet) (Summary, bool) {
	s.Files = slices.DeleteFunc(s.Files, isOutside)
	if !out.Tells(s.Session, KindFor[RecentRounds]()) {
		s.LatestRequest, s.LatestReply = "", ""
		if !s.ByModel { // then these are the conversation's own words
			s.Goal, s.State, s.Decisions, s.NextSteps = text.FirstLine(s.Goal, 200), "", []string{}, []string{}
		}
	}
	return s, out.Tells(s.Session, KindFor[Summary]())
}

// Takeover says that Successor continues the work of Session.
type Takeover struct {
	Session   string `json:"session"`
	Successor string `json:"heir"`
}

func (o Takeover) sources(given Sources, t Tracer) Sources {
	return append(given, t.Homes(o.Session, o.Successor)...)
}
