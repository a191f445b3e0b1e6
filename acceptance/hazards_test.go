package acceptance

import (
	"strings"
	"testing"

	"agentsync/internal/demo"
	"agentsync/internal/testkit/testbed"
)

func wantRun(t *testing.T, session *testbed.Session, line string) {
	t.Helper()
	if told := session.Shell(line); strings.Contains(told, testbed.Refused) {
		t.Fatalf("%s: %s", line, told)
	}
}

func TestAnotherSessionsStashEntryPausesWhoeverWouldTakeIt(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"another work tree", "the same checkout", "without hooks"} {
		t.Run(where, func(t *testing.T) {
			ann := solo(t)
			there, begin := ann, ann.Session
			switch where {
			case "another work tree":
				there = ann.Worktree("other")
				begin = there.Session
			case "without hooks":
				begin = ann.Unhooked
			}
			me, other := ann.Session("claude", "One."), begin("codex", "Two.")
			me.Edit("cart.go", startLine, "sum := 1")
			wantRun(t, me, "git stash && git stash pop")
			wantRun(t, me, "git stash")
			other.Edit("cart.go", discountLine, "return price")
			wantRun(t, other, "git stash push -m 'My work'; now=$(date +%s); while [ $(date +%s) = $now ]; do :; done") // it ends in a later second
			for _, line := range []string{"git stash drop 0", "git stash apply", "git stash; git stash branch x"} {
				testbed.WantText(t, me.Shell(line), testbed.Refused, "stash@{0}, the work of", other.Short(), "Your latest is 'stash@{1}'")
			}
			testbed.WantText(t, me.Shell("git stash clear"), testbed.Refused, "only your own entries")
			wantRun(t, me, "git stash pop 'stash@{1}'")
			for _, line := range []string{"git stash push cart.go new.go; git stash pop", "git stash --staged; git stash pop -q --index"} {
				testbed.WantText(t, me.Shell(line), testbed.Refused, other.Short()) // these pushes make no entry
			}
			testbed.WantText(t, me.Shell("git commit -am Mine && git stash && git stash pop -q"), testbed.Refused, other.Short())
			testbed.WantText(t, ann.Read("cart.go"), "sum := 1")
			wantRun(t, me, "git stash && git stash drop")

			ann.Run("node", "stop")
			ann.Run("conflicts")
			testbed.WantText(t, me.Shell("git stash pop"), testbed.Refused, "None of its entries")
			wantRun(t, other, "git stash pop")
			testbed.WantText(t, there.Read("cart.go"), "return price\n")
		})
	}
}

func TestThePersonsStashEntryPausesNobody(t *testing.T) {
	ann := solo(t)
	ann.Write("cart.go", demo.Cart+"// mine\n")
	ann.Git("stash")
	ann.Worktree("other").Session("codex", "Two.")
	wantRun(t, ann.Session("claude", "Pop my stash."), "git stash pop")
}

func TestAPauseHoldsAgainForAnotherCommandOrTurn(t *testing.T) {
	ann := solo(t)
	me, other := ann.Session("claude", "One."), ann.Session("codex", "Two.")
	other.Edit("cart.go", startLine, "sum := 1")
	testbed.WantText(t, me.Shell("git checkout -- cart.go"), testbed.Refused)
	testbed.WantText(t, me.Shell("git checkout -- ."), testbed.Refused)
	me.Reply("I left it.")
	me.Prompt("Next.")
	testbed.WantText(t, me.Shell("git checkout -- ."), testbed.Refused)
	wantRun(t, me, "git checkout -- .")

	other.Edit("cart.go", startLine, "sum := 2")
	me.Write("mine.txt", "mine\n")
	testbed.WantText(t, me.Shell("git add -A"), testbed.Refused)
	wantRun(t, me, "git add mine.txt")
	testbed.WantText(t, me.Shell("git add -A"), testbed.Refused) // the pause was heeded, so this is no retry
}

