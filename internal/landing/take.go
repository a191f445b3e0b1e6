package landing

import (
	"errors"
	"fmt"
	"slices"

	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// Take merges another checkout's work into the caller's work tree.
func (s *Service) Take(c *service.Call, args api.TakeArgs) (model.Taken, error) {
	store, src, err := s.enter(c, args.Ref)
	if err != nil {
		return model.Taken{}, err
	}
	defer store.Close()
	taken, _, err := s.take(c, store, src, args)
	return taken, err
}

// take also returns the work that it went by.
func (s *Service) take(c *service.Call, store *snapshot.Store, src Source, args api.TakeArgs) (model.Taken, chosen, error) {
	if src.Place.Root == c.Place.Root {
		return model.Taken{}, chosen{}, fmt.Errorf("%s works in this checkout, so its work is already here", src.Session)
	}
	s.takeMu.Lock()
	defer s.takeMu.Unlock()
	s.env.Report(s.followMove(c))
	ours, err := s.captureOurs(c, store, args.DryRun)
	if err != nil {
		return model.Taken{}, chosen{}, fmt.Errorf("nothing can be taken into %s: %w", c.Place.Root, err)
	}
	theirs, err := s.choose(c, store, src, s.readWithLineage, args.Paths, ours.Head)
	if err != nil {
		return model.Taken{}, chosen{}, err
	}
	history := s.readTakes(c.Project.ID, c.Place)
	earlier, err := s.earlierTakes(c, store, history, src, theirs)
	if err != nil {
		return model.Taken{}, chosen{}, err
	}
	var result Result
	err = s.withObjects(c.Ctx, c.Place, []string{ours.Head, theirs.Head, theirs.Landed}, func() error {
		if err := theirs.checkPaths(c.Ctx, store, src, earlier); err != nil {
			return err
		}
		result, err = Take(c.Ctx, Request{
			Store: store, Place: c.Place, Branch: ours.Branch, Journal: s.journal(c.Project.ID, c.Place), Ours: ours,
			Bases: theirs.bases, Theirs: theirs.Commit, Wanted: theirs.wanted(len(earlier) > 0), Earlier: earlier,
			Label: text.Line(src.Name(), 100), Markers: args.Markers, DryRun: args.DryRun,
		})
		return err
	})
	if _, written := errors.AsType[PartlyWrittenError](err); written {
		return model.Taken{}, chosen{}, err
	} else if err != nil {
		return model.Taken{}, chosen{}, fmt.Errorf("nothing was changed: %w", err)
	}
	result.LeftOut, result.Dated = theirs.LeftOut, theirs.Dated
	noteChangesToEarlier(c, result)
	if result.Applied {
		s.env.Report(s.writeTakes(c, append(history, pastTake{
			ID: result.ID, From: src.Checkout, Branch: src.Branch, Session: src.only, Time: theirs.Time,
			Lineage: theirs.lineage, Tip: theirs.tip, Earlier: result.Brought,
			Credited: checkouts.Credited{Credits: creditsFor(store, src, result.Changes)},
		})))
	}
	return result.Taken, theirs, nil
}

// captureOurs snapshots the caller's checkout, after clearing away a take that was cut short there.
func (s *Service) captureOurs(c *service.Call, store *snapshot.Store, dryRun bool) (snapshot.Snapshot, error) {
	ours, err := store.Capture(c.Ctx, c.Place)
	if err != nil || dryRun {
		return ours, err
	}
	undone, err := s.journal(c.Project.ID, c.Place).Recover(c.Place.Root, ours.Head)
	if undone == nil || err != nil {
		return ours, err
	}
	if len(undone.Restored) > 0 {
		c.Notice("the last take here was cut short, so its changes to %s were undone first", text.Count(len(undone.Restored), "file"))
	}
	s.noteUndone(c, *undone)
	return store.Capture(c.Ctx, c.Place)
}

// wanted picks the files to take, or is nil for all. Work that is only out of sight has not been withdrawn.
func (w chosen) wanted(takenBefore bool) func(model.ChangedFile) bool {
	missing := model.Missing(w.LeftOut)
	if !takenBefore {
		missing = nil
	}
	if len(w.paths)+len(missing) == 0 {
		return nil
	}
	return func(file model.ChangedFile) bool {
		isMissing := func(left model.LeftOut) bool { return left.Unnamed || touches(file, left.Path) }
		return (len(w.paths) == 0 || touches(file, w.paths...)) && !slices.ContainsFunc(missing, isMissing)
	}
}

func (s *Service) journal(project string, place git.Place) Journal {
	return Journal(s.path(project, checkouts.TakePrefix+text.Hash(place.Root)+".json"))
}

// Undo restores what the last take changed in the caller's work tree.
func (s *Service) Undo(c *service.Call, _ api.None) (model.Taken, error) {
	s.takeMu.Lock()
	defer s.takeMu.Unlock()
	s.env.Report(s.followMove(c))
	undone, err := s.journal(c.Project.ID, c.Place).Undo(c.Place.Root)
	if err != nil {
		return model.Taken{}, err
	}
	s.deps.Checkouts.Follow(c.Project.ID, c.Place.Root)
	s.noteUndone(c, undone)
	return model.Taken{Files: undone.Restored, Conflicts: []string{}, Applied: true}, nil
}

// noteUndone drops a take from the checkout's records, and names what was not undone.
func (s *Service) noteUndone(c *service.Call, undone Undone) {
	if len(undone.Edited) > 0 {
		c.Notice("these were edited since, and stay as they are: %s", text.Line(text.List(undone.Edited, 10), 1000))
	}
	if len(undone.Kept) > 0 {
		c.Notice("what was saved while the take ran is in %s", text.Line(text.List(undone.Kept, 10), 1000))
	}
	history := s.readTakes(c.Project.ID, c.Place)
	if last := len(history) - 1; last >= 0 && history[last].ID == undone.ID && undone.Restored != nil {
		s.env.Report(s.writeTakes(c, history[:last]))
	}
}

// Bring takes all the work in the checkout of another host's session, for a resume.
func (s *Service) Bring(c *service.Call, session model.Session) error {
	s.deps.Checkouts.InspectHere(c, false)
	src, err := sourceOf(session, s.Sources(c.Project.ID), c.Project.Name)
	if err != nil {
		return err
	}
	store, err := s.Open(c.Ctx, c.Project.ID)
	if err != nil {
		return err
	}
	defer store.Close()
	src.only = ""
	taken, theirs, err := s.take(c, store, src, api.TakeArgs{})
	if err != nil {
		return err
	}
	commits, err := store.CountCommits(c.Ctx, theirs.bases[0], theirs.Head)
	s.env.Report(err) // the work is here by now, and only the wording depends on it
	switch {
	case len(taken.Conflicts) > 0:
		return fmt.Errorf("the changes of %s conflict with this checkout's in %s; `agentsync take %s` shows how",
			session.Host, text.Line(text.List(taken.Conflicts, 5), 600), text.ShellWord(session.Ref))
	case !taken.Applied && taken.Incomplete():
		c.Notice("nothing was applied, of what could be seen of the work on %s", session.Host)
	case !taken.Applied && theirs.Commit == theirs.bases[0]:
		c.Notice("%s has no change to bring", session.Host)
	case !taken.Applied:
		c.Notice("this checkout already has the changes of %s", session.Host)
	case commits > 0:
		c.Notice("applied the changes of %s to %s, with those of %s that this checkout lacks; here all are uncommitted",
			session.Host, text.Count(len(taken.Files), "file"), text.Count(commits, "commit"))
	default:
		c.Notice("applied the uncommitted changes of %s to %s", session.Host, text.Count(len(taken.Files), "file"))
	}
	return nil
}
