package api

import (
	"time"

	"agentsync/internal/model"
)

// Operations for a client that keeps a picture of a project on a screen.
var (
	// Watch returns the project's revision, once it differs from the one given.
	Watch = Op[Revision, Revision]{"watch"}
	Lines = Op[LinesArgs, ConflictLines]{"conflict.lines"}
	Image = Op[ImageArgs, ImageData]{"image"}
	// Roster gives the refs of the project's recent sessions, on every host.
	Roster = Op[None, []string]{"roster"}
	// Attention says what waits for the person, in every project.
	Attention = Op[None, Desk]{"attention"}
)

// Revision changes whenever anything in a project does, or what waits for the person elsewhere. It has no order.
type Revision string

// Desk is what waits for the person, and the projects in which it may.
type Desk struct {
	Person   string         `json:"person"`
	Needs    []Need         `json:"needs"` // by kind, and then the longest waiting first
	Projects []KnownProject `json:"projects"`
	Current  string         `json:"current"` // the id of the caller's project
	// StaleSince is when the hub was last there, if that project is shared and the hub is away.
	StaleSince time.Time `json:"stale_since,omitzero"`
}

// KnownProject is a project with a folder on this host.
type KnownProject struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Dir  string `json:"dir"`
}

// NeedKind says why the person is needed.
type NeedKind string

// The kinds of need.
const (
	NeedPermission NeedKind = "permission" // a call of Session waits for it
	NeedQuestion   NeedKind = "question"   // Session waits for an answer
	NeedMessage    NeedKind = "message"    // Message is for the person, and unread
	NeedApproval   NeedKind = "held"       // Message is for one of their sessions, once they approve
	NeedLimit      NeedKind = "limit"      // a usage limit has stopped Session
	NeedBroken     NeedKind = "broken"     // Conflict is work that fails the check
)

// Need is one thing that only the person can move on.
type Need struct {
	Kind     NeedKind        `json:"kind"`
	Project  string          `json:"project"` // an id
	Since    time.Time       `json:"since,omitzero"`
	Session  *model.Session  `json:"session,omitempty"`
	Request  *ToolRequest    `json:"request,omitempty"` // the call that waits, if its hooks have told
	Message  *Mail           `json:"message,omitempty"`
	Conflict *model.Conflict `json:"conflict,omitempty"`
}

// LinesArgs name a conflict.
type LinesArgs struct {
	ID string `json:"id"`
}

// ConflictLines is the text of a conflict's sides, in the order of its Sides.
type ConflictLines struct {
	Sides [2]SideLines `json:"sides,omitzero"`
	Ended bool         `json:"ended,omitempty"` // since the caller listed it, which is no failure
}

// SideLines is one side's colliding changes as a diff, with the lines around them.
type SideLines struct {
	Lines   []Line `json:"lines"`
	Cut     bool   `json:"cut,omitempty"`     // there are more
	Missing string `json:"missing,omitempty"` // why there are none
	// Op and From say what the side did to the file as a whole, where that is known.
	Op     model.Op `json:"op,omitempty"`
	From   string   `json:"from,omitempty"`
	Binary bool     `json:"binary,omitempty"` // or too large to compare
}

// Line is one line of a file.
type Line struct {
	Number  int    `json:"number"`
	Text    string `json:"text"`
	Changed bool   `json:"changed,omitempty"`
	Removed bool   `json:"removed,omitempty"` // then Number is the one that it had
}

// ImageArgs name an image of a session, by the Path that Last gave it.
type ImageArgs struct {
	Ref  string `json:"ref"`
	Path string `json:"path"`
}

// ImageData is a bitmap. Its type comes from its bytes, not from the transcript.
type ImageData struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}
