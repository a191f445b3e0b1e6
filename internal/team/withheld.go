package team

import (
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/kv"
)

// Withheld says why any of some drafts will not reach other hosts although their project is shared, or is "".
func (g *Gate) Withheld(project string, drafts ...model.Draft) string {
	share, shared := g.state.ShareOf(project)
	if !shared {
		return ""
	}
	for _, draft := range drafts {
		draft.In = g.SourcesOf(project, draft)
		if reason := g.Withholds(draft, share); reason != "" {
			return reason
		}
	}
	return ""
}

// PublishFor publishes for a caller, and tells it of what stays on this host.
func (g *Gate) PublishFor(c *service.Call, bus service.Publisher, project string, drafts ...model.Draft) error {
	if reason := g.StaysHere(project, drafts...); reason != "" {
		c.Notice("other hosts do not get this: %s", reason)
	}
	return bus.Publish(project, drafts...)
}

// StaysHere is Withheld that also tells of a project that a member of a team does not share, or not that far.
func (g *Gate) StaysHere(project string, drafts ...model.Draft) string {
	for _, draft := range drafts {
		if reason := g.unshared(project, draft); reason != "" {
			return reason
		}
	}
	return g.Withheld(project, drafts...)
}

// unshared says that a member of a team does not share a draft's project, or not at its level. Otherwise it is "".
func (g *Gate) unshared(project string, draft model.Draft) string {
	name := g.run.ProjectName(project)
	_, isRemoval := model.BareRemoval(draft.Data)
	switch share, shared := g.state.ShareOf(project); {
	case g.state.Settings().Membership == nil:
	case !shared:
		return "this host does not share " + name
	case !share.Level.Covers(draft.Kind.Spec().Level) && !isRemoval:
		return fmt.Sprintf("this host shares %s with the team at level %s", name, share.Level)
	}
	return ""
}

// Silenced says why the words of a session that has been in some checkouts stay on this host, or is "".
func (g *Gate) Silenced(project string, sources model.Sources) string {
	visits := model.Filter(sources, func(source string) bool { return strings.HasPrefix(source, model.VisitSource) })
	if len(visits) == 0 {
		return ""
	}
	return g.Withheld(project, model.Draft{Kind: model.KindNote, Data: model.Note{}, In: visits})
}

// KeptFrom says why a session is not shown words from some sources, or is "".
// An agent whose own words may leave could repeat them. If it were silenced
// instead, so would be every session after it.
func (g *Gate) KeptFrom(reader, project string, sources model.Sources) string {
	if reason := g.Silenced(project, sources); reason != "" && g.Silenced(project, g.Visits(reader)) != reason {
		return reason
	}
	return ""
}

// KeepsFrom reports whether such words are left out of a list for a caller, and tells it so.
func (g *Gate) KeepsFrom(c *service.Call, project string, sources model.Sources) bool {
	if c.IsPerson() {
		return false
	}
	reason := g.KeptFrom(c.Caller, project, sources)
	if reason == "" {
		return false
	}
	if notice := "something is left out that only the user can read: " + reason; !slices.Contains(c.Notices, notice) {
		c.Notice("%s", notice)
	}
	return true
}

// HiddenFrom returns the texts of a project that KeepsFrom leaves out for a caller.
func (g *Gate) HiddenFrom(c *service.Call, project string) model.Hidden {
	hidden, judged := model.Hidden{}, map[string]bool{}
	if c.IsPerson() || !g.state.KnowsSeal() {
		return nil
	}
	for _, kind := range model.KindsWhere(func(spec *model.KindSpec) bool { return len(spec.Words) > 0 }) {
		for _, item := range kv.Untyped(kind).All(g.run.View, project) {
			sources := item.Fact.In
			if entry, isGoal := item.Value.(model.QueueEntry); isGoal {
				sources = g.GoalSources(project, entry.Task)
			}
			key := strings.Join(sources, "\n")
			if _, known := judged[key]; !known {
				judged[key] = g.KeepsFrom(c, project, sources)
			}
			if judged[key] {
				hidden.Add(model.WordsOf(item.Value)...)
			}
		}
	}
	return hidden
}

// Written gives drafts the sources of what a caller has just written: the checkout that it is in, and its own.
func (g *Gate) Written(c *service.Call, drafts ...model.Draft) []model.Draft {
	writers := []string{c.Caller}
	if c.Caller == "" && c.ViaMCP() { // it could be any session here
		for _, session := range kv.Sessions.All(g.run.View, c.Project.ID) {
			if session.Own && session.Value.Live() {
				writers = append(writers, session.Value.Ref)
			}
		}
	}
	sources := model.Union(append(g.Homes(c.Caller), g.Visits(writers...)...), c.Place.Root)
	// To name another project is consent enough for an unshared repository's words, but not for a sealed one's.
	if c.Request.Project != "" && !c.Request.Placeless && !c.ViaMCP() {
		typedIn := git.Locate(c.Request.Cwd).Root
		if g.Silenced(c.Project.ID, model.Sources{model.VisitSource + typedIn}) != "" {
			sources = model.Union(sources, typedIn)
		}
	}
	return model.From(sources, drafts...)
}
