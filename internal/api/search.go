package api

import (
	"time"

	"agentsync/internal/model"
)

// Operations on what the index holds.
var (
	Search = Op[SearchArgs, Matches]{"search"}
	// SearchSessions lists the sessions that Search would find, the best first.
	SearchSessions = Op[SearchArgs, Listing]{"search.sessions"}
	Forget         = Op[ForgetArgs, Forgotten]{"forget"}
)

// SearchArgs are words to find in this host's prompts and replies.
type SearchArgs struct {
	Text  string    `json:"text"`
	Agent string    `json:"agent,omitempty"`
	File  string    `json:"file,omitempty"` // only sessions that edited it
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	Limit int       `json:"limit,omitempty"`
	All   bool      `json:"all,omitempty"` // every project
}

// Matches are the best hits of a search.
type Matches struct {
	Hits  []Hit `json:"hits"`
	Total int   `json:"total"`
	// Incomplete says that some text has yet to be indexed.
	Incomplete bool            `json:"incomplete"`
	Problems   []model.Problem `json:"problems"`
}

// Hit is a round that has all the words.
type Hit struct {
	Ref     string    `json:"ref"`
	Round   int       `json:"round"`
	Snippet string    `json:"snippet"`
	Project string    `json:"project"`
	Updated time.Time `json:"updated"` // the session's
	Time    time.Time `json:"time"`    // the round's, or else the session's
}

// ForgetArgs name a session in any form of ref, or a project by its path or name.
type ForgetArgs struct {
	Target string `json:"target"`
}

// Forgotten lists the sessions that were removed.
type Forgotten struct {
	Project  string   `json:"project,omitempty"` // if one was named
	Sessions []string `json:"sessions"`
}
