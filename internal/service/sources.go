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
	sources := slices.Clip(draft.In)
	if draft.Data == nil {
		return nil
	} else if sources == nil && draft.Key != "" && draft.Kind.Lane() != model.LaneState {
		sources = slices.Clip(e.View.Sources(project, draft.Kind, draft.Key))
	}
	ofTask := func(id string) model.Sources {
		if task, _ := kv.Tasks.Get(e.View, project, id); task.Value.Removed && draft.In != nil { // it is being added anew
			return nil
		}
		return e.View.Sources(project, model.KindTask, id)
	}
	// A removal must reach all who have an earlier version, whatever has been seen or written since.
	if note, isNote := draft.Data.(model.Note); isNote && note.Removed {
		return sources
	} else if entry, isEntry := draft.Data.(model.QueueEntry); isEntry && entry.Removed {
		return ofTask(entry.Task)
	}
	var more model.Sources
	switch value := draft.Data.(type) {
	case model.Message:
		more = append(e.Homes(value.From, value.To), e.Visits(value.From)...)
	case model.Note:
		more = slices.Concat(e.Homes(value.By, value.Session), e.Visits(value.By, value.Session), ofTask(value.Task))
	case model.Resolution:
		more = e.Homes(value.Sessions...)
	case model.Mute:
		more = e.Homes(value.Target)
		for _, checkout := range kv.Checkouts.All(e.View, project) {
			if checkout.Own && checkout.Value.Branch == value.Target {
				more = append(more, checkout.Fact.In...)
			}
		}
	case model.Takeover:
		more = e.Homes(value.Session, value.Successor)
	case model.Wait:
		if more = append(e.Homes(value.Session), model.ProjectSource+project); value.Kind == model.WaitLanded {
			more = append(more, e.CheckoutSources(project, value.Subject)...) // it names that checkout's branch
		} else if value.Kind == model.WaitTask {
			more = append(more, ofTask(value.Subject)...)
		}
	case model.Claim:
		more = e.CheckoutSources(project, value.Checkout)
	case model.SharedSnapshot:
		more = e.CheckoutSources(project, value.Checkout)
	case model.QueueEntry:
		for _, id := range append([]string{value.Task}, value.After...) {
			more = model.Union(more, ofTask(id)...)
		}
	case model.Hold:
		more = ofTask(value.Task)
	case model.Binding:
		more = ofTask(value.Task)
	case model.TaskEvent:
		kv.Tasks.EachWhere(e.View, project, func(task model.Task) bool { return task.Name == value.Task }, func(task kv.Item[model.Task]) {
			more = model.Union(more, ofTask(task.Value.ID)...)
		})
	}
	return model.Union(sources, more...)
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
