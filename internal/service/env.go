// Package service is what every feature of the node is built on: the Run that it
// is part of, its own Env, the Call that it answers, and Workers for its goroutines.
package service

import (
	"context"
	"errors"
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

// Eraser takes off the disk the facts of some sessions, here and in the team, and the state that was withdrawn.
type Eraser interface {
	Erase(ctx context.Context, refs []string) error
}

// Env is one feature's part in a run.
type Env struct {
	*Run
	Bus  Publisher  // refuses the kinds that the feature may not write
	Memo kv.OwnMemo // refuses the tables of other features
}

// Restart is a cause for ending a run, after which another takes over.
type Restart string

func (r Restart) Error() string { return string(r) }

// ErrReload ends a run whose settings, name or identity have changed.
const ErrReload = Restart("config.toml changed")

// Run is what all features of a node may read. It does not change.
type Run struct {
	Ctx         context.Context // ends with the run
	Host, Owner string
	Owners      model.Owners // has named the people in the view
	Writer      string       // names this node in facts
	Home        self.Home
	Vars        map[string]string // the node's own environment
	Config      config.Config
	Guard       *safewrite.Guard
	Projects    *projects.Registry
	View        *kv.View
	Jobs        *jobs.Pool

	Log *slog.Logger
	// Report takes the failure of work that nobody waits for, or nil.
	Report func(error)
}

// IsRestarting reports whether the run is ending only to make way for another.
func (r *Run) IsRestarting() bool {
	_, restarts := errors.AsType[Restart](context.Cause(r.Ctx))
	return restarts
}

// Person is the ref of the person at this host.
func (r *Run) Person() string { return model.Person(r.Owner) }

// ProjectName returns the name of the project with an id, or "".
func (r *Run) ProjectName(id string) string {
	project, _ := r.Projects.ByID(id)
	return project.Name
}

// Origin names this host's key.
func (r *Run) Origin() string { return model.OriginOf(r.Writer) }

// CheckoutID names a work tree of this host in facts.
func (r *Run) CheckoutID(root string) string { return text.Hash(r.Writer, root)[:12] }

// IsOwners reports whether a fact of the view comes from a host of this host's person. See model.Owners.
func (r *Run) IsOwners(fact model.Fact) bool {
	return fact.Origin == r.Origin() || fact.Owner == r.Owner
}

// ProjectOf returns the project of a root, as it was last identified. It asks
// git about a root that is new, so no lock may be held.
func (r *Run) ProjectOf(root string) model.Project {
	if project, known := r.Projects.Known(root); known {
		return project
	}
	place := git.Locate(root)
	if place.Root != root {
		place = git.Place{Root: root}
	}
	project, err := r.Projects.Of(r.Ctx, place)
	r.Report(err)
	return project
}

// ActiveProjects lists the ids of this host's projects that have recent facts.
func (r *Run) ActiveProjects() []string {
	return slices.DeleteFunc(r.View.Projects(), func(id string) bool {
		_, known := r.Projects.ByID(id)
		return !known
	})
}

// Roster returns a project's published sessions by their refs.
func (r *Run) Roster(project string, now time.Time) map[string]model.Session {
	byRef := map[string]model.Session{}
	for _, session := range r.View.Roster(project, now) {
		byRef[session.Ref] = session
	}
	return byRef
}

// Successors returns, by a session's ref, the session that took its work over.
func (r *Run) Successors(project string) map[string]string {
	successors := map[string]string{}
	for _, takeover := range kv.Takeovers.Values(r.View, project) {
		successors[takeover.Session] = takeover.Successor
	}
	return successors
}
