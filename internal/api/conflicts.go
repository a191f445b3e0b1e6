package api

import "agentsync/internal/model"

// Operations on conflicts.
var (
	Conflicts = Op[None, ConflictList]{"conflicts"}
	Resolve   = Op[ResolveArgs, Resolved]{"resolve"}
)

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
