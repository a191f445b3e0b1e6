package tasks

import (
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
)

func TestAFailureOfGitIsNeitherLandedNorGone(t *testing.T) {
	r := gittest.New(t, "a", "1\n")
	squashed, open := r.Worktree("squashed"), r.Worktree("open")
	squashed.Commit("Two", "a", "2\n")
	squashed.Commit("Three", "a", "3\n")
	open.Commit("Four", "b", "4\n")
	r.Commit("Squash", "a", "3\n")
	wrapper := gittest.Wrap(t)
	for branch, landed := range map[string]bool{"squashed": true, "open": false} {
		ask := func() (outcome, error) { return askLanded(t.Context(), r.Place(), model.Wait{Name: branch}, branch) }
		isRight := func(got outcome) bool { return got.done == landed && got.isOver() == landed }
		wrapper.Mend()
		if got, err := ask(); err != nil || !isRight(got) {
			t.Fatalf("%s: %+v, %v", branch, got, err)
		}
		for i, command := range wrapper.Calls() {
			wrapper.FailCall(i + 1)
			if got, err := ask(); err == nil && (!landed || !isRight(got)) {
				t.Errorf("%s, when git %s fails: %+v", branch, command, got)
			}
		}
	}
}
