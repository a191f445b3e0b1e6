package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	localRefs  = "refs/heads/"
	remoteRefs = "refs/remotes/"
	originRefs = remoteRefs + "origin/"
)

// ErrNoTarget means that the repository has no branch that work could land on.
var ErrNoTarget = errors.New("no target branch: there is no origin/HEAD, and no commit on main or master; " +
	"name one with `git config agentsync.target BRANCH`")

// ErrNoSuchBranch means that the branch which the user has named as the target does not exist.
var ErrNoSuchBranch = errors.New("there is no such branch")

// longLived matches the usual names of branches that are kept beside the main
// one, such as release/1.2, 3.x and develop, but not release-notes or 13-fix.
var longLived = regexp.MustCompile(`^(?:develop|release|stable|maint|lts` +
	`|(?:releases?|rel|stable|maint|maintenance|support|lts)[-/_]v?\d[\w.-]*` +
	`|v\d+|v?\d+(?:[.-](?:\d+|x))+(?:[-_](?:stable|maint|lts))?)$`)

// Target is the branch that a checkout's work lands on.
type Target struct {
	Branch string // without a remote's name, so equal among clones: main
	Name   string // as a user types it: origin/main, or main
	Ref    string // refs/remotes/origin/main, or refs/heads/main
	Remote string // its remote-tracking ref, also where Ref is the local one; "" if it has none
	Commit string
}

// Target finds the branch that the work tree's work lands on. It is the first of:
//   - the branch that `git config agentsync.target` names;
//   - the current branch, if it is long-lived;
//   - another branch that the current one tracks;
//   - a long-lived branch that the current one was cut from;
//   - origin/HEAD, main or master.
//
// Of a local branch and its remote one it gives the remote one, unless the local one is ahead
// by a commit that the remote one never had.
func (p Place) Target(ctx context.Context) (Target, error) {
	target, _, err := p.findTarget(ctx)
	return target, err
}

// branchRef is a local or remote branch.
type branchRef struct {
	commit   string
	upstream string
	pointsTo string // for origin/HEAD
	current  bool
}

// branches holds a repository's branches by full ref name.
type branches map[string]branchRef

func (p Place) branches(ctx context.Context) (branches, error) {
	output, err := p.Git(ctx, "for-each-ref", "--format=%(refname)%00%(objectname)%00%(upstream)%00%(symref)%00%(HEAD)",
		localRefs, remoteRefs)
	all := branches{}
	for line := range strings.Lines(output) {
		if f := strings.Split(strings.TrimSuffix(line, "\n"), "\x00"); len(f) == 5 {
			all[f[0]] = branchRef{commit: f[1], upstream: f[2], pointsTo: f[3], current: f[4] == "*"}
		}
	}
	return all, err
}

// find returns the ref that a name such as main or origin/main stands for, or "".
func (b branches) find(name string) string {
	for _, ref := range []string{name, originRefs + name, localRefs + name, remoteRefs + name} {
		if found, exists := b[ref]; exists {
			return cmp.Or(found.pointsTo, ref)
		}
	}
	return ""
}

// branchName is a ref's name without its remote's.
func branchName(ref string) string {
	if rest, isRemote := strings.CutPrefix(ref, remoteRefs); isRemote {
		_, name, _ := strings.Cut(rest, "/")
		return name
	}
	return strings.TrimPrefix(ref, localRefs)
}

// findTarget also returns the refs whose moving can change the answer.
func (p Place) findTarget(ctx context.Context) (Target, []string, error) {
	if !p.InGit() {
		return Target{}, nil, ErrNoTarget
	}
	all, err := p.branches(ctx)
	if err != nil {
		return Target{}, nil, err
	}
	setting, err := p.Runner().Find(ctx, "config", "agentsync.target")
	setting = strings.TrimSpace(setting)
	ref := all.find(setting)
	if setting == "" && err == nil {
		ref, err = p.inferTarget(ctx, all)
	}
	switch {
	case err != nil:
		return Target{}, nil, err
	case ref == "" && setting != "":
		return Target{}, nil, fmt.Errorf("`git config agentsync.target` names %q, and %w", setting, ErrNoSuchBranch)
	case ref == "":
		return Target{}, nil, ErrNoTarget
	}

	branch := branchName(ref)
	local, remote := localRefs+branch, ref
	if ref == local {
		remote = originRefs + branch
		if upstream := all[local].upstream; all[remote].commit == "" && branchName(upstream) == branch {
			remote = upstream
		}
	}
	target, err := p.tipOf(ctx, all, local, remote)
	return target, []string{local, remote}, err
}

