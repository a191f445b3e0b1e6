package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// passLifetime is how long a pass stands for the same files and set-up. A failure is never kept.
const passLifetime = time.Hour

// outcome is what one run of the check said.
type outcome struct {
	Passed bool      `json:"passed"`
	Output string    `json:"output"`
	Time   time.Time `json:"time"`
	// Lacks words what the scratch checkout did not have of the tree.
	Lacks []string `json:"lacks,omitempty"`
	// Doubt says why a pass may not be that of the tree.
	Doubt string `json:"-"`
}

// history is all that a trial knows of one tree.
type history struct {
	outcome  // the latest, but with the output of a failure if there was one
	failures int
	cached   bool // it passed before this trial
}

// checker runs the check on sets of work, and remembers what it said.
type checker struct {
	trial   *trial
	options Options
	run     func(ctx context.Context, commit string) (outcome, error)
	setup   string // the identity of all that the check gets besides the tree

	known map[string]history // by tree
	// sawFailure ends the use of earlier passes: what made this one fail may be outside the tree.
	sawFailure bool
	result     model.Check
}

func newChecker(t *trial, options Options, setup string, run func(context.Context, string) (outcome, error)) *checker {
	return &checker{
		trial: t, options: options, setup: setup, run: run, known: map[string]history{},
		result: model.Check{Command: options.Check.Command},
	}
}

// checked leaves out the work that may not be run.
func checked(order []*work) []*work {
	return model.Filter(order, func(w *work) bool { return !w.Foreign })
}

// check returns what the check says of some work, and runs it unless that is known.
// Of work that does not merge it says that it neither passed nor failed.
func (c *checker) check(ctx context.Context, order []*work) (history, error) {
	return c.look(ctx, order, false)
}

// recheck runs it in any case.
func (c *checker) recheck(ctx context.Context, order []*work) (history, error) {
	return c.look(ctx, order, true)
}

func (c *checker) look(ctx context.Context, order []*work, again bool) (history, error) {
	merged, err := c.trial.mergeInTurn(ctx, order)
	if err != nil || !merged.Clean {
		return history{}, err
	}
	tree, err := c.trial.store.Tree(merged.Commit)
	if err != nil {
		return history{}, err
	}
	found, seen := c.known[tree]
	key := "passed " + c.setup + tree
	if !seen && !c.options.NoCache && !c.sawFailure {
		var earlier outcome
		if seen = c.trial.store.Recall(key, &earlier) && time.Since(earlier.Time) < passLifetime; seen {
			found = history{outcome: earlier, cached: true}
			c.known[tree] = found
		}
	}
	if seen && !again {
		return found, nil
	}
	c.announce(order, seen)
	latest, err := c.run(ctx, merged.Commit)
	if err != nil {
		return history{}, err
	}
	c.result.Flaky = c.result.Flaky || latest.Passed && found.failures > 0
	switch {
	case !latest.Passed:
		found.failures++
		c.sawFailure, err = true, c.trial.store.Forget(key)
		maps.DeleteFunc(c.known, func(_ string, h history) bool { return h.cached })
	case latest.Doubt != "":
		c.result.Unproven = latest.Doubt
	case found.failures > 0:
		latest.Output = found.Output
	default:
		c.trial.store.Remember(key, latest)
	}
	c.known[tree] = history{outcome: latest, failures: found.failures}
	return c.known[tree], err
}

func (c *checker) announce(order []*work, again bool) {
	c.result.Runs++
	if c.options.Progress == nil {
		return
	}
	what := c.trial.plan.Target + " alone"
	if len(order) > 0 {
		what = text.List(namesIn(order), 6)
	}
	if again {
		what += ", again"
	}
	c.options.Progress(fmt.Sprintf("run %d: %s", c.result.Runs, what))
}

func namesIn(order []*work) []string {
	return model.Map(order, func(w *work) string { return w.Name() })
}

// note puts what the check said of the order into the result.
func (c *checker) note(found history) {
	c.result.Caveats, c.result.CachedAt = slices.Clone(found.Lacks), time.Time{}
	if found.cached {
		c.result.CachedAt = found.Time
	}
}