func TestACommitOfWhatAnotherHasStagedPausesAndItsAdviceWorks(t *testing.T) {
	ann := solo(t)
	me, other := ann.Session("claude", "One."), ann.Session("codex", "Two.")
	other.Edit("cart.go", startLine, "sum := 1")
	me.Edit("cart.go", discountLine, "return price")
	testbed.WantText(t, me.Shell("git add cart.go"), testbed.Refused, "git apply --cached")
	ann.Write("../own.patch", "--- a/cart.go\n+++ b/cart.go\n@@"+strings.Split(ann.Git("diff", "-U0"), "\n@@")[2]+"\n")
	wantRun(t, me, "git apply --cached --unidiff-zero ../own.patch")
	wantRun(t, me, "git commit -m Discount")
	wantRun(t, other, "git add cart.go")
	me.Write("mine.txt", "mine\n")
	testbed.WantText(t, me.Shell("git add mine.txt && git commit -m Mine"), testbed.Refused, other.Short(), "-- FILE")
	wantRun(t, me, "git add mine.txt && git commit -m Mine -- mine.txt")
	if got := ann.Git("show", "HEAD:cart.go"); strings.Contains(got, "sum := 1") || strings.Contains(got, discountLine) {
		t.Errorf("committed:\n%s", got)
	}
}

func TestACommandPausesWhileGitCannotSayWhatItWouldTake(t *testing.T) {
	ann := solo(t)
	me, other := ann.Session("claude", "One."), ann.Session("codex", "Two.")
	other.Edit("cart.go", startLine, "sum := 1")
	wantRun(t, other, "git add cart.go")
	ann.Run("conflicts")
	ann.Write(".git/index", "damaged")
	testbed.WantText(t, me.Shell("git commit -m Mine || true"), testbed.Refused, "It is not known", "index")
	wantRun(t, me, "git commit -m Mine || true")
}

func TestWorkWrittenDuringAMergeIsGuarded(t *testing.T) {
	ann := solo(t)
	side := ann.Worktree("side")
	for h, line := range map[*testbed.Host]string{ann: "sum := 1", side: "sum := 2"} {
		h.Write("cart.go", strings.Replace(demo.Cart, startLine, line, 1))
		h.Git("commit", "-am", "Change")
	}
	ann.Run("guard", "install")
	me, other := ann.Session("claude", "One."), ann.Session("codex", "Two.")
	wantRun(t, me, "git merge side || true")
	other.Write("other.txt", "other\n")
	me.Write("cart.go", demo.Cart)
	wantRun(t, me, "git add cart.go")
	testbed.WantText(t, me.Shell("git add -A"), testbed.Refused, "other.txt", other.Short())
	ann.Git("add", "-A")
	output, _ := ann.Command(t.Context(), ann.Dir, "git", "commit", "--no-edit").CombinedOutput()
	testbed.WantText(t, string(output), "other.txt has uncommitted lines of "+other.Ref)
}

func TestTheGuardLetsThroughWhatAMergeOnlyCarries(t *testing.T) {
	ann := solo(t)
	change := func(h *testbed.Host, name, old, replacement string) {
		h.Write(name, strings.Replace(h.Read(name), old, replacement, 1))
		h.Git("add", name)
	}
	const terms = "first\n\n\n\n\nlast\n"
	ann.Write("terms.txt", terms)
	ann.Git("add", ".")
	ann.Git("commit", "-m", "Terms")
	side := ann.Worktree("side")
	change(side, "terms.txt", "first", "FIRST")
	change(side, "cart.go", startLine, "sum := 1")
	side.Git("commit", "-m", "Side")
	ann.Write("new.txt", "new\n")
	ann.Git("add", ".")
	change(ann, "terms.txt", "last", "LAST")
	change(ann, "cart.go", startLine, "sum := 2")
	change(ann, "cart.go", discountLine, "return price")
	ann.Git("commit", "-m", "Main")
	ann.Run("guard", "install")
	ann.Run("claim", "*.txt", "cart.go:Discount", "--session", ann.Worktree("holder").Session("claude", "Hold.").Ref)
	git := func(args ...string) string {
		output, _ := side.Command(t.Context(), side.Dir, "git", args...).CombinedOutput()
		return string(output)
	}
	testbed.WantText(t, git("merge", "main"), "CONFLICT")
	side.Write("cart.go", strings.Replace(ann.Read("cart.go"), "sum := 2", "sum := 3", 1))
	change(side, "cart.go", "return price\n", "return 0\n")
	change(side, "terms.txt", "LAST", "mine")
	testbed.WantText(t, git("commit", "--no-edit"), "cart.go is claimed", "terms.txt is claimed")
	change(side, "cart.go", "return 0\n", "return price\n")
	change(side, "terms.txt", "mine", "LAST")
	testbed.WantText(t, git("commit", "--no-edit"), "] Merge branch")
}
