// Package conflicts holds the rules that find conflicts. They are a function
// of the facts and the local git objects, so every node works them out for
// itself and nobody coordinates.
package conflicts

import (
	"slices"
	"time"

	"agentsync/internal/model"
)

// World is all that the rules know of a project.
type World struct {
	Sessions   map[string]model.Session // by ref
	Checkouts  []Checkout
	Leases     []Lease                    // those that hold
	Successors map[string]string          // by ref: the session that took over its work
	Resolved   map[string]map[string]bool // by conflict id: the marks that were settled
	Muted      map[string]bool            // refs and branches
	Breakages  []model.Breakage           // what trials have found
	Ignore     func(path string) bool
	Objects    Objects
	// Focus, if set, keeps to the conflicts in which one of these checkouts takes
	// part. The cost then grows with the number of checkouts, not with its square.
	Focus []string
}

// Checkout is a work tree with the work done in it.
type Checkout struct {
	model.Checkout
	Host    string
	Owner   string
	Changes []model.Change
}

// Lease is a claim in force.
type Lease struct {
	model.Claim
	Host    string
	Expires time.Time
}

// Objects answers from the git objects that this machine has.
type Objects interface {
	// Drift returns the hunks from one blob to another, if both are known.
	// The blob "" is an empty file.
	Drift(from, to string) (hunks []model.Hunk, known bool)
	// Landed returns the blobs that those of the commits which are known gave
	// a path, and the marks of their hunks. The commits are newest first.
	Landed(commits []string, path string) (blobs, marks map[string]bool)
}

// Successor follows takeovers to the session that now carries on ref's work.
func (w *World) Successor(ref string) string {
	var line []string
	for ; w.Successors[ref] != ""; ref = w.Successors[ref] {
		if at := slices.Index(line, ref); at >= 0 {
			return slices.Min(line[at:]) // work was handed back: the circle counts as one
		}
		line = append(line, ref)
	}
	return ref
}

// actors returns the live sessions that answer for ref's work.
func (w *World) actors(ref string) []string {
	var live []string
	for seen := []string{}; ref != "" && !slices.Contains(seen, ref); ref = w.Successors[ref] {
		if seen = append(seen, ref); w.Sessions[ref].Live() {
			live = append(live, ref)
		}
	}
	return live
}

func (w *World) live(ref string) bool { return w.Sessions[ref].Live() || len(w.actors(ref)) > 0 }

// rivals reports whether two contributions can conflict at all: not within
// one line of handoffs, nor between a fork and what it inherited.
func (w *World) rivals(a, b model.Part) bool {
	return w.Successor(a.By) != w.Successor(b.By) && !w.inherited(a, b.By) && !w.inherited(b, a.By)
}

func (w *World) inherited(work model.Part, by string) bool {
	const deepestFork = 16
	fork := w.Sessions[by]
	for depth := 0; fork.ForkedFrom != "" && depth < deepestFork; depth++ {
		if fork.ForkedFrom == work.By {
			return !work.Time.After(fork.Started)
		}
		fork = w.Sessions[fork.ForkedFrom]
	}
	return false
}
