package sharing

import (
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/kv"
)

// Tracer works out where facts come from. The gate judges them by these sources.
type Tracer struct{ run *service.Run }

// NewTracer makes a tracer, which has no state of its own.
func NewTracer(run *service.Run) Tracer { return Tracer{run} }

type tracingBus struct {
	Tracer
	bus service.Publisher
}

// Tracing returns a Publisher that records where each fact comes from.
func (t Tracer) Tracing(bus service.Publisher) service.Publisher { return tracingBus{t, bus} }

func (t tracingBus) Publish(project string, drafts ...model.Draft) error {
	traced, pinned := slices.Clone(drafts), map[string]string{}
	for i, draft := range traced {
		traced[i].In = nil
		for _, source := range t.SourcesOf(project, draft) {
			if pinned[source] == "" {
				pinned[source] = t.pin(source)
			}
			traced[i].In = model.Union(traced[i].In, pinned[source])
		}
	}
	return t.bus.Publish(project, traced...)
}

func (t Tracer) pin(source string) string {
	if root := strings.TrimPrefix(source, model.VisitSource); filepath.IsAbs(root) {
		return strings.TrimSuffix(source, root) + t.run.Projects.Pin(root)
	}
	return source
}

// SourcesOf returns all of a draft's sources. Without any of its own, a record keeps those of its last version.
func (t Tracer) SourcesOf(project string, draft model.Draft) model.Sources {
	given := draft.In
	if draft.Data == nil {
		return nil
	} else if given == nil && draft.Key != "" && draft.Kind.Lane() != model.LaneState {
		given = t.run.View.Sources(project, draft.Kind, draft.Key)
	}
	return model.SourcesOf(draft.Data, given, sourceFinder{t, project, draft.In != nil})
}

// sourceFinder implements model.Tracer for one draft.
type sourceFinder struct {
	Tracer
	project    string
	hasSources bool // the draft has its own
}

func (f sourceFinder) Project() model.Sources { return model.Sources{model.ProjectSource + f.project} }

func (f sourceFinder) Checkout(id string) model.Sources { return f.CheckoutSources(f.project, id) }

func (f sourceFinder) Branch(name string) (sources model.Sources) {
	for _, checkout := range kv.Checkouts.All(f.run.View, f.project) {
		if checkout.Own && checkout.Value.Branch == name {
			sources = append(sources, checkout.Fact.In...)
		}
	}
	return sources
}

func (f sourceFinder) Task(id string) model.Sources {
	// A removed task that is being added anew does not keep its former sources.
	if task, _ := kv.Tasks.Get(f.run.View, f.project, id); task.Value.Removed && f.hasSources {
		return nil
	}
	return f.run.View.Sources(f.project, model.KindTask, id)
}

func (f sourceFinder) TasksNamed(name string) (sources model.Sources) {
	hasName := func(task model.Task) bool { return task.Name == name }
	for _, task := range kv.Tasks.Where(f.run.View, f.project, hasName) {
		sources = append(sources, f.Task(task.Value.ID)...)
	}
	return sources
}

// GoalSources returns those of a task, and of the goal that it has now, which another may have written.
func (t Tracer) GoalSources(project, task string) model.Sources {
	view := t.run.View
	return slices.Concat(view.Sources(project, model.KindTask, task), view.Sources(project, model.KindQueue, task))
}

// Homes returns the own checkout of each of some refs that is a session of this host.
func (t Tracer) Homes(refs ...string) (roots model.Sources) {
	for _, ref := range refs {
		sources := t.sessionSources(ref)
		roots = model.Union(roots, sources[:min(len(sources), 1)]...)
	}
	return roots
}

// Visits returns the other checkouts that such sessions have been in.
func (t Tracer) Visits(refs ...string) (visits model.Sources) {
	for _, ref := range refs {
		sources := t.sessionSources(ref)
		for _, root := range sources[min(len(sources), 1):] {
			visits = model.Union(visits, model.VisitSource+strings.TrimPrefix(root, model.VisitSource))
		}
	}
	return visits
}

func (t Tracer) sessionSources(ref string) model.Sources {
	for _, project := range t.run.View.Projects() {
		if session, _ := kv.Sessions.Get(t.run.View, project, ref); len(session.Fact.In) > 0 {
			return session.Fact.In
		}
	}
	return nil
}

// CheckoutSources turns the ids of checkouts, of this host or others, into sources.
func (t Tracer) CheckoutSources(project string, ids ...string) (sources model.Sources) {
	known, _ := t.run.Projects.ByID(project)
	for _, id := range ids {
		if i := slices.IndexFunc(known.Dirs, func(root string) bool { return t.run.CheckoutID(root) == id }); i >= 0 {
			sources = append(sources, known.Dirs[i])
		} else if id != "" {
			sources = append(sources, model.RemoteSource+id)
		}
	}
	return sources
}