// tipOf chooses between a local branch and its remote one.
func (p Place) tipOf(ctx context.Context, all branches, local, remote string) (Target, error) {
	at := func(ref, remote string) Target {
		name := strings.TrimPrefix(strings.TrimPrefix(ref, localRefs), remoteRefs)
		return Target{Branch: branchName(local), Name: name, Ref: ref, Remote: remote, Commit: all[ref].commit}
	}
	if all[remote].commit == "" {
		return at(local, ""), nil
	}
	switch ahead, err := p.isAhead(ctx, all[local].commit, at(remote, remote)); {
	case err != nil:
		return Target{}, err
	case ahead:
		return at(local, remote), nil
	}
	return at(remote, remote), nil
}

// isAhead reports whether a commit has all of a remote branch, and more than a force-push has dropped from that.
func (p Place) isAhead(ctx context.Context, commit string, remote Target) (bool, error) {
	if commit == "" || commit == remote.Commit {
		return false, nil
	}
	if contains, err := p.Runner().Test(ctx, "merge-base", "--is-ancestor", remote.Commit, commit); !contains {
		return false, err
	}
	dropped, err := p.Dropped(ctx, remote)
	if err != nil || len(dropped) == 0 {
		return err == nil, err
	}
	own, err := p.Latest(ctx, 1, commit, dropped...)
	return len(own) > 0, err
}

func (p Place) inferTarget(ctx context.Context, all branches) (string, error) {
	main := cmp.Or(all.find(originRefs+"HEAD"), all.find(originRefs+"main"), all.find(originRefs+"master"),
		all.find("main"), all.find("master"))
	current := ""
	for ref, branch := range all {
		if branch.current {
			current = ref
		}
	}
	switch upstream := all[current].upstream; {
	case longLived.MatchString(branchName(current)):
		return current, nil
	case current != "" && branchName(current) == branchName(main):
		return main, nil
	case all[upstream].commit != "" && branchName(upstream) != branchName(current):
		// A branch that was pushed under another name tracks its own copy.
		if created, err := p.firstLogEntry(ctx, upstream); err != nil || created != "update by push" {
			return upstream, err
		}
	}
	origin, err := p.cutFrom(ctx, all, current, main)
	return cmp.Or(origin, main), err
}

// cutFrom returns the long-lived branch that HEAD was cut from, or "".
func (p Place) cutFrom(ctx context.Context, all branches, current, main string) (string, error) {
	candidates := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(ref string) bool {
		return !longLived.MatchString(branchName(ref)) || branchName(ref) == branchName(main)
	})
	if len(candidates) == 0 || main == "" {
		return "", nil
	}
	// The history cannot tell while the long-lived branch has no commit of its own, but the reflog may.
	if current != "" {
		created, err := p.firstLogEntry(ctx, current)
		ref := all.find(strings.TrimPrefix(created, "branch: Created from "))
		if err != nil || slices.Contains(candidates, ref) {
			return ref, err
		}
	}
	output, err := p.Git(ctx, "rev-list", "--ignore-missing", "--first-parent", "HEAD", "--not", main, "--")
	beyondMain := strings.Fields(output)
	if len(beyondMain) == 0 {
		return "", err
	}
	containing := []string{"for-each-ref", "--format=%(refname)", "--contains", beyondMain[len(beyondMain)-1]}
	if output, err = p.Git(ctx, append(containing, candidates...)...); err != nil {
		return "", err
	}
	return p.nearest(ctx, strings.Fields(output))
}

// nearest returns the one of some refs that lacks the fewest of HEAD's commits.
func (p Place) nearest(ctx context.Context, refs []string) (string, error) {
	nearest, least := "", math.MaxInt
	for _, ref := range refs {
		count, err := p.Git(ctx, "rev-list", "--count", "HEAD", "--not", ref, "--")
		if err != nil {
			return "", err
		}
		if distance, err := strconv.Atoi(strings.TrimSpace(count)); err == nil && distance < least {
			nearest, least = ref, distance
		}
	}
	return nearest, nil
}
