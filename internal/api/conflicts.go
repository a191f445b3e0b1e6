package api

import (
	"time"

	"agentsync/internal/model"
)

// Operations on conflicts.
var (
	Conflicts   = Op[ConflictArgs, ConflictList]{"conflicts"}
	Resolve     = Op[ResolveArgs, Resolved]{"resolve"}
	Unresolve   = Op[UnresolveArgs, None]{"resolve.undo"}
	Claim       = Op[ClaimArgs, ClaimList]{"claim"}
	Release     = Op[ClaimArgs, ClaimList]{"release"}
	Mute        = Op[MuteArgs, MuteList]{"mute"}
	Who         = Op[WhoArgs, Authors]{"who"}
	CheckCommit = Op[CommitArgs, Objections]{"guard.check"}
	Glance      = Op[RefArgs, Counts]{"statusline"}
)

// ConflictArgs name files and folders. Without any, all conflicts are meant.
type ConflictArgs struct {
	Files []string `json:"files,omitempty"`
}

// ConflictList is a project's conflicts, the gravest first.
type ConflictList struct {
	Conflicts []model.Conflict `json:"conflicts"`
}

// ResolveArgs name the files whose conflicts are settled: one session's, or all.
type ResolveArgs struct {
	Files   []string `json:"files"`
	Session string   `json:"session,omitempty"`
}

// Resolved lists the conflicts that were settled.
type Resolved struct {
	Resolved []model.Conflict `json:"resolved"`
}

// UnresolveArgs name conflicts, by their ids, whose latest resolution on this host is to be taken back.
type UnresolveArgs struct {
	IDs []string `json:"ids"`
}

// DefaultLease is how long a claim lasts unless its session goes on working.
const DefaultLease = 30 * time.Minute

// ClaimArgs name globs or FILE:SYMBOL. With none, Claim lists the claims and
// Release gives up all of the holder's.
type ClaimArgs struct {
	Patterns []string `json:"patterns"`
	Seconds  int      `json:"seconds,omitempty"`
	Session  string   `json:"session,omitempty"`
}

// ClaimList is claims, earliest first.
type ClaimList struct {
	Claims []Lease `json:"claims"`
}

// Lease is a claim as it is reported.
type Lease struct {
	ID       string    `json:"id"`
	Holder   string    `json:"holder"`
	Host     string    `json:"host"`
	Patterns []string  `json:"patterns"`
	Expires  time.Time `json:"expires"`
	// Provisional says that the hub has not seen it, so another may be earlier.
	Provisional bool   `json:"provisional"`
	LostTo      string `json:"lost_to,omitempty"` // the holder of an earlier one
}

// MuteArgs name a session or a branch. With neither, Mute only lists.
type MuteArgs struct {
	Target string `json:"target,omitempty"`
	Off    bool   `json:"off,omitempty"`
}

// MuteList is the refs and branches whose conflicts raise no alert.
type MuteList struct {
	Muted []string `json:"muted"`
}

// WhoArgs name FILE or FILE:SYMBOL.
type WhoArgs struct {
	Target string `json:"target"`
}

// Authors is who is changing a file, and who did.
type Authors struct {
	Path   string   `json:"path"`
	Symbol string   `json:"symbol,omitempty"`
	Claims []Lease  `json:"claims"`
	Now    []Author `json:"now"`
	Past   []Author `json:"past"` // latest first
}

// Author is one session's change to a file.
type Author struct {
	Ref     string      `json:"ref"`
	Host    string      `json:"host"`
	Branch  string      `json:"branch,omitempty"`
	State   model.State `json:"state,omitempty"`
	Time    time.Time   `json:"time"`
	Symbols []string    `json:"symbols"`
	Round   int         `json:"round,omitempty"`
	Prompt  string      `json:"prompt"` // for another host's session, its goal
}

// CommitArgs are the lines of HEAD that a commit would replace, by path.
type CommitArgs struct {
	Staged map[string][]model.Range `json:"staged"`
}

// Objections are the reasons not to commit, as sentences.
type Objections struct {
	Objections []string `json:"objections"`
}

// Counts is what a status line shows.
type Counts struct {
	Peers     int `json:"peers"`
	Conflicts int `json:"conflicts"`
	Unread    int `json:"unread"`
	ForUser   int `json:"for_user,omitempty"` // unread messages to the person
}
