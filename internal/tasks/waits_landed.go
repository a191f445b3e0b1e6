package tasks

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/text"
	"agentsync/kv"
)

// gitRetry is how long after a failure git is asked again.
const gitRetry = 10 * time.Second

// landed goes by the checkout's own account. An ended session's work can still be landed by a person.
func (sc *scene) landed(wait model.Wait) outcome {
	what := "the work on " + text.Inline(cmp.Or(wait.Name, wait.Subject), 60)
	onBranch := kv.Checkouts.Where(sc.env.View, sc.project, func(c model.Checkout) bool {
		return c.ID == wait.Subject && (c.Branch == wait.Name || c.Branch == "") // it has none during a rebase
	})
	if len(onBranch) == 0 {
		return sc.branchLanded(wait, what)
	}
	landing := sc.env.View.LandingOf(sc.project, wait.Subject, "")
	switch {
	case landing.Target.Name == "":
		return never("that checkout has no target branch")
	case landing.Landed:
		return done("%s has all %s", text.Line(landing.Target.Name, 100), what)
	}
	var live []string
	for _, session := range sc.sessions() {
		if session.Checkout == wait.Subject && session.Live() {
			live = append(live, session.Ref)
		}
	}
	// A session may well wait for its person to merge its own work.
	if len(live) != 1 || live[0] == wait.Session {
		return outcome{}
	}
	return outcome{needs: live}
}

// branchLanded asks git about work that no checkout has any more.
func (sc *scene) branchLanded(wait model.Wait, what string) outcome {
	followed := sc.deps.Checkouts.Of(sc.project)
	if len(followed) == 0 {
		return outcome{}
	}
	revision := sc.env.View.Revision(sc.project, model.KindCheckout)
	return sc.commits.get(commitKey{sc.project, wait.Name, wait.Commit}, revision, func() outcome {
		result, err := askLanded(sc.ctx, followed[0].Place, wait, what)
		if err != nil {
			return outcome{unknown: err, due: time.Now().Add(gitRetry)}
		}
		return result
	})
}

func askLanded(ctx context.Context, place git.Place, wait model.Wait, what string) (outcome, error) {
	target, err := place.Target(ctx)
	if errors.Is(err, git.ErrNoTarget) || errors.Is(err, git.ErrNoSuchBranch) {
		return never("%v", err), nil
	} else if err != nil {
		return outcome{}, err
	}
	names := []string{"refs/heads/" + wait.Name, "refs/remotes/" + wait.Name, "refs/remotes/origin/" + wait.Name}
	for _, name := range append(names, wait.Commit) {
		tip, err := place.Resolve(ctx, name)
		if err != nil {
			return outcome{}, err
		} else if tip == "" {
			continue
		}
		if landed, err := contains(ctx, place, target.Commit, tip); !landed {
			return outcome{}, err
		}
		return done("%s has all %s", text.Line(target.Name, 100), what), nil
	}
	return never("%s is gone: no checkout has it, and this host has no such branch", what), nil
}

// contains reports whether a target has a branch's work: merged, rebased, or squashed into equal files.
// Either test is enough for a yes, and a no needs both.
func contains(ctx context.Context, place git.Place, target, tip string) (bool, error) {
	picked, pickErr := place.Git(ctx, "cherry", target, tip)
	if pickErr == nil && !strings.Contains(picked, "+") {
		return true, nil
	}
	base, err := place.MergeBase(ctx, target, tip)
	if base == "" {
		return false, cmp.Or(err, pickErr)
	}
	changed := func(from string) ([]string, error) {
		listed, err := place.Git(ctx, "diff", "--name-only", "--no-renames", "-z", from, tip, "--")
		return git.Fields(listed), err
	}
	own, ownErr := changed(base)
	differing, err := changed(target)
	if err = cmp.Or(ownErr, err); err != nil || model.Intersects(own, differing) {
		return false, cmp.Or(err, pickErr)
	}
	return true, nil
}

// commitCache keeps git's answers until a checkout, and so perhaps a target, has changed.
// A failure stands only until git is due to be asked again.
type commitCache struct {
	mu      sync.Mutex
	answers map[commitKey]cachedOutcome
}

type commitKey struct{ project, branch, commit string }

type cachedOutcome struct {
	revision uint64
	outcome  outcome
}

func (c *commitCache) get(key commitKey, revision uint64, ask func() outcome) outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached, known := c.answers[key]; known && cached.revision == revision {
		if cached.outcome.unknown == nil || time.Now().Before(cached.outcome.due) {
			return cached.outcome
		}
	}
	result := ask()
	delete(c.answers, key)
	if !result.isOver() {
		c.answers[key] = cachedOutcome{revision, result}
	}
	return result
}
