// Package trial merges several checkouts' work onto the target, finds the
// largest part that lands and its order, and runs the user's check on it.
//
// Work that git stops on and work that fails the check are handled alike: each
// is a set that cannot land together, and the order is the most work that holds no such set.
package trial

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Options say what a trial does besides merging.
type Options struct {
	Check model.CheckSettings // no check without a command
	// Env holds the check's variables. If it is nil, they are this process's.
	Env []string
	// Unset names variables that Env ought to have, and Secrets are values to mask in the output.
	Unset, Secrets []string
	// NoCache runs the check even on files that have passed it.
	NoCache bool
	// Background runs the check at the lowest priority.
	Background bool
	// Progress, if set, is told of each run of the check before it starts.
	Progress func(string)
	// Branch, if set, is written into the repository of the plan's checkout.
	Branch string
}

// AsSaved gives the check the variables of the terminal that saved it, in place of those in base.
// Withheld finds the values that were not stored.
func (o Options) AsSaved(saved model.CheckSettings, base []string, withheld func(name string) (string, bool)) Options {
	const shortestSecret = 6
	o.Env = slices.Clone(saved.Env)
	if saved.SearchPath != "" {
		o.Env = append(o.Env, "PATH="+saved.SearchPath)
	}
	for _, name := range saved.Withheld {
		value, found := withheld(name)
		if !found {
			o.Unset = append(o.Unset, name)
			continue
		}
		if o.Env = append(o.Env, name+"="+value); len(value) >= shortestSecret {
			o.Secrets = append(o.Secrets, value)
		}
	}
	for _, pair := range base {
		name, _, _ := strings.Cut(pair, "=")
		if !slices.ContainsFunc(o.Env, func(own string) bool { return strings.HasPrefix(own, name+"=") }) {
			o.Env = append(o.Env, pair)
		}
	}
	return o
}

// Run carries out a plan.
func Run(ctx context.Context, plan model.TrialPlan, options Options) (result model.Trial, err error) {
	store, err := snapshot.Open(ctx, plan.Store)
	if err != nil {
		return model.Trial{}, err
	}
	defer store.Close()
	if options.Env == nil {
		options.Env = os.Environ()
	}
	place, commits := git.Locate(plan.Root), []string{plan.TargetCommit}
	for _, w := range plan.Work {
		commits = append(commits, w.Head)
	}
	err = place.WithObjects(ctx, plan.MayFetch, commits, func() (err error) {
		result, err = (&trial{plan: plan, store: store, place: place}).run(ctx, options)
		return err
	})
	return result, err
}

// trial is the state of one Run.
type trial struct {
	plan     model.TrialPlan
	store    *snapshot.Store
	place    git.Place   // the checkout in which it was asked for
	homes    []git.Place // that, the main work tree, and the one on the target
	settings snapshot.Settings
	merger   *snapshot.Merger
	checker  *checker // nil without a check

	work    []*work // in the order in which it would land
	unseen  []model.Work
	empty   []model.Work // it brings nothing, but has something to be named
	clashes []clash
	order   []*work
	// copied lists the folders of dependencies that the scratch checkout has from a real one.
	copied []string
}

func (t *trial) run(ctx context.Context, options Options) (model.Trial, error) {
	trees, err := t.place.WorkTrees(ctx)
	if err = cmp.Or(err, t.prepare(ctx)); err != nil {
		return model.Trial{}, err
	}
	t.homes = []git.Place{t.place}
	for _, root := range trees {
		// A bare repository has no main work tree, and the target's stands for it.
		place := git.Locate(root)
		branch, _ := place.Branch(ctx) // a work tree that cannot be read is named as unseen
		isMain := place.GitDir == place.CommonDir || branch != "" && branch == t.plan.TargetBranch
		if isMain && root != t.place.Root {
			t.homes = append(t.homes, place)
		}
	}
	if options.Check.Command != "" {
		scratch, err := newScratch(ctx, t, options)
		if err != nil {
			return model.Trial{}, err
		}
		defer scratch.lock.Close()
		t.copied = scratch.setup.dependencies
		t.checker = newChecker(t, options, scratch.setup.identity, scratch.run)
		if t.checker.result.NotRun, err = t.needsUnset(ctx, options); err != nil {
			return model.Trial{}, err
		}
		t.checker.result.NotRun = cmp.Or(t.checker.result.NotRun, scratch.staysBehind())
	}
	result, err := t.decide(ctx)
	if err == nil && options.Branch != "" && len(result.Order) > 0 {
		result.Branch = options.Branch
		err = t.writeBranch(ctx, options.Branch)
	}
	return result, err
}

// needsUnset says why the check cannot run if it or the code names a variable that is not at hand, or is "".
func (t *trial) needsUnset(ctx context.Context, options Options) (string, error) {
	commits := []string{t.plan.TargetCommit}
	for _, w := range t.work {
		commits = append(commits, w.Commit)
	}
	named, err := t.store.Mentioned(ctx, options.Unset, commits)
	needed := model.Filter(options.Unset, func(name string) bool {
		return slices.Contains(named, name) || strings.Contains(options.Check.Command, name)
	})
	if len(needed) == 0 {
		return "", err
	}
	return fmt.Sprintf("it lacks %s of the terminal that saved it, since what may be secret is not stored; "+
		"run `agentsync try` there", text.List(needed, 5)), err
}

// work is a model.Work with what the trial has learnt of it.
type work struct {
	model.Work
	index   int
	commits int // those that the target lacks
	paths   []string
	changes []snapshot.Change // as its author made them
	alone   snapshot.Merged   // onto the bare target
}

// clash is a set of work that cannot land together.
type clash struct {
	members []*work
	// failure is set if the check failed on it. Otherwise git stops.
	failure *outcome
}

// decide chooses an order, and chooses again for as long as checking it finds another clash.
func (t *trial) decide(ctx context.Context) (model.Trial, error) {
	for {
		if err := t.chooseOrder(ctx); err != nil {
			return model.Trial{}, err
		}
		if t.checker == nil || t.checker.result.NotRun != "" {
			return t.report(ctx)
		}
		found, err := t.checkOrder(ctx)
		if err != nil {
			return model.Trial{}, err
		} else if found != nil {
			t.clashes = append(t.clashes, *found)
			continue
		}
		if t.checker.result.TargetFails { // which puts in doubt whatever was blamed before
			t.clashes = slices.DeleteFunc(t.clashes, func(c clash) bool { return c.failure != nil })
			if err := t.chooseOrder(ctx); err != nil {
				return model.Trial{}, err
			}
		}
		return t.report(ctx)
	}
}

// checkOrder returns the work that makes the order fail. If it passes, it completes and sorts it.
func (t *trial) checkOrder(ctx context.Context) (*clash, error) {
	found, err := t.checker.examine(ctx, t.order)
	if found != nil || err != nil || t.checker.result.TargetFails || t.checker.result.Unproven != "" {
		return found, err
	}
	if err := t.readmit(ctx); err != nil {
		return nil, err
	}
	if err := t.sequence(ctx); err != nil {
		return nil, err
	}
	// This runs nothing, unless the files differ in the new order or an earlier pass is now in doubt.
	return t.checker.examine(ctx, t.order)
}
