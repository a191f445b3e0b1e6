package git

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// Stash is an entry of the stash.
type Stash struct {
	ID     string
	Time   time.Time // to the second, rounded down
	Branch string    // on which it was made; "" for a detached HEAD
	Title  string    // the message, or else the id and subject of the commit
}

// Stashes lists the repository's stash from the top.
func (p Place) Stashes(ctx context.Context) (stashes []Stash, _ error) {
	entries, err := p.reflog(ctx, "refs/stash", "%H %ct %s")
	for _, entry := range entries {
		id, rest, _ := strings.Cut(entry, " ")
		seconds, subject, _ := strings.Cut(rest, " ")
		unix, _ := strconv.ParseInt(seconds, 10, 64)
		branch, title, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(subject, "WIP on "), "On "), ":")
		stashes = append(stashes, Stash{id, time.Unix(unix, 0), strings.TrimPrefix(branch, "(no branch)"), strings.TrimSpace(title)})
	}
	return stashes, err
}

// HasStashable reports whether `git stash` would make an entry for some paths, or for all if there are none.
func (p Place) HasStashable(ctx context.Context, unstaged, untracked bool, paths []string) (bool, error) {
	if !unstaged {
		same, err := p.Runner().Test(ctx, append([]string{"diff", "--cached", "--quiet", "--no-ext-diff", "--"}, paths...)...)
		return !same, err
	}
	if !untracked && len(paths) > 0 { // one path that git does not know fails the whole push
		if known, err := p.Runner().Test(ctx, append([]string{"ls-files", "--error-unmatch", "--"}, paths...)...); !known {
			return false, err
		}
	}
	others := "--untracked-files=no"
	if untracked {
		others = "--untracked-files=normal"
	}
	args := []string{"status", "--porcelain", "--ignore-submodules=all", others, "--"}
	changed, err := p.StatusRunner().Output(ctx, append(args, paths...)...)
	return changed != "", err
}
