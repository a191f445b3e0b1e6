package model

import (
	"slices"
	"strings"
)

// Sources lists what a fact was written in, is about, or answers: the roots of
// this host's checkouts, and projects and other hosts' checkouts after their prefixes.
type Sources []string

// Tracer looks up sources for the Sources rule of a kind, within one project.
type Tracer interface {
	// Homes returns the own checkout of each of some refs that is a session of this host.
	Homes(refs ...string) Sources
	// Visits returns the other checkouts that such sessions have been in.
	Visits(refs ...string) Sources
	Project() Sources
	Checkout(id string) Sources
	// Branch returns this host's checkouts that are on a branch.
	Branch(name string) Sources
	Task(id string) Sources
	TasksNamed(name string) Sources
}

// SourcesOf returns all that a value comes from, by its kind's rule, given the sources that its writer knows.
func SourcesOf(value any, given Sources, t Tracer) Sources {
	return Union(Sources(nil), specOf(value).Sources(value, slices.Clip(given), t)...)
}

// The prefixes of the sources that are no roots.
const (
	ProjectSource = "project:"
	RemoteSource  = "remote:"
	// VisitSource marks a root of which the writer has only seen something.
	VisitSource = "visit:"
	// SearchSource, in place of a visit's root, marks a search that is followed only once the gate asks.
	SearchSource = "search:"
	// DoubtSource, in place of a visit's root, precedes the reason why the writer could have seen any project.
	DoubtSource = "doubt:"
	// ForgottenSource is the doubt that a purge leaves, or a session's age.
	ForgottenSource = DoubtSource + "agentsync has no record of all that its session has read"
	// KeptSource marks an imported record that was not to leave the host where it was written.
	KeptSource = "kept:"
)

// Pin ties a root to a Repository's ID, since its folder may later be given to another.
func Pin(root, id string) string { return root + "\x00" + id }

// Unpin is the reverse of Pin. The id is "" for a source that is not pinned.
func Unpin(source string) (root, id string) {
	root, id, _ = strings.Cut(source, "\x00")
	return root, id
}

// From gives drafts their sources.
func From(sources Sources, drafts ...Draft) []Draft {
	for i := range drafts {
		drafts[i].In = sources
	}
	return drafts
}
