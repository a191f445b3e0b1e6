package model

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// ConflictKind says how two sides collide.
type ConflictKind string

// The kinds of conflict, from lowest to highest.
const (
	ConflictFile       ConflictKind = "file"
	ConflictSymbol     ConflictKind = "symbol"
	ConflictDependency ConflictKind = "dependency"
	ConflictClaim      ConflictKind = "claim"
	ConflictMerge      ConflictKind = "merge"
	ConflictOverwrite  ConflictKind = "overwrite"
	ConflictBroken     ConflictKind = "broken"
)

// Rank orders the kinds; it is 0 for an unknown one.
func (k ConflictKind) Rank() int {
	return 1 + slices.Index([]ConflictKind{
		ConflictFile, ConflictSymbol, ConflictDependency, ConflictClaim, ConflictMerge, ConflictOverwrite, ConflictBroken,
	}, k)
}

// Conflict is a collision on one file between two checkouts, or between two
// sessions in one.
type Conflict struct {
	ID       string       `json:"id"`
	Kind     ConflictKind `json:"kind"`
	Path     string       `json:"path"`
	Symbols  []string     `json:"symbols"`
	Sessions []string     `json:"sessions"`
	// Sides has first the one that declared, claimed or lost, where that differs.
	Sides [2]Side `json:"sides"`
	Cause Cause   `json:"cause,omitempty"`
	Note  string  `json:"note,omitempty"`
	Quiet bool    `json:"quiet,omitempty"`
	Muted bool    `json:"muted,omitempty"`
	// Lost holds an overwrite's lines, on the machine where it happened.
	Lost    []string  `json:"lost,omitempty"`
	Expires time.Time `json:"expires,omitzero"` // of a claim
	// Failure holds the failing lines of the check that found it broken.
	Failure string `json:"failure,omitempty"`
	// Additive says that git stops only because both sides added lines at one place.
	Additive bool       `json:"additive,omitempty"`
	Renamed  []Renaming `json:"renamed,omitempty"`
	// Depends lists those of Symbols that a dependency's Cause is about.
	Depends []string `json:"-"`
	// Marks are the hunks that resolving it would cover.
	Marks []string `json:"-"`
}

// GravestFirst is the order in which conflicts are listed.
func GravestFirst(a, b Conflict) int {
	return cmp.Or(cmp.Compare(b.Kind.Rank(), a.Kind.Rank()), cmp.Compare(a.Path, b.Path), cmp.Compare(a.ID, b.ID))
}

// Side is one party to a conflict.
type Side struct {
	Sessions   []string `json:"sessions"`
	Checkout   string   `json:"checkout"`
	Host       string   `json:"host"`
	Branch     string   `json:"branch"`
	Path       string   `json:"path"`
	Lines      []Range  `json:"lines"`
	LeftBehind bool     `json:"left_behind,omitempty"`
	Owner      string   `json:"owner,omitempty"`
	// Uncommitted says that some of its colliding lines are not committed.
	Uncommitted bool `json:"uncommitted,omitempty"`
	// Excerpts locate the text of its first colliding hunks.
	Excerpts []Excerpt `json:"-"`
	// Proposed is the text that the excerpts lead to, where that is an edit not yet made.
	Proposed string `json:"-"`
}

// IsTarget reports whether the side is the branch that the other's work lands on.
func (s Side) IsTarget() bool { return strings.HasPrefix(s.Checkout, BranchPrefix) }

// Renaming is a symbol's old and new name.
type Renaming struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// Cause says what makes a dependency.
type Cause string

// The causes of a dependency.
const (
	CauseUsed  Cause = "used"  // the second side newly uses a signature that the first changed
	CauseRead  Cause = "read"  // the second side has read it
	CauseAdded Cause = "added" // both added one name to one scope
)

// ByFile groups conflicts, and keeps their order.
func ByFile(conflicts []Conflict) (files [][]Conflict) {
	place := map[string]int{}
	for _, conflict := range conflicts {
		if _, seen := place[conflict.Path]; !seen {
			place[conflict.Path] = len(files)
			files = append(files, nil)
		}
		files[place[conflict.Path]] = append(files[place[conflict.Path]], conflict)
	}
	return files
}

// ConflictEvent is a conflict that began or rose in kind.
type ConflictEvent struct {
	ID       string       `json:"id"`
	Kind     ConflictKind `json:"kind"`
	Path     string       `json:"path"`
	Symbols  []string     `json:"symbols"`
	Session  string       `json:"session"` // the first of Sessions
	Sessions []string     `json:"sessions"`
}

func (e ConflictEvent) event() Event {
	return Event{
		Session: e.Session, Sessions: e.Sessions, ID: e.ID, Conflict: e.Kind, Path: e.Path, Symbols: NonNil(e.Symbols),
	}
}

// ClearedEvent is a conflict that has ended.
type ClearedEvent ConflictEvent

func (e ClearedEvent) event() Event { return ConflictEvent(e).event() }

// Resolution settles a conflict as it stood: Marks are the hunks of that moment.
type Resolution struct {
	ID       string   `json:"id"`
	Conflict string   `json:"conflict"`
	Path     string   `json:"path"`
	Marks    []string `json:"marks"`
	By       string   `json:"by"`
	Sessions []string `json:"sessions,omitempty"` // the parties, who are told
}

func (r Resolution) sources(given Sources, t Tracer) Sources {
	return append(given, t.Homes(r.Sessions...)...)
}

func (r Resolution) trim(out Outlet) (Resolution, bool) { return r, !out.Excludes(r.Path) }

// Mute silences the conflicts of a session or branch.
type Mute struct {
	Target string `json:"target"`
	Off    bool   `json:"off,omitempty"`
}

func (m Mute) sources(given Sources, t Tracer) Sources {
	return slices.Concat(given, t.Homes(m.Target), t.Branch(m.Target))
}
