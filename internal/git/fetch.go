package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const fetchTimeout = 2 * time.Minute

// online runs the commands that reach a remote and write to the repository. Only a setting of the user's leads to them.
func (p Place) online() Runner {
	runner := p.Runner().WithSettings("maintenance.auto=false", "gc.auto=0")
	runner.Network, runner.Timeout = true, fetchTimeout
	return runner
}

// Fetch brings one branch's remote-tracking ref up to date.
// It leaves FETCH_HEAD alone, which a `git pull` of the user's may be about to read.
func (p Place) Fetch(ctx context.Context, branch string) error {
	remote, err := p.Runner().Find(ctx, "config", "branch."+branch+".remote")
	if err != nil || remote == "." {
		return err
	}
	return p.online().Run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--end-of-options", cmp.Or(remote, "origin"), localRefs+branch)
}

// FetchedAt is when the repository last heard from a remote, by a fetch or by being cloned. It is zero if it never did.
func (p Place) FetchedAt(ctx context.Context) (latest time.Time, _ error) {
	if !p.InGit() {
		return time.Time{}, nil
	}
	// Each work tree has a FETCH_HEAD of its own, which is a file however refs are stored.
	files := []string{filepath.Join(p.CommonDir, "FETCH_HEAD"), filepath.Join(p.CommonDir, originRefs, "HEAD")}
	linked, _ := os.ReadDir(filepath.Join(p.CommonDir, "worktrees"))
	for _, entry := range linked {
		files = append(files, filepath.Join(p.CommonDir, "worktrees", entry.Name(), "FETCH_HEAD"))
	}
	for _, file := range files {
		// A fetch that fails leaves FETCH_HEAD empty.
		if info, err := os.Stat(file); err == nil && info.Size() > 0 && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	if latest.IsZero() && refTables(p.CommonDir) != "" {
		return p.Repository().clonedAt(ctx)
	}
	return latest, nil
}

// clonedAt serves under reftable, where origin/HEAD is no file with a time of its own.
func (p Place) clonedAt(ctx context.Context) (time.Time, error) {
	entry, err := p.remembered("cloned", refTables(p.CommonDir), func() (string, error) {
		entries, err := p.reflog(ctx, originRefs+"HEAD", "%gd", "--date=unix", "-n", "1")
		return strings.Join(entries, ""), err
	})
	_, written, found := strings.Cut(strings.TrimSuffix(entry, "}"), "@{")
	if !found {
		return time.Time{}, err
	}
	seconds, err := strconv.ParseInt(written, 10, 64)
	return time.Unix(seconds, 0), err
}
