package git_test

import (
	"testing"

	"agentsync/internal/testkit/gittest"
)

func TestAStoppedCommandIsSeenAndAskingAgainStartsNoProcess(t *testing.T) {
	gittest.EachRefFormat(t, func(t *testing.T, flags ...string) {
		r := gittest.New(t, "a", "1\n").Clone(flags...)
		side := r.Worktree("side")
		r.Commit("Two", "a", "2\n")
		side.Commit("Three", "a", "3\n")
		place, wrapper := side.Place(), gittest.Wrap(t)
		want := func(operation string) {
			t.Helper()
			for range 2 {
				wrapper.Mend()
				if got, err := place.Operation(t.Context()); got != operation || err != nil {
					t.Errorf("got %q, %v; want %q", got, err, operation)
				}
			}
			if calls := wrapper.Calls(); len(calls) > 0 {
				t.Errorf("asking again ran %v", calls)
			}
		}
		for _, operation := range []string{"cherry-pick", "revert", "merge", "rebase"} {
			if _, err := side.Try("", operation, "main"); err == nil {
				t.Fatalf("%s did not stop", operation)
			}
			want(operation)
			side.Git(operation, "--abort")
			want("")
		}
		side.Git("bisect", "start")
		want("")
		side.Git("switch", "-q", "--detach")
		want("bisect")
	})
}

func TestHeadStampSeesABranchMoveFromAnywhere(t *testing.T) {
	gittest.EachRefFormat(t, func(t *testing.T, flags ...string) {
		r := gittest.New(t, "a", "1\n").Clone(flags...)
		side := r.Worktree("side")
		for how, move := range map[string]func(){
			"a commit":          func() { side.Commit("Here") },
			"another work tree": func() { r.Git("update-ref", "refs/heads/side", r.Commit("There")) },
		} {
			before := side.Place().HeadStamp()
			if move(); side.Place().HeadStamp() == before {
				t.Errorf("the stamp missed %s", how)
			}
		}
		if branch, err := side.Place().Branch(t.Context()); branch != "side" {
			t.Errorf("the branch is %q (%v)", branch, err)
		}
	})
}
