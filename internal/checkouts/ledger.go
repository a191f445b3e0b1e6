package checkouts

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"agentsync/adapters"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/sessions"
)

// Update enters what the index gained in the ledgers of the followed checkouts.
func (s *Service) Update(update index.Update) {
	for _, ref := range update.Gone {
		s.Forget(ref)
	}
	var worker sessions.Local
	for _, entry := range update.Entries {
		if worker.Ref != entry.Ref {
			worker, _ = s.deps.Sessions.Get(entry.Ref)
		}
		s.record(entry, worker.Roots)
	}
}

// RecordHook enters what a hook tells, which may come before the transcript does.
func (s *Service) RecordHook(session sessions.Local, event adapters.HookEvent) {
	for _, root := range session.Roots {
		if s.At(root) == nil {
			s.Follow(s.env.ProjectOf(root).ID)
		}
	}
	for _, entry := range entriesOf(event) {
		entry.Ref, entry.Time = session.Ref, time.Now()
		s.record(entry, session.Roots)
	}
	for _, c := range s.atAll(session.Roots) {
		c.NoteWaits(s.isWaiting)
		if event.Phase == adapters.PhasePrompt && c.maySweep(1) { // the person may have edited between turns
			c.needSweep()
		}
	}
}

func (s *Service) isWaiting(ref string) bool {
	session, _ := s.deps.Sessions.Get(ref)
	return session.Waiting
}

func entriesOf(event adapters.HookEvent) (entries []index.Entry) {
	switch {
	case event.Phase == adapters.PhaseStop && event.Thread.Subagent == "", event.Phase == adapters.PhaseEnd:
		entries = append(entries, index.Entry{Kind: model.EntryTurnEnd})
	case event.Command != "" && event.Phase != adapters.PhaseWaiting:
		call := model.Command{CallID: cmp.Or(event.CallID, event.Command), Line: event.Command, Running: event.Phase == adapters.PhaseBeforeTool}
		entries = append(entries, index.Entry{Details: index.Details{Command: &call}})
	}
	if event.Phase != adapters.PhaseAfterTool {
		return entries
	}
	for _, edit := range event.Edits {
		traced := index.TraceOf(ResolveLinks(edit), time.Now())
		entries = append(entries, index.Entry{Text: traced.Path, Details: index.Details{Edit: &traced}})
	}
	return entries
}

// ResolveLinks gives an edit the paths by which checkouts know its files.
func ResolveLinks(edit model.Edit) model.Edit {
	resolve := func(path string) string {
		if !filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(safewrite.Resolve(filepath.Dir(path)), filepath.Base(path))
	}
	edit.Path, edit.From = resolve(edit.Path), resolve(edit.From)
	return edit
}

// effect is what an entry of a transcript may have done to a checkout.
type effect int

const (
	nothing effect = iota
	knownFile
	anyFile
)

func (s *Service) record(entry index.Entry, roots []string) {
	for _, root := range roots {
		c := s.At(root)
		if c == nil {
			continue
		}
		switch c.record(entry, roots) {
		case knownFile:
			c.refresh.Request()
		case anyFile:
			c.sweepAfterCommand()
		}
	}
}

func (c *Checkout) record(entry index.Entry, roots []string) effect {
	at := cmp.Or(entry.Time, time.Now())
	if entry.Command != nil {
		if c.RecordCall(entry.Ref, *entry.Command, at) {
			return anyFile
		}
		return nothing
	}
	if entry.Kind == model.EntryTurnEnd {
		c.EndCalls(entry.Ref, at)
	}
	if root, _ := git.RootHolding(roots, entry.Text); root != c.Place.Root {
		return nothing
	}
	path, _ := c.Place.Rel(entry.Text)
	switch {
	case entry.Edit != nil:
		traced := *entry.Edit
		traced.Time = at
		c.RecordEdit(entry.Ref, path, traced)
	case entry.Kind == model.EntryRead:
		c.RecordRead(entry.Ref, path, at)
	default:
		return nothing
	}
	return knownFile
}

// loadLedger enters what recent sessions did before the checkout was followed.
func (s *Service) loadLedger(c *Checkout) {
	since := time.Now().Add(-model.Recent)
	for _, recent := range s.deps.Sessions.All() {
		if !slices.Contains(recent.Roots, c.Place.Root) {
			continue
		}
		s.env.Report(s.deps.Stores.Index.Work(s.env.Ctx, recent.Ref, since, func(entry index.Entry) {
			entry.Time = cmp.Or(entry.Time, recent.Updated)
			c.record(entry, recent.Roots)
		}))
	}
	c.SetTaken(readTaken(TakesFile(s.env.Home, c.Project, c.Place)))
	s.env.Report(s.deps.Stores.Reader.Place(s.env.Ctx, c.Place.Root))
}
