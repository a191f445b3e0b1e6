package model

import "slices"

// Notes of conflicts with a target, for which alerts have advice of their own.
const (
	NoteUnfetched     = "it has landed, and this checkout has not fetched it yet"
	NoteRebased       = "git no longer sees this, since the branch has that change"
	NoteNotDownloaded = "the lines cannot be compared: the partial clone has not downloaded the target's version"
)

// Target is the branch that a checkout's work lands on, as that checkout sees
// it, with what its own node has found by testing the work against it.
type Target struct {
	Branch string `json:"branch"` // without a remote's name, so equal among clones: main
	Name   string `json:"name"`   // as a user types it: origin/main, or main
	// History holds its latest commits, shortened, newest first.
	History []string `json:"history"`
	// Unlanded counts the files in which the checkout has work that the target lacks.
	Unlanded   int              `json:"unlanded,omitempty"`
	Conflicts  []TargetConflict `json:"conflicts,omitempty"`
	BrokenUses []BrokenUse      `json:"broken_uses,omitempty"`
}

// Ref names the target as a side of a conflict.
func (t Target) Ref() string { return BranchPrefix + AsID(t.Name) }

// IsLocal reports whether the target is a local branch, whose commits other clones cannot fetch.
func (t Target) IsLocal() bool { return t.Name == t.Branch }

// Has reports whether a commit is among the target's latest.
func (t Target) Has(commit string) bool {
	return commit != "" && slices.Contains(t.History, ShortCommit(commit))
}

// Reaches reports whether t has all that another view of a target has.
func (t Target) Reaches(other Target) bool { return len(other.History) > 0 && t.Has(other.History[0]) }

// TargetConflict is a collision on one file between a checkout's work and its target.
type TargetConflict struct {
	Kind     ConflictKind `json:"kind"`
	Path     string       `json:"path"`
	Symbols  []string     `json:"symbols,omitempty"`
	Renamed  []Renaming   `json:"renamed,omitempty"`
	Cause    Cause        `json:"cause,omitempty"`
	Note     string       `json:"note,omitempty"`
	Quiet    bool         `json:"quiet,omitempty"`
	Additive bool         `json:"additive,omitempty"`
	// Declares says that the target, and not the work, changed what a dependency rests on.
	Declares bool `json:"declares,omitempty"`
	// Landed says that the target has had this work, and has changed it since.
	Landed bool `json:"landed,omitempty"`
	// Mark is a hash of the hunks of both sides.
	Mark string `json:"mark"`

	By     []string   `json:"by"` // who did the work
	Ours   TargetSide `json:"ours"`
	Theirs TargetSide `json:"theirs"`
}

// TargetSide is where one side of a TargetConflict has changed a file.
type TargetSide struct {
	Path     string    `json:"path"`
	Lines    []Range   `json:"lines,omitempty"`
	Excerpts []Excerpt `json:"excerpts,omitempty"`
}

// BrokenUse is lines of a checkout's work that were written against a signature
// which the target then changed. A rebase hides that from git, so it is remembered.
type BrokenUse struct {
	Name     string   `json:"name"`
	Now      string   `json:"now,omitempty"` // its new name
	Declared string   `json:"declared"`      // the file that declares it
	Change   Excerpt  `json:"change"`        // the target's change there
	Path     string   `json:"path"`          // the file that uses it
	Lines    []string `json:"lines"`         // hashes of the lines that do
}

// Excerpt says where the text of a hunk is: in two blobs, of which a host may have neither.
type Excerpt struct {
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	Old    Range  `json:"old"`
	New    Range  `json:"new"`
}

// CommitEvent is a commit made in a checkout.
type CommitEvent struct {
	Session string `json:"session"`
	Branch  string `json:"branch,omitempty"`
	Commit  string `json:"commit"`
	Files   int    `json:"files"`
}

func (e CommitEvent) event() Event {
	return Event{Session: e.Session, Branch: e.Branch, Commit: e.Commit, Files: e.Files}
}

// LandedEvent says that the target has gained work of a checkout.
type LandedEvent struct {
	Session string `json:"session"`
	Branch  string `json:"branch,omitempty"`
	Target  string `json:"target"`
	Files   int    `json:"files"`
}

func (e LandedEvent) event() Event {
	return Event{Session: e.Session, Branch: e.Branch, Target: e.Target, Files: e.Files}
}
