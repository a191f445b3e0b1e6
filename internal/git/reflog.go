package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/model"
)

// reflog returns a line in some format for each move of a ref, newest first. A ref that does not exist has none.
func (p Place) reflog(ctx context.Context, ref, format string, flags ...string) ([]string, error) {
	walk := []string{"log", "--walk-reflogs", "--ignore-missing", "-z", "--format=" + format}
	output, err := p.Git(ctx, slices.Concat(walk, flags, []string{ref, "--"})...)
	return Fields(output), err
}

// firstLogEntry returns what the reflog says of how a ref came to be, or "".
func (p Place) firstLogEntry(ctx context.Context, ref string) (string, error) {
	entries, err := p.reflog(ctx, ref, "%gs")
	if len(entries) == 0 {
		return "", err
	}
	return entries[len(entries)-1], nil
}

// Dropped returns the earlier tips of a target's remote-tracking ref that the
// target does not contain, newest first. Only a force-push leaves any.
func (p Place) Dropped(ctx context.Context, target Target) ([]string, error) {
	if target.Remote == "" {
		return nil, nil
	}
	tips, err := p.tipsOf(ctx, target.Remote)
	tips = slices.DeleteFunc(tips, func(tip string) bool { return tip == target.Commit })
	if err != nil || len(tips) == 0 {
		return nil, err
	}
	input := strings.Join(tips, "\n") + "\n^" + target.Commit + "\n"
	output, err := p.Runner().With(input).Output(ctx, "rev-list", "--ignore-missing", "--stdin")
	tips = slices.DeleteFunc(tips, func(tip string) bool { return !strings.Contains(output, tip) })
	if err != nil || len(tips) == 0 {
		return nil, err
	}
	return p.withoutCutOff(ctx, tips, target.Commit)
}

// tipsOf returns each commit at which a ref has stood, once, newest first.
func (p Place) tipsOf(ctx context.Context, ref string) ([]string, error) {
	tips, err := p.reflog(ctx, ref, "%H", "-n", reflogDepth)
	if len(tips) == 0 {
		return nil, err
	}
	// Cloning writes no entry, so the cloned tip is only the old value of the first.
	oldest, err := p.Runner().Find(ctx, "rev-parse", "--verify", "--quiet", fmt.Sprintf("%s@{%d}", ref, len(tips)))
	if failure, ok := errors.AsType[*Error](err); ok && failure.Status == statusFatal && failure.Stderr == "" {
		err = nil // git's way to say that the log is not so long
	}
	return model.Union(nil, append(tips, strings.Fields(oldest)...)...), err
}

// withoutCutOff leaves out the tips of a shallow clone that only seem dropped, because the history to them is cut.
func (p Place) withoutCutOff(ctx context.Context, tips []string, commit string) (kept []string, _ error) {
	shallow, err := p.Runner().Find(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return nil, err
	} else if shallow != "true" {
		return tips, nil
	}
	for _, tip := range tips {
		if base, err := p.MergeBase(ctx, tip, commit); err != nil {
			return nil, err
		} else if base != "" {
			kept = append(kept, tip)
		}
	}
	return kept, nil
}
