package model

import "agentsync/internal/text"

// LeftOut is a file that a snapshot lacks, and why.
type LeftOut struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// NotWork marks what belongs to a checkout's set-up, such as a link to another's dependencies.
	NotWork bool `json:"not_work,omitempty"`
	// Unnamed marks the end of a list that was cut. Its Path is a count.
	Unnamed bool `json:"unnamed,omitempty"`
}

// HistoryPath stands for a checkout's commits in a list of what was left out.
const HistoryPath = "(commits)"

func (l LeftOut) String() string { return l.Path + " (" + l.Reason + ")" }

// Missing returns those of the files that are work, so that a result without them is incomplete.
func Missing(files []LeftOut) []LeftOut {
	return Filter(files, func(l LeftOut) bool { return !l.NotWork && l.Path != HistoryPath })
}

// ListLeftOut words a list of files that were left out, on one line.
func ListLeftOut(files []LeftOut) string {
	each := Map(files, func(file LeftOut) string { return text.Line(file.String(), 300) })
	return text.List(each, 10)
}

// ChangedFile is what a piece of work does to one file.
type ChangedFile struct {
	Path    string `json:"path"`
	Op      Op     `json:"op"`
	From    string `json:"from,omitempty"` // the name before a rename
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
}

// Bundle is a snapshot on its way to another host.
type Bundle struct {
	Commit string `json:"commit,omitempty"`
	// Head is the last real commit in Commit's history: Commit itself, or its parent.
	Head string `json:"head,omitempty"`
	// Base is the commit that the receiver must have.
	Base    string    `json:"base,omitempty"`
	Branch  string    `json:"branch,omitempty"` // the one that the checkout was on
	Target  string    `json:"target,omitempty"` // the branch that the work is meant for
	LeftOut []LeftOut `json:"left_out,omitempty"`
	// Lineage is a hash that is equal for two snapshots of one line of work in a checkout. It is empty if that is not known.
	Lineage string `json:"lineage,omitempty"`
	// Pack is a thin git pack of all that Commit has and Base lacks.
	Pack []byte `json:"pack,omitempty"`
}

// MaxSnapshotParts bounds SharedSnapshot.Parts.
const MaxSnapshotParts = 12

// SharedSnapshot is one part of a checkout's latest snapshot, kept on the hub
// for when its host is offline. The parts differ only in their piece of the pack.
type SharedSnapshot struct {
	Checkout string `json:"checkout"`
	Part     string `json:"part"` // a number, from 0
	Parts    int    `json:"parts"`
	Version  string `json:"version"`           // see VersionOf
	Problem  string `json:"problem,omitempty"` // why there is no bundle
	Bundle
}

// Valid reports whether the snapshot is within the limit.
func (s SharedSnapshot) Valid() bool { return s.Parts >= 1 && s.Parts <= MaxSnapshotParts }

func (s SharedSnapshot) sources(given Sources, t Tracer) Sources {
	return append(given, t.Checkout(s.Checkout)...)
}

func (s SharedSnapshot) trim(out Outlet) (SharedSnapshot, bool) { return s, out.GivesCode() }

// Taken is what a take did, or would do.
type Taken struct {
	Files     []ChangedFile `json:"files"`
	Conflicts []string      `json:"conflicts"`
	// Sides shows, for each path of Conflicts, what the two sides did.
	Sides map[string]string `json:"sides,omitempty"`
	// Applied says that Files were written.
	Applied bool      `json:"applied"`
	LeftOut []LeftOut `json:"left_out,omitempty"`
	// Dated says how old the work was and why, if its host could not be asked for it as it is now.
	Dated string `json:"dated,omitempty"`
}

// Incomplete reports whether there may be work that the take did not see.
func (t Taken) Incomplete() bool { return t.Dated != "" || len(Missing(t.LeftOut)) > 0 }
