package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/demo"
	"agentsync/internal/git"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/testbed"
)

// behindTarget makes a clone with flags, in which a session has changed a line that the remote then changes too.
func behindTarget(t *testing.T, flags ...string) *testbed.Host {
	t.Parallel()
	bed := testbed.New(t)
	host := bed.Host("ann")
	host.Git("-C", bed.Origin, "config", "uploadpack.allowFilter", "true")
	host.Git(slices.Concat([]string{"clone", "--no-local"}, flags, []string{bed.Origin, "../clone"})...)
	ann := host.In("clone")
	ann.Git("switch", "-c", "fix")
	ann.Session("claude", "One.").Edit("cart.go", startLine, "sum := 1")
	outsider := bed.Host("outsider")
	outsider.Write("cart.go", strings.Replace(demo.Cart, startLine, "sum := 2", 1))
	outsider.Git("commit", "-am", "Two")
	outsider.Git("push")
	ann.Git("fetch")
	return ann
}

const withTarget = "merge cart.go Cart.Total"

func TestATargetAndAStoppedCherryPickAreSeenHoweverRefsAreStored(t *testing.T) {
	gittest.EachRefFormat(t, func(t *testing.T, flags ...string) {
		ann := behindTarget(t, flags...)
		ann.Git("commit", "-am", "One")
		ann.Git("push", "-u", "origin", "fix:ann/fix")
		wantConflicts(t, ann, withTarget)
		if _, err := ann.Host.Run(t.Context(), ann.Dir, "git", "cherry-pick", "origin/main"); err == nil {
			t.Fatal("the cherry-pick did not stop")
		}
		testbed.WantText(t, ann.Try("changes").Stderr, "in the middle of `git cherry-pick`")
	})
}

func TestAPartialCloneDownloadsOnlyWhenToldTo(t *testing.T) {
	for filter, before := range map[string]string{"blob:none": "has not downloaded the target's", "tree:0": "No conflicts"} {
		t.Run(filter, func(t *testing.T) {
			ann := behindTarget(t, "--filter="+filter)
			result := ann.Try("conflicts")
			testbed.WantText(t, result.Stdout+result.Stderr, before, "it is a partial clone", "git diff --shortstat")
			ann.Configure("[conflicts]\nfetch_every = \"1h\"\n")
			awaitConflicts(t, ann, withTarget)
			wantSilence(t, ann.Try("conflicts").Stderr)
		})
	}
}

func TestEachFailureOfGitIsToldAndPasses(t *testing.T) {
	ann, wrapper := behindTarget(t), gittest.NewWrapper(t)
	ann.Git("commit", "-am", "One")
	ann.Vars["PATH"] = wrapper.Path
	ann.Try("node", "stop")
	wantConflicts(t, ann, withTarget)
	for _, command := range slices.Compact(slices.Sorted(slices.Values(wrapper.Calls()))) {
		ann.Run("node", "stop")
		wrapper.Fail(command)
		result := ann.Try("conflicts")
		if !strings.Contains(result.Stderr, gittest.Failure) && !strings.Contains(result.Stdout, "merge") {
			t.Errorf("while git %s fails: %+v", command, result)
		}
		wrapper.Mend()
		if result = ann.Try("conflicts"); result.Stderr != "" || !strings.Contains(result.Stdout, "merge") {
			t.Errorf("after git %s failed: %+v", command, result)
		}
	}
}

func TestTheNodeStopsWhileGitHangs(t *testing.T) {
	ann, wrapper := behindTarget(t), gittest.NewWrapper(t)
	wantConflicts(t, ann, withTarget)
	ann.Run("node", "stop")
	ann.Vars["PATH"] = wrapper.Path
	for _, command := range []string{"cat-file", "status"} {
		wrapper.Hang(command)
		ann.Run("list") // the live session's checkout is followed
		testbed.Eventually(t, "git to hang", func() bool { return slices.Contains(wrapper.Calls(), command) })
		began := time.Now()
		if ann.Run("node", "stop"); time.Since(began) > git.DefaultTimeout/4 {
			t.Errorf("the node waited %v for git %s", time.Since(began), command)
		}
	}
}

func TestABareRepositoryIsNoCheckout(t *testing.T) {
	host := solo(t)
	host.Git("clone", "--bare", host.Dir, "../top/.git")
	top := host.In("top")
	for i, name := range []string{"a", "b"} {
		top.Git("worktree", "add", name)
		host.In("top/"+name).Session("claude", name).Edit("cart.go", startLine, fmt.Sprint("sum := ", i+1))
	}
	for _, from := range []*testbed.Host{top, host.In("top/a")} {
		wantConflicts(t, from, "merge cart.go Cart.Total")
		wantSilence(t, from.Try("conflicts").Stderr)
	}
}

func TestAnotherProjectWithTheSameRootCommitIsNamed(t *testing.T) {
	ann := solo(t)
	ann.Git("clone", ann.Dir, "../mirror")
	mirror := ann.In("mirror")
	ann.Git("remote", "set-url", "origin", "https://one.example/shop")
	mirror.Git("remote", "set-url", "origin", "https://two.example/shop")
	ann.Session("claude", "One.").Edit("cart.go", startLine, "sum := 1")
	mirror.Session("codex", "Two.").Edit("cart.go", startLine, "sum := 2")
	wantConflicts(t, mirror)
	testbed.WantText(t, ann.Try("conflicts").Stderr, mirror.Dir+" has the same root commit", "agentsync.project")
	for _, h := range []*testbed.Host{mirror, ann} {
		h.Git("config", "agentsync.project", "shop")
	}
	mirror.Run("list")
	wantConflicts(t, ann, "merge cart.go Cart.Total")
	wantSilence(t, ann.Try("conflicts").Stderr)
}
