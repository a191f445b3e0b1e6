package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"agentsync/conflicts"
	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// enter finds the source that a request names, and opens its project's snapshots.
func (s *Service) enter(c *service.Call, ref string) (*snapshot.Store, Source, error) {
	if !c.Place.InGit() {
		return nil, Source{}, fmt.Errorf("%s is not a git checkout", c.Place.Root)
	}
	s.deps.Checkouts.InspectHere(c, false)
	src, err := s.Find(c, ref)
	if err != nil {
		return nil, Source{}, err
	}
	store, err := s.Open(c.Ctx, c.Project.ID)
	return store, src, err
}

// chosen is the work that a request asks for: what leads from bases to Commit, in some paths or all.
type chosen struct {
	Reading
	bases []string
	paths []string
	tip   string // Head, if that is all of the work
	// narrowed says that Commit lacks the part of other sessions in the same checkout.
	narrowed bool
}

// choose reads a source, and narrows its work to the named session.
// The work begins after the target, or after later commits that it shares with one of had.
func (s *Service) choose(c *service.Call, store *snapshot.Store, src Source, read reader, typed []string, had ...string) (w chosen, err error) {
	for _, name := range typed {
		path, err := c.Relative(name)
		if err != nil {
			return chosen{}, err
		}
		w.paths = append(w.paths, path)
	}
	if w.Reading, err = read(c.Ctx, store, src, c.Place); err != nil {
		return chosen{}, fmt.Errorf("the work of %s cannot be read: %w", src.Session, err)
	}
	// The facts by which a branch was found may be a moment older than the work, or the other way round.
	if src.byBranch && w.Branch != src.Branch && (w.Branch != "" || w.Dated == "") {
		return chosen{}, fmt.Errorf("the work of %s cannot be read: what %s has of that checkout is of %s",
			src.Branch, src.Host, cmp.Or(text.Line(w.Branch, 100), "no branch"))
	}
	if w.Commit == w.Head {
		w.tip = w.Head
	}
	landed, err := s.landedHere(c, src)
	if err == nil {
		w.bases, err = store.Bases(c.Ctx, w.Head, append(had, w.Landed, landed)...)
	}
	if err != nil {
		return chosen{}, fmt.Errorf("the work of %s cannot be told apart: %w", src.Session, err)
	}
	w.Landed = cmp.Or(w.Landed, landed)
	w.LeftOut = model.Filter(w.LeftOut, func(left model.LeftOut) bool {
		isBelow := func(path string) bool { return snapshot.Under(path, left.Path) }
		return len(w.paths) == 0 || left.Unnamed || snapshot.Under(left.Path, w.paths...) || slices.ContainsFunc(w.paths, isBelow)
	})
	if src.Place.InGit() && w.Target == "" {
		c.Notice("there is no target branch, so only what is uncommitted counts")
	}
	if w.Dated != "" {
		c.Notice("%s", w.Dated)
	}
	if len(w.LeftOut) > 0 && src.Remote {
		c.Notice("these stayed on %s: %s", src.Host, model.ListLeftOut(w.LeftOut))
	} else if len(w.LeftOut) > 0 {
		c.Notice("these are left out: %s", model.ListLeftOut(w.LeftOut))
	}
	return w, s.withObjects(c.Ctx, c.Place, []string{w.bases[0], w.Head}, func() error { return s.narrow(c, store, src, &w) })
}

// narrow takes the part of the named session's coworkers out of the work.
func (s *Service) narrow(c *service.Call, store *snapshot.Store, src Source, w *chosen) error {
	others := s.coworkers(src)
	if len(others) == 0 {
		return nil
	}
	named := false
	commit, err := store.Select(c.Ctx, w.bases[0], w.Commit, func(file model.ChangedFile) snapshot.Selection {
		part := src.partOf(file.Path, others)
		w.narrowed = w.narrowed || !part.Whole
		named = named || !part.Whole && (len(w.paths) == 0 || touches(file, w.paths...))
		return part
	})
	if err != nil || !w.narrowed {
		return err
	}
	if w.Commit = commit; named {
		c.Notice("this leaves out the part of %s, in the same checkout; the ref %s%s gives all",
			text.List(others, 3), model.CheckoutPrefix, src.Checkout)
	}
	return nil
}

// touches reports whether a file is one of some paths or lies below one, by its new name or its old.
func touches(file model.ChangedFile, paths ...string) bool {
	return snapshot.Under(file.Path, paths...) || file.From != "" && snapshot.Under(file.From, paths...)
}

// checkPaths refuses a path that the work does not change, and did not when it was taken earlier.
func (w chosen) checkPaths(ctx context.Context, store *snapshot.Store, src Source, earlier []Earlier) error {
	unmatched := slices.Clone(w.paths)
	for _, left := range w.LeftOut {
		unmatched = slices.DeleteFunc(unmatched, func(path string) bool {
			return snapshot.Under(left.Path, path) || snapshot.Under(path, left.Path)
		})
	}
	for _, span := range append([]Earlier{{Base: w.bases[0], Commit: w.Commit}}, earlier...) {
		if len(unmatched) == 0 {
			return nil
		}
		changes, err := store.Changes(ctx, span.Base, span.Commit)
		if err != nil {
			return err
		}
		for _, change := range changes {
			unmatched = slices.DeleteFunc(unmatched, func(path string) bool { return snapshot.Under(change.Path, path) })
		}
	}
	if len(unmatched) > 0 {
		return fmt.Errorf("the work of %s does not change %s", src.Session, text.List(unmatched, 5))
	}
	return nil
}

// landedHere returns what the caller's own repository knows to have landed, for a source that has no target of its own here.
func (s *Service) landedHere(c *service.Call, src Source) (string, error) {
	if src.Place.InGit() {
		return "", nil
	}
	target, err := s.Target(c.Ctx, c.Place)
	switch {
	case errors.Is(err, git.ErrNoTarget) && src.tip == "": // the snapshot's own base serves
		return "", nil
	case errors.Is(err, git.ErrNoTarget) || err == nil && src.tip == target.Commit:
		// Such a branch's work is what the caller lacks of it.
		return c.Place.Runner().Find(c.Ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	}
	return target.Commit, err
}

// coworkers lists the other sessions with a part in the checkout, if the source names one session.
// Those whose work it has taken over are not others.
func (s *Service) coworkers(src Source) (others []string) {
	if src.only == "" {
		return nil
	}
	world := conflicts.World{Successors: s.env.Successors(src.Project)}
	for _, change := range src.Changes {
		for _, part := range change.Parts() {
			if model.IsSession(part.By) && !part.Taken && world.Successor(part.By) != world.Successor(src.only) {
				others = model.Union(others, part.By)
			}
		}
	}
	return others
}

// partOf picks from a file's change what is left without some sessions' hunks.
func (src Source) partOf(path string, others []string) snapshot.Selection {
	at := slices.IndexFunc(src.Changes, func(change model.Change) bool { return change.Path == path })
	if at < 0 || len(others) == 0 {
		return snapshot.Selection{Whole: true}
	}
	selection := snapshot.Selection{Whole: true}
	isOthers := func(part model.Part) bool { return slices.Contains(others, part.By) }
	for _, run := range src.Changes[at].Runs {
		for _, step := range run.Steps {
			for _, hunk := range step.Hunks {
				if len(model.Filter(hunk.Parts, isOthers)) == len(hunk.Parts) {
					selection.Whole = false
				} else {
					selection.Lines = append(selection.Lines, hunk.New)
				}
			}
		}
	}
	return selection
}
