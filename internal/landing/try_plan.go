package landing

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// Plan snapshots the work that a request names, or all of the project's that is not muted.
func (s *Trials) Plan(c *service.Call, args api.TrialArgs) (model.TrialPlan, error) {
	if !c.Place.InGit() {
		return model.TrialPlan{}, fmt.Errorf("%s is not a git checkout", c.Place.Root)
	}
	s.deps.Checkouts.InspectHere(c, false)
	if len(args.Refs) == 0 {
		sources := s.deps.Landing.Sources(c.Project.ID)
		for _, src := range sources {
			if src.Muted && src.Version != "" {
				c.Notice("%s is muted, and left out unless you name it", text.Line(src.Name(), 200))
			}
		}
		return s.plan(c, model.Filter(sources, func(src Source) bool { return !src.Muted }), everything)
	}
	var sources []Source
	for _, ref := range args.Refs {
		src, err := s.deps.Landing.Find(c, ref)
		if err != nil {
			return model.TrialPlan{}, err
		}
		isSame := func(other Source) bool { return other.Checkout == src.Checkout && other.Branch == src.Branch }
		if !slices.ContainsFunc(sources, isSame) {
			sources = append(sources, src)
		}
	}
	return s.plan(c, sources, named)
}

// selection says how a plan's sources were chosen.
type selection int

const (
	everything selection = iota
	atRest               // by the node, which leaves out work in the middle of a turn
	named                // by the user, who means them whatever their target
)

func (s *Trials) plan(c *service.Call, sources []Source, how selection) (model.TrialPlan, error) {
	project := c.Project.ID
	target, err := s.deps.Landing.Target(c.Ctx, c.Place)
	if err != nil {
		return model.TrialPlan{}, err
	}
	store, err := s.deps.Landing.Open(c.Ctx, project)
	if err != nil {
		return model.TrialPlan{}, err
	}
	defer store.Close()
	plan := model.TrialPlan{
		Project: project, Root: c.Place.Root, Store: s.deps.Landing.StoreDir(project), Scratch: s.deps.Landing.ScratchDir(project),
		Target: target.Name, TargetBranch: target.Branch, TargetCommit: target.Commit,
		MayFetch: s.deps.Landing.MayFetch(), Seen: map[string]string{},
	}
	plan.Checkouts = model.Map(s.deps.Checkouts.Of(project), func(c *checkouts.Checkout) string { return c.Place.Root })
	if plan.Saved, err = s.checks.get(project); err != nil {
		return model.TrialPlan{}, err
	}
	isKnown := func(src Source) bool { // to have work, or to be worth a look
		return how == named || !src.Remote || s.deps.Landing.MayHaveWork(c.Ctx, store, src, target.Commit)
	}
	sources = model.Filter(sources, func(src Source) bool { return src.CanBeAsked() || isKnown(src) })
	readings, failures := s.readAll(c.Ctx, store, sources, c.Place)
	current := s.catchUp(c, store, sources, readings)
	for i, src := range sources {
		reading, at := readings[i], slices.IndexFunc(current, func(now Source) bool { return now.Checkout == src.Checkout })
		switch {
		case failures[i] != nil && !isKnown(src):
			if src.SharesAllCode() {
				c.Notice("%s had no work when last heard of, and cannot be read now: %v", text.Line(src.Name(), 200), failures[i])
			}
			continue
		case at < 0:
		case !src.Remote:
			reading.Version, plan.Seen[src.Checkout] = current[at].Version, stampOf(reading, failures[i])
		case failures[i] == nil && reading.Dated == "": // its facts may still be on their way
			current[at].Version = reading.Version
		}
		if how != named && reading.Target != "" && reading.Target != target.Branch {
			if reading.Commit != reading.Landed {
				c.Notice("%s lands on %s, and is left out", text.Line(src.Name(), 200), text.Line(reading.Target, 200))
			}
			continue
		}
		plan.Work = append(plan.Work, s.planned(src, reading, failures[i]))
	}
	if err := s.holdBackDropped(c, store, target, &plan, how); err != nil {
		return model.TrialPlan{}, err
	}
	if how == everything || how == atRest && !slices.ContainsFunc(current, isMidTurn) {
		plan.Version = versionOf(target.Commit, current)
	}
	return plan, c.Ctx.Err()
}

