package service

import (
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/kv"
)

// tracer completes the sources of drafts, by which the gate later judges them.
type tracer struct {
	env *Env
	bus Publisher
}

// Tracing returns a Publisher that records where each fact comes from.
func (e *Env) Tracing(bus Publisher) Publisher { return tracer{e, bus} }

func (t tracer) Publish(project string, drafts ...model.Draft) error {
	traced, pinned := slices.Clone(drafts), map[string]string{}
	for i, draft := range traced {
		traced[i].In = nil
		for _, source := range t.env.SourcesOf(project, draft) {
			if pinned[source] == "" {
				pinned[source] = t.pin(source)
			}
			traced[i].In = model.Union(traced[i].In, pinned[source])
		}
	}
	return t.bus.Publish(project, traced...)
}

func (t tracer) pin(source string) string {
	if root := strings.TrimPrefix(source, model.VisitSource); filepath.IsAbs(root) {
		return strings.TrimSuffix(source, root) + t.env.Projects.Pin(root)
	}
	return source
}

// SourcesOf returns all of a draft's sources. Without any of its own, a record keeps those of its last version.
func (e *Env) SourcesOf(project string, draft model.Draft) model.Sources {
	given := draft.In
	if draft.Data == nil {
		return nil
	} else if given == nil && draft.Key != "" && draft.Kind.Lane() != model.LaneState {
		given = e.View.Sources(project, draft.Kind, draft.Key)
	}
	return model.SourcesOf(draft.Data, given, sourceFinder{e, project, draft.In != nil})
}

// sourceFinder implements model.Tracer for one draft.
type sourceFinder struct {
	*Env
	project    string
	hasSources bool // the draft has its own
}

func (f sourceFinder) Project() model.Sources { return model.Sources{model.ProjectSource + f.project} }

func (f sourceFinder) Checkout(id string) model.Sources { return f.CheckoutSources(f.project, id) }

func (f sourceFinder) Branch(name string) (sources model.Sources) {
	for _, checkout := range kv.Checkouts.All(f.View, f.project) {
		if checkout.Own && checkout.Value.Branch == name {
			sources = append(sources, checkout.Fact.In...)
		}
	}
	return sources
}

func (f sourceFinder) Task(id string) model.Sources {
	if task, _ := kv.Tasks.Get(f.View, f.project, id); task.Value.Removed && f.hasSources { // it is being added anew
		return nil
	}
	return f.View.Sources(f.project, model.KindTask, id)
}

func (f sourceFinder) TasksNamed(name string) (sources model.Sources) {
	for _, task := range kv.Tasks.Where(f.View, f.project, func(task model.Task) bool { return task.Name == name }) {
		sources = append(sources, f.Task(task.Value.ID)...)
	}
	return sources
}

// GoalSources returns those of a task, and of the goal that it has now, which another may have written.
func (e *Env) GoalSources(project, task string) model.Sources {
	return slices.Concat(e.View.Sources(project, model.KindTask, task), e.View.Sources(project, model.KindQueue, task))
}

// Homes returns the own checkout of each of some refs that is a session of this host.
func (e *Env) Homes(refs ...string) (roots model.Sources) {
	for _, ref := range refs {
		sources := e.sessionSources(ref)
		roots = model.Union(roots, sources[:min(len(sources), 1)]...)
	}
	return roots
}

// Visits returns the other checkouts that such sessions have been in.
func (e *Env) Visits(refs ...string) (visits model.Sources) {
	for _, ref := range refs {
		sources := e.sessionSources(ref)
		for _, root := range sources[min(len(sources), 1):] {
			visits = model.Union(visits, model.VisitSource+strings.TrimPrefix(root, model.VisitSource))
		}
	}
	return visits
}

func (e *Env) sessionSources(ref string) model.Sources {
	for _, project := range e.View.Projects() {
		if session, _ := kv.Sessions.Get(e.View, project, ref); len(session.Fact.In) > 0 {
			return session.Fact.In
		}
	}
	return nil
}

// CheckoutSources turns the ids of checkouts, of this host or others, into sources.
func (e *Env) CheckoutSources(project string, ids ...string) (sources model.Sources) {
	known, _ := e.Projects.ByID(project)
	for _, id := range ids {
		if i := slices.IndexFunc(known.Dirs, func(root string) bool { return e.CheckoutID(root) == id }); i >= 0 {
			sources = append(sources, known.Dirs[i])
		} else if id != "" {
			sources = append(sources, model.RemoteSource+id)
		}
	}
	return sources
}

// Written gives drafts the sources of what a caller has just written: the checkout that it is in, and its own.
func (e *Env) Written(c *Call, drafts ...model.Draft) []model.Draft {
	writers := []string{c.Caller}
	if c.Caller == "" && c.ViaMCP() { // it could be any session here
		for _, session := range kv.Sessions.All(e.View, c.Project.ID) {
			if session.Own && session.Value.Live() {
				writers = append(writers, session.Value.Ref)
			}
		}
	}
	sources := model.Union(append(e.Homes(c.Caller), e.Visits(writers...)...), c.Place.Root)
	// To name another project is consent enough for an unshared repository's words, but not for a sealed one's.
	if c.Request.Project != "" && !c.Request.Placeless && !c.ViaMCP() {
		if typedIn := git.Locate(c.Request.Cwd).Root; e.Silenced(c.Project.ID, model.Sources{model.VisitSource + typedIn}) != "" {
			sources = model.Union(sources, typedIn)
		}
	}
	return model.From(sources, drafts...)
}
