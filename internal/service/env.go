// Package service holds what the node's services have in common: the Env that
// they run in, the Call that they answer, and Workers for their goroutines.
//
// Each package below it does one job, and owns its state and its lock. It takes
// the services below it in a Deps struct, and tells those above it through
// callbacks.
package service

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"agentsync/internal/config"
	"agentsync/internal/git"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/projects"
	"agentsync/internal/safewrite"
	"agentsync/internal/self"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Tick is how often a service looks at what no event announces.
const Tick = time.Second

// Burst is the usual lag of work that follows changes to the view, since facts come several at a time.
const Burst = 50 * time.Millisecond

// Publisher writes facts. They are in the view when it returns.
type Publisher interface {
	Publish(project string, drafts ...model.Draft) error
}

// Env is one run of a node, as its services see it. It does not change.
type Env struct {
	Ctx         context.Context // ends with the run
	Host, Owner string
	Owners      model.Owners // has named the people in the view
	Writer      string       // names this node in facts
	Home        self.Home
	Vars        map[string]string // the node's own environment
	Config      config.Config
	Guard       *safewrite.Guard
	Projects    *projects.Registry

	View *kv.View
	Bus  Publisher
	Memo kv.MemoStore
	Jobs *jobs.Pool
	// Withholds asks the gate why a draft with all its sources would stay on this host.
	Withholds func(project string, draft model.Draft) string
	// Unshared says why a draft stays whatever its sources. It is "" on a host that is in no team.
	Unshared  func(project string, draft model.Draft) string
	KnowsSeal func() bool

	Log *slog.Logger
	// Report takes the failure of work that nobody waits for, or nil.
	Report func(error)
}

// Person is the ref of the person at this host.
func (e *Env) Person() string { return model.Person(e.Owner) }

// Origin names this host's key.
func (e *Env) Origin() string { return model.OriginOf(e.Writer) }

// CheckoutID names a work tree of this host in facts.
func (e *Env) CheckoutID(root string) string { return text.Hash(e.Writer, root)[:12] }

// IsOwners reports whether a fact of the view comes from a host of this host's person. See model.Owners.
func (e *Env) IsOwners(fact model.Fact) bool {
	return fact.Origin == e.Origin() || fact.Owner == e.Owner
}

// ProjectOf returns the project of a root, as it was last identified. It asks
// git about a root that is new, so no lock may be held.
func (e *Env) ProjectOf(root string) model.Project {
	if project, known := e.Projects.Known(root); known {
		return project
	}
	place := git.Locate(root)
	if place.Root != root {
		place = git.Place{Root: root}
	}
	project, err := e.Projects.Of(e.Ctx, place)
	e.Report(err)
	return project
}

// ActiveProjects lists the ids of this host's projects that have recent facts.
func (e *Env) ActiveProjects() []string {
	return slices.DeleteFunc(e.View.Projects(), func(id string) bool {
		_, known := e.Projects.ByID(id)
		return !known
	})
}

// Roster returns a project's published sessions by their refs.
func (e *Env) Roster(project string, now time.Time) map[string]model.Session {
	byRef := map[string]model.Session{}
	for _, session := range e.View.Roster(project, now) {
		byRef[session.Ref] = session
	}
	return byRef
}

// Successors returns, by a session's ref, the session that took its work over.
func (e *Env) Successors(project string) map[string]string {
	successors := map[string]string{}
	for _, takeover := range kv.Takeovers.Values(e.View, project) {
		successors[takeover.Session] = takeover.Successor
	}
	return successors
}