// holdBackDropped keeps out of a plan the work that would bring back what a force-push has removed from the target, unless it was named.
func (s *Trials) holdBackDropped(c *service.Call, store *snapshot.Store, target git.Target, plan *model.TrialPlan, how selection) error {
	dropped, err := c.Place.Dropped(c.Ctx, target)
	if len(dropped) == 0 {
		return err
	}
	var kept []model.Work
	for _, w := range plan.Work {
		commit, err := store.Shares(c.Ctx, w.Head, dropped, target.Commit)
		if err != nil {
			return err
		}
		has := fmt.Sprintf("has %s, which was dropped from %s", model.ShortCommit(commit), target.Name)
		switch {
		case commit == "":
		case how == named:
			c.Notice("%s %s and would come back with it", text.Line(w.Name(), 200), has)
		case commit == w.Commit:
			c.Notice("%s only %s, and is left out", text.Line(w.Name(), 200), has)
			continue
		default:
			w.Unseen = fmt.Sprintf("it %s; run `git rebase --onto %s %s` there, or name it to try it as it is",
				has, target.Name, model.ShortCommit(commit))
		}
		kept = append(kept, w)
	}
	plan.Work = kept
	return nil
}

// planned describes a source's work as it was read, or why it was not.
func (s *Trials) planned(src Source, reading Reading, failure error) model.Work {
	w := src.Work
	w.Commit, w.Head, w.LeftOut, w.Version, w.Dated = reading.Commit, reading.Head, reading.LeftOut, reading.Version, reading.Dated
	w.Foreign = src.Foreign && !slices.Contains(s.env.Config.Try.AllowOwners, src.Owner)
	switch {
	case failure != nil:
		w.Unseen, w.Dated = failure.Error(), ""
	case reading.Dated != "" && reading.Version != src.Version:
		w.LeftOut = append(slices.Clip(w.LeftOut), model.LeftOut{Path: "its latest changes", Reason: "they could not be had"})
	}
	return w
}

func isMidTurn(src Source) bool { return src.Working() && src.Version != "" }

func (s *Trials) readAll(ctx context.Context, store *snapshot.Store, sources []Source, here git.Place) ([]Reading, []error) {
	readings, failures := make([]Reading, len(sources)), make([]error, len(sources))
	var running errgroup.Group
	running.SetLimit(4)
	for i, src := range sources {
		running.Go(func() error {
			readings[i], failures[i] = s.deps.Landing.Read(ctx, store, src, here)
			return nil // one failure does not stop the others
		})
	}
	_ = running.Wait()
	return readings, failures
}

// catchUp returns the project's sources with versions that fit the snapshots. It
// sweeps only the checkouts whose records lack a file, as a sweep costs another `git status`.
func (s *Trials) catchUp(c *service.Call, store *snapshot.Store, sources []Source, readings []Reading) []Source {
	var behind []*checkouts.Checkout
	for i, src := range sources {
		changes, err := store.Changes(c.Ctx, readings[i].Head, readings[i].Commit)
		isUnknown := func(change snapshot.Change) bool {
			return !slices.ContainsFunc(src.Changes, func(known model.Change) bool {
				_, stands := known.LastStep()
				return stands && (known.Path == change.Path || known.From == change.Path)
			})
		}
		if checkout := s.deps.Checkouts.At(src.Place.Root); checkout != nil && (err != nil || slices.ContainsFunc(changes, isUnknown)) {
			behind = append(behind, checkout)
		}
	}
	s.deps.Checkouts.CatchUp(c.Ctx, behind, true)
	return s.deps.Landing.Sources(c.Project.ID)
}
