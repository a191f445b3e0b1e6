package api

import "agentsync/internal/model"

// Operations on sessions.
var (
	Overview = Op[ListArgs, FirstScreen]{"overview"}
	List     = Op[ListArgs, Listing]{"list"}
	Show     = Op[RefArgs, Transcript]{"show"}
)

// DefaultRows is how many sessions a listing shows unless asked for more.
const DefaultRows = 15

// ListArgs select sessions.
type ListArgs struct {
	Agent  string `json:"agent,omitempty"`
	Host   string `json:"host,omitempty"`
	Active bool   `json:"active,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	All    bool   `json:"all,omitempty"` // every project, and no limit
	// Unnumbered leaves the caller's row numbers as they were.
	Unnumbered bool `json:"unnumbered,omitempty"`
}

// Listing is sessions, the live ones first and then the latest.
type Listing struct {
	Sessions []model.Session `json:"sessions"`
	Total    int             `json:"total"`
	Problems []model.Problem `json:"problems"`
}

// FirstScreen is what `agentsync` alone shows.
type FirstScreen struct {
	Project string `json:"project"` // empty for all
	Caller  string `json:"caller,omitempty"`
	Listing
	Conflicts []model.Conflict `json:"conflicts"`
	Tasks     []Task           `json:"tasks"`    // the open ones
	Messages  []Mail           `json:"messages"` // for the person, and unread
	// Landing sums up the last trial, while that is still true.
	Landing string `json:"landing,omitempty"`
}

// RefArgs name a session in any form of ref. Empty means the only one other
// than the caller.
type RefArgs struct {
	Ref string `json:"ref,omitempty"`
}

// Transcript is a session in full.
type Transcript struct {
	Session model.Session `json:"session"`
	Rounds  []model.Round `json:"rounds"`
}

// WhichSession starts the error of a call that needs a ref and has several candidates.
const WhichSession = "which session? Name one of:"
