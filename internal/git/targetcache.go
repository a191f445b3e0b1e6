package git

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"sync"

	"agentsync/internal/readonly"
)

// TargetCache remembers a work tree's target. The zero value is ready, and is not safe for concurrent use.
type TargetCache struct {
	choiceStamp string   // of all that decides which branch it is
	refs        []string // that branch's local and remote ref
	tipStamp    string
	target      Target
	err         error
}

// Tips remembers where a repository's targets stand, so that when one moves,
// git is asked once for all the work trees. The zero value is ready.
type Tips struct {
	mu     sync.Mutex
	byRefs map[[2]string]stampedTarget
}

type stampedTarget struct {
	Target
	stamp string
}

// Get is Place.Target, but runs no process while HEAD, the settings and the target's refs stay as they were.
func (c *TargetCache) Get(ctx context.Context, p Place, tips *Tips) (Target, error) {
	choiceStamp, tipStamp := p.choiceStamp(), p.looseRefs(c.refs...)
	if choiceStamp == c.choiceStamp && tipStamp == c.tipStamp {
		return c.target, c.err
	}
	if choiceStamp == c.choiceStamp && c.err == nil {
		target, err := tips.get(ctx, p, [2]string(c.refs), tipStamp+p.storeStamp())
		if err != nil {
			return Target{}, err
		}
		if target.Commit != "" {
			c.target, c.tipStamp = target, tipStamp
			return target, nil
		}
	}
	c.target, c.refs, c.err = p.findTarget(ctx)
	c.choiceStamp, c.tipStamp = choiceStamp, tipStamp
	if c.err != nil && !errors.Is(c.err, ErrNoTarget) {
		c.choiceStamp = "" // no stamp tells when git works again, or when the named branch appears
	}
	return c.target, c.err
}

// get returns a target without a commit if the branch is gone.
func (t *Tips) get(ctx context.Context, p Place, refs [2]string, stamp string) (Target, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.byRefs[refs]; known.stamp == stamp {
		return known.Target, nil
	}
	all, err := p.branches(ctx)
	if err != nil {
		return Target{}, err
	}
	target, err := p.tipOf(ctx, all, refs[0], refs[1])
	if err != nil {
		return Target{}, err
	}
	if t.byRefs == nil {
		t.byRefs = map[[2]string]stampedTarget{}
	}
	t.byRefs[refs] = stampedTarget{target, stamp}
	return target, nil
}

func (p Place) choiceStamp() string {
	all := p.HeadStamp() + p.looseRefs(originRefs+"HEAD") + p.storeStamp()
	all += stamp(filepath.Join(p.GitDir, "config.worktree"))
	for _, ref := range []string{originRefs + "main", originRefs + "master", localRefs + "main", localRefs + "master"} {
		all += strconv.FormatBool(readonly.Exists(filepath.Join(p.CommonDir, ref)))
	}
	return all
}
