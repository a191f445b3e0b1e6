package kv

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"agentsync/internal/jobs"
	"agentsync/internal/model"
)

// View is the fold of the facts given to Fold.Apply. It is safe for concurrent use.
// It is never locked while it runs a function that it was given, so such a function may take any lock.
type View struct {
	self    string
	changed jobs.Signal
	recall  func(name string, target any) bool
	store   func(name string, value any)

	// projectsMu comes last in the lock order: no code outside kv and model runs under it.
	projectsMu sync.RWMutex
	projects   map[string]*project
}

// Fold is a view in the hands of its one owner, who alone puts facts in and drops them.
type Fold struct{ *View }

// NewFold makes an empty view for the node whose writer is self.
func NewFold(self string) Fold {
	recall, store := func(string, any) bool { return false }, func(string, any) {}
	return Fold{&View{self: self, projects: map[string]*project{}, recall: recall, store: store}}
}

// Changed returns a channel that closes when the view next changes.
func (v *View) Changed() <-chan struct{} { return v.changed.Next() }

// Wait returns once a condition holds, or with the context's error. It tests the
// condition at once, and again after each change to the view.
func (v *View) Wait(ctx context.Context, holds func() bool) error { return v.changed.Wait(ctx, holds) }

// Revision changes whenever a project's facts of those kinds do.
func (v *View) Revision(projectID string, kinds ...model.Kind) (revision uint64) {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	p := v.read(projectID)
	for _, kind := range append(kinds, model.KindWithdrawal) {
		revision += p.revisions[kind]
	}
	return revision
}

// Projects lists the ids of the projects that have facts.
func (v *View) Projects() []string {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	return slices.Collect(maps.Keys(v.projects))
}

// Apply folds facts in. It skips those of an unknown kind or a wrong shape.
func (v Fold) Apply(facts []model.Fact) {
	defer v.changed.Raise()
	memory := v.recallKeepers(facts)
	v.fold(facts, memory)
	for name, keeper := range memory.changed {
		v.store(name, keeper)
	}
}

func (v *View) fold(facts []model.Fact, memory *keeperMemory) {
	v.projectsMu.Lock()
	defer v.projectsMu.Unlock()
	for _, fact := range facts {
		v.open(fact.Project).apply(fact, memory)
	}
}

// Expire drops what the streams no longer keep, so that a node that runs for
// months does not grow.
func (v Fold) Expire(now time.Time) {
	v.projectsMu.Lock()
	defer v.projectsMu.Unlock()
	for _, p := range v.projects {
		p.expire(now)
	}
}

// emptyProject stands for any project that has no facts. Nothing writes to it.
var emptyProject project

// read returns a project to look into, which may be empty. The caller holds projectsMu.
func (v *View) read(id string) *project { return cmp.Or(v.projects[id], &emptyProject) }

// open returns a project to write to, and makes it if it is new. The caller holds projectsMu for writing.
func (v *View) open(id string) *project {
	if v.projects[id] == nil {
		v.projects[id] = newProject(v)
	}
	return v.projects[id]
}
