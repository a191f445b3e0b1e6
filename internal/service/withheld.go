package service

import (
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/kv"
)

// Withheld says why any of some drafts will not reach other hosts although their project is shared, or is "".
func (e *Env) Withheld(project string, drafts ...model.Draft) string {
	for _, draft := range drafts {
		if draft.In = e.SourcesOf(project, draft); e.Withholds != nil {
			if reason := e.Withholds(project, draft); reason != "" {
				return reason
			}
		}
	}
	return ""
}

// PublishFor publishes for a caller, and tells it of what stays on this host.
func (e *Env) PublishFor(c *Call, project string, drafts ...model.Draft) error {
	if reason := e.StaysHere(project, drafts...); reason != "" {
		c.Notice("other hosts do not get this: %s", reason)
	}
	return e.Bus.Publish(project, drafts...)
}

// StaysHere is Withheld that also tells of a project that a member of a team does not share, or not that far.
func (e *Env) StaysHere(project string, drafts ...model.Draft) string {
	for _, draft := range drafts {
		if e.Unshared != nil {
			if reason := e.Unshared(project, draft); reason != "" {
				return reason
			}
		}
	}
	return e.Withheld(project, drafts...)
}

// Silenced says why the words of a session that has been in some checkouts stay on this host, or is "".
func (e *Env) Silenced(project string, sources model.Sources) string {
	visits := model.Filter(sources, func(source string) bool { return strings.HasPrefix(source, model.VisitSource) })
	if len(visits) == 0 {
		return ""
	}
	return e.Withheld(project, model.Draft{Kind: model.KindNote, Data: model.Note{}, In: visits})
}

// KeptFrom says why a session is not shown words from some sources, or is "".
// An agent whose own words may leave could repeat them; and if it were silenced instead, so would be every session after it.
func (e *Env) KeptFrom(reader, project string, sources model.Sources) string {
	if reason := e.Silenced(project, sources); reason != "" && e.Silenced(project, e.Visits(reader)) != reason {
		return reason
	}
	return ""
}

// KeepsFrom reports whether such words are left out of a list for a caller, and tells it so.
func (e *Env) KeepsFrom(c *Call, project string, sources model.Sources) bool {
	if c.IsPerson() {
		return false
	}
	reason := e.KeptFrom(c.Caller, project, sources)
	if reason == "" {
		return false
	}
	if notice := "something is left out that only the user can read: " + reason; !slices.Contains(c.Notices, notice) {
		c.Notice("%s", notice)
	}
	return true
}

// HiddenFrom returns the texts of a project that KeepsFrom leaves out for a caller.
func (e *Env) HiddenFrom(c *Call, project string) model.Hidden {
	hidden, judged := model.Hidden{}, map[string]bool{}
	if c.IsPerson() || e.KnowsSeal == nil || !e.KnowsSeal() {
		return nil
	}
	for _, kind := range model.KindsWhere(func(spec *model.KindSpec) bool { return len(spec.Words) > 0 }) {
		for _, item := range kv.Untyped(kind).All(e.View, project) {
			sources := item.Fact.In
			if entry, isGoal := item.Value.(model.QueueEntry); isGoal {
				sources = e.GoalSources(project, entry.Task)
			}
			key := strings.Join(sources, "\n")
			if _, known := judged[key]; !known {
				judged[key] = e.KeepsFrom(c, project, sources)
			}
			if judged[key] {
				hidden.Add(model.WordsOf(item.Value)...)
			}
		}
	}
	return hidden
}
