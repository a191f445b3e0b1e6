package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// Branch returns the current branch, or "" if HEAD is detached.
func (p Place) Branch(ctx context.Context) (string, error) {
	tables := refTables(p.GitDir)
	if tables == "" {
		return p.headBranch(), nil
	}
	ref, err := p.remembered("branch", tables, func() (string, error) {
		return p.Runner().Find(ctx, "symbolic-ref", "--quiet", "HEAD")
	})
	return strings.TrimPrefix(ref, localRefs), err
}

// headBranch is Branch without a process. It is "" under reftable, where only git can tell.
func (p Place) headBranch() string {
	head, _ := os.ReadFile(filepath.Join(p.GitDir, "HEAD"))
	branch, onBranch := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: "+localRefs)
	if !p.InGit() || !onBranch || branch == ".invalid" {
		return ""
	}
	return branch
}

// HeldBranch is Branch, or else the branch to which a rebase or a bisection will return.
func (p Place) HeldBranch(ctx context.Context) (string, error) {
	if branch, err := p.Branch(ctx); err != nil || branch != "" || !p.InGit() {
		return branch, err
	}
	for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
		content, _ := os.ReadFile(filepath.Join(p.GitDir, file))
		name := strings.TrimSpace(string(content))
		if detached := name == "detached HEAD" || len(name) >= 40 && IsID(name); name != "" && !detached {
			return strings.TrimPrefix(name, localRefs), nil
		}
	}
	return "", nil
}

// Operation names the git command that is under way, such as merge or rebase, or is
// empty. During one the work tree holds other people's changes and conflict markers.
func (p Place) Operation(ctx context.Context) (string, error) {
	if !p.InGit() {
		return "", nil
	}
	// These are files however refs are stored.
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
	} {
		if readonly.Exists(filepath.Join(p.GitDir, sign[0])) {
			return sign[1], nil
		}
	}
	for _, sign := range [][2]string{{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		if stopped, err := p.hasPickRef(ctx, sign[0]); err != nil {
			return "", err
		} else if stopped {
			return sign[1], nil
		}
	}
	// People often go back to their branch without `git bisect reset`, which leaves the log.
	if readonly.Exists(filepath.Join(p.GitDir, "BISECT_LOG")) {
		if branch, err := p.Branch(ctx); err != nil || branch != "" {
			return "", err
		}
		return "bisect", nil
	}
	return "", nil
}

// hasPickRef reports whether CHERRY_PICK_HEAD or REVERT_HEAD exists.
// Each hook asks, so under reftable git's answer stands until the tables change.
func (p Place) hasPickRef(ctx context.Context, name string) (bool, error) {
	tables := refTables(p.GitDir)
	if tables == "" {
		return readonly.Exists(filepath.Join(p.GitDir, name)), nil
	}
	commit, err := p.remembered(name, tables, func() (string, error) { return p.Resolve(ctx, name) })
	return commit != "", err
}

// Resolve returns the commit that a name stands for, or "" if there is none.
func (p Place) Resolve(ctx context.Context, name string) (string, error) {
	return p.Runner().Find(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
}

// MainTips returns the commits of HEAD, of the target, and of each branch that may be the main one.
func (p Place) MainTips(ctx context.Context) ([]string, error) {
	head, headErr := p.Resolve(ctx, "HEAD")
	target, targetErr := p.Target(ctx)
	if errors.Is(targetErr, ErrNoTarget) || errors.Is(targetErr, ErrNoSuchBranch) {
		targetErr = nil
	}
	tips, err := p.Git(ctx, "for-each-ref", "--format=%(objectname)", "refs/remotes/*/HEAD",
		"refs/remotes/*/main", "refs/remotes/*/master", "refs/heads/main", "refs/heads/master")
	return model.Union([]string(nil), strings.Fields(head+" "+target.Commit+" "+tips)...), errors.Join(headErr, targetErr, err)
}

// HasFile reports whether a commit has a path. It needs no blob.
func (p Place) HasFile(ctx context.Context, commit, path string) (bool, error) {
	listed, err := p.Git(ctx, "ls-tree", "--name-only", commit, "--", path)
	return listed != "", p.explainMissing(ctx, err)
}
