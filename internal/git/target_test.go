package git_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/testkit/gittest"
)

func TestTarget(t *testing.T) { gittest.EachRefFormat(t, testTarget) }

func testTarget(t *testing.T, flags ...string) {
	forge := gittest.New(t, "a", "1")
	forge.Git("branch", "stable")
	forge.Git("switch", "-qc", "release/1.2")
	forge.Commit("Fix for 1.2", "b", "1")
	forge.Git("switch", "-qc", "release-notes", "main")
	forge.Commit("Notes", "notes", "1")
	forge.Git("switch", "-q", "main")
	forge.Commit("Go on", "a", "2")

	const commit = "commit -q --allow-empty -m x"
	for name, c := range map[string]struct{ steps, want string }{
		"a fresh clone":                 {"status", "origin/main"},
		"local main is ahead":           {commit + "; switch -qc fix", "main"},
		"local main has diverged":       {"reset -q --hard HEAD~; " + commit, "origin/main"},
		"no remote":                     {"remote remove origin; switch -qc fix", "main"},
		"a remote with another name":    {"remote rename origin forge; reset -q --hard HEAD~", "forge/main"},
		"the setting wins":              {"switch -q release/1.2; config agentsync.target release-notes", "origin/release-notes"},
		"tracks its own copy":           {"switch -q release-notes", "origin/main"},
		"pushed under another name":     {"switch -qc fix; " + commit + "; push -qu origin fix:ann/fix", "origin/main"},
		"on a release branch":           {"switch -q release/1.2", "origin/release/1.2"},
		"tracks a release branch":       {"switch -qc fix origin/release/1.2", "origin/release/1.2"},
		"cut from a release branch":     {"switch -q release/1.2; switch -qc fix; " + commit, "origin/release/1.2"},
		"detached on a release branch":  {"switch -q --detach origin/release/1.2", "origin/release/1.2"},
		"cut from a new release branch": {"switch -qc fix --no-track origin/stable", "origin/stable"},
		"stacked on a feature":          {"switch -q release-notes; switch -qc fix", "origin/main"},
	} {
		t.Run(name, func(t *testing.T) {
			clone := forge.Clone(flags...)
			for step := range strings.SplitSeq(c.steps, "; ") {
				clone.Git(strings.Fields(step)...)
			}
			got, err := clone.Place().Target(t.Context())
			if err != nil || got.Name != c.want || got.Commit != clone.Git("rev-parse", c.want) {
				t.Errorf("got %+v, %v; want %s", got, err, c.want)
			}
		})
	}
}

func TestTargetCacheFollowsTheRepository(t *testing.T) { gittest.EachRefFormat(t, testTargetCache) }

func testTargetCache(t *testing.T, flags ...string) {
	r := gittest.New(t).Clone(flags...)
	r.Git("symbolic-ref", "HEAD", "refs/heads/main")
	var cache git.TargetCache
	var tips git.Tips
	if _, err := cache.Get(t.Context(), r.Place(), &tips); !errors.Is(err, git.ErrNoTarget) {
		t.Fatalf("an unborn branch gave %v", err)
	}
	r.Commit("Start")
	place := r.Worktree("fix").Place()
	for _, branch := range []string{"main", "trunk"} {
		r.Git("switch", "-qC", branch)
		r.Git("config", "agentsync.target", branch)
		for range 3 {
			want := r.Commit("Move")
			if got, err := cache.Get(t.Context(), place, &tips); got.Commit != want || got.Branch != branch {
				t.Fatalf("got %+v, %v; want %s at %s", got, err, branch, want)
			}
		}
	}
	t.Setenv("PATH", "")
	if _, err := cache.Get(t.Context(), place, &tips); err != nil {
		t.Errorf("with nothing changed it ran git: %v", err)
	}
}

func TestFetchedAtSeesEveryWorkTree(t *testing.T) { gittest.EachRefFormat(t, testFetchedAt) }

func testFetchedAt(t *testing.T, flags ...string) {
	forge := gittest.New(t, "a", "1")
	if at := gittest.Must(forge.Place().FetchedAt(t.Context())); !at.IsZero() {
		t.Errorf("a repository with no remote was fetched at %v", at)
	}
	clone := forge.Clone(flags...)
	cloned := gittest.Must(clone.Place().FetchedAt(t.Context()))
	clone.Worktree("fix").Git("fetch", "-q")
	fetched := gittest.Must(clone.Place().FetchedAt(t.Context()))
	if time.Since(cloned) > time.Hour || fetched.Before(cloned) {
		t.Errorf("cloned at %v, fetched at %v", cloned, fetched)
	}
}

func TestARewoundTarget(t *testing.T) { gittest.EachRefFormat(t, testRewoundTarget) }

func testRewoundTarget(t *testing.T, flags ...string) {
	forge := gittest.New(t, "a", "1")
	cloned := forge.Commit("Leak a key", "key", "1")
	fresh, pulled := forge.Clone(flags...), forge.Clone(flags...)
	want := func(r *gittest.Repo, name string, dropped ...string) {
		t.Helper()
		target := gittest.Must(r.Place().Target(t.Context()))
		got, err := r.Place().Dropped(t.Context(), target)
		if target.Name != name || err != nil || !slices.Equal(got, dropped) {
			t.Errorf("%s has dropped %v (%v); want %s and %v", target.Name, got, err, name, dropped)
		}
	}
	want(fresh, "origin/main")
	later := forge.Commit("Use it", "key", "2")
	pulled.Git("pull", "-q")
	want(pulled, "origin/main")

	forge.Git("reset", "-q", "--hard", "HEAD~2")
	fresh.Git("fetch", "-q")
	pulled.Git("fetch", "-q")
	want(fresh, "origin/main", cloned)
	want(pulled, "origin/main", later, cloned)
	pulled.Commit("Own work")
	want(pulled, "main")

	shallow := forge.Clone(append(flags, "--depth=1")...)
	forge.Commit("Go on")
	forge.Commit("And on")
	shallow.Git("fetch", "-q", "--depth=1")
	want(shallow, "origin/main")
}

func TestAFailureOfGitNeverGivesAnotherTarget(t *testing.T) {
	forge := gittest.New(t, "a", "1")
	forge.Git("switch", "-qc", "release/1.2")
	forge.Commit("Fix for 1.2")
	forge.Git("switch", "-q", "main")
	forge.Commit("To be dropped")
	cut, rewound := forge.Clone(), forge.Clone()
	cut.Git("switch", "-q", "release/1.2")
	cut.Git("switch", "-qc", "fix")
	cut.Git("push", "-qu", "origin", "fix:ann/fix")
	forge.Git("reset", "-q", "--hard", "HEAD~")
	rewound.Git("fetch", "-q")

	wrapper := gittest.Wrap(t)
	for want, place := range map[string]git.Place{"origin/release/1.2": cut.Place(), "origin/main": rewound.Place()} {
		wrapper.Mend()
		gittest.Must(place.Target(t.Context()))
		for i, command := range wrapper.Calls() {
			cache, tips := &git.TargetCache{}, &git.Tips{}
			wrapper.FailCall(i + 1)
			if got, err := cache.Get(t.Context(), place, tips); !strings.Contains(fmt.Sprint(err), gittest.Failure) {
				t.Errorf("when call %d, %s, failed, the target was %q (%v)", i+1, command, got.Name, err)
			}
			if got, err := cache.Get(t.Context(), place, tips); got.Name != want {
				t.Errorf("after call %d, %s, failed, the target is %q (%v)", i+1, command, got.Name, err)
			}
		}
	}
}
