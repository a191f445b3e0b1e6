package trial

import (
	"context"
	"slices"

	"agentsync/internal/text"
)

// examine checks an order. If it fails, examine returns the work that is to blame, if any is.
// Work is blamed only if it failed both before and after a run in which the bare target passed.
func (c *checker) examine(ctx context.Context, order []*work) (*clash, error) {
	order = checked(order)
	isAll := len(c.trial.failedClashes()) == 0
	if len(order) == 0 && !isAll {
		return nil, nil
	}
	whole, err := c.check(ctx, order)
	if c.note(whole); isAll {
		c.result.Passed, c.result.Output = whole.Passed && whole.Doubt == "", whole.Output
	}
	if err != nil || whole.Passed {
		return nil, err
	}
	bare, err := c.checkTarget(ctx)
	if err != nil || !bare.Passed {
		return nil, err
	}
	if whole = bare; len(order) > 0 {
		whole, err = c.recheck(ctx, order)
	}
	if err != nil || whole.Passed {
		c.result.Passed = isAll
		return nil, err
	}

	guilty, failure, err := c.narrow(ctx, order, whole)
	if err != nil || guilty == nil {
		return nil, err
	}
	if isAll {
		c.result.Output = failure.Output
	}
	if c.result.Unproven, err = c.excuse(ctx, guilty, failure, bare); err != nil || c.result.Unproven != "" {
		return nil, err
	}
	return &clash{members: guilty, failure: &failure.outcome}, nil
}

// checkTarget runs the check on the bare target, and a second time if it fails.
func (c *checker) checkTarget(ctx context.Context) (history, error) {
	bare, err := c.recheck(ctx, nil)
	if err == nil && !bare.Passed && bare.failures < 2 {
		bare, err = c.recheck(ctx, nil)
	}
	if c.result.TargetFails = !bare.Passed; !bare.Passed {
		c.result.Output = bare.Output
		c.note(bare)
	}
	return bare, err
}

// narrow bisects work that fails to the few that do together. It returns none if a second look does not bear that out.
func (c *checker) narrow(ctx context.Context, order []*work, failure history) ([]*work, history, error) {
	guilty, err := culprits(order, func(part []*work) (bool, error) {
		found, err := c.check(ctx, part)
		return found.failures > 0 && !found.Passed, err
	})
	if err != nil || len(order) == 1 {
		return guilty, failure, err
	}
	failures := 2
	if len(guilty) > 2 { // a search that chance has misled ends with many
		failures++
	}
	failure, err = c.check(ctx, guilty)
	for err == nil && !failure.Passed && failure.failures > 0 && failure.failures < failures {
		failure, err = c.recheck(ctx, guilty)
	}
	if err != nil || failure.Passed || failure.failures == 0 {
		c.result.Unproven = "the check fails on all the work together, but not reliably on any part of it"
		return nil, failure, err
	}
	// The search takes a while, in which something outside the tree may have gone down.
	if bare, err := c.checkTarget(ctx); err != nil || !bare.Passed {
		return nil, failure, err
	}
	return guilty, failure, nil
}

// excuse says why a failure may come of the scratch checkout and not of the work, or is "".
func (c *checker) excuse(ctx context.Context, guilty []*work, failure, bare history) (string, error) {
	fails := "the check fails with " + text.List(namesIn(guilty), 6) + ", but "
	for _, lack := range failure.Lacks {
		if !slices.Contains(bare.Lacks, lack) {
			return fails + lack, nil
		}
	}
	for _, w := range guilty {
		if path, err := c.trial.merger.Filtered(ctx, w.paths, "lfs", w.alone.Commit); err != nil {
			return "", err
		} else if path != "" {
			return fails + path + " goes through a git filter, which does not run in the scratch checkout", nil
		}
	}
	return "", nil
}
