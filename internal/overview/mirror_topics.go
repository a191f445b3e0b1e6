package overview

import (
	"fmt"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/tasks"
	"agentsync/kv"
)

// topic says how to work out one kind of entry for a project.
type topic struct {
	entries func(project string) ([]kv.TopicEntry, error)
	// stamp, if set, changes whenever the entries may have. It spares the
	// topics that can be large a comparison with the bucket.
	stamp func(project string) string
}

var unwanted = topic{entries: func(string) ([]kv.TopicEntry, error) { return nil, nil }}

func (s *Mirror) allTopics() map[api.Topic]topic {
	view := s.env.View
	return map[api.Topic]topic{
		api.TopicSession: {entries: s.sessions},
		api.TopicChange: {entries: s.changes, stamp: func(project string) string {
			return fmt.Sprint(view.Revision(project, model.KindChange, model.KindCheckout), s.env.ProjectName(project))
		}},
		api.TopicDecision: {entries: s.decisions, stamp: func(project string) string {
			// Who keeps a session decides whether a note may bear its name.
			return fmt.Sprint(view.Revision(project, model.KindNote), view.Keepers(project))
		}},
		api.TopicConflict: {entries: func(project string) ([]kv.TopicEntry, error) {
			found, err := s.deps.Alerts.IfFollowed(s.workers.Ctx, project)
			return byID(found, func(c model.Conflict) string { return c.ID }), err
		}},
		api.TopicClaim: {entries: func(project string) ([]kv.TopicEntry, error) {
			return byID(s.deps.Claims.Listed(project), func(l api.Lease) string { return l.ID }), nil
		}},
		api.TopicTask: {
			entries: func(project string) ([]kv.TopicEntry, error) {
				return byID(s.deps.Tasks.Standing(project), func(t api.Task) string { return t.ID }), nil
			},
			stamp: func(project string) string {
				return fmt.Sprint(view.Revision(project, tasks.Kinds()...))
			},
		},
	}
}

func byID[T any](values []T, id func(T) string) []kv.TopicEntry {
	entry := func(value T) kv.TopicEntry { return kv.TopicEntry{Name: []string{id(value)}, Value: value} }
	return model.Map(values, entry)
}

func (s *Mirror) sessions(project string) (entries []kv.TopicEntry, _ error) {
	name, waits := s.env.ProjectName(project), s.env.View.WaitsFor(project)
	for _, session := range s.env.View.Roster(project, time.Now()) {
		session.Project, session.WaitsFor = name, nil
		entry := api.SessionEntry{Session: session}
		if session.Live() {
			entry.WaitsFor = waits[session.Ref]
			if summary, published := s.env.View.SummaryOf(session); published {
				entry.Summary = &summary
			}
		}
		entries = append(entries, kv.TopicEntry{Name: []string{session.Agent, session.ID}, Value: entry})
	}
	return entries, nil
}

func (s *Mirror) decisions(project string) ([]kv.TopicEntry, error) {
	isDecision := func(note model.Note) bool { return note.Kind == model.NoteDecision }
	return byID(s.deps.Tasks.Notes(project, isDecision), func(note model.Note) string { return note.ID }), nil
}

func (s *Mirror) changes(project string) (entries []kv.TopicEntry, _ error) {
	name := s.env.ProjectName(project)
	checkouts := model.KeyBy(kv.Checkouts.Values(s.env.View, project), func(c model.Checkout) string { return c.ID })
	for _, item := range kv.Changes.All(s.env.View, project) {
		change := summarise(item.Value)
		change.Project, change.Branch = name, checkouts[change.Checkout].Branch
		change.Host, change.Owner = item.Fact.Host, item.Fact.Owner
		if len(change.Sessions) > 0 {
			entries = append(entries, kv.TopicEntry{Name: []string{change.Checkout, change.Path}, Value: change})
		}
	}
	return entries, nil
}

func summarise(change model.Change) api.FileChange {
	summary := api.FileChange{Path: change.Path, Op: change.Op, From: change.From, Checkout: change.Checkout, Symbols: []string{}}
	bySession := map[string]api.LineCounts{}
	for _, run := range change.Runs {
		if len(run.Steps) == 0 {
			continue
		}
		last := run.Steps[len(run.Steps)-1]
		summary.Time, summary.Committed = last.Time, last.Commit != ""
		for _, hunk := range run.Steps[0].Hunks {
			summary.Added, summary.Removed = summary.Added+hunk.New.Count, summary.Removed+hunk.Old.Count
			for _, part := range hunk.Parts {
				summary.Sessions, summary.Symbols = model.Union(summary.Sessions, part.By), model.Union(summary.Symbols, part.Symbols...)
				added, removed := hunk.LinesOf(part)
				bySession[part.By] = api.LineCounts{Added: bySession[part.By].Added + added, Removed: bySession[part.By].Removed + removed}
			}
		}
	}
	if len(bySession) > 1 {
		summary.BySession = bySession
	}
	return summary
}
