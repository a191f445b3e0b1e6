package acceptance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/demo"
	"agentsync/internal/testkit/testbed"
)

func TestWorkThatLandsOnAnotherHostIsTheTargetsBeforeAndAfterAFetch(t *testing.T) {
	ann, bob := pair(t)
	ann.Git("checkout", "-b", "tax")
	bob.Git("checkout", "-b", "fee")
	first, second := ann.Session("claude", "One."), bob.Session("codex", "Two.")
	first.Edit("cart.go", startLine, "sum := 1")
	second.Edit("cart.go", startLine, "sum := 2")
	first.Shell("git commit -qam One && git push -q origin HEAD:main")

	withTarget := func() bool {
		found := bob.Conflicts()
		return len(found) == 1 && slices.Contains(found[0].Sessions, "branch:origin/main")
	}
	testbed.Eventually(t, "the conflict to be with the target", withTarget)
	testbed.WantText(t, second.Prompt("Go on."), "with origin/main", "Fetch, and rebase onto origin/main now")
	wantSilence(t, second.Shell("git fetch -q"))
	if !withTarget() {
		t.Fatalf("after the fetch: %+v", bob.Conflicts())
	}
	testbed.WantText(t, bob.Run("conflicts", "cart.go"), "branch:origin/main  the target, line 17")
	testbed.WantText(t, bob.Run("tail", "--since", "1h", "--no-follow"), "commit ", "landed 1 file from tax on origin/main")
	bob.Write("other.go", "package shop\n")
	testbed.WantText(t, bob.Run("conflicts", "--check", "other.go"), "No conflicts")
	wantFailure(t, bob.Try("conflicts", "nowhere.go"), 1, "nowhere.go")
}

func TestTheNodeFetchesOnlyWhenToldTo(t *testing.T) {
	bed := testbed.New(t)
	ann, outsider := bed.Host("ann"), bed.Host("outsider")
	ann.Session("claude", "One.").Edit("cart.go", startLine, "sum := 1")
	outsider.Write("cart.go", strings.Replace(demo.Cart, startLine, "sum := 2", 1))
	outsider.Git("commit", "-am", "Two")
	outsider.Git("push")
	cloned := time.Now().Add(-3 * time.Hour)
	if err := os.Chtimes(filepath.Join(ann.Dir, ".git/refs/remotes/origin/HEAD"), cloned, cloned); err != nil {
		t.Fatal(err)
	}
	result := ann.Try("conflicts")
	testbed.WantText(t, result.Stdout+result.Stderr, "No conflicts", "main was last fetched 3h ago")

	ann.Configure("[conflicts]\nfetch_every = \"1h\"\n")
	awaitConflicts(t, ann, "merge cart.go Cart.Total")
	testbed.Eventually(t, "the notice to go", func() bool { return ann.Try("conflicts").Stderr == "" })
}
