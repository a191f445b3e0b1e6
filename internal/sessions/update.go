package sessions

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// announceAge is how old an edit may be and still go on the events stream:
// history stays off the bus.
const announceAge = 3 * 24 * time.Hour

// Update carries what the index gained or lost into memory and onto the bus.
func (s *Service) Update(update index.Update) {
	update.Sessions = slices.Clone(update.Sessions)
	for i, stored := range update.Sessions {
		update.Sessions[i] = s.identify(stored)
		s.inherit(update.Sessions[i])
	}
	for ref, roots := range s.visitsIn(update) {
		s.Visit(ref, roots...)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ref := range update.Gone {
		switch kept := s.byRef[ref]; {
		case kept == nil: // an old session may still have a summary
			s.withdrawEverywhere(ref)
		case kept.indexed():
			s.drop(kept)
			for _, subscriber := range s.removed {
				subscriber()
			}
		}
	}
	for _, entry := range update.Entries {
		if kept := s.byRef[entry.Ref]; kept != nil && kept.wroteAgain.IsZero() && entry.Time.After(kept.Updated) {
			kept.wroteAgain = entry.Time
		}
	}
	var changed []*session
	for _, stored := range update.Sessions {
		if time.Since(stored.Updated) < model.Recent || s.byRef[stored.Ref] != nil {
			changed = append(changed, s.keep(stored))
		}
	}
	for _, entry := range update.Entries {
		if kept := s.byRef[entry.Ref]; kept != nil {
			kept.followTurn(entry)
		}
	}
	for _, kept := range changed {
		s.publish(kept)
	}
}

// followTurn takes in the start or end of a turn. Several agents have no hook for one that is interrupted or fails.
func (s *session) followTurn(entry index.Entry) {
	if entry.Kind != model.EntryPrompt && entry.Kind != model.EntryTurnEnd {
		return
	}
	if entry.Kind == model.EntryTurnEnd {
		s.calls.endThread(entry.Subagent, entry.Time)
	} else if entry.Time.After(s.prompted) {
		s.prompted = entry.Time
	}
	if entry.Subagent != "" {
		return
	}
	if entry.Kind == model.EntryTurnEnd && (entry.Time.IsZero() || entry.Time.After(s.evidence.TurnBegan)) {
		s.evidence.TurnBegan = time.Time{}
	}
	if entry.Time.After(s.evidence.Hooked) {
		s.evidence.Interrupted = entry.Stop != nil && entry.Stop.Kind == model.StopInterrupted
	}
}

// AnnounceEdits puts an update's new edits on the events stream. It follows Update.
func (s *Service) AnnounceEdits(update index.Update) {
	for project, drafts := range s.editEvents(update) {
		s.env.Report(s.env.Bus.Publish(project, drafts...))
	}
}

func (s *Service) editEvents(update index.Update) map[string][]model.Draft {
	byProject := map[string][]model.Draft{}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range update.Entries {
		kept := s.byRef[entry.Ref]
		if kept == nil || entry.Edit == nil || !kept.isNews(entry) {
			continue
		}
		root, _ := git.RootHolding(kept.Roots, entry.Edit.Path)
		event := editEvent(entry, root, kept.Updated)
		sources := s.env.Projects.During(root, event.Time, event.Time)
		if project, known := s.env.Projects.Known(sources[0]); known {
			byProject[project.ID] = append(byProject[project.ID], model.Draft{Kind: model.KindEdit, Data: event, In: sources})
		}
	}
	return byProject
}

// isNews tells a new edit from one that a rewritten or moved source gives again.
func (s *session) isNews(entry index.Entry) bool {
	if !entry.Time.IsZero() && (!entry.Time.After(s.indexedUntil) || time.Since(entry.Time) > announceAge) {
		return false
	}
	edit := entry.Edit
	key := text.Hash(edit.Path, fmt.Sprint(entry.Time.UnixMilli()), strings.Join(edit.Added, "\n"), strings.Join(edit.Removed, "\n"))
	_, repeated := s.announced[key]
	s.announced[key] = entry.Time
	return !repeated
}

func editEvent(entry index.Entry, root string, fallback time.Time) model.EditEvent {
	place := git.Place{Root: root}
	event := model.EditEvent{Session: entry.Ref, Op: entry.Edit.Op, Symbols: model.NonNil(entry.Edit.Symbols), Time: entry.Time}
	event.Path, _ = place.Rel(entry.Edit.Path)
	if from, inside := place.Rel(entry.Edit.From); inside {
		event.From = from
	}
	if event.Time.IsZero() {
		event.Time = fallback
	}
	return event
}
